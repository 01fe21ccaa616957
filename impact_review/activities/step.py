"""What every step after the pin does first and last."""

from abc import ABC, abstractmethod
from datetime import UTC, datetime

from temporalio import activity

from impact_review.activities.limiter import BusyError
from impact_review.activities.next_step import Call, Json, Seen, next_step
from impact_review.activities.services import Services
from impact_review.review import events
from impact_review.review.agenda.backoff import pause_after
from impact_review.review.agenda.outbox import Outbox
from impact_review.review.agenda.tasks import AT_ONCE, Task, postponements
from impact_review.review.bounded import cause_of
from impact_review.review.errors import ImpactReviewError, LedgerError
from impact_review.review.requests.start import Start
from impact_review.review.state import Review
from impact_review.temporal.histories import queue_name, start_of


class Step(ABC):
    """An activity that does a review's next task, if that is still its kind of task."""

    def __init__(self, services: Services) -> None:
        self._services = services

    @abstractmethod
    async def do(self, review: Review, task: Task, call: Call) -> Review: ...

    async def take(self, message: Json, name: str) -> Json:
        call, services, not_before = Call(**message), self._services, AT_ONCE
        review = await load(services, call)
        if task := call.task_in(review, name):
            review, not_before = await self.attempt(review, task, call)
        return next_step(review, call.epoch, services.ledger_id, not_before)

    async def attempt(self, review: Review, task: Task, call: Call) -> tuple[Review, datetime]:
        """The review afterwards, and the earliest time for another attempt."""
        try:
            return await self.do(review, task, call), AT_ONCE
        except BusyError as busy:
            return review, busy.until
        except LedgerError:
            raise
        except Exception as error:
            cause = cause_of(error)
        return await self._services.in_thread(self._put_off, review, task, cause), AT_ONCE

    def _put_off(self, review: Review, task: Task, cause: str) -> Review:
        event: events.Event
        if task.destination and (message := (outbox := Outbox(review, task.destination)).next):
            until = datetime.now(UTC) + outbox.next_pause
            event = events.Undelivered(
                message=message.sequence,
                destination=task.destination,
                why=cause,
                until=until,
                own_fault=True,
            )
        else:
            until = datetime.now(UTC) + pause_after(len(postponements(review, task)))
            event = events.Postponed(task=task.key, cause="fault", why=cause, until=until)
        return self._services.apply(review.id, event).review


async def load(services: Services, call: Call) -> Review:
    """With a note of anything that this run has seen and the ledger no longer holds."""
    ledger_id = await services.in_thread(lambda: services.ledger_id)
    review = await services.in_thread(services.ledger.find, call.review)
    if review is None:
        if call.seen is None or call.seen.ledger != ledger_id:
            raise ImpactReviewError(
                f"The worker's ledger has no review {call.review}, so it is not the ledger that "
                "pinned it. Give every worker and command the same IMPACT_REVIEW_LEDGER."
            )
        review = await _pin_again(services, call, call.seen)
    if call.seen and (lost := call.seen.loss_in(review, call.seal)):
        review = (await services.in_thread(services.apply, review.id, lost)).review
    return review


async def _pin_again(services: Services, call: Call, seen: Seen) -> Review:
    """It was started after the backup. Its plan is still in the run's own history."""
    info = activity.info()
    start = Start.model_validate(await start_of(activity.client(), str(info.workflow_id)))
    if start.plan is None:
        raise ImpactReviewError(
            f"The ledger has lost {call.review}. Terminate its run, and start it again."
        )
    queue = queue_name(activity.client(), info.task_queue)
    plan = start.plan.notifying(services.settings.notify)
    pinning = start.pinning(plan, seen.pinned_at, call.epoch, queue)
    return (await services.in_thread(services.apply, call.review, pinning)).review

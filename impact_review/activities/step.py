"""What the workflow sends an activity, what every one does first, and the next step."""

from abc import ABC, abstractmethod
from datetime import datetime
from typing import Any

from temporalio import activity

from impact_review.activities.limiter import BusyError
from impact_review.activities.services import Services
from impact_review.bounded import cause_of
from impact_review.errors import ImpactReviewError, LedgerError
from impact_review.review import events
from impact_review.review.agenda.outbox import Outbox
from impact_review.review.agenda.tasks import AT_ONCE, Task, next_look, next_task, postponements
from impact_review.review.clock import pause_after
from impact_review.review.reports.summarising import summarise
from impact_review.review.requests.seen import Seen
from impact_review.review.requests.start import Start
from impact_review.review.state import Review
from impact_review.temporal.histories import queue_name, start_of
from impact_review.text.english import at_time
from impact_review.text.fields import Model

Json = dict[str, Any]

_WAITING_FOR = {
    "pinned": "Waiting for the launch",
    "awaiting_decision": "Blocked until a person decides",
}


class Call(Model):
    review: str
    # The seal in the workflow's own history.
    seal: str
    epoch: str
    due: datetime | None = None
    seen: Seen | None = None

    def task_in(self, review: Review, activity: str) -> Task | None:
        """Worked out afresh, so an activity that runs twice, or too late, does nothing."""
        task = next_task(review)
        if self.due is None or review.epoch != self.epoch:
            return None
        if task and task.activity == activity and task.due <= self.due:
            return task
        # One look too many does no harm.
        return next_look(review, self.due) if activity == "measure" else None


def next_step(
    review: Review, epoch: str, services: Services, not_before: datetime = AT_ONCE
) -> Json:
    now = services.now()
    tasks = filter(None, (next_task(review), next_look(review, now)))
    task, status = min(tasks, key=lambda each: each.due, default=None), summarise(review, now)
    step: Json = {"status": {**status, "own_seal": review.sealed.own_seal}}
    step["closed"] = bool(review.ending)
    step["seen"] = Seen.of(review, services.ledger_id).model_dump(mode="json")
    if review.epoch != epoch:
        return step | {"summary": "Replaced by a newer run", "closed": True, "finished": True}
    if task is None:
        summary = _WAITING_FOR.get(status["status"], "Closed")
        return step | {"summary": summary, "waiting": summary, "finished": bool(review.ending)}
    due = max(task.due, not_before)
    waiting = f"Sleep until {at_time(due, review.plan.zone)}. {task.summary}"
    if status["status"] == "awaiting_decision":
        waiting = f"{_WAITING_FOR['awaiting_decision']}. {waiting}"
    return step | {
        "action": task.activity,
        "summary": task.summary,
        "waiting": waiting,
        "due": due.isoformat(),
    }


class TaskActivity(ABC):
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
        return next_step(review, call.epoch, services, not_before)

    async def attempt(self, review: Review, task: Task, call: Call) -> tuple[Review, datetime]:
        """The review afterwards, and the earliest time for another attempt."""
        try:
            return await self.do(review, task, call), AT_ONCE
        except BusyError as busy:
            return review, self._services.now() + busy.wait
        except LedgerError:
            raise
        except Exception as error:
            cause = cause_of(error)
        return await self._services.in_thread(self._put_off, review, task, cause), AT_ONCE

    def _put_off(self, review: Review, task: Task, cause: str) -> Review:
        event: events.Event
        if task.destination and (message := (outbox := Outbox(review, task.destination)).next):
            until = self._services.now() + outbox.next_pause
            event = events.Undelivered(
                message=message.sequence,
                destination=task.destination,
                why=cause,
                until=until,
                own_fault=True,
            )
        else:
            until = self._services.now() + pause_after(len(postponements(review, task)))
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
    return await with_any_loss(services, review, call.seen, call.seal)


async def with_any_loss(services: Services, review: Review, seen: Seen | None, seal: str) -> Review:
    lost = seen.loss_in(review, seal) if seen else None
    return await services.record(review.id, lost) if lost else review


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
    return await services.record(call.review, pinning)

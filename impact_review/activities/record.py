"""Records a signal, or its refusal."""

from contextlib import suppress

from temporalio import activity
from temporalio.exceptions import WorkflowAlreadyStartedError

from impact_review.activities.next_step import Call, Json, next_step
from impact_review.activities.services import Services, step
from impact_review.review.events import Amended, Debriefed
from impact_review.review.requests.outcome import outcome_of
from impact_review.review.requests.signals import read_signal
from impact_review.review.requests.start import Start


class Record:
    def __init__(self, services: Services) -> None:
        self._services = services

    @step("record")
    async def run(self, message: Json) -> Json:
        call, signal, services = Call(**message), message.get("signal"), self._services
        if signal is None:
            return next_step(
                await services.in_thread(services.ledger.load, call.review), call.epoch
            )
        command = read_signal(signal["name"], signal["payload"], signal["request_id"])
        applied = await services.in_thread(services.apply, call.review, command)
        event, review = applied.event, applied.review
        answer = next_step(review, call.epoch) | {"outcome": outcome_of(event, review).model_dump()}
        if isinstance(event, Amended):
            answer["amended_seal"] = event.plan.seal
        if isinstance(event, Debriefed) and event.debrief_id:
            debrief = await services.in_thread(services.ledger.load, event.debrief_id)
            await _start_run(Start.taking_over(debrief))
        return answer


async def _start_run(start: Start) -> None:
    """This activity may be a retry."""
    with suppress(WorkflowAlreadyStartedError):
        await activity.client().start_workflow(
            **start.arguments(),
            task_queue=activity.info().task_queue,
        )

"""Records a signal, or its refusal."""

from contextlib import suppress

from temporalio import activity
from temporalio.exceptions import WorkflowAlreadyStartedError

from impact_review.activities.measure import Measure
from impact_review.activities.services import Services, step
from impact_review.activities.step import Call, Json, load, next_step
from impact_review.bounded import bounded
from impact_review.ledger.store import Applied
from impact_review.review.events import Amended, Command, Debriefed, Decided
from impact_review.review.requests.outcome import outcome_of
from impact_review.review.requests.signals import WAKE, read_signal, refused
from impact_review.review.requests.start import Start
from impact_review.review.rules.judge import with_admins
from impact_review.review.state import Review

_AWAKE = {"id": "", "status": "recorded", "message": "Awake."}


class Record:
    def __init__(self, services: Services) -> None:
        self._services = services

    @step("record")
    async def run(self, message: Json) -> Json:
        call, signal, services = Call(**message), message.get("signal"), self._services
        review = await load(services, call)
        if signal is None or signal["name"] == WAKE:
            return next_step(review, call.epoch, services) | {"outcome": _AWAKE}
        applied = await record_signal(services, review, signal, call)
        event, review = applied.event, applied.review
        answer = next_step(review, call.epoch, services)
        answer["outcome"] = outcome_of(event, review).model_dump()
        if isinstance(event, Amended):
            answer["amended_seal"] = event.plan.seal
        if isinstance(event, Debriefed) and event.debrief_id:
            debrief = await services.in_thread(services.ledger.load, event.debrief_id)
            await _start_run(Start.taking_over(debrief))
        return answer


async def record_signal(services: Services, review: Review, signal: Json, call: Call) -> Applied:
    if signal["name"] == Decided.signal_name:
        review = await Measure(services).catch_up(review, call)

    def record() -> Applied:
        command = read_signal(signal["name"], signal["payload"], signal["request_id"])
        if isinstance(command, Command):
            command = with_admins(command, review, services.settings.admins)
        return services.apply(review.id, command)

    def refuse(cause: str) -> Applied:
        refusal = refused(signal["name"], signal["payload"], signal["request_id"], cause)
        return services.apply(review.id, refusal)

    return await services.in_thread(bounded, record, refuse)


async def _start_run(start: Start) -> None:
    """This activity may be a retry."""
    with suppress(WorkflowAlreadyStartedError):
        await activity.client().start_workflow(
            **start.arguments(),
            task_queue=activity.info().task_queue,
        )

"""Records a signal, or its refusal."""

from impact_review.activities.calls import Call, Json, next_step
from impact_review.activities.services import Services, step
from impact_review.review.events import Amended
from impact_review.review.outcome import outcome_of
from impact_review.review.signals import read_signal


class Record:
    def __init__(self, services: Services) -> None:
        self._services = services

    @step("record")
    async def run(self, call: Json) -> Json:
        return await self._services.in_thread(self._record, Call(**call), call.get("signal"))

    def _record(self, call: Call, signal: Json | None) -> Json:
        if signal is None:
            return next_step(self._services.ledger.load(call.review), call.epoch)
        command = read_signal(signal["name"], signal["payload"], signal["request_id"])
        applied = self._services.apply(call.review, command)
        outcome = outcome_of(applied.event, applied.review)
        answer = next_step(applied.review, call.epoch) | {"outcome": outcome.model_dump()}
        if isinstance(applied.event, Amended):
            answer["amended_seal"] = applied.event.plan.seal
        return answer

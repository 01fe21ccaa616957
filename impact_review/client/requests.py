"""A command on its way to a review."""

import asyncio
from dataclasses import dataclass
from datetime import UTC, date, datetime
from typing import Any, Self
from uuid import uuid4

from impact_review.client.records import Records
from impact_review.client.runs import Runs, plain_errors
from impact_review.errors import ImpactReviewError
from impact_review.ledger.store import UnknownReviewError
from impact_review.review import events
from impact_review.review.requests.outcome import Outcome, outcome_of
from impact_review.review.requests.signals import read_signal
from impact_review.review.requests.start import Start
from impact_review.settings import Settings
from impact_review.text.fields import checked_id


@dataclass(frozen=True)
class CommandRequest:
    review_id: str
    signal: str
    payload: dict[str, Any]
    command: events.Command

    @classmethod
    def of(
        cls, review_id: str, signal: str, fields: dict[str, Any], settings: Settings, via: str
    ) -> Self:
        """Raises ImpactReviewError for input that no review could accept."""
        payload = {"request_id": uuid4().hex, "via": via, "sent_at": datetime.now(UTC).isoformat()}
        for name, value in fields.items():
            if value is not None:
                payload[name] = value.isoformat() if isinstance(value, date) else value
        if "by" not in payload:
            payload["by"] = settings.who_is_acting()
        command = read_signal(signal, payload, payload["request_id"])
        if isinstance(command, events.Refused):
            raise ImpactReviewError(f"{signal}: {command.why}")
        return cls(checked_id(review_id), signal, payload, command)

    async def send(self, runs: Runs) -> Outcome:
        with plain_errors():
            if not await runs.signal(self.review_id, self.signal, self.payload):
                if outcome := await asyncio.to_thread(self.apply_if_closed, runs.records):
                    return outcome
                await self._carry_in_a_new_run(runs)
        return await runs.outcome(self.review_id, self.payload["request_id"])

    def apply_if_closed(self, records: Records) -> Outcome | None:
        """A closed review needs no Temporal, unless the command has a timer to start."""
        review = records.find(self.review_id)
        if not (review and review.ending) or isinstance(self.command, events.Debriefed):
            return None
        applied = records.ledger.apply(self.review_id, self.command)
        return outcome_of(applied.event, applied.review)

    async def _carry_in_a_new_run(self, runs: Runs) -> None:
        """The review's own run is closed or lost."""
        if not (
            await asyncio.to_thread(runs.records.find, self.review_id)
            or await runs.describe(self.review_id)
            or await runs.worker_is_live()
        ):
            raise UnknownReviewError(self.review_id)
        await runs.start(Start(id=self.review_id), (self.signal, self.payload))

"""The client."""

import asyncio
from collections.abc import Sequence
from datetime import UTC, date, datetime, timedelta
from typing import Any
from uuid import uuid4

from temporalio.client import Client

from impact_review.client.runs import PATIENCE, Runs, plain_errors
from impact_review.client.starting import Started, When, start_review
from impact_review.ledger.changes import log_change
from impact_review.ledger.store import Ledger, UnknownReviewError
from impact_review.review import events
from impact_review.review.errors import ImpactReviewError
from impact_review.review.fields import checked_id
from impact_review.review.outcome import Outcome, outcome_of
from impact_review.review.plan import Plan
from impact_review.review.signals import read_signal
from impact_review.review.start import Start
from impact_review.settings import Settings


class Reviews:
    """Starts reviews and sends them commands. It needs only Temporal.

    A command returns an `Outcome`: recorded, refused by the review's rules, or queued for a
    worker. Input that could never be accepted raises `ImpactReviewError`. `by` defaults to the
    settings, then git's user.email.
    """

    def __init__(
        self,
        client: Client,
        settings: Settings | None = None,
        *,
        via: str = "python",
        patience: timedelta = PATIENCE,
    ) -> None:
        plugins = client.config().get("plugins", ())
        ours = (
            it for each in plugins if isinstance(it := getattr(each, "settings", None), Settings)
        )
        self._settings = settings or next(ours, None) or Settings()
        self._runs = Runs(client, self._settings, Ledger(self._settings.ledger_url), patience)
        self._via = via

    async def start(
        self,
        plan: Plan,
        *,
        launch: When | None = None,
        rehearse: float | None = None,
        by: str | None = None,
    ) -> Started:
        """Checks, pins and starts. `rehearse` is the seconds that a day should take."""
        with plain_errors():
            by = by or self._settings.who_is_acting()
            return await start_review(self._runs, plan, launch, rehearse, by)

    async def launch(
        self, review_id: str, at: When = "now", *, reason: str | None = None, by: str | None = None
    ) -> Outcome:
        """The first launch stands, so this is safe on every deploy. Moving it takes a reason."""
        return await self.send(review_id, "launch", at=at, reason=reason, by=by)

    async def early_read(self, review_id: str, text: str, *, by: str | None = None) -> Outcome:
        return await self.send(review_id, "early-read", text=text, by=by)

    async def note(self, review_id: str, text: str, *, by: str | None = None) -> Outcome:
        return await self.send(review_id, "note", text=text, by=by)

    async def decide(
        self,
        review_id: str,
        decision: str,
        reason: str,
        *,
        consulted: Sequence[str] = (),
        surprise: str | None = None,
        next: str | None = None,
        by: str | None = None,
    ) -> Outcome:
        """`decision` is keep, iterate or reconsider."""
        extras = {"consulted": consulted, "surprise": surprise, "next": next}
        return await self.send(
            review_id, "decide", decision=decision, reason=reason, by=by, **extras
        )

    async def cancel(self, review_id: str, reason: str, *, by: str | None = None) -> Outcome:
        return await self.send(review_id, "cancel", reason=reason, by=by)

    async def snooze(
        self, review_id: str, reason: str, *, days: int = 7, by: str | None = None
    ) -> Outcome:
        return await self.send(review_id, "snooze", days=days, reason=reason, by=by)

    async def extend(
        self, review_id: str, day: int, reason: str, *, by: str | None = None
    ) -> Outcome:
        return await self.send(review_id, "extend", day=day, reason=reason, by=by)

    async def reassign(
        self, review_id: str, to: str, reason: str, *, by: str | None = None
    ) -> Outcome:
        return await self.send(review_id, "reassign", to=to, reason=reason, by=by)

    async def rollback(
        self, review_id: str, reason: str, *, at: When = "now", by: str | None = None
    ) -> Outcome:
        return await self.send(review_id, "rollback", at=at, reason=reason, by=by)

    async def reread(
        self, review_id: str, reason: str, *, day: int | None = None, by: str | None = None
    ) -> Outcome:
        return await self.send(review_id, "reread", day=day, reason=reason, by=by)

    async def amend(self, plan: Plan, reason: str, *, by: str | None = None) -> Outcome:
        """Checks the new plan against the pinned one, which it reads from the ledger."""
        from impact_review.client.amending import propose

        review = await asyncio.to_thread(self._runs.ledger.load, plan.id)
        proposal = await asyncio.to_thread(propose, review, plan, self._settings)
        return await self.send(review.id, "amend", reason=reason, by=by, **proposal.fields)

    async def change(
        self, text: str, on: date | str, *, tags: Sequence[str] = (), by: str | None = None
    ) -> Outcome:
        """Logs something else that happened. Unlike the rest, it writes to the ledger itself."""
        by = by or self._settings.who_is_acting()
        return await asyncio.to_thread(log_change, self._runs.ledger, text, on, tags, by)

    async def status(self, review_id: str) -> dict[str, Any]:
        """The run's `status` query, which needs a worker."""
        review_id = checked_id(review_id)
        with plain_errors():
            if await self._runs.describe(review_id) is None:
                raise ImpactReviewError(
                    f'Temporal has no run of "{review_id}". `impact-review show` reads the ledger.'
                )
        try:
            return dict(await self._runs.query(review_id, "status"))
        except TimeoutError:
            raise ImpactReviewError(f"No worker answered for {review_id}. Start one.") from None

    async def send(self, review_id: str, signal: str, /, **fields: Any) -> Outcome:
        """Sends any command by its signal's name. A repeated `request_id` changes nothing."""
        review_id, payload = checked_id(review_id), self._payload(fields)
        command = read_signal(signal, payload, payload["request_id"])
        if isinstance(command, events.Refused):
            raise ImpactReviewError(f"{signal}: {command.why}")
        runs = self._runs
        with plain_errors():
            if not await runs.signal(review_id, signal, payload):
                review = await runs.in_ledger(review_id)
                if review and review.ending:
                    applied = await asyncio.to_thread(runs.ledger.apply, review_id, command)
                    return outcome_of(applied.event, applied.review)
                if not (review or await runs.describe(review_id) or await runs.worker_is_live()):
                    raise UnknownReviewError(review_id)
                # The run is closed or lost, so a new one carries the command to the ledger.
                await runs.start(Start(id=review_id), (signal, payload))
        return await runs.outcome(review_id, payload["request_id"])

    def _payload(self, fields: dict[str, Any]) -> dict[str, Any]:
        given = {name: value for name, value in fields.items() if value is not None}
        payload = {
            "request_id": uuid4().hex,
            "via": self._via,
            "sent_at": datetime.now(UTC),
        } | given
        if "by" not in payload:
            payload["by"] = self._settings.who_is_acting()
        return {
            name: value.isoformat() if isinstance(value, date) else value
            for name, value in payload.items()
        }

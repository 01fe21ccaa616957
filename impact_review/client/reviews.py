"""The client."""

import asyncio
from collections.abc import Mapping, Sequence
from datetime import date, timedelta
from typing import Any

from temporalio.client import Client

from impact_review.client.runs import PATIENCE, CommandRequest, Runs, plain_errors
from impact_review.client.strays import why_not_pinned
from impact_review.errors import ImpactReviewError
from impact_review.ledger.changes import log_change
from impact_review.ledger.listing import open_with
from impact_review.review.events import HandedOver
from impact_review.review.plan import Plan
from impact_review.review.requests.outcome import Outcome, Started
from impact_review.review.requests.start import workflow_id
from impact_review.settings import Settings
from impact_review.temporal.histories import runs_where
from impact_review.text.fields import checked_id
from impact_review.text.parsing import When

_ABOUT_THE_SENDER = {"by", "via", "sent_at", "slack_member", "brief", "request_id", "as_admin"}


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
        self._runs = Runs(client, self._settings, patience)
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
        # Imported here and in `amend`, as no other command needs pandas.
        from impact_review.client.starting import start_review

        with plain_errors():
            by = by or self._settings.who_is_acting()
            return await start_review(self._runs, plan, launch, rehearse, by)

    async def launch(
        self, review_id: str, at: When = "now", *, reason: str | None = None, by: str | None = None
    ) -> Outcome:
        """The first launch stands, so this is safe on every deploy. Moving it takes a reason."""
        return await self.send(review_id, "launch", at=at, reason=reason, by=by)

    async def undo_launch(self, review_id: str, reason: str, *, by: str | None = None) -> Outcome:
        return await self.send(review_id, "undo-launch", reason=reason, by=by)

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

    async def handover(
        self, old: str, new: str, reason: str, *, by: str | None = None
    ) -> list[Outcome]:
        """Replaces a person in every open review. It reads the ledger to find them."""
        fields = {"old": old, "to": new, "reason": reason, "by": by}
        change = CommandRequest.of("any", "handover", fields, self._settings, self._via).command
        assert isinstance(change, HandedOver)
        theirs = await asyncio.to_thread(open_with, self._runs.records.database, change.old)
        return [*await asyncio.gather(*(self.send(each, "handover", **fields) for each in theirs))]

    async def rollback(
        self, review_id: str, reason: str, *, at: When = "now", by: str | None = None
    ) -> Outcome:
        return await self.send(review_id, "rollback", at=at, reason=reason, by=by)

    async def reread(
        self, review_id: str, reason: str, *, day: int | None = None, by: str | None = None
    ) -> Outcome:
        return await self.send(review_id, "reread", day=day, reason=reason, by=by)

    async def enter(
        self,
        review_id: str,
        metric: str,
        value: float | str,
        *,
        before: bool = False,
        day: int | None = None,
        by: str | None = None,
    ) -> Outcome:
        """`day` is the checkpoint that it is for. By default that is the latest to have come."""
        figure = {"metric": metric, "value": value, "before": before, "day": day}
        return await self.send(review_id, "enter", by=by, **figure)

    async def amend(
        self, plan: Plan, reason: str, *, base: str | None = None, by: str | None = None
    ) -> Outcome:
        """Checks the new plan against the pinned one, which it reads from the ledger.

        It is refused if made from a plan that has been amended since. `base` is that plan's
        version, as `show` gives it, and is otherwise worked out.
        """
        from impact_review.client.amending import propose

        review = await asyncio.to_thread(self._runs.records.ledger.load, plan.id)
        proposal = await asyncio.to_thread(propose, review, plan, self._settings, by, base)
        return await self.send(review.id, "amend", reason=reason, by=by, **proposal.fields)

    async def supersede(
        self, review_id: str, reason: str, *, mistaken: bool = False, by: str | None = None
    ) -> Outcome:
        return await self.send(review_id, "supersede", reason=reason, mistaken=mistaken, by=by)

    async def debrief(
        self,
        review_id: str,
        *,
        surprise: str,
        assumption: str,
        change: str,
        signal: str,
        review_on: date | str,
        by: str | None = None,
    ) -> Outcome:
        parts = {"surprise": surprise, "assumption": assumption, "change": change, "signal": signal}
        return await self.send(review_id, "debrief", review_on=review_on, by=by, **parts)

    async def change(
        self, text: str, on: date | str, *, tags: Sequence[str] = (), by: str | None = None
    ) -> Outcome:
        """Logs something else that happened. Unlike the rest, it writes to the ledger itself."""
        by = by or self._settings.who_is_acting()
        return await asyncio.to_thread(log_change, self._runs.records.ledger, text, on, tags, by)

    async def status(self, review_id: str) -> dict[str, Any]:
        """The run's `status` query, which needs a worker."""
        review_id = checked_id(review_id)
        with plain_errors():
            if await self._runs.describe(review_id) is None:
                raise ImpactReviewError(
                    f'Temporal has no run of "{review_id}". `impact-review show` reads the ledger.'
                )
            try:
                status = dict(await self._runs.query(review_id, "status"))
            except TimeoutError:
                raise ImpactReviewError(f"No worker answered for {review_id}. Start one.") from None
            if status["status"] == "starting":
                its_runs = await runs_where(self._runs.client, WorkflowId=workflow_id(review_id))
                if problem := await why_not_pinned(self._runs, review_id, its_runs):
                    status["problem"] = problem
            return status

    async def act(
        self,
        review_id: str,
        signal: str,
        fields: Mapping[str, Any],
        *,
        by: str,
        slack_member: str | None = None,
        brief: int | None = None,
        request_id: str | None = None,
    ) -> Outcome:
        """As `send`, for `fields` that someone filled in: they cannot say who is acting."""
        if posing := fields.keys() & _ABOUT_THE_SENDER:
            raise ImpactReviewError(f"{signal}: {min(posing)} is not one of its fields. Remove it.")
        actor = {"by": by, "slack_member": slack_member, "brief": brief, "request_id": request_id}
        return await self.send(review_id, signal, **fields, **actor)

    async def send(self, review_id: str, signal: str, /, **fields: Any) -> Outcome:
        """Sends any command by its signal's name. A repeated `request_id` changes nothing."""
        request = CommandRequest.of(review_id, signal, fields, self._settings, self._via)
        return await request.send(self._runs)

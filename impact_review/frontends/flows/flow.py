"""Preview, then confirm. A request that has a preview is sent only if it is the one last shown."""

import asyncio
import hashlib
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from typing import Any

from impact_review.client.records import Records
from impact_review.client.reviews import Reviews
from impact_review.errors import ImpactReviewError
from impact_review.review import events
from impact_review.review.requests.forms import Answers, Form, MistakesError
from impact_review.review.requests.outcome import Outcome, outcome_of
from impact_review.review.rules.menus import Menu
from impact_review.review.state import Review
from impact_review.review.wording.view import Section

_SECONDS_FOR_TEMPORAL = 45


@dataclass(frozen=True)
class Sender:
    name: str
    via: str
    # The same when one form is sent twice, as by a double click.
    request_id: str = ""
    # The sequence number of the brief that they have read.
    brief: int | None = None
    slack_member: str | None = None
    # For a new review's briefs, where the settings name no channel.
    channel: str | None = None

    @property
    def names(self) -> list[str]:
        return [each for each in (self.name, self.slack_member) if each]


@dataclass(frozen=True)
class Preview:
    heading: str
    sections: list[Section]
    # The label of the button that goes ahead.
    confirm: str
    fingerprint: str


@dataclass(frozen=True)
class Request:
    send: Callable[[Reviews], Awaitable[Outcome]]
    # It changes with whatever the preview would say. Empty if there is nothing to confirm.
    fingerprint: str = ""
    preview: Callable[[], Preview] | None = None


@dataclass(frozen=True)
class Flow(ABC):
    records: Records
    sender: Sender

    @property
    @abstractmethod
    def form(self) -> Form: ...

    @abstractmethod
    def request(self, answers: Answers, shown: str) -> Request:
        """Raises ImpactReviewError for answers that would be refused."""

    def why_not(self) -> str | None:
        """Why this person cannot use the form now, whatever they answer."""
        return None

    def earlier_outcome(self) -> Outcome | None:
        return None

    async def submit(
        self,
        answers: Answers,
        shown: str,
        connected: Callable[[], AbstractAsyncContextManager[Reviews]],
    ) -> Preview | Outcome:
        """`shown` is the fingerprint of the preview that they have read. A refusal is raised."""
        if outcome := self.earlier_outcome():
            return outcome
        if why := self.why_not():
            raise ImpactReviewError(why)
        request = await asyncio.to_thread(self.request, answers, shown)
        if request.preview and request.fingerprint != shown:
            return await asyncio.to_thread(request.preview)
        async with connected() as reviews:
            outcome = await request.send(reviews)
        if outcome.status == "refused":
            raise ImpactReviewError(outcome.message)
        return outcome

    def mistakes_in(self, error: ImpactReviewError) -> dict[str, str]:
        """By question. One at a question that this form lacks is about the whole form."""
        asked, placed = {each.name for each in self.form.questions}, dict[str, str]()
        for name, why in MistakesError.of(error).items():
            at = name if name in asked else ""
            placed[at] = f"{placed.get(at, '')} {why}".strip()
        return placed


@dataclass(frozen=True)
class FlowOnAReview(Flow):
    review: Review
    action: str

    @cached_property
    def menu(self) -> Menu:
        return Menu(self.review, datetime.now(UTC), self.sender.names, self.records.settings.admins)

    def why_not(self) -> str | None:
        return self.menu.why_not(self.action)

    def earlier_outcome(self) -> Outcome | None:
        sent = self.review.all(events.Command)
        event = next((it for it in sent if it.request_id == self.sender.request_id), None)
        return outcome_of(event, self.review) if event else None

    async def send(self, reviews: Reviews, fields: dict[str, Any]) -> Outcome:
        sender, form = self.sender, self.form
        try:
            async with asyncio.timeout(_SECONDS_FOR_TEMPORAL):
                return await reviews.act(
                    self.review.id,
                    form.signal,
                    fields,
                    by=sender.name,
                    slack_member=sender.slack_member,
                    brief=sender.brief if form.about_a_brief else None,
                    request_id=sender.request_id,
                )
        except TimeoutError:
            raise ImpactReviewError("Temporal did not answer. Try again shortly.") from None


def fingerprint_of(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]

"""Where messages go, and one attempt to get a message there.

No destination takes an idempotency key. So an attempt first writes a claim to the ledger, and any
later attempt that finds a claim unsettled looks for the message before it sends. Sent mail cannot
be looked for, so it is sent again, a few times at most.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property
from typing import Literal, Protocol

from impact_review.bounded import cause_of
from impact_review.delivery.announcement import ActingIn, Announcement
from impact_review.delivery.charts import Charts
from impact_review.errors import ImpactReviewError, LedgerError
from impact_review.ledger.store import Applied, Ledger
from impact_review.review import events
from impact_review.review.agenda.outbox import Outbox
from impact_review.review.events import Event
from impact_review.review.state import Review
from impact_review.settings import Settings
from impact_review.templates.engine import Templates

FaultKind = Literal["rate_limited", "uncertain", "passing", "needs_person", "rejected"]


class DeliveryFault(ImpactReviewError):
    """`kind` says what to do about it.

    - `rate_limited`: wait `retry_after` seconds (None if it was not said), then try again.
    - `uncertain`: the message may have been sent, so look for it before sending again.
    - `passing`: trying again is safe.
    - `needs_person`: it will fail until somebody fixes the set-up.
    - `rejected`: this request will never be accepted as it is.

    `refused` is the person whose mail was refused for good, if that is the fault.
    """

    def __init__(
        self,
        message: str,
        *,
        code: str,
        kind: FaultKind,
        retry_after: float | None = None,
        refused: str | None = None,
    ) -> None:
        super().__init__(message)
        self.code = code
        self.kind = kind
        self.retry_after = retry_after
        self.refused = refused


class DeliveryServices(Protocol):
    """What a destination needs from the worker that it runs in."""

    settings: Settings
    templates: Templates

    @property
    def ledger(self) -> Ledger: ...

    @property
    def charts(self) -> Charts: ...

    def apply(self, review_id: str, event: Event) -> Applied: ...


@dataclass
class Destination(ABC):
    """Made for one attempt at one message. Its methods raise DeliveryFault."""

    context: DeliveryServices
    outbox: Outbox
    event: Event

    @property
    def review(self) -> Review:
        return self.outbox.review

    @cached_property
    def announcement(self) -> Announcement:
        database = self.context.ledger.database
        return Announcement.of(self.review, self.event, database, self.acting_in)

    @property
    def acting_in(self) -> ActingIn:
        settings = self.context.settings
        return "board" if settings.board_url and settings.board_actions else "terminal"

    @property
    def now(self) -> datetime:
        return self.context.ledger.now()

    @property
    def patience(self) -> timedelta:
        """How long a message that was sent may take to be found."""
        return timedelta()

    def find(self) -> events.Delivered | None:
        """What an earlier attempt sent, if it did."""
        return None

    def prepare(self) -> events.Claimed | None:
        """Everything that is safe to repeat. If sending is too, no claim is needed."""
        return None

    @abstractmethod
    def send(self) -> events.Delivered: ...


def attempt(destination: Destination) -> tuple[Review, float | None]:
    """The review afterwards, and any seconds for which the destination asked to be left alone."""
    context, review_id, claimed = destination.context, destination.review.id, False

    def record(event: events.Delivery) -> Applied:
        where = {"destination": destination.outbox.destination}
        return context.apply(review_id, event.model_copy(update=where))

    try:
        if (sent := destination.find()) is None:
            if claim := destination.prepare():
                if (applied := record(claim)).event is None:
                    return applied.review, None
                claimed = True
            sent = destination.send()
    except LedgerError:
        raise
    except Exception as error:
        fault = _as_a_fault(error)
        return record(_failure(destination, fault, claimed)).review, fault.retry_after
    return record(sent).review, None


def _as_a_fault(error: Exception) -> DeliveryFault:
    if isinstance(error, DeliveryFault):
        return error
    return DeliveryFault(cause_of(error), code="unexpected", kind="uncertain")


def _failure(destination: Destination, fault: DeliveryFault, claimed: bool) -> events.Undelivered:
    asked = fault.retry_after
    pause = destination.outbox.next_pause if asked is None else timedelta(seconds=asked)
    may_have_sent = claimed and fault.kind == "uncertain"
    return events.Undelivered(
        message=destination.event.sequence,
        why=str(fault),
        until=destination.now + (max(pause, destination.patience) if may_have_sent else pause),
        releases_claim=claimed and not may_have_sent,
        needs_person=fault.kind == "needs_person",
        own_fault=fault.kind == "rejected" or fault.code == "unexpected",
        refused=fault.refused,
    )


def key_of(event: Event, review: Review) -> str:
    """By what it says and not by its place, so it is the same if a restore has it made again."""
    match event:
        case events.Pinned():
            what = f"pin/{review.plan.channel}"
        case events.Briefed():
            what = f"{event.brief.label}/{event.brief.day_one}/{event.brief.seal[:8]}"
        case events.Ask():
            what = f"ask/{event.due:%Y%m%d%H%M}"
        case events.Alerted() if event.alert.rules == "alerts-1":
            what = f"alert/{event.alert.metric}/{event.launch:%Y%m%d%H%M}"
        case events.GuardrailNews():
            earlier = review.up_to(event.sequence - 1).all(events.GuardrailNews)
            repeats = [_about(each) for each in earlier].count(_about(event))
            what = f"{_about(event)}/{event.launch:%Y%m%d%H%M}/{repeats}"
        case _:
            what = event.request_id
    return f"{review.id}/{review.pin.pinned_at:%Y%m%d%H%M%S%f}/{what}"


def _about(news: events.GuardrailNews) -> str:
    if isinstance(news, events.Sight):
        return f"{news.type}/{news.metric}/{news.segment or ''}/{news.since}"
    assert isinstance(news, events.Alerted | events.AlertEnded)
    return f"{news.type}/{news.alert.metric}/{news.alert.date}"

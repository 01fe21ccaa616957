"""What people tell a review."""

from datetime import datetime
from typing import Annotated, Literal
from zoneinfo import ZoneInfo

from pydantic import AwareDatetime, Field

from impact_review.review.brief import Entry, OccasionKind
from impact_review.review.calendar import instant
from impact_review.review.events.base import Command, Event
from impact_review.review.plan import DayNumber
from impact_review.review.seal import SealedPlan
from impact_review.review.text.fields import (
    AnyCase,
    Day,
    Line,
    Moment,
    Name,
    OneOrMore,
    Person,
    Text,
    WholeNumber,
    Word,
)

Choice = Literal["keep", "iterate", "reconsider"]


class Timed(Command):
    """About something that happened at a given moment."""

    # None means now. Once recorded it is always an instant in UTC.
    when: Moment | None = None

    def instant(self, zone: ZoneInfo) -> datetime:
        return instant(self.when or self.at, zone)


class Launched(Timed):
    type = "launched"
    signal_name = "launch"
    open_to_anyone = True

    reason: Text | None = None
    # Set by the rules. The first release told nobody, and its launches must not be announced now.
    announce: bool = False

    @property
    def is_announced(self) -> bool:
        return self.announced or self.announce


class LaunchMoved(Launched):
    type = "launch_moved"
    announced = True

    was: AwareDatetime


class LaunchNoticed(Launched):
    """Found by the plan's `launch_when`."""

    type = "launch_noticed"


class RolledBack(Timed):
    type = "rolled_back"
    signal_name = "rollback"
    announced = True

    reason: Text


class Amended(Command):
    type = "amended"
    signal_name = "amend"
    announced = True

    plan: SealedPlan
    reason: Text
    # The old and new baselines and targets, as its author was shown them.
    comparisons: tuple[Text, ...] = ()


class RereadAsked(Command):
    type = "reread_asked"
    signal_name = "reread"

    # None means the newest brief. Once recorded, both of these are set.
    day: Annotated[int, Field(ge=0), WholeNumber] | None = None
    occasion: OccasionKind | None = None
    reason: Text


class Entered(Command):
    """A manual metric's figure."""

    type = "entered"
    signal_name = "enter"
    open_to_anyone = True

    metric: Line
    # As it was typed. Once recorded it is a number.
    value: Annotated[float, Field(strict=True, allow_inf_nan=False)] | Line
    before: bool = False
    # Set by the rules: the checkpoint that it is for. A baseline may come before there is one.
    day: int | None = None
    occasion: OccasionKind | None = None

    @property
    def entry(self) -> Entry:
        return Entry(value=float(self.value), before=self.before, by=self.by, at=self.at)


class EarlyRead(Command):
    type = "early_read"
    signal_name = "early-read"
    announced = True

    text: Text


class Noted(Command):
    type = "noted"
    signal_name = "note"
    announced = True
    open_to_anyone = True

    text: Text


class Decided(Command):
    type = "decided"
    signal_name = "decide"
    announced = True

    decision: Annotated[Choice, AnyCase]
    reason: Text
    consulted: Annotated[tuple[Line, ...], OneOrMore, Field(max_length=50)] = ()
    surprise: Text | None = None
    next: Text | None = None


class Cancelled(Command):
    type = "cancelled"
    signal_name = "cancel"
    open_to_admins = True
    announced = True

    reason: Text


class Snoozed(Command):
    type = "snoozed"
    signal_name = "snooze"
    announced = True

    days: Annotated[int, Field(ge=1, le=7), WholeNumber] = 7
    reason: Text
    # Set by the rules, on the review's own clock.
    until: AwareDatetime | None = None


class Extended(Command):
    type = "extended"
    signal_name = "extend"
    announced = True

    day: DayNumber
    reason: Text


class Reassigned(Command):
    type = "reassigned"
    signal_name = "reassign"
    open_to_admins = True
    announced = True

    to: Person
    reason: Text


class HandedOver(Command):
    """One person takes another's place, as owner, reviewer or `escalate_to`."""

    type = "handed_over"
    signal_name = "handover"
    open_to_admins = True
    announced = True

    old: Person
    to: Person
    reason: Text


class Superseded(Command):
    type = "superseded"
    signal_name = "supersede"

    reason: Text
    mistaken: bool = False


class Debriefed(Command):
    type = "debriefed"
    signal_name = "debrief"

    surprise: Text
    assumption: Text
    change: Text
    signal: Text
    review_on: Day
    # Set by the ledger: the id under which it comes back.
    debrief_id: str | None = None


class ChangeLogged(Event):
    """Something else that happened, such as a price change. It belongs to no one review."""

    type = "change_logged"

    by: Name
    text: Text
    on: Day
    tags: Annotated[tuple[Word, ...], OneOrMore, Field(max_length=50)] = ()

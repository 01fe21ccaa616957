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
from impact_review.text.english import at_time, counted, long_date, on_date, sentence
from impact_review.text.fields import (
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
    changes_the_pin = True

    reason: Text | None = None
    # Set by the rules. The first release told nobody, and its launches must not be announced now.
    announce: bool = False

    @property
    def is_announced(self) -> bool:
        return self.announced or self.announce

    def in_words(self, zone: ZoneInfo) -> str:
        return f"{self.by} recorded the launch: {at_time(self.instant(zone), zone)}."


class LaunchMoved(Launched):
    type = "launch_moved"
    announced = True

    was: AwareDatetime

    def in_words(self, zone: ZoneInfo) -> str:
        return f"{self.by} moved the launch to {at_time(self.instant(zone), zone)}: {self.reason}"


class LaunchNoticed(Launched):
    """Found by the plan's `launch_when`."""

    type = "launch_noticed"

    def in_words(self, zone: ZoneInfo) -> str:
        return f"The data shows that it launched: {at_time(self.instant(zone), zone)}."


class LaunchUndone(Command):
    """It has not launched after all."""

    type = "launch_undone"
    signal_name = "undo-launch"
    open_to_anyone = True
    announced = True
    changes_the_pin = True

    reason: Text

    def in_words(self, zone: ZoneInfo) -> str:
        return f"{self.by} recorded that it has not launched after all: {self.reason}"


class RolledBack(Timed):
    type = "rolled_back"
    signal_name = "rollback"
    announced = True
    changes_the_pin = True

    reason: Text

    def in_words(self, zone: ZoneInfo) -> str:
        return f"{self.by} recorded a rollback {on_date(self.instant(zone), zone)}: {self.reason}"


class Amended(Command):
    type = "amended"
    signal_name = "amend"
    announced = True
    changes_the_pin = True

    plan: SealedPlan
    reason: Text
    # The old and new baselines and targets, as its author was shown them.
    comparisons: tuple[Text, ...] = ()
    # The version of the plan that it was made from. Without one, it replaces whichever stands.
    base: Line | None = None
    # Set by the rules: the people whose amendments it takes back, in whole or in part.
    undoes: tuple[str, ...] = ()


class RereadAsked(Command):
    type = "reread_asked"
    signal_name = "reread"

    # None means the newest brief. Once recorded, both of these are set.
    day: Annotated[int, Field(ge=0), WholeNumber] | None = None
    occasion: OccasionKind | None = None
    reason: Text

    def in_words(self, zone: ZoneInfo) -> str:
        return f"{self.by} asked for day {self.day} to be read again: {self.reason}"


class Entered(Command):
    """A manual metric's figure."""

    type = "entered"
    signal_name = "enter"
    open_to_anyone = True

    metric: Line
    # As it was typed. Once recorded it is a number.
    value: Annotated[float, Field(strict=True, allow_inf_nan=False)] | Line
    before: bool = False
    # The checkpoint that it is for, by default the latest. A baseline may come before there is one.
    day: Annotated[int, WholeNumber] | None = None
    occasion: OccasionKind | None = None

    @property
    def entry(self) -> Entry:
        return Entry(value=float(self.value), before=self.before, by=self.by, at=self.at)


class EarlyRead(Command):
    type = "early_read"
    signal_name = "early-read"
    announced = True

    text: Text

    def in_words(self, zone: ZoneInfo) -> str:
        return f"Early read from {self.by}: {self.text}"


class Noted(Command):
    type = "noted"
    signal_name = "note"
    announced = True
    open_to_anyone = True

    text: Text

    def in_words(self, zone: ZoneInfo) -> str:
        return f"Note from {self.by}: {self.text}"


class Decided(Command):
    type = "decided"
    signal_name = "decide"
    announced = True
    prominent = True

    decision: Annotated[Choice, AnyCase]
    reason: Text
    consulted: Annotated[tuple[Line, ...], OneOrMore, Field(max_length=50)] = ()
    surprise: Text | None = None
    next: Text | None = None

    def in_words(self, zone: ZoneInfo) -> str:
        return f"{self.by} decided to {self.decision}: {self.reason}"


class Cancelled(Command):
    type = "cancelled"
    signal_name = "cancel"
    open_to_admins = True
    announced = True

    reason: Text

    def in_words(self, zone: ZoneInfo) -> str:
        return f"{self.sender} cancelled the review: {self.reason}"


class Snoozed(Command):
    type = "snoozed"
    signal_name = "snooze"
    announced = True

    days: Annotated[int, Field(ge=1, le=7), WholeNumber] = 7
    reason: Text
    # Set by the rules, on the review's own clock.
    until: AwareDatetime | None = None

    def in_words(self, zone: ZoneInfo) -> str:
        length = counted(self.days, "day")
        if self.until:
            length += f", until {long_date(self.until.astimezone(zone))}"
        return f"{self.by} snoozed the reminders for {length}: {self.reason}"


class Extended(Command):
    type = "extended"
    signal_name = "extend"
    announced = True
    changes_the_pin = True

    day: DayNumber
    reason: Text

    def in_words(self, zone: ZoneInfo) -> str:
        return f"{self.by} booked another reading, of day {self.day}: {self.reason}"


class Reassigned(Command):
    type = "reassigned"
    signal_name = "reassign"
    open_to_admins = True
    open_to_the_former_owner = True
    announced = True
    for_the_owner = True
    changes_the_pin = True

    to: Person
    reason: Text

    def in_words(self, zone: ZoneInfo) -> str:
        return f"{self.sender} handed the review to {self.to}: {self.reason}"


class HandedOver(Command):
    """One person takes another's place, as owner, reviewer or `escalate_to`."""

    type = "handed_over"
    signal_name = "handover"
    open_to_admins = True
    announced = True
    for_the_owner = True
    changes_the_pin = True

    old: Person
    to: Person
    reason: Text

    def in_words(self, zone: ZoneInfo) -> str:
        return f"{self.sender} put {self.to} in the place of {self.old}: {self.reason}"


class Superseded(Command):
    type = "superseded"
    signal_name = "supersede"

    reason: Text
    mistaken: bool = False

    def in_words(self, zone: ZoneInfo) -> str:
        how = "mistaken" if self.mistaken else "replaced"
        return f"{self.by} marked the decision as {how}: {self.reason}"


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

    def in_words(self, zone: ZoneInfo) -> str:
        return (
            f"Debrief from {self.by}. Surprise: {sentence(self.surprise)} Assumption: "
            f"{sentence(self.assumption)} Change: {sentence(self.change)} Signal: "
            f"{sentence(self.signal)} It comes back on {long_date(self.review_on)} as "
            f"{self.debrief_id}."
        )


class ChangeLogged(Event):
    """Something else that happened, such as a price change. It belongs to no one review."""

    type = "change_logged"

    by: Name
    text: Text
    on: Day
    tags: Annotated[tuple[Word, ...], OneOrMore, Field(max_length=50)] = ()

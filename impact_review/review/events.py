"""Everything that can happen to a review. The ledger is a list of these.

An event is proposed, by a person or a worker, and happens only if the rules accept it.
"""

from datetime import UTC, date, datetime
from typing import Annotated, Any, ClassVar, Literal
from uuid import uuid4
from zoneinfo import ZoneInfo

from pydantic import AwareDatetime, Field

from impact_review.review.brief import Brief, OccasionKind
from impact_review.review.calendar import Occasion, Span, days, instant
from impact_review.review.clock import RehearsalClock
from impact_review.review.fields import (
    AnyCase,
    Day,
    Line,
    Model,
    Moment,
    Name,
    OneOrMore,
    Person,
    Text,
    WholeNumber,
    Word,
)
from impact_review.review.plan import DayNumber
from impact_review.review.seal import SealedPlan

Choice = Literal["keep", "iterate", "reconsider"]

_TYPES: dict[str, type["Event"]] = {}


class Event(Model):
    type: ClassVar[str]
    # Whether people are told of it, in Slack or a file.
    announced: ClassVar[bool] = False

    sequence: int = 0
    at: AwareDatetime = Field(default_factory=lambda: datetime.now(UTC))
    request_id: Annotated[Line, Field(max_length=200)] = Field(default_factory=lambda: uuid4().hex)

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        if "type" in vars(cls):
            _TYPES[cls.type] = cls


def commands_by_signal() -> dict[str, type["Command"]]:
    kinds = (kind for kind in _TYPES.values() if issubclass(kind, Command))
    return {kind.signal_name: kind for kind in kinds if "signal_name" in vars(kind)}


def event_type(name: str) -> type[Event] | None:
    return _TYPES.get(name)


class Command(Event):
    """What a person asked for."""

    # Its name as a Temporal signal and on the command line.
    signal_name: ClassVar[str]
    open_to_anyone: ClassVar[bool] = False

    by: Name
    via: Annotated[Line, Field(max_length=40)] = "signal"
    # A queued command is recorded late, but its "now" is when it was sent.
    sent_at: AwareDatetime | None = None
    # From a Slack form: the sender's member id, and the sequence number of the brief they read.
    slack_member: Name | None = None
    brief: int | None = None


class Pinned(Event):
    type = "pinned"
    announced = True

    by: Name
    plan: SealedPlan
    pinned_at: AwareDatetime
    epoch: str
    launch: AwareDatetime | None = None
    clock: RehearsalClock | None = None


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


class LaunchMoved(Launched):
    type = "launch_moved"
    announced = True

    was: AwareDatetime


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
    announced = True

    to: Person
    reason: Text


class Superseded(Command):
    type = "superseded"
    signal_name = "supersede"

    reason: Text
    mistaken: bool = False


class FollowedUp(Event):
    """A review that follows this one was decided, which supersedes this one's decision."""

    type = "followed_up"

    by: str
    review: str
    reason: str


class Debriefed(Command):
    type = "debriefed"
    signal_name = "debrief"

    surprise: Text
    assumption: Text
    change: Text
    signal: Text
    review_on: Day
    # Set by the rules: the id under which it comes back.
    debrief_id: str | None = None


class Ask(Event):
    """The review asking people for something. Only the latest is worth delivering."""

    announced = True

    # On the review's own clock.
    due: AwareDatetime
    days_waiting: int
    to: tuple[str, ...]


class Reminded(Ask):
    type = "reminded"

    escalated: bool
    # The sequence number of the brief that it repeats.
    brief: int


class Nudged(Ask):
    type = "nudged"


class Refused(Event):
    """A command that was not accepted. What was typed is kept."""

    type = "refused"

    command: str
    why: str
    by: str | None = None
    sent: str = ""


class Resumed(Event):
    """A new Temporal run took the review over. Any older run exits at its next step."""

    type = "resumed"

    epoch: str


class BaselineFrozen(Event):
    """The baselines as read at launch. A hash of the SQL cannot see a view redefined under it."""

    type = "baseline_frozen"

    seal: str
    launch: AwareDatetime
    baselines: dict[str, float]


class Briefed(Event):
    type = "briefed"
    announced = True

    brief: Brief
    launch: AwareDatetime | None
    due: AwareDatetime
    untouched_until: date

    @property
    def baselines(self) -> dict[str, float]:
        values = {each.name: each.baseline.value for each in self.brief.metrics}
        return {name: value for name, value in values.items() if value is not None}

    @property
    def occasion(self) -> Occasion:
        live = Span(self.brief.day_one, self.brief.day_one + days(self.brief.day))
        return Occasion(self.brief.occasion, live, self.untouched_until, self.due)


class Tried(Event):
    """The weekly trial of the pinned SQL, with each metric whose query failed."""

    type = "tried"

    due: AwareDatetime
    seal: str
    faults: dict[str, str]


class Broke(Tried):
    """A trial that found a new fault."""

    type = "query_broke"
    announced = True


class Postponed(Event):
    """A reading could not be finished, and is tried again at `until`."""

    type = "postponed"

    task: str
    cause: Literal["late_data", "outage", "seal"]
    why: str
    until: AwareDatetime


class Image(Model):
    file_id: str
    alt_text: str


class Delivery(Event):
    # The sequence number of the event being announced.
    message: int


class Claimed(Delivery):
    """Written before posting, so that after a crash the next attempt looks before it posts."""

    type = "delivery_claimed"

    channel: str
    until: AwareDatetime
    # How many earlier attempts this one knew of when it looked in Slack.
    follows: int = 0
    images: dict[str, Image] = Field(default_factory=dict)


class Delivered(Delivery):
    type = "delivered"

    # A Slack channel's id, a file's name or the log.
    to: str
    ts: str | None = None
    # The charts it showed, by metric, for when the message is edited.
    images: dict[str, Image] = Field(default_factory=dict)


class Undelivered(Delivery):
    type = "undelivered"

    why: str
    until: AwareDatetime
    # Slack answered this attempt's post with a definite no, so its claim left nothing behind.
    releases_claim: bool = False
    needs_person: bool = False


class ChangeLogged(Event):
    """Something else that happened, such as a price change. It belongs to no one review."""

    type = "change_logged"

    by: Name
    text: Text
    on: Day
    tags: Annotated[tuple[Word, ...], OneOrMore, Field(max_length=50)] = ()

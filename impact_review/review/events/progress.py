"""What a review does by itself: it is pinned, it measures and it reminds."""

from datetime import date
from typing import Literal

from pydantic import AwareDatetime, Field

from impact_review.review.brief import Alert, Brief
from impact_review.review.calendar import Occasion, Span, days
from impact_review.review.clock import RehearsalClock
from impact_review.review.events.base import Event
from impact_review.review.seal import SealedPlan
from impact_review.text.fields import Name

# A guardrail, its segment if only one is affected, and the first day that could not be judged.
Behind = tuple[str, str | None, date]


class Pinned(Event):
    type = "pinned"
    announced = True

    by: Name
    plan: SealedPlan
    pinned_at: AwareDatetime
    # The run that pinned it. Empty for a debrief, which is pinned before it has one.
    epoch: str
    launch: AwareDatetime | None = None
    clock: RehearsalClock | None = None
    # NAMESPACE/TASK_QUEUE, whose workers alone may restart it.
    queue: str | None = None
    # The goals that are too small to confirm, in sentences.
    outlook: tuple[str, ...] = ()


class FollowedUp(Event):
    """A review that follows this one was decided, which supersedes this one's decision."""

    type = "followed_up"

    by: str
    review: str
    reason: str


class Ask(Event):
    """The review asking people for something. Only the latest is worth delivering."""

    announced = True
    prominent = True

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
    # As on the pin.
    queue: str | None = None
    # How the run before it ended, such as "terminated".
    after: str | None = None


class BaselineFrozen(Event):
    """The baselines as read at launch. A hash of the SQL cannot see a view redefined under it."""

    type = "baseline_frozen"

    seal: str
    launch: AwareDatetime
    baselines: dict[str, float]


class Briefed(Event):
    type = "briefed"
    announced = True
    prominent = True
    for_the_owner = True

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
    """The pinned SQL was run between checkpoints: by the daily watch, or as a weekly trial."""

    type = "tried"

    due: AwareDatetime
    seal: str
    # Each metric whose query failed.
    faults: dict[str, str]
    behind: tuple[Behind, ...] = ()


class Broke(Tried):
    """A trial that found a new fault."""

    type = "query_broke"
    announced = True
    prominent = True
    for_the_owner = True


class Mended(Tried):
    """A trial in which queries that had failed ran again."""

    type = "query_mended"
    announced = True

    metrics: tuple[str, ...]


class Looked(Event):
    """`launch_when` was tried. Only a change in its answer is recorded, or months would add up."""

    type = "looked_for_launch"

    seal: str
    # An instant that is still to come.
    expected: AwareDatetime | None = None
    fault: str | None = None
    # Set by the rules when it starts or stops failing. At first, any fault was announced.
    announce: bool | None = None

    @property
    def is_announced(self) -> bool:
        return self.fault is not None if self.announce is None else self.announce


class GuardrailNews(Event):
    """A guardrail is clear, alerting or unseen. This is a change of that, and decides nothing."""

    prominent = True
    for_the_owner = True

    seal: str
    launch: AwareDatetime
    # Another message already says it, such as the brief that found it.
    quiet: bool = False

    @property
    def is_announced(self) -> bool:
        return not self.quiet


class Alerted(GuardrailNews):
    type = "alerted"

    alert: Alert


class AlertEnded(GuardrailNews):
    type = "alert_ended"

    alert: Alert
    how: Literal["recovered", "withdrawn", "amended"]
    text: str


class Sight(GuardrailNews):
    metric: str
    # Set where this is about one segment, and the others are watched without it.
    segment: str | None = None
    # The first day that could not be judged.
    since: date
    text: str


class Unseen(Sight):
    type = "unseen"


class SeenAgain(Sight):
    type = "seen_again"


class Postponed(Event):
    """A task could not be finished, and is tried again at `until`."""

    type = "postponed"
    prominent = True

    task: str
    cause: Literal["late_data", "outage", "seal", "fault"]
    why: str
    until: AwareDatetime
    # Those that it waits for. Only their queries are tried until they are there.
    metrics: tuple[str, ...] = ()
    # Set by the rules, once, when a brief has been held up for long enough to say so.
    announce: bool = False

    @property
    def is_announced(self) -> bool:
        return self.announce


class Lost(Event):
    """A run had seen events that the ledger no longer holds, as after restoring a backup."""

    type = "lost"
    prominent = True
    for_the_owner = True

    # Their types, as far as the run remembers them.
    kinds: tuple[str, ...]
    # How many of each.
    counts: dict[str, int] = Field(default_factory=dict)
    # How many earlier events are gone too, of types that an older release's run did not keep.
    unnamed: int = 0
    # The run's seal, which may be that of a lost amendment.
    seal: str
    # The time of the last of them.
    until: AwareDatetime
    # Whether a brief had asked for the decision, which people may therefore be sending.
    asked: bool = False

    @property
    def is_announced(self) -> bool:
        return bool(self.kinds)


class Deactivated(Event):
    """Slack says that a decider's account is deactivated."""

    type = "deactivated"
    announced = True
    prominent = True

    person: str
    admins: tuple[str, ...]

"""The brief: one model behind Slack, Markdown, the terminal and JSON."""

from datetime import date, datetime
from typing import Literal

from pydantic import Field

from impact_review.review.metric import Design, Kind, Role
from impact_review.review.plan import Debrief
from impact_review.review.targets import Direction, equal
from impact_review.text.fields import Model

# For a class that has a field named `date`.
Date = date

OccasionKind = Literal["pilot", "checkpoint", "rollback"]
Moved = Literal["up", "down", "unclear", "no_data"]
Verdict = Literal["met", "met_unconfirmed", "missed_unconfirmed", "missed", "no_data"]
Effect = Literal["improved", "improved_less", "flat", "worsened", "cannot_tell", "no_sign_of_harm"]

DoubtCode = Literal[
    "rows_cut_short",
    "not_daily",
    "unknown_segment",
    "total_in_segments",
    "cannot_be_added",
    "averaged_numerator",
    "unknown_variant",
    "units_recur",
    "split_varies",
    "split_mismatch",
    "false_freshness",
    "zero_tail",
    "never_occurs",
]
# In order of importance, which is the order a brief gives them in.
CaveatCode = Literal[
    "not_launched",
    "query_failed",
    DoubtCode,
    "rolled_back",
    "bad_rows",
    "stale",
    "missing_days",
    "baseline_restated",
    "amended",
    "not_randomized",
    "units_left_out",
    "breakdown_failed",
    "shared_move",
    "manual",
    "overlap",
    "year_end",
    "mix_shift",
    "trend",
    "baseline_off",
    "small_sample",
    "short_history",
    "immature",
    "pinned_late",
]

# Two values of `no_data_reason` that say how a stored brief is to be recomputed. Never reword them.
NOT_ANALYSED = "its rows could not be analysed"
SPLIT_IS_OFF = "the holdout's split is off"


class Figure(Model):
    """A window's plain value. `end` is exclusive and `days` counts the days used."""

    start: date
    end: date
    days: int
    value: float | None
    # The totals that `value` is the ratio of. For a count or a level, the denominator is days.
    numerator: float | None = None
    denominator: float | None = None


class Change(Model):
    """Observed minus reference in the metric's own units, with its 95% range if there is one."""

    estimate: float
    low: float | None = None
    high: float | None = None
    # How often a move at least this large, either way, comes with no launch.
    by_chance: float | None = None


class Week(Figure):
    week: int


class Segment(Model):
    """Exploratory: `moved` allows for how many segments were looked at, the range does not."""

    segment: str
    reference: float | None
    observed: float | None
    change: Change | None
    moved: Moved
    exploratory: Literal[True] = True


class PerMonth(Model):
    """The change as units or events in 30 days, at the observed volume."""

    estimate: float
    low: float | None = None
    high: float | None = None


class Part(Model):
    """A ratio's numerator or its denominator, as an amount a day."""

    reference: float | None
    change: Change | None
    moved: Moved


class Volume(Model):
    numerator: Part
    denominator: Part


class LikeForLike(Model):
    """The change if the segments had kept their shares. `mix` is the rest of the plain change."""

    dimension: str
    mix: float
    change: Change
    moved: Moved
    # The segment whose share of the units mattered most.
    segment: str
    share_before: float
    share_after: float


class Standout(Model):
    """A segment that clearly moved unlike the rest."""

    dimension: str
    segment: str
    reference: float
    change: Change
    # Where the segments add up and the whole clearly moved: how much of that is this one's.
    share_of_change: float | None = None


class Arm(Model):
    """One variant against the control. Its range allows for how many variants there are."""

    variant: str
    observed: float | None
    # In the denominator.
    units: float
    change: Change | None
    moved: Moved
    effect: Effect | None = None


class Step(Model):
    """One step of a funnel, as a share of all who entered."""

    name: str
    observed: float | None
    reference: float | None
    change: Change | None
    moved: Moved


class Doubt(Model):
    """A reason to think that the rows do not mean what the query contract says."""

    code: DoubtCode
    text: str
    fix: str
    # Where only the last days are in doubt, the first of them.
    first_day: date | None = None
    # The earlier checkpoint whose days show it, where the whole window does not.
    since: str | None = None
    # Where only one segment's days are in doubt.
    segment: str | None = None

    @property
    def voids_the_verdict(self) -> bool:
        """The others leave a figure that may well be right, and only cost it its certainty."""
        return self.code not in ("false_freshness", "zero_tail") and self.since is None


class BadDay(Model):
    """A day on which a guardrail was past its limit. `clear` is beyond what chance explains."""

    date: date
    value: float
    limit: float
    clear: bool


class Donor(Model):
    segment: str
    weight: float


class Waiting(Model):
    """The most useful later checkpoint for a verdict that is not yet certain."""

    day: int
    # The range's width then, as a part of its width now.
    width: float
    # Whether that would confirm the verdict, if the figure holds.
    settles: bool


class Alert(Model):
    """A guardrail was clearly broken by `date`. `value` is its figure from `since` to then."""

    metric: str
    since: date
    date: date
    value: float
    limit: float
    text: str
    rules: str = "alerts-1"
    # The day by which it was clearly back within its limit.
    recovered_on: Date | None = None
    # Segments whose data had stopped, and which the figure leaves out.
    without: tuple[str, ...] = ()


class Entry(Model):
    """A figure that a person typed. `before` marks the baseline."""

    value: float
    before: bool
    by: str
    at: datetime


class MetricResult(Model):
    name: str
    title: str
    unit: str | None
    kind: Kind
    role: Role
    design: Design
    query_sha256: str
    baseline: Figure
    observed: Figure
    # The baseline as it was first read, normally at launch.
    first_baseline: float | None = None
    reference: float | None = None
    expected: float | None = None
    good_direction: Direction | None = None
    change: Change | None = None
    # The range of the observed level itself, where there is nothing to compare it with.
    observed_range: tuple[float, float] | None = None
    # With no baseline: whether the latest week is clearly above the week before.
    still_climbing: bool = False
    moved: Moved = "no_data"
    verdict: Verdict | None = None
    # A brief from before these two has neither. `effects.with_effect` works them out.
    effect: Effect | None = None
    per_month: PerMonth | None = None
    volume: Volume | None = None
    # Only where the mix clearly changed.
    like_for_like: LikeForLike | None = None
    standouts: tuple[Standout, ...] = ()
    arms: tuple[Arm, ...] = ()
    steps: tuple[Step, ...] = ()
    # Whether the figure covers all its days at once, as adoption does, and is no average of them.
    running: bool = False
    # A figure for each thousand units has 1,000.
    times: float = 1
    # Whether `reference` is a forecast from the whole history, and not the days before launch.
    forecast: bool = False
    # Those that the forecast allowed for.
    known_changes: tuple[date, ...] = ()
    # Why there is no figure or no verdict, in a few words such as "too early".
    no_data_reason: str | None = None
    launched_in: tuple[str, ...] = ()
    donors: tuple[Donor, ...] = ()
    # Whether donors, or a comparison series, were set aside as no help.
    fell_back: bool = False
    # A donor without which the answer is another. The range then covers both answers.
    doubtful_donor: str | None = None
    waiting: Waiting | None = None
    doubts: tuple[Doubt, ...] = ()
    worst_day: BadDay | None = None
    # Whether one clearly bad day breaks this guardrail.
    any_day: bool = False
    # The earlier checkpoints at which this guardrail was broken, such as "Day 7".
    broken_at: tuple[str, ...] = ()
    manual: bool = False
    entries: tuple[Entry, ...] = ()
    weeks: tuple[Week, ...] = ()
    segments: tuple[Segment, ...] = ()

    @property
    def expected_change(self) -> float | None:
        """From the same reference as the observed change, so that the two can be compared."""
        if self.expected is None or self.reference is None:
            return None
        return 0.0 if equal(self.expected, self.reference) else self.expected - self.reference


class Caveat(Model):
    code: CaveatCode
    metric: str | None
    text: str


class Remark(Model):
    by: str
    text: str


class Answer(Model):
    question: str
    answer: str | None


class SinceLast(Model):
    label: str
    changes: tuple[str, ...]


class Related(Model):
    """An earlier review, as it stood when this was written."""

    id: str
    title: str
    status: str
    decision: str | None
    superseded: bool
    effect: str | None = None
    # "follows", or what it shares: "metric", "query", "table" or "tag".
    why: str
    text: str


class SoFar(Model):
    """The latest daily reading. A goal has no verdict and no range, so looking does no harm."""

    day: int
    metrics: tuple[MetricResult, ...]


class Brief(Model):
    review: str
    title: str
    hypothesis: str
    occasion: OccasionKind
    day: int
    day_one: date
    revision: int = 1
    headline: str
    # The headline, in the lines that it is shown in.
    headline_lines: tuple[str, ...] = ()
    decision_needed: bool
    # Whether a later checkpoint is to come.
    early: bool = False
    alerts: tuple[Alert, ...] = ()
    alert_rules: str = "alerts-1"
    holidays: tuple[date, ...] = ()
    # By metric, the launches and rollbacks of earlier reviews in which it clearly moved.
    known_changes: dict[str, tuple[date, ...]] = Field(default_factory=dict)
    metrics: tuple[MetricResult, ...]
    # After an amendment, each metric that it altered, read and judged as first pinned.
    originals: tuple[MetricResult, ...] = ()
    caveats: tuple[Caveat, ...]
    questions: tuple[Answer, ...] = ()
    since_last: SinceLast | None = None
    early_reads: tuple[Remark, ...] = ()
    notes: tuple[Remark, ...] = ()
    related: tuple[Related, ...] = ()
    # Those on the same days that share no query, table or tag with this one.
    unrelated_launches: int = 0
    debrief: Debrief | None = None
    seal: str
    method: str
    pinned: Literal["before_launch", "after_launch", "no"]
    # How the plan came to be what it is, as one or two sentences.
    provenance: str
    rehearsal: bool
    measured_at: datetime

    def first_pinned(self, result: MetricResult) -> MetricResult | None:
        return next((each for each in self.originals if each.name == result.name), None)

    @property
    def label(self) -> str:
        label = "Debrief" if self.debrief else occasion_label(self.occasion, self.day)
        return label if self.revision == 1 else f"{label}, revision {self.revision}"


def occasion_label(kind: OccasionKind, day: int) -> str:
    return {"pilot": "Pilot", "checkpoint": f"Day {day}", "rollback": "Rollback"}[kind]

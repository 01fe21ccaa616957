"""The plan: everything a review file says."""

import hashlib
import re
from collections.abc import Collection
from datetime import time, timedelta
from typing import Annotated, Literal, Self
from zoneinfo import ZoneInfo

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    ValidationInfo,
    field_validator,
    model_validator,
)

from impact_review.review.errors import ImpactReviewError
from impact_review.review.targets import Expectation, Guardrail, Section, parse_share
from impact_review.review.text import fields
from impact_review.review.text.fields import (
    AnyCase,
    Day,
    Line,
    OneOrMore,
    Person,
    Text,
    WholeNumber,
)
from impact_review.review.text.spacing import with_plain_spacing

Kind = Literal["share", "mean", "count", "level"]
Role = Literal["goal", "guardrail", "watch"]
Design = Literal["before_after", "comparison", "holdout"]

MAX_METRICS = 30
LAST_POSSIBLE_DAY = 730
BUILT_IN_PARAMETERS = ("start", "end", "start_utc", "end_utc", "timezone")
_SHARED_BY_EVERY_METRIC = {
    "params",
    "timezone",
    "pilot",
    "ramp_days",
    "exclude_days",
    "baseline_days",
    "history_days",
}

Sql = Annotated[str, AfterValidator(with_plain_spacing)]
DayNumber = Annotated[int, Field(ge=1, le=LAST_POSSIBLE_DAY), WholeNumber]
DayCount = Annotated[int, Field(ge=0, le=365), WholeNumber]
Share = Annotated[float, BeforeValidator(parse_share), fields.written_as("string", "number")]


class Control(Section):
    """The rows that did not get the launch."""

    variant: Line = Field(description="Their value in the `variant` column.")
    randomized: bool = Field(False, description="True for a holdout; else a comparison series.")
    share: Share | None = Field(None, description="A holdout's share of all units.")

    @model_validator(mode="after")
    def _split_can_be_checked(self) -> Self:
        if self.randomized and not (self.share and self.share < 1):
            raise ValueError("a holdout needs its share of units, such as `share: 10%`.")
        return self


class Metric(Section):
    name: Annotated[Line, Field(max_length=80)]
    title: Line | None = Field(None, description="What the brief calls it.")
    kind: Annotated[Kind, AnyCase]
    unit: Annotated[Line, Field(max_length=20)] | None = Field(None, description="Such as ms or $.")
    source: fields.SourceName | None = Field(None, description="Default: the review's source.")
    query: str | None = Field(None, description="A SQL file, relative to the review file.")
    sql: Sql = Field("", description="The SQL itself, in place of `query`.")
    freshness: Sql | None = Field(None, description="SQL for the instant the data is loaded to.")
    absent_days: Annotated[Literal["zero", "missing"], AnyCase] | None = None
    matures_after: DayCount = Field(0, description="Days until a day's figure is final.")
    control: Control | None = None
    expect: Expectation | None = None
    guardrail: Guardrail | None = None

    @field_validator("expect", "guardrail", mode="before")
    @classmethod
    def _read_in_the_metrics_units(cls, target: object, info: ValidationInfo) -> object:
        if not isinstance(target, dict):
            return target
        if "kind" not in info.data:
            return None  # The kind's own error is reported; without it "25%" has no meaning.
        model = Expectation if info.field_name == "expect" else Guardrail
        return model.model_validate(target, context={"kind": info.data["kind"]})

    @model_validator(mode="after")
    def _parts_fit(self) -> Self:
        if not self.sql and not self.query:
            raise ValueError(f"{self.name} has no SQL. Add `query: FILE` or `sql:`.")
        if self.expect and self.guardrail:
            raise ValueError(f"{self.name} has both expect and guardrail. Make it two metrics.")
        if self.design == "holdout" and not self.is_ratio:
            raise ValueError(
                f"{self.name} has a holdout, which needs units to count. Make it a share or a "
                "mean whose denominator is the randomized units."
            )
        return self

    @property
    def label(self) -> str:
        words = self.name.replace("_", " ")
        return self.title or words[0].upper() + words[1:]

    @property
    def target(self) -> Expectation | Guardrail | None:
        return self.expect or self.guardrail

    @property
    def role(self) -> Role:
        return "goal" if self.expect else "guardrail" if self.guardrail else "watch"

    @property
    def design(self) -> Design:
        if self.control is None:
            return "before_after"
        return "holdout" if self.control.randomized else "comparison"

    @property
    def is_ratio(self) -> bool:
        return self.kind in ("share", "mean")

    @property
    def query_sha256(self) -> str:
        return hashlib.sha256(self.sql.encode()).hexdigest()


class Question(Section):
    text: Text
    metric: Line | None = Field(None, description="The metric whose movement answers it.")

    @model_validator(mode="before")
    @classmethod
    def _may_be_just_text(cls, question: object) -> object:
        return {"text": question} if isinstance(question, str) else question


class Pilot(Section):
    start: Day = Field(description="Its first day.")
    end: Day = Field(description="Its last day.")

    @model_validator(mode="after")
    def _runs_forwards(self) -> Self:
        if not 0 <= (self.end - self.start).days < LAST_POSSIBLE_DAY:
            raise ValueError(f"it cannot run from {self.start} to {self.end}. Check both dates.")
        return self


class Plan(Section):
    """A hypothesis, the metrics that test it, and who decides."""

    id: fields.ReviewId = Field(description="Default: the file's name.")
    title: Line
    hypothesis: Text
    owner: Person = Field(description="An e-mail address or a Slack member id.")
    reviewers: Annotated[tuple[Person, ...], OneOrMore, Field(max_length=50)] = ()
    escalate_to: Person | None = None
    channel: fields.Channel | None = None
    source: fields.SourceName | None = Field(None, description="A name from the settings.")
    timezone: fields.Zone | None = None
    launch: fields.Moment | None = Field(None, description="The planned date or instant.")
    checkpoints: Annotated[tuple[DayNumber, ...], OneOrMore, Field(min_length=1)] = (7, 30)
    read_at: fields.TimeOfDay = time(9)
    wait_for_data: fields.Duration = timedelta(hours=24)
    pilot: Pilot | None = None
    ramp_days: DayCount = 0
    exclude_days: Annotated[tuple[Day, ...], Field(max_length=1000)] = ()
    baseline_days: Annotated[int, Field(ge=1, le=365), WholeNumber] = 28
    history_days: Annotated[int, Field(ge=1, le=1100), WholeNumber] = 182
    params: dict[str, bool | int | float | str] = Field({}, description="More bound values.")
    metrics: tuple[Metric, ...]
    questions: Annotated[tuple[Question, ...], Field(max_length=30)] = ()
    tags: Annotated[tuple[fields.Word, ...], OneOrMore, Field(max_length=50)] = ()
    links: Annotated[tuple[Line, ...], Field(max_length=50)] = ()
    follows: fields.ReviewId | None = Field(None, description="The review that this one follows.")

    @field_validator("exclude_days", "links", "questions", mode="before")
    @classmethod
    def _may_be_just_one(cls, value: object) -> object:
        return [value] if isinstance(value, str) else value

    @field_validator("checkpoints", "exclude_days")
    @classmethod
    def _in_order(cls, days: tuple[int, ...]) -> tuple[int, ...]:
        return tuple(sorted(set(days)))

    @field_validator("params")
    @classmethod
    def _can_be_bound(cls, params: dict[str, object]) -> dict[str, object]:
        for name in params:
            if name in BUILT_IN_PARAMETERS:
                raise ValueError(f":{name} is set by the review itself. Choose another name.")
            if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name):
                raise ValueError(f'"{name}" cannot be bound. Use letters, digits and underscores.')
        return params

    @field_validator("metrics")
    @classmethod
    def _have_a_goal(cls, metrics: tuple[Metric, ...]) -> tuple[Metric, ...]:
        names = [metric.name for metric in metrics]
        if len(names) > MAX_METRICS:
            raise ValueError(f"there are {len(names)}; the limit is {MAX_METRICS}. Remove some.")
        if repeated := {name for name in names if names.count(name) > 1}:
            raise ValueError(f"two are named {min(repeated)}. Rename one.")
        if not any(metric.expect for metric in metrics):
            raise ValueError("none has a goal. Give one an expectation, such as `expect: {to: 5}`.")
        return metrics

    @field_validator("questions")
    @classmethod
    def _name_known_metrics(
        cls, questions: tuple[Question, ...], info: ValidationInfo
    ) -> tuple[Question, ...]:
        names = [metric.name for metric in info.data.get("metrics", ())]
        for question in questions:
            if names and question.metric not in (None, *names):
                raise ValueError(f"no metric is named {question.metric}. Use {' or '.join(names)}.")
        return questions

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.timezone or "UTC")

    @property
    def primary(self) -> Metric:
        return next(metric for metric in self.metrics if metric.expect)

    def source_of(self, metric: Metric) -> str:
        if name := metric.source or self.source:
            return name
        raise ImpactReviewError(
            f"{self.id} does not say where {metric.name} is read from, and the settings do not "
            "have exactly one source. Add `source: NAME` to the review file."
        )

    def definition_of(self, name: str) -> dict[str, object] | None:
        """Everything that decides a metric's figures. Where two plans agree, those compare."""
        if (metric := next((each for each in self.metrics if each.name == name), None)) is None:
            return None
        own = metric.model_dump(exclude={"title", "unit", "query", "expect", "guardrail"})
        return own | self.model_dump(include=_SHARED_BY_EVERY_METRIC)

    def with_defaults(
        self, sources: Collection[str], timezone: str = "UTC", channel: str | None = None
    ) -> Self:
        """Fills in what the file left to the settings, so that the plan stands on its own."""
        only_source = next(iter(sources)) if len(sources) == 1 else None
        return self.model_copy(
            update={
                "source": self.source or only_source,
                "timezone": self.timezone or timezone,
                "channel": self.channel or channel,
            }
        )


class Debrief(Section):
    about: fields.ReviewId
    surprise: Text
    assumption: Text
    change: Text
    signal: Text


class DebriefPlan(Plan):
    """Made by `debrief`, never from a file. It has nothing to measure."""

    metrics: tuple[Metric, ...] = ()
    debrief: Debrief

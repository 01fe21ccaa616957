"""The plan: everything a review file says."""

import hashlib
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from datetime import date, time, timedelta
from typing import Annotated, Any, Literal, Self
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
from impact_review.review.section import Conflict, Entries, Section
from impact_review.review.targets import Expectation, Guardrail, parse_share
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
    share: Share | None = Field(
        None, description="A holdout's share of all units.", validate_default=True
    )

    @field_validator("share")
    @classmethod
    def _split_can_be_checked(cls, share: float | None, info: ValidationInfo) -> float | None:
        if info.data.get("randomized") and not (share and share < 1):
            raise ValueError("a holdout needs its share of units, such as `share: 10%`.")
        return share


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

    @field_validator("control")
    @classmethod
    def _has_units_to_count(cls, control: Control | None, info: ValidationInfo) -> Control | None:
        if control and control.randomized and info.data.get("kind") in ("count", "level"):
            raise ValueError(
                "a holdout needs units to count. Make the metric a share or a mean whose "
                "denominator is the randomized units."
            )
        return control

    @classmethod
    def _conflicts(cls, written: Mapping[str, Any]) -> Iterator[Conflict]:
        name = _name_in(written, "name") or "this metric"
        filled = {key: value for key, value in written.items() if str(value).strip()}
        if cls.lacks(filled, "sql", "query"):
            yield (), f"{name} has no SQL. Add `query: FILE` or `sql:`."
        if written.get("expect") and written.get("guardrail"):
            yield (), f"{name} has both expect and guardrail. Make it two metrics."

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

    @field_validator("end")
    @classmethod
    def _runs_forwards(cls, end: date, info: ValidationInfo) -> date:
        start = info.data.get("start", end)
        if not 0 <= (end - start).days < LAST_POSSIBLE_DAY:
            raise ValueError(f"it cannot run from {start} to {end}. Check both dates.")
        return end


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
    params: dict[str, fields.Scalar] = Field({}, description="More bound values.")
    metrics: Annotated[tuple[Metric, ...], fields.InAList]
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

    @classmethod
    def _conflicts(cls, written: Mapping[str, Any]) -> Iterator[Conflict]:
        for name in written["params"] if isinstance(written.get("params"), dict) else ():
            if problem := _unbindable(str(name)):
                yield ("params", name), problem
        if isinstance(metrics := written.get("metrics"), list | tuple):
            yield from _among_metrics(metrics, Question.entries(written.get("questions")))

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


def _name_in(written: Mapping[str, Any], key: str) -> str:
    return fields.one_line(name)[:120] if isinstance(name := written.get(key), str) else ""


def _unbindable(name: str) -> str | None:
    if name in BUILT_IN_PARAMETERS:
        return f":{name} is set by the review itself. Choose another name."
    if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name):
        return f'"{name}" cannot be bound. Use letters, digits and underscores.'
    return None


def _among_metrics(written: Sequence[object], questions: Entries) -> Iterator[Conflict]:
    if len(written) > MAX_METRICS:
        yield ("metrics",), f"there are {len(written)}; the limit is {MAX_METRICS}. Remove some."
        return
    metrics = Metric.entries(written)
    names = {at: name for at, metric in metrics.items() if (name := _name_in(metric, "name"))}
    for at, name in names.items():
        if any(name == other for earlier, other in names.items() if earlier < at):
            yield ("metrics", at, "name"), f"two are named {name}. Rename one."
    # What is absent cannot be told while a metric, or its name, is unreadable.
    if len(metrics) == len(written) and all(
        Metric.lacks(each, "expect") for each in metrics.values()
    ):
        yield ("metrics",), "none has a goal. Give one an expectation, such as `expect: {to: 5}`."
    if names and len(names) == len(written):
        yield from _about_no_metric(questions, list(dict.fromkeys(names.values())))


def _about_no_metric(questions: Entries, names: list[str]) -> Iterator[Conflict]:
    for at, question in questions.items():
        if (name := _name_in(question, "metric")) and name not in names:
            mend = f"Use {' or '.join(names)}."
            yield ("questions", at, "metric"), f"no metric is named {name}. {mend}"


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

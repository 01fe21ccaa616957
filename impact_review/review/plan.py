"""The plan: everything a review file says."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from datetime import date, time, timedelta
from typing import Annotated, Any, Self
from zoneinfo import ZoneInfo

from pydantic import Field, PrivateAttr, ValidationInfo, field_validator, model_validator

from impact_review.errors import ImpactReviewError
from impact_review.review.holidays import Countries, is_year_end, public_holidays
from impact_review.review.measure import Experiment
from impact_review.review.metric import (
    WHERE_SQL_CAME_FROM,
    DayCount,
    Metric,
    Sql,
    unbindable_params,
)
from impact_review.review.section import Conflict, Entries, FileSection, name_in
from impact_review.text import fields
from impact_review.text.fields import Day, Line, OneOrMore, Person, Text, WholeNumber

MAX_METRICS = 30
LAST_POSSIBLE_DAY = 730
_SHARED_BY_EVERY_METRIC = {
    "params",
    "experiment",
    "timezone",
    "pilot",
    "ramp_days",
    "exclude_days",
    "holidays",
    "baseline_days",
    "history_days",
}
_ASKS_NOTHING = (
    "none has a goal or a guardrail. Give one an expectation, such as `expect: {to: 5}`, or a "
    "limit, such as `guardrail: {rises_at_most: 10%}`."
)

DayNumber = Annotated[int, Field(ge=1, le=LAST_POSSIBLE_DAY), WholeNumber]


class Question(FileSection):
    text: Text
    metric: Line | None = Field(None, description="The metric whose movement answers it.")

    @model_validator(mode="before")
    @classmethod
    def _may_be_just_text(cls, question: object) -> object:
        return {"text": question} if isinstance(question, str) else question


class Pilot(FileSection):
    start: Day = Field(description="Its first day.")
    end: Day = Field(description="Its last day.")

    @field_validator("end")
    @classmethod
    def _runs_forwards(cls, end: date, info: ValidationInfo) -> date:
        start = info.data.get("start", end)
        if not 0 <= (end - start).days < LAST_POSSIBLE_DAY:
            raise ValueError(f"it cannot run from {start} to {end}. Check both dates.")
        return end


class Plan(FileSection):
    """A hypothesis, the metrics that test it, and who decides."""

    id: fields.ReviewId = Field(description="Default: the file's name.")
    title: Line
    hypothesis: Text
    owner: Person = Field(description="An e-mail address or a Slack member id.")
    reviewers: Annotated[tuple[Person, ...], OneOrMore, Field(max_length=50)] = ()
    escalate_to: Person | None = None
    channel: fields.Channel | None = None
    notify: fields.Notify | None = Field(None, description="Default: the settings'.")
    source: fields.SourceName | None = Field(None, description="A name from the settings.")
    timezone: fields.Zone | None = None
    launch: fields.Moment | None = Field(None, description="The planned date or instant.")
    launch_when: Sql | None = Field(None, description="SQL, or its file, for the launch's instant.")
    experiment: Experiment | None = Field(
        None, description="Compares measures by a flag's variant."
    )
    checkpoints: Annotated[tuple[DayNumber, ...], OneOrMore, Field(min_length=1)] = (7, 30)
    read_at: fields.TimeOfDay = time(9)
    wait_for_data: fields.Duration = timedelta(hours=24)
    pilot: Pilot | None = None
    ramp_days: DayCount = 0
    exclude_days: Annotated[tuple[Day, ...], Field(max_length=1000)] = ()
    holidays: Countries | None = Field(
        None, description="Such as DE or US-CA. Default: the settings'."
    )
    baseline_days: Annotated[int, Field(ge=1, le=365), WholeNumber] = 28
    history_days: Annotated[int, Field(ge=1, le=1100), WholeNumber] = 182
    params: dict[str, fields.Scalar] = Field({}, description="More bound values.")
    metrics: Annotated[tuple[Metric, ...], fields.InAList]
    default_guardrails: bool | tuple[Line, ...] = Field(
        True, description="False leaves out the settings' guardrails. A list replaces them."
    )
    questions: Annotated[tuple[Question, ...], Field(max_length=30)] = ()
    tags: Annotated[tuple[fields.Word, ...], OneOrMore, Field(max_length=50)] = ()
    links: Annotated[tuple[Line, ...], Field(max_length=50)] = ()
    follows: fields.ReviewId | None = Field(None, description="The review that this one follows.")
    watch: bool = Field(True, description="Read the metrics each day, and alert on a guardrail.")

    _holiday_dates: frozenset[date] | None = PrivateAttr(None)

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
        yield from unbindable_params(written)
        if isinstance(metrics := written.get("metrics"), list | tuple):
            yield from _among_metrics(metrics, Question.entries(written.get("questions")))
            if _asks_nothing(metrics, written.get("default_guardrails")):
                yield ("metrics",), _ASKS_NOTHING

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.timezone or "UTC")

    @property
    def primary(self) -> Metric:
        """The first goal or, in a review with guardrails alone, the first of those."""
        judged = [metric for metric in self.metrics if metric.target]
        return next((metric for metric in judged if metric.expect), judged[0])

    @property
    def has_goal(self) -> bool:
        return any(metric.expect for metric in self.metrics)

    @property
    def queried(self) -> tuple[Metric, ...]:
        return tuple(metric for metric in self.metrics if not metric.manual)

    @property
    def manual(self) -> tuple[Metric, ...]:
        return tuple(metric for metric in self.metrics if metric.manual)

    @property
    def launch_query(self) -> str | None:
        """The SQL that notices the launch: its own, or else that of its flag's first exposure."""
        exposures = (each.compiled.first_exposure for each in self.metrics if each.compiled)
        return self.launch_when or next(filter(None, exposures), None)

    @property
    def added_by_default(self) -> tuple[str, ...]:
        """Once a file is loaded, `default_guardrails` names those that it was given."""
        return () if isinstance(self.default_guardrails, bool) else self.default_guardrails

    @property
    def holiday_dates(self) -> frozenset[date]:
        if not self.holidays:
            return frozenset()
        return self._holiday_dates or public_holidays(self.holidays)

    def with_holiday_dates(self, dates: Collection[date]) -> Self:
        plan = self.model_copy()
        plan._holiday_dates = frozenset(dates) or None
        return plan

    def is_holiday(self, day: date) -> bool:
        return bool(self.holidays) and (is_year_end(day) or day in self.holiday_dates)

    def leaves_out(self, day: date) -> bool:
        return day in self.exclude_days or self.is_holiday(day)

    def params_of(self, metric: Metric) -> dict[str, fields.Scalar]:
        return self.params | metric.params

    def ramp_of(self, metric: Metric) -> int:
        """A rolling figure is clear of the review's own ramp only that much later."""
        own = LAST_POSSIBLE_DAY if metric.ramp_days == "all" else metric.ramp_days
        return 0 if metric.is_running else self.ramp_days + own

    def source_of(self, metric: Metric) -> str:
        if name := metric.source or self.source:
            return name
        raise ImpactReviewError(
            f"{self.id} does not say where {metric.name} is read from, and the settings do not "
            "have exactly one source. Add one under [sources] in impact-review.toml or, if there "
            "are several, add `source: NAME` to the review file."
        )

    def definition_of(self, name: str) -> dict[str, object] | None:
        """Everything that decides a metric's figures. Where two plans agree, those compare."""
        if (metric := next((each for each in self.metrics if each.name == name), None)) is None:
            return None
        own = metric.model_dump(
            exclude={"use", "title", "unit", "expect", "guardrail", *WHERE_SQL_CAME_FROM}
        )
        return own | self.model_dump(include=_SHARED_BY_EVERY_METRIC)

    def with_defaults(
        self,
        sources: Collection[str],
        timezone: str = "UTC",
        channel: str | None = None,
        holidays: Sequence[str] | None = None,
        notify: Sequence[str] | None = None,
    ) -> Self:
        """Fills in what the file left to the settings, so that the plan stands on its own."""
        only_source = next(iter(sources)) if len(sources) == 1 else None
        filled = {
            "source": self.source or only_source,
            "timezone": self.timezone or timezone,
            "channel": self.channel or channel,
            "notify": self.notify or notify,
            "holidays": tuple(holidays) if holidays and self.holidays is None else self.holidays,
        }
        return self.model_copy(update=filled)


def _among_metrics(written: Sequence[object], questions: Entries) -> Iterator[Conflict]:
    if len(written) > MAX_METRICS:
        yield ("metrics",), f"there are {len(written)}; the limit is {MAX_METRICS}. Remove some."
        return
    metrics = Metric.entries(written)
    names = {at: name for at, metric in metrics.items() if (name := name_in(metric, "name"))}
    for at, name in names.items():
        if any(name == other for earlier, other in names.items() if earlier < at):
            yield ("metrics", at, "name"), f"two are named {name}. Rename one."
    # What is absent cannot be told while a name is unreadable.
    if names and len(names) == len(written):
        yield from _about_no_metric(questions, list(dict.fromkeys(names.values())))


def _asks_nothing(written: Sequence[object], defaults: object) -> bool:
    """The default guardrails do not count, as nobody chose them for this review."""
    metrics = Metric.entries(written).values()
    if len(written) > MAX_METRICS or len(metrics) < len(written):
        return False  # That has an error of its own.
    added = defaults if isinstance(defaults, list | tuple) else ()
    return all(
        Metric.lacks(each, "expect")
        and (Metric.lacks(each, "guardrail") or name_in(each, "name") in added)
        for each in metrics
    )


def _about_no_metric(questions: Entries, names: list[str]) -> Iterator[Conflict]:
    for at, question in questions.items():
        if (name := name_in(question, "metric")) and name not in names:
            fix = f"Use {' or '.join(names)}."
            yield ("questions", at, "metric"), f"no metric is named {name}. {fix}"


class Debrief(FileSection):
    about: fields.ReviewId
    surprise: Text
    assumption: Text
    change: Text
    signal: Text


class DebriefPlan(Plan):
    """Made by `debrief`, never from a file. It has nothing to measure."""

    metrics: tuple[Metric, ...] = ()
    debrief: Debrief

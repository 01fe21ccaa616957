"""One metric of a plan."""

import hashlib
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, ValidationInfo, field_validator
from pydantic.json_schema import SkipJsonSchema

from impact_review.review.measure import MAX_DIMENSIONS, Compiled, Experiment, Measure, Origin
from impact_review.review.section import Conflict, FileSection, name_in
from impact_review.review.targets import Expectation, Guardrail, parse_share
from impact_review.text import fields
from impact_review.text.english import counted
from impact_review.text.fields import AnyCase, Day, Line, WholeNumber
from impact_review.text.parsing import parse_whole_number
from impact_review.text.spacing import with_plain_spacing

Kind = Literal["share", "mean", "count", "level"]
Role = Literal["goal", "guardrail", "watch"]
Design = Literal["before_after", "comparison", "holdout", "synthetic_control"]

# They say where the SQL came from, and are not sealed with it. A measure's are stored beside it.
OF_A_MEASURE = ("measure", "segment_by", "explain_by", "origin")
WHERE_SQL_CAME_FROM = ("query", "dbt_metric", *OF_A_MEASURE)
BUILT_IN_PARAMETERS = ("start", "end", "start_utc", "end_utc", "timezone")
LONGEST_RAMP = 365
_ONLY_WITH_SQL = ("sql", "measure", "freshness", "launched_in", "total_segment", "control")
_A_PARAMETER = re.compile(r":([A-Za-z_][A-Za-z0-9_]*)")


def parameter_named_by(text: str) -> str | None:
    """An event or a flag that is written as `:name` is left to `params`."""
    named = _A_PARAMETER.fullmatch(text)
    return named[1] if named and named[1] not in BUILT_IN_PARAMETERS else None


def name_meant_by(written: str, params: Mapping[str, object]) -> str:
    """An event's or a flag's name, as the data spells it."""
    return str(params.get(parameter_named_by(written) or "", written))


Sql = Annotated[str, AfterValidator(with_plain_spacing)]
DayCount = Annotated[int, Field(ge=0, le=365), WholeNumber]


def unbindable_params(written: Mapping[str, Any]) -> Iterator[Conflict]:
    for name in written["params"] if isinstance(written.get("params"), dict) else ():
        if name in BUILT_IN_PARAMETERS:
            yield ("params", name), f":{name} is set by the review itself. Choose another name."
        elif not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", str(name)):
            yield (
                ("params", name),
                f'"{name}" cannot be bound. Use letters, digits and underscores.',
            )


def _ramp(value: object) -> int | Literal["all"]:
    if str(value).strip().lower() == "all":
        return "all"
    if not 0 <= (count := parse_whole_number(value)) <= LONGEST_RAMP:
        raise ValueError(
            f"write a number of days up to {LONGEST_RAMP}, or `all` for a running total."
        )
    return count


def _split(value: object) -> float | Literal["varies"]:
    return "varies" if str(value).strip().lower() == "varies" else parse_share(value)


Split = Annotated[
    float | Literal["varies"], BeforeValidator(_split), fields.written_as("string", "number")
]
Ramp = Annotated[
    int | Literal["all"], BeforeValidator(_ramp), fields.written_as("integer", "string")
]


class Control(FileSection):
    """The rows that did not get the launch."""

    variant: Line = Field(description="Their value in the `variant` column.")
    randomized: bool = Field(False, description="True for a holdout; else a comparison series.")
    share: Split | None = Field(
        None,
        description="A holdout's share of all units, or `varies` for a gradual rollout.",
        validate_default=True,
    )
    treated: Annotated[tuple[Line, ...], fields.OneOrMore] = Field(
        (), description="The variants that got the launch, where there are others."
    )
    counted_once: bool = Field(
        False, description="True if each unit is in one row, although the rows suggest otherwise."
    )

    @field_validator("share")
    @classmethod
    def _split_can_be_checked(cls, share: Split | None, info: ValidationInfo) -> Split | None:
        if info.data.get("randomized") and share in (None, 0, 1):
            raise ValueError("a holdout needs its share of units, such as `share: 10%`.")
        if share == "varies" and info.data.get("randomized") is False:
            raise ValueError("only a randomized split can vary. Add `randomized: true`.")
        return share

    @field_validator("treated")
    @classmethod
    def _is_not_the_control(cls, treated: tuple[str, ...], info: ValidationInfo) -> tuple[str, ...]:
        if (variant := info.data.get("variant", "")).casefold() in map(str.casefold, treated):
            raise ValueError(f"{variant} is the control, which did not get the launch. Remove it.")
        return treated

    @classmethod
    def of(cls, experiment: Experiment, seen: Sequence[str] = ()) -> Self:
        """Unless `split` lists the variants, they are those `seen` beside the control."""
        split, treated = experiment.split, tuple(seen)
        share: Split = "varies" if split == "varies" else 1 / (1 + max(len(treated), 1))
        if isinstance(split, dict):
            treated = tuple(each for each in split if each != experiment.control)
            share = split[experiment.control] / sum(split.values())
        stated = cls(variant=experiment.control, randomized=True, share=share, counted_once=True)
        return stated.model_copy(update={"treated": treated})

    @property
    def fixed_share(self) -> float | None:
        return self.share if self.randomized and self.share != "varies" else None


class Metric(FileSection):
    use: Line | None = Field(None, description="A metric in the library. Other keys override it.")
    name: Annotated[Line, Field(max_length=80)]
    title: Line | None = Field(None, description="What the brief calls it.")
    kind: Annotated[Kind, AnyCase]
    unit: Annotated[Line, Field(max_length=20)] | None = Field(None, description="Such as ms or $.")
    source: fields.SourceName | None = Field(None, description="Default: the review's source.")
    query: str | None = Field(None, description="A SQL file, relative to the review file.")
    sql: Sql = Field("", description="The SQL itself, in place of `query`.")
    dbt_metric: Line | None = Field(None, description="A metric in dbt, in place of `query`.")
    measure: Measure | None = Field(None, description="What to measure, in place of `query`.")
    segment_by: Line | None = Field(None, description="The dimension that gives the segments.")
    explain_by: (
        Annotated[tuple[Line, ...], fields.OneOrMore, Field(max_length=MAX_DIMENSIONS)] | None
    ) = Field(None, description="The dimensions to break a measure down by. Default: a goal's all.")
    manual: bool = Field(False, description="A person enters the figure, so there is no SQL.")
    freshness: Sql | None = Field(None, description="SQL for the instant the data is loaded to.")
    params: dict[str, fields.Scalar] = Field({}, description="Bound values for this metric alone.")
    absent_days: Annotated[Literal["zero", "missing"], AnyCase] | None = None
    matures_after: DayCount = Field(0, description="Days until a day's figure is final.")
    ramp_days: Ramp = Field(
        0,
        description="How many earlier days a day's figure covers: 6 for a rolling week, or `all`.",
    )
    launched_in: Annotated[tuple[Line, ...], fields.OneOrMore] = Field(
        (), description="The segments that got the launch. The rest show what would have happened."
    )
    total_segment: Line | None = Field(None, description="The segment whose rows are the total.")
    known_changes: Annotated[tuple[Day, ...], fields.OneOrMore, Field(max_length=1000)] = Field(
        (), description="Dates on which its level is known to have moved, such as earlier launches."
    )
    control: Control | None = None
    expect: Expectation | None = None
    guardrail: Guardrail | None = None
    compiled: Compiled | None = Field(None, description="From a measure. Never written by hand.")
    origin: SkipJsonSchema[Origin | None] = None

    @classmethod
    def written_keys(cls) -> list[str]:
        return [key for key in super().written_keys() if key not in ("compiled", "origin")]

    @field_validator("expect", "guardrail", mode="before")
    @classmethod
    def _read_in_the_metrics_units(cls, target: object, info: ValidationInfo) -> object:
        if not isinstance(target, dict):
            return target
        if "kind" not in info.data:
            return None  # The kind's own error is reported; without it "25%" has no meaning.
        model = Expectation if info.field_name == "expect" else Guardrail
        context = {"kind": info.data["kind"], "unit": info.data.get("unit")}
        return model.model_validate(target, context=context)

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
        name = name_in(written, "name") or "this metric"
        filled = {key: it for key, it in written.items() if not isinstance(it, str) or it.strip()}
        yield from unbindable_params(written)
        if written.get("segment_by") and cls.lacks(written, "dbt_metric", "measure"):
            fix = "In SQL, return a `segment` column."
            yield ("segment_by",), f"it needs `measure` or `dbt_metric`. {fix}"
        is_broken_down = written.get("explain_by") not in (None, "segment", ["segment"])
        if is_broken_down and cls.lacks(written, "measure"):
            yield (
                ("explain_by",),
                "it needs `measure`. SQL has one dimension: its `segment` column.",
            )
        if str(written.get("manual")).lower() in ("true", "yes", "on", "y", "t", "1"):
            for key in (each for each in _ONLY_WITH_SQL if filled.get(each)):
                yield (key,), f"{name} is manual, so it has no rows. Remove this key."
        elif cls.lacks(filled, "sql", "query", "dbt_metric", "measure"):
            yield (), f"{name} has no SQL. Add `query: FILE` or `sql:`, or give it a `measure`."
        if written.get("launched_in") and written.get("control"):
            yield (), f"{name} has both launched_in and control. Keep one."
        if written.get("expect") and written.get("guardrail"):
            yield (), f"{name} has both expect and guardrail. Make it two metrics."

    @property
    def label(self) -> str:
        words = self.name.replace("_", " ")
        label = self.title or words[0].upper() + words[1:]
        if self.is_in_an_experiment and self.measure and not self.measure.within:
            # Its title was written for a figure of each day, which this no longer is.
            each = "a head, " if self.kind == "mean" and self.times == 1 else ""
            return f"{label} ({each}in {counted(self.matures_after, 'day')} from exposure)"
        return label

    @property
    def target(self) -> Expectation | Guardrail | None:
        return self.expect or self.guardrail

    @property
    def role(self) -> Role:
        return "goal" if self.expect else "guardrail" if self.guardrail else "watch"

    @property
    def design(self) -> Design:
        if self.control is None:
            return "synthetic_control" if self.launched_in else "before_after"
        return "holdout" if self.control.randomized else "comparison"

    @property
    def split_varies(self) -> bool:
        return self.control is not None and self.control.share == "varies"

    @property
    def is_running(self) -> bool:
        """Its figure on a day covers all the days since launch, as adoption's does."""
        return self.compiled is not None and self.compiled.running

    @property
    def times(self) -> float:
        return self.compiled.times if self.compiled else 1

    @property
    def is_in_an_experiment(self) -> bool:
        return self.compiled is not None and self.control is not None

    @property
    def is_ratio(self) -> bool:
        return self.kind in ("share", "mean")

    @property
    def query_sha256(self) -> str:
        return hashlib.sha256(self.sql.encode()).hexdigest()

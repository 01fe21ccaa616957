"""A metric with no SQL: the team's raw tables, what to measure in them, and a test's flag."""

import math
import re
from collections.abc import Iterator, Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    GetJsonSchemaHandler,
    field_validator,
    model_validator,
)
from pydantic.json_schema import JsonSchemaValue
from pydantic_core import CoreSchema

from impact_review.review.section import Conflict, FileSection
from impact_review.review.targets import parse_share
from impact_review.text import fields
from impact_review.text.english import listed
from impact_review.text.fields import AnyCase, Line, WholeNumber
from impact_review.text.parsing import parse_number, tidy
from impact_review.text.spacing import with_plain_spacing

MAX_DIMENSIONS = 5
# A table's keys that hold SQL about its columns, as each of its `dimensions` does too.
COLUMN_KEYS = ("unit", "time", "event", "where", "id", "partition", "flag", "variant")
# In place of a variant, for a unit that an experiment leaves out.
SEVERAL_VARIANTS, BEFORE_LAUNCH = "(several)", "(before launch)"
# Before the name of a breakdown's segment, for its part that did not get the launch.
ELSEWHERE = "(elsewhere) "

TimeIs = Literal["utc", "instant", "local", "date", "epoch_s", "epoch_ms", "epoch_us"]
Form = Literal["count", "sum", "average", "percentile", "active", "conversion", "value", "adoption"]

# The keys that each form needs, and those that it may also have. The first that fits is meant.
_FORMS: dict[Form, tuple[tuple[str, ...], tuple[str, ...]]] = {
    "value": (("from", "sum", "of", "within"), ("cap",)),
    "conversion": (("from", "to", "within"), ("after",)),
    "count": (("count",), ("per", "times", "cap")),
    "sum": (("sum", "of"), ("per", "times", "cap")),
    "average": (("average", "of"), ("cap",)),
    "percentile": (("percentile", "value", "of"), ("cap",)),
    "active": (("active",), ("days",)),
    "adoption": (("adoption", "among"), ("days",)),
}
_ROUNDING = 0.02


def as_a_key(name: str) -> str:
    """As a YAML file's keys are read."""
    return re.sub(r"[ -]", "_", name.strip().lower())


def _in_a_list(value: object) -> object:
    """A comma does not split it, as an event's name may hold one."""
    return value if isinstance(value, list | tuple) else [value]


OneOrAList = BeforeValidator(_in_a_list)
Name = Annotated[str, Field(min_length=1, max_length=80), AfterValidator(as_a_key)]
Expression = Annotated[str, AfterValidator(with_plain_spacing), Field(min_length=1)]
# Exactly as the data has it.
Label = Annotated[str, Field(min_length=1, max_length=500)]
Days = Annotated[int, Field(ge=1, le=365), WholeNumber]
Amount = Annotated[
    float,
    Field(gt=0),
    BeforeValidator(lambda value: float(parse_number(value))),
    fields.written_as("number", "string"),
]


class RawTable(FileSection):
    """An entry of tables.yaml. Each column may be any SQL expression."""

    relation: Expression = Field(alias="from", description="A table, a dbt ref() or a SELECT.")
    source: fields.SourceName | None = Field(None, description="Default: the only source.")
    dialect: Annotated[str, AnyCase] | None = Field(None, description="Default: the source's.")
    unit: Expression | None = Field(None, description="Who a row belongs to, such as a user.")
    time: Expression | None = Field(None, description="When it happened.")
    time_is: Annotated[TimeIs, AnyCase] = "utc"
    event: Expression | None = Field(None, description="The event's name.")
    where: Expression | None = Field(None, description="The rows to keep.")
    id: Expression | None = Field(None, description="A key by which duplicates count once.")
    partition: Expression | None = Field(None, description="A filter that only limits the scan.")
    dimensions: dict[Name, Expression] = Field({}, description="Columns, or names with their SQL.")
    describes_units: bool = Field(False, description="It has one row for each unit.")
    flag: Expression | None = Field(None, description="The flag that a unit was exposed to.")
    variant: Expression | None = Field(None, description="The variant that the unit got.")

    @field_validator("dimensions", mode="before")
    @classmethod
    def _may_be_listed(cls, written: object) -> object:
        if isinstance(written, dict):
            return written
        entries = written.split(",") if isinstance(written, str) else written
        named: dict[Any, Any] = {}
        for each in entries if isinstance(entries, list) else ():
            named |= each if isinstance(each, dict) else {str(each).strip(' "`'): each}
        return named

    @classmethod
    def _conflicts(cls, written: Mapping[str, Any]) -> Iterator[Conflict]:
        describes = str(written.get("describes_units", "no")).lower() not in ("false", "no", "off")
        if cls.lacks(written, "time") and not describes:
            yield (), "it has no `time`. Name the column that says when each row happened."
        if cls.lacks(written, "flag") != cls.lacks(written, "variant"):
            yield (), "a table of exposures needs both `flag` and `variant`. Add the other."
        if cls.lacks(written, "unit") and (describes or not cls.lacks(written, "flag")):
            yield (), "it has no `unit`. Name the column that says who each row belongs to."


class Rows(FileSection):
    """Some of a table's rows. `events.sign_up` is short for `{table: events, event: sign_up}`."""

    table: Name
    event: Annotated[
        tuple[Label, ...], Field(max_length=200), OneOrAList, fields.written_as("string", "array")
    ] = ()
    where: Expression | None = None

    @model_validator(mode="before")
    @classmethod
    def _may_be_just_text(cls, written: object) -> object:
        if not isinstance(written, str):
            return written
        table, dot, event = written.partition(".")
        return {"table": table, "event": event} if dot else {"table": table}

    @classmethod
    def __get_pydantic_json_schema__(
        cls, schema: CoreSchema, handler: GetJsonSchemaHandler
    ) -> JsonSchemaValue:
        return handler(schema) | {"type": ["string", "object"]}

    @property
    def label(self) -> str:
        return listed(self.event, "or") or self.table


class Measure(FileSection):
    count: Rows | None = None
    sum: Expression | None = None
    average: Expression | None = None
    percentile: Annotated[Amount, Field(le=100)] | None = None
    value: Expression | None = None
    of: Rows | None = None
    per: Rows | None = Field(None, description="Divides by the units that have such a row.")
    times: Amount | None = Field(None, description="1000 gives a figure for each thousand units.")
    active: Rows | None = None
    entry: Rows | None = Field(None, alias="from", description="A unit enters with its first row.")
    to: Annotated[
        tuple[Rows, ...],
        Field(max_length=10),
        OneOrAList,
        fields.written_as("string", "object", "array"),
    ] = ()
    within: Days | None = None
    after: Annotated[int, Field(ge=0), WholeNumber] = 0
    adoption: Rows | None = None
    among: Rows | None = None
    days: Days = 1
    cap: Amount | None = Field(None, description="The most that one unit, or one row, counts for.")

    @classmethod
    def _conflicts(cls, written: Mapping[str, Any]) -> Iterator[Conflict]:
        given = [key for key in cls.written_keys() if not cls.lacks(written, key)]
        if (form := _form_of(given)) is None:
            starts = "count, sum, average, percentile, active, from or adoption"
            yield (), f"it does not say what to measure. Start with {starts}."
            return
        needed, optional = _FORMS[form]
        if missing := [f"`{key}`" for key in needed if key not in given or not written.get(key, 1)]:
            yield (), f"it needs {listed(missing)} too, as in {{{': …, '.join(needed)}: …}}."
        for key in (each for each in given if each not in (*needed, *optional)):
            yield (key,), f"it does not go with `{needed[0]}`. Remove it."
        if "times" in given and "per" not in given:
            yield ("times",), "it needs `per`, which says what to divide by."

    @model_validator(mode="after")
    def _window_can_tell_units_apart(self) -> Self:
        if self.within and self.after >= self.within:
            raise ValueError(
                "`after` must be less than `within`, as both count from the unit's entry. For the "
                "fourth week, write `after: 21, within: 28`."
            )
        if self.to == (self.entry,) and not self.after:
            raise ValueError(
                "the `from` row is itself a `to` row, so all would count. Add `after`."
            )
        return self

    @property
    def form(self) -> Form:
        form = _form_of([*self.model_dump(exclude_defaults=True)])
        assert form
        return form

    @property
    def counted(self) -> tuple[Rows, ...]:
        """The rows that make the figure rise."""
        return self.to or tuple(filter(None, [self.count, self.of, self.active, self.adoption]))

    @property
    def base(self) -> Rows | None:
        """The rows whose units it is divided by."""
        return self.entry or self.per or self.among


def _form_of(keys: list[str]) -> Form | None:
    if "from" in keys or "to" in keys:
        return "value" if "sum" in keys else "conversion"
    return next((form for form in _FORMS if form in keys and form != "value"), None)


def _split(written: object) -> object:
    if isinstance(written, dict):
        shares = {name: parse_share(share) for name, share in written.items()}
        if not (math.isclose(sum(shares.values()), 1, abs_tol=_ROUNDING) and all(shares.values())):
            raise ValueError("the shares must each be above zero, and add up to 100%.")
        return shares
    if (word := tidy(written).lower()) not in ("equal", "varies"):
        raise ValueError("write `varies`, or each variant's share, as in {A: 80%, B: 20%}.")
    return word


class Experiment(FileSection):
    flag: Label
    control: Line = Field(description="The variant that did not get the launch.")
    within: Days = Field(7, description="The days after its exposure that count for each unit.")
    split: Annotated[
        dict[Line, float] | Literal["equal", "varies"],
        BeforeValidator(_split),
        fields.written_as("object", "string"),
    ] = Field("equal", description="Each variant's share, or `varies` for a gradual rollout.")

    @model_validator(mode="after")
    def _split_has_both_sides(self) -> Self:
        if isinstance(self.split, dict) and not (
            self.control in self.split and len(self.split) > 1
        ):
            raise ValueError(f"`split` must list the control, {self.control}, and another variant.")
        return self


class Compiled(FileSection):
    """What a measure says beyond its daily query. It is sealed with that query."""

    # The dimension that gives the segments.
    segment_by: str | None = None
    # By dimension, the same query with that dimension as its segment.
    breakdowns: dict[str, str] = Field(default_factory=dict)
    # A funnel's. The query has `step_1` and so on for all but the last, which is its numerator.
    steps: tuple[str, ...] = ()
    # The numerator is this many times what was counted.
    times: float = 1
    # False for a percentile.
    adds_up: bool = True
    # Each row holds what its day added to a figure that runs from day 1.
    running: bool = False
    # In an experiment, SQL for the day of the flag's first exposure.
    first_exposure: str | None = None

    @property
    def step_columns(self) -> list[str]:
        return [f"step_{number}" for number in range(1, len(self.steps))]


class Origin(FileSection):
    """How a measure was made into SQL. It is stored beside the seal, and is no part of it."""

    # The entries of tables.yaml that the SQL reads.
    tables: dict[str, RawTable]
    # The metric's keys that the measure filled in.
    supplied: tuple[str, ...]
    # For messages, the file and line of "measure", "experiment", "TABLE" and "TABLE.KEY".
    lines: dict[str, str] = Field(default_factory=dict, exclude=True)

"""The ways to write a value that DuckDB can convert by itself, and the options that choose one."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Self

from sqlalchemy import URL

from impact_review.queries.errors import QueryFailed
from impact_review.queries.files.columns import Holds
from impact_review.queries.files.quoting import literal

NO_VALUE = ("", "NULL", r"\N", "NA", "N/A", "#N/A", "NAN")

_NO_VALUE_IN_SQL = f"({', '.join(map(literal, NO_VALUE))})"
_OPTIONS = ("decimal=point", "decimal=comma", "dates=day-first", "dates=month-first")


@dataclass(frozen=True)
class Spelling:
    """One way to write a value. `sql` converts the text that stands for its `{0}`."""

    holds: Holds
    pattern: str
    sql: str
    # The option in the source's URL that chooses this spelling over its rival.
    option: str = ""
    # A WHEN clause that converts the commonest spelling, at far less cost than the pattern.
    shortcut: str = ""

    def read(self, cell: str) -> str:
        """SQL for the cell's value, which is NULL if it is spelt another way."""
        value = self.sql.format(cell)
        return f"CASE WHEN regexp_full_match({cell}, '{self.pattern}') THEN {value} END"

    def require(self, cell: str) -> str:
        """As `read`, but a cell in another spelling stops the load."""
        trimmed = f"trim({cell})"
        stop = f"CASE WHEN {is_filled(trimmed)} THEN error('another form') END"
        value = f"coalesce({self.read(trimmed)}, {stop})"
        return f"CASE {self.shortcut.format(cell)} ELSE {value} END" if self.shortcut else value


@dataclass(frozen=True)
class Notation:
    """What the source's URL says about how its files are written."""

    options: frozenset[str]
    text_columns: Collection[str]

    @classmethod
    def of(cls, url: URL) -> Self:
        query = dict(url.normalized_query)
        text = ",".join(query.pop("text", ())).lower().split(",")
        chosen = frozenset(f"{key}={value}" for key, values in query.items() for value in values)
        if not chosen <= set(_OPTIONS):
            raise QueryFailed(
                f"A files:/// URL takes only these options: {', '.join(_OPTIONS)} and "
                "text=COLUMN. Fix it in the settings."
            )
        return cls(chosen, text)

    def allows(self, option: str) -> bool:
        key = option.partition("=")[0]
        return option in self.options or not any(it.startswith(f"{key}=") for it in self.options)

    def among(self, spellings: Iterable[Spelling]) -> list[Spelling]:
        return [each for each in spellings if self.allows(each.option)]


def is_filled(text: str) -> str:
    return f"upper({text}) NOT IN {_NO_VALUE_IN_SQL}"


def as_text(cell: str) -> str:
    padded = f"{cell} LIKE ' %' OR {cell} LIKE '% '"
    return f"nfc_normalize(CASE WHEN {padded} THEN nullif(trim({cell}), '') ELSE {cell} END)"


def on_its_own_date(instant: str, day: str) -> str:
    """Midnight with an offset labels a day, so it must not fall before that day in the review."""
    return f"CASE WHEN {instant} IS NOT NULL THEN greatest({instant}, ({day})::TIMESTAMPTZ) END"


def _cast(holds: Holds, pattern: str, sql_type: str, commonly: str = "false") -> Spelling:
    """A spelling that DuckDB reads as it is. Its cast alone would accept too much, and round."""
    shortcut = f"WHEN {commonly} THEN {{0}}::{sql_type}"
    return Spelling(holds, pattern, f"try_cast({{0}} AS {sql_type})", shortcut=shortcut)


def _decimal(point: str, thousands: str, option: str, shortcut: str = "") -> Spelling:
    grouping = f"[{thousands} \xa0\u202f\u2019]"
    whole = rf"(\d*|[1-9]\d{{0,2}}({grouping}\d{{3}})+)"
    plain = f"translate({{0}}, '\u2212{point}{thousands} \xa0\u202f\u2019', '-.')"
    pattern = rf"[-+\x{{2212}}]?{whole}([{point}]\d+)?([eE][-+]?\d+)?"
    return Spelling("numbers", pattern, f"try_cast({plain} AS DOUBLE)", option, shortcut)


_ISO_DAY = r"\d{4}[-/]\d\d?[-/]\d\d?"
_ISO_TIME = r"[ T]\d\d?:\d\d(:\d\d(\.\d+)?)?"
_ISO_ZONE = r"(Z| UTC|[-+][\d:]+)"
DECIMALS = (
    _decimal(".", ",", "decimal=point", "WHEN isfinite(try_cast({0} AS DOUBLE)) THEN {0}::DOUBLE"),
    _decimal(",", ".", "decimal=comma"),
)
# The first spelling that fits a whole column is the one that it is read in.
PLAIN = (
    _cast("numbers", r"[-+]?(0|[1-9]\d*)", "BIGINT", "try_cast({0} AS BIGINT)::VARCHAR = {0}"),
    # Digits that a number would lose, as in a postcode or a very long id.
    Spelling("numbers", r"\d+", "{0}"),
    *DECIMALS,
    _cast("true or false", "(?i)true|false", "BOOLEAN", "{0} IN ('true', 'false')"),
    _cast("dates", _ISO_DAY, "DATE", "{0} GLOB '20??-??-??'"),
    _cast("times", f"{_ISO_DAY}({_ISO_TIME})?", "TIMESTAMP", "{0} GLOB '20??-??-?????:??:??'"),
    Spelling(
        "times",
        rf"{_ISO_DAY}[ T]00:00(:00(\.0+)?)?{_ISO_ZONE}",
        on_its_own_date(
            "try_cast({0} AS TIMESTAMPTZ)", "try_cast(regexp_extract({0}, '[^ T]+') AS DATE)"
        ),
    ),
    _cast("times", f"{_ISO_DAY}{_ISO_TIME}{_ISO_ZONE}", "TIMESTAMPTZ"),
)

"""What a column of text holds: numbers, dates or labels, however a spreadsheet wrote them."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Self

from duckdb import DuckDBPyConnection
from sqlalchemy import URL

from impact_review.queries.errors import QueryFailed
from impact_review.queries.numbers import quoted


class Unreadable(Exception):
    """Its message says what is wrong with a file and how to fix it, and follows the file's name."""


@dataclass(frozen=True)
class Spelling:
    """One way to write a value. `sql` converts the text that stands for its `{0}`."""

    noun: str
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
        stop = f"CASE WHEN {_is_filled(trimmed)} THEN error('another form') END"
        value = f"coalesce({self.read(trimmed)}, {stop})"
        return f"CASE {self.shortcut.format(cell)} ELSE {value} END" if self.shortcut else value


def _cast(noun: str, pattern: str, sql_type: str, commonly: str = "false") -> Spelling:
    """A spelling that DuckDB reads as it is. Its cast alone would accept too much, and round."""
    shortcut = f"WHEN {commonly} THEN {{0}}::{sql_type}"
    return Spelling(noun, pattern, f"try_cast({{0}} AS {sql_type})", shortcut=shortcut)


def _decimal(point: str, thousands: str, option: str, shortcut: str = "") -> Spelling:
    grouping = f"[{thousands} \xa0\u202f\u2019]"
    whole = rf"(\d*|[1-9]\d{{0,2}}({grouping}\d{{3}})+)"
    plain = f"translate({{0}}, '\u2212{point}{thousands} \xa0\u202f\u2019', '-.')"
    pattern = rf"[-+\x{{2212}}]?{whole}([{point}]\d+)?([eE][-+]?\d+)?"
    return Spelling("a number", pattern, f"try_cast({plain} AS DOUBLE)", option, shortcut)


def _calendar(pattern: str, days: list[str], option: str = "") -> tuple[Spelling, Spelling]:
    """The spellings of a date, without and with a time of day."""
    clocks = ("", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p")
    moments = [day + clock for day in days for clock in clocks]
    text = "translate({0}, '.-,', '//')"
    with_time = rf"({pattern})(,? \d\d?:\d\d(:\d\d)?( [AP]M)?)?"
    return (
        Spelling("a date", pattern, f"try_strptime({text}, {days})::DATE", option),
        Spelling("a date", with_time, f"try_strptime({text}, {moments})", option),
    )


_ISO_DAY = r"\d{4}[-/]\d\d?[-/]\d\d?"
_ISO_TIME = r"[ T]\d\d?:\d\d(:\d\d(\.\d+)?)?"
_LOCAL_DAY = r"\d\d?[-/.]\d\d?[-/.]\d{4}|\d\d?/\d\d?/\d\d|\d\d[-.]\d\d[-.]\d\d"
_NAMED_DAY = r"(\d\d?[ -][A-Za-z]{3,9}|[A-Za-z]{3,9} \d\d?,?)[ -](\d\d|\d{4})"
_NAMED_DAYS = ["%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y", "%d/%b/%y", "%d/%b/%Y"]
_PLAIN_DECIMAL = "WHEN isfinite(try_cast({0} AS DOUBLE)) THEN {0}::DOUBLE"
# The first spelling that fits a whole column is the one that it is read in.
_SPELLINGS = (
    _cast("a number", r"[-+]?(0|[1-9]\d*)", "BIGINT", "try_cast({0} AS BIGINT)::VARCHAR = {0}"),
    # Digits that a number would lose, as in a postcode or a very long id.
    Spelling("a number", r"\d+", "{0}"),
    _decimal(".", ",", "decimal=point", _PLAIN_DECIMAL),
    _decimal(",", ".", "decimal=comma"),
    _cast("true or false", "(?i)true|false", "BOOLEAN", "{0} IN ('true', 'false')"),
    _cast("a date", _ISO_DAY, "DATE", "{0} GLOB '20??-??-??'"),
    _cast("a date", f"{_ISO_DAY}({_ISO_TIME})?", "TIMESTAMP", "{0} GLOB '20??-??-?????:??:??'"),
    _cast("a date", rf"{_ISO_DAY}{_ISO_TIME}(Z| UTC|[-+][\d:]+)", "TIMESTAMPTZ"),
    *_calendar(_LOCAL_DAY, ["%d/%m/%y", "%d/%m/%Y"], "dates=day-first"),
    *_calendar(_LOCAL_DAY, ["%m/%d/%y", "%m/%d/%Y"], "dates=month-first"),
    *_calendar(_NAMED_DAY, _NAMED_DAYS),
)
_OPTIONS = list(dict.fromkeys(spelling.option for spelling in _SPELLINGS if spelling.option))
_PLAINLY = {
    "a number": "Save it with no thousands separator",
    "a date": "Save its dates as YYYY-MM-DD",
}


@dataclass(frozen=True)
class Notation:
    """What the source's URL says about how its files are written."""

    spellings: tuple[Spelling, ...]
    text_columns: Collection[str]

    @classmethod
    def of(cls, url: URL) -> Self:
        query = dict(url.normalized_query)
        text = ",".join(query.pop("text", ())).lower().split(",")
        chosen = {f"{key}={value}" for key, values in query.items() for value in values}
        if not chosen <= set(_OPTIONS):
            raise QueryFailed(
                f"A files:/// URL takes only these options: {', '.join(_OPTIONS)} and "
                "text=COLUMN. Fix it in the settings."
            )
        rivals = {each for each in _OPTIONS if each.partition("=")[0] in query} - chosen
        return cls(
            tuple(spelling for spelling in _SPELLINGS if spelling.option not in rivals), text
        )


def as_text(cell: str) -> str:
    padded = f"{cell} LIKE ' %' OR {cell} LIKE '% '"
    return f"nfc_normalize(CASE WHEN {padded} THEN nullif(trim({cell}), '') ELSE {cell} END)"


def conversion(
    connection: DuckDBPyConnection,
    rows: str,
    cell: str,
    name: str,
    notation: Notation,
    *,
    usual_point: bool,
) -> str | None:
    """SQL that converts the column `cell` of `rows`, or None if it has no values to judge by.

    With `usual_point`, 1.200 is a decimal and is not in doubt.
    """
    if name.lower() in notation.text_columns:
        return as_text(cell)
    values = f"(SELECT trim({cell}) AS v FROM {rows} WHERE {_is_filled('v')})"

    def first(condition: str) -> str | None:
        found = connection.execute(f"SELECT v FROM {values} WHERE {condition} LIMIT 1").fetchone()
        return quoted(found[0]) if found else None

    counts = ", ".join(f"count({spelling.read('v')})" for spelling in notation.spellings)
    [(filled, *fits)] = connection.execute(f"SELECT count(*), {counts} FROM {values}").fetchall()
    if not filled:
        return None
    if max(fits) * 2 <= filled:
        return as_text(cell)
    spelling, *others = (
        each for each, fit in zip(notation.spellings, fits, strict=True) if fit == max(fits)
    )
    if max(fits) < filled:
        stray = first(f"{spelling.read('v')} IS NULL")
        raise Unreadable(
            f"column {quoted(name)} holds {stray}, which is not "
            f"{spelling.noun} like the rest. Fix the cell, or delete its row if it is a total or a "
            f"note. For a column of labels, add ?text={name} to the source's URL."
        )
    if not spelling.option:
        return spelling.require(cell)
    for rival in (each for each in others if each.option not in ("", spelling.option)):
        differs = f"{spelling.read('v')} <> {rival.read('v')}"
        if usual_point and spelling.option == "decimal=point":
            differs += " AND contains(v, ',')"
        if value := first(differs):
            raise Unreadable(
                f"column {quoted(name)} holds {value}, which can be read as {spelling.noun} in two "
                f"ways. {_PLAINLY[spelling.noun]}, or add ?{spelling.option} or ?{rival.option} "
                "to the source's URL."
            )
    return spelling.require(cell)


def _is_filled(text: str) -> str:
    return rf"upper({text}) NOT IN ('', 'NULL', '\N', 'NA', 'N/A', '#N/A', 'NAN')"

"""Why a query failed, in terms of the files' columns and their values."""

import re
from collections.abc import Sequence
from difflib import get_close_matches

import duckdb

from impact_review.queries.errors import QueryFailed
from impact_review.queries.files.columns import Column
from impact_review.queries.files.tables import TYPES, LoadedTable
from impact_review.queries.files.usage import Usage
from impact_review.queries.numbers import quoted
from impact_review.text.english import listed

_MOST_NAMES, _MOST_SUSPECTS = 12, 4
_NO_COLUMN = re.compile(r'(?:Referenced column|not have a column named|: Column) "(.+?)"')
_VALUE = re.compile(r"""string ['"](.*?)['"] (?:to|according)|(?:format|range): "(.*?)\"""")
_PLAINLY = "Save numbers with no unit and dates as YYYY-MM-DD, or convert the column in the query."

_Named = tuple[LoadedTable, Column]


def in_the_files_terms(
    errors: Sequence[duckdb.Error], tables: Sequence[LoadedTable], usage: Usage
) -> Exception:
    """`errors` are those of each try, ending with the one that had every second reading."""
    reasons = [str(each).partition("\n")[0] for each in errors]
    named = [(table, it) for table in tables for it in table.columns() if usage.wants(it.name)]
    for reason in reasons:
        if tables and (missing := _NO_COLUMN.search(reason)):
            return _no_such_column(missing[1], tables)
    for reason in reversed(reasons):
        value = _VALUE.search(reason)
        if value and (failure := _bad_value(value[1] or value[2], named)):
            return failure
    if not (suspects := _suspects(str(errors[-1]), named)):
        return errors[-1]  # The fault is in the SQL alone, which DuckDB explains best.
    found = [
        f"In {table.place}, column {quoted(column.name)} holds {column.contents}."
        for table, column in suspects[:_MOST_SUSPECTS]
    ]
    fix = _PLAINLY
    if all(column.example is None and table.place.sheet for table, column in suspects):
        fix = "If it has formulas, open the workbook and save it, which stores their values."
    return QueryFailed(" ".join([*found, "The query needs another kind of value there.", fix]))


def _no_such_column(name: str, tables: Sequence[LoadedTable]) -> QueryFailed:
    known = {each.lower(): each for table in tables for each in table.names}
    near = get_close_matches(name.lower(), known, n=1)
    contents = (
        f"The columns of {table.place} are {listed(map(quoted, table.names), most=_MOST_NAMES)}."
        for table in tables
    )
    fix = f"Did you mean {quoted(known[near[0]])}?" if near else "Correct the name."
    return QueryFailed(" ".join([f"There is no column {quoted(name)}.", *contents, fix]))


def _bad_value(value: str | None, named: list[_Named]) -> QueryFailed | None:
    for table, column in named:
        if value and table.has(column.name, value):
            return QueryFailed(
                f"In {table.place}, column {quoted(column.name)} holds {quoted(value)}, which the "
                f"query cannot read as the number or the date that it needs. {_PLAINLY}"
            )
    return None


def _suspects(error: str, named: list[_Named]) -> list[_Named]:
    """The columns of a type that DuckDB objects to, in the SQL that it underlines if any is."""
    reason, underlined = error.partition("\n")[0], ""
    if marked := re.search(r"^(LINE .*)\n( *)(\^+)", error, re.MULTILINE):
        underlined = marked[1][len(marked[2]) :][: len(marked[3])].lower()
    # Text comes first, as the likeliest to be meant as something else.
    for holds, sql in TYPES.items():
        suspects = [(table, column) for table, column in named if column.holds == holds]
        if suspects and re.search(rf"\b({sql})\b", reason):
            return [it for it in suspects if it[1].name.lower() in underlined] or suspects
    return []

"""Runs a query with as few columns in their second reading as it needs.

So a query that strips a `$` by itself gets the text, even if it needs its dates read for it.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, combinations, islice

import duckdb

from impact_review.queries.errors import QueryFailed
from impact_review.queries.files.dates import has_a_day
from impact_review.queries.files.failures import in_the_files_terms
from impact_review.queries.files.tables import LoadedTable
from impact_review.queries.files.usage import Usage
from impact_review.queries.moments import read_moment
from impact_review.queries.numbers import BadNumbers, quoted, read_numbers
from impact_review.queries.session import Table

_MISMATCH = (duckdb.BinderException, duckdb.ConversionException, duckdb.InvalidInputException)
_FIGURES = ("value", "numerator", "denominator", "sum_squares")
# Enough for every choice among eight columns.
_MOST_TRIES = 255

# Each is a table's name and a column's.
_Choice = frozenset[tuple[str, str]]


@dataclass(frozen=True)
class Rereader:
    tables: Sequence[LoadedTable]
    usage: Usage
    run: Callable[[], Table]

    def result(self) -> Table:
        """It adds to the tables' notes."""
        errors: list[duckdb.Error] = []
        unusable: list[tuple[_Choice, Table]] = []
        for choice in self._choices():
            try:
                result = self.run()
            except _MISMATCH as error:
                errors.append(error)
                continue
            if len(result.columns) > 1:
                is_usable = _fits_a_metric(result)
            else:
                # It may not be meant as a time, so it is no reason to refuse a column.
                is_usable = not (_has_unread_times(result) or self._refusal(choice))
            if is_usable:
                return self._accepted(choice, result)
            unusable.append((choice, result))
        if unusable:
            return self._accepted(*unusable[0])
        raise in_the_files_terms(errors, self.tables, self.usage)

    def _choices(self) -> Iterator[_Choice]:
        """Each is in force once it is yielded. The first is of none, and costs nothing."""
        yield frozenset()
        columns = [(table.name, name) for table in self.tables for name in table.second_readings]
        named = [frozenset([each]) for each in columns if each[1].lower() in self.usage.names]
        groups = [*named, *filter(None, [frozenset(columns).difference(*named)])]
        some = (it for size in range(1, len(groups)) for it in combinations(groups, size))
        for chosen in chain(islice(some, _MOST_TRIES), [groups] if groups else []):
            choice: _Choice = frozenset().union(*chosen)
            for table in (each for each in self.tables if each.second_readings):
                table.reread([name for owner, name in choice if owner == table.name])
            yield choice

    def _refusal(self, choice: _Choice) -> str | None:
        for table, name in self._columns(choice):
            if refusal := table.second_readings[name].refusal:
                return f"In {table.place}, {refusal}"
        return None

    def _accepted(self, choice: _Choice, result: Table) -> Table:
        if refusal := self._refusal(choice):
            raise QueryFailed(refusal)
        for table, name in self._columns(choice):
            if table.second_readings[name].holds == "percentages":
                table.notes.append(
                    f"column {quoted(name)} holds percentages, which were read as fractions: "
                    "12.5% is 0.125."
                )
        return result

    def _columns(self, choice: _Choice) -> list[tuple[LoadedTable, str]]:
        return [(it, name) for it in self.tables for own, name in sorted(choice) if own == it.name]


def _has_unread_times(result: Table) -> bool:
    """As when a `freshness` query returns 20260305."""
    first = next((cell for (cell,) in result.rows if cell is not None), None)
    return isinstance(first, str | int) and has_a_day(str(first))


def _fits_a_metric(result: Table) -> bool:
    """A column that is only passed through fails no query, but "$12" is still no figure."""
    for place, name in enumerate(map(str.lower, result.columns)):
        if name == "day" or name in _FIGURES:
            cells = {row[place] for row in result.rows if isinstance(row[place], str | int)}
            if not all(map(read_moment if name == "day" else _is_a_figure, cells)):
                return False
    return True


def _is_a_figure(cell: object) -> bool:
    try:
        read_numbers({"value": cell}, "level")
    except BadNumbers:
        return False
    return True

"""Small questions about a raw table, put to its database."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime
from decimal import Decimal
from functools import cached_property
from typing import Any

from impact_review.measurement.fetch import Fetcher
from impact_review.queries.measures.spellings import SPELLINGS
from impact_review.queries.measures.times import Times
from impact_review.queries.measures.writer import Writer, enclosed, relation_of, select
from impact_review.queries.moments import read_moment
from impact_review.queries.run import Bindings, run_query
from impact_review.queries.session import Table
from impact_review.review.measure import RawTable, TimeIs

_SAMPLE, _MOST_NAMES = 100, 1000
# Each holds the years from 1973 to 5138.
_EPOCHS: dict[TimeIs, float] = {"epoch_s": 1e8, "epoch_ms": 1e11, "epoch_us": 1e14}


@dataclass(frozen=True)
class Probe:
    """Where a question is about recent rows, they are those of the bindings' days."""

    fetcher: Fetcher
    table: RawTable
    bindings: Bindings

    @cached_property
    def columns(self) -> tuple[str, ...]:
        return self._run(select(["*"], relation_of(self.table), ["1 = 0"])).columns

    def try_out(self, expressions: Sequence[str]) -> None:
        """Raises QueryFailed unless the database knows every name in them."""
        known = [f"{enclosed(each)} IS NULL" for each in expressions]
        self._run(select(["1"], relation_of(self.table), ["1 = 0", *known]))

    def times(self) -> list[tuple[object, list[TimeIs]]]:
        """Some values of its `time`, each with the kinds that it could be."""
        time, spellings = enclosed(str(self.table.time)), SPELLINGS[str(self.table.dialect)]
        # Alone if it can be, as a folder of files then reads 20260305 as the date that it is.
        as_read = [spellings.to_common["utc"].format(time)] if spellings.times_are_text else []
        where = [f"{time} IS NOT NULL", *self._writer.partitions(self.table, 0, 0)]
        rows = self._first(select([time, *as_read], relation_of(self.table), where), _SAMPLE)
        return [(row[0], self._kinds_of(row[0], bool(row[-1]))) for row in rows]

    def _kinds_of(self, value: object, is_read: bool) -> list[TimeIs]:
        spellings = SPELLINGS[str(self.table.dialect)]
        if isinstance(value, int | float | Decimal):
            return [kind for kind, least in _EPOCHS.items() if least <= value < 1000 * least]
        moment = read_moment(value) if spellings.times_are_text and is_read else value
        if not isinstance(moment, datetime):
            return ["date"] if isinstance(moment, date) else []
        # Some databases read both kinds in the same way.
        as_one = spellings.to_common.get("instant") == spellings.to_common.get("utc", "{}")
        if moment.tzinfo:
            return ["instant", "utc"] if as_one else ["instant"]
        return ["utc", "local", "instant"] if as_one else ["utc", "local"]

    def last_day(self) -> date | None:
        """Of its recent rows, or None if it has none."""
        latest = f"MAX({enclosed(str(self.table.time))}) AS last_time"
        rows = select([latest], relation_of(self.table), self._recent)
        day = Times(self._writer.spellings, self.table.time_is).day("last_time")
        return read_moment(self._run(select([day], f"({rows}) AS last_row")).rows[0][0])

    def sample(self, columns: Sequence[str]) -> list[list[Any]]:
        """For each column, its values in the same few recent rows."""
        named = [f"{enclosed(each)} AS sample_{at}" for at, each in enumerate(columns)]
        rows = self._first(select(named, relation_of(self.table), self._recent), _MOST_NAMES)
        return [[row[at] for row in rows] for at in range(len(columns))]

    def share_of_units_in(self, other: "Probe") -> float:
        """Of the units in a few of its recent rows, the share that the other's recent rows have."""
        unit, theirs = enclosed(str(self.table.unit)), enclosed(str(other.table.unit))
        where = [f"{unit} IS NOT NULL", *self._recent]
        rows = select([f"{unit} AS some_unit"], relation_of(self.table), where)
        few = f"({rows}\nLIMIT {_MOST_NAMES}) AS some_rows"
        own = self._run(select(["COUNT(DISTINCT some_unit)"], few)).rows[0][0]
        # The two may cover different days, and one query has only one range.
        days = (self.bindings.start, self.bindings.end, other.bindings.start, other.bindings.end)
        both = replace(self, bindings=replace(self.bindings, start=min(days), end=max(days)))
        known = [f"{theirs} IN (SELECT some_unit FROM {few})", *other._recent]
        sql = select([f"COUNT(DISTINCT {theirs})"], relation_of(other.table), known)
        return float((both if other._recent else self)._run(sql).rows[0][0] / max(own, 1))

    def has(self, column: str, name: str) -> bool:
        """Whether a recent row has this name, or `:parameter`, in that column."""
        where = [self._writer.is_among(enclosed(column), [name]), *self._recent]
        return bool(self._first(select(["1"], relation_of(self.table), where), 1))

    def names_in(self, column: str, where: Sequence[str] = ()) -> dict[str, int]:
        """Its values in recent rows, the commonest first, with their numbers of rows."""
        as_text = self._writer.spellings.as_text.format(enclosed(column))
        kept = [f"{enclosed(column)} IS NOT NULL", *where, *self._recent]
        sql = select([as_text, "COUNT(*)"], relation_of(self.table), kept, group_by=1)
        return {
            str(name): int(n) for name, n in self._first(f"{sql}\nORDER BY 2 DESC, 1", _MOST_NAMES)
        }

    def values_of(self, dimension: str) -> int:
        """How many segments it would give. A table of units gives some for its oldest rows too."""
        as_text = self._writer.spellings.as_text.format(enclosed(dimension))
        where = [] if self.table.describes_units else self._recent
        sql = select([f"COUNT(DISTINCT {as_text})"], relation_of(self.table), where)
        return int(self._run(sql).rows[0][0])

    def unit_listed_twice(self) -> object:
        """One such unit, or None."""
        unit = enclosed(str(self.table.unit))
        sql = select([unit], relation_of(self.table), [f"{unit} IS NOT NULL"], group_by=1)
        return next((row[0] for row in self._first(f"{sql}\nHAVING COUNT(*) > 1", 1)), None)

    @property
    def _writer(self) -> Writer:
        return Writer(str(self.table.dialect), {})

    @property
    def _recent(self) -> list[str]:
        return self._writer.scan(self.table, 0, 0) if self.table.time else []

    def _first(self, sql: str, count: int) -> list[tuple[Any, ...]]:
        return self._run(f"{sql}\nLIMIT {count}").rows

    def _run(self, sql: str) -> Table:
        fetcher, source = self.fetcher, self.fetcher.source(str(self.table.source))
        return run_query(source, sql, self.bindings, timeout=fetcher.timeout, cancel=fetcher.cancel)

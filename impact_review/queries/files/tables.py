"""A file that is in DuckDB: what its columns hold, and their second readings."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field
from functools import cached_property

from duckdb import DuckDBPyConnection

from impact_review.queries.files.cells import Cells, Reading
from impact_review.queries.files.columns import Column, Holds
from impact_review.queries.files.folder import Place
from impact_review.queries.files.quoting import identifier
from impact_review.queries.files.spellings import Notation

TYPES: dict[Holds, str] = {
    "text": "VARCHAR",
    "numbers": r"U?(TINY|SMALL|BIG|HUGE)INT|U?INTEGER|DOUBLE|FLOAT|DECIMAL[\d(,)]*",
    "true or false": "BOOLEAN",
    "dates": "DATE",
    "times": r"TIMESTAMP[\w ]*",
}


@dataclass
class LoadedTable:
    connection: DuckDBPyConnection
    notation: Notation
    name: str
    place: Place
    # Of all the file's columns, loaded or not.
    names: list[str]
    usual_point: bool = True
    # Each follows the file's name.
    notes: list[str] = field(default_factory=list)
    # By the column's name.
    refusals: dict[str, str] = field(default_factory=dict)

    @cached_property
    def second_readings(self) -> dict[str, Reading]:
        found = {}
        for name, kind in self._types.items():
            if re.fullmatch("VARCHAR|BIGINT|INTEGER", kind) and name not in self.refusals:
                cell, rows = f"{identifier(name)}::VARCHAR", self._as_first_read
                cells = Cells(
                    self.connection, name, cell, rows, rows, self.notation, self.usual_point
                )
                if reading := cells.second_reading():
                    found[name] = reading
        return found

    def reread(self, names: Collection[str]) -> None:
        """From now on these columns have their second reading, and the others their first."""
        columns = (
            f"{self.second_readings[it].sql if it in names else identifier(it)} AS {identifier(it)}"
            for it in self._types
        )
        self.connection.execute(
            f"CREATE OR REPLACE VIEW {identifier(self.name)} AS "
            f"SELECT {', '.join(columns)} FROM {self._as_first_read}"
        )

    def columns(self) -> list[Column]:
        """Those that were loaded, each in its last reading."""
        found = []
        for name, kind in self._types.items():
            cell = identifier(name)
            [(example,)] = self.connection.execute(
                f"SELECT any_value({cell})::VARCHAR FROM {self._as_first_read}"
            ).fetchall()
            if second := self.second_readings.get(name):
                found.append(Column(name, second.holds, example, second.currency, second.refusal))
            else:
                found.append(Column(name, _holds(kind), example, refusal=self.refusals.get(name)))
        return found

    def has(self, name: str, value: str) -> bool:
        sql = f"FROM {self._as_first_read} WHERE {identifier(name)}::VARCHAR = ? LIMIT 1"
        return bool(self.connection.execute(sql, [value]).fetchall())

    @cached_property
    def _types(self) -> dict[str, str]:
        rows = self.connection.execute(f"DESCRIBE {self._as_first_read}").fetchall()
        return {name: kind for name, kind, *_ in rows if name in self.names}

    @cached_property
    def _as_first_read(self) -> str:
        """The table steps aside for a view, which can change without a copy of the rows."""
        own, aside = identifier(self.name), identifier(f"{self.name}/first")
        self.connection.execute(f"ALTER TABLE {own} RENAME TO {aside}")
        self.connection.execute(f"CREATE VIEW {own} AS FROM {aside}")
        return aside


def _holds(sql_type: str) -> Holds:
    for holds, pattern in TYPES.items():
        if re.fullmatch(pattern, sql_type):
            return holds
    return "text"

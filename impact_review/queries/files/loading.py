"""Copies one file's columns into a DuckDB table."""

import glob
import re
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb
from sqlglot import exp

from impact_review.queries.files.cells import Notation, Unreadable, as_text, conversion
from impact_review.queries.files.layout import FileLayout
from impact_review.queries.numbers import quoted
from impact_review.text.spacing import with_unix_line_ends
from impact_review.text_files import decode

# Under the csv module's limit for one field.
_HEAD_BYTES = 100_000
_SAMPLE_ROWS = 1000
_SPACES_ONLY = re.compile(r"\n[ \t]+(?=\n|\Z)")
_BAD_FILE = (duckdb.InvalidInputException, duckdb.ConversionException, duckdb.IOException)


@dataclass(frozen=True)
class TableLoader:
    connection: duckdb.DuckDBPyConnection
    notation: Notation
    # The lower-cased names of the columns to load, or None for all.
    columns: Collection[str] | None

    def load(self, path: Path) -> list[str]:
        """Create the table named by the file's stem, and return all the file's column names."""
        if path.suffix.lower() == ".parquet":
            return self._load_parquet(path)
        with suppress(Unreadable, *_BAD_FILE):
            return self._load_in_place(path)
        return self._load_tidied(path)

    def _load_parquet(self, path: Path) -> list[str]:
        rows = f"read_parquet({_literal(path)}, hive_partitioning = false)"
        try:
            names = self.connection.sql(f"FROM {rows}").columns
            self._create(path, {name: _name(name) for name in names if self._wants(name)}, rows)
        except _BAD_FILE:
            raise Unreadable("the content is not whole Parquet. Export it again.") from None
        return names

    def _load_in_place(self, path: Path) -> list[str]:
        """The quick way, for UTF-8 whose first rows are like the rest. It fails on any other."""
        with path.open("rb") as file:
            head = file.read(_HEAD_BYTES).rpartition(b"\n")[0]
        text = decode(head)
        if not text or not head.endswith(text.encode()):
            raise Unreadable
        layout = FileLayout.of(text)
        if layout.header_line > 1:
            raise Unreadable
        rows = _csv_rows(path, layout, header=True)
        self.connection.execute(
            f"CREATE OR REPLACE TEMP TABLE _cells AS FROM {rows} LIMIT {_SAMPLE_ROWS}"
        )
        conversions = self._conversions(layout)
        if None in conversions.values():
            raise Unreadable
        self._create(path, {name: sql for name, sql in conversions.items() if sql}, rows)
        return layout.names

    def _load_tidied(self, path: Path) -> list[str]:
        """From a UTF-8 copy of the rows under the header, judging each column by all its cells."""
        with TemporaryDirectory() as folder:
            copy = Path(folder, "rows.csv")
            layout = _copy_rows(path, copy)
            used = [f"c{place}" for place, name in enumerate(layout.names) if self._wants(name)]
            try:
                self.connection.execute(
                    f"CREATE OR REPLACE TEMP TABLE _cells AS SELECT {', '.join(used) or 'c0'} "
                    f"FROM {_csv_rows(copy, layout, header=False)}"
                )
            except _BAD_FILE as error:
                raise _bad_row(error, layout) from None
        if not self.connection.execute("FROM _cells LIMIT 1").fetchall():
            raise Unreadable("there are no rows under the header. Export it again.")
        conversions = self._conversions(layout).items()
        cells = {name: sql or as_text(f"c{layout.names.index(name)}") for name, sql in conversions}
        self._create(path, cells, "_cells")
        return layout.names

    def _conversions(self, layout: FileLayout) -> dict[str, str | None]:
        found: dict[str, str | None] = {}
        for place, name in enumerate(layout.names):
            if not self._wants(name):
                continue
            if name.lower() in map(str.lower, found):
                raise Unreadable(f"two columns are named {quoted(name)}. Rename one.")
            found[name] = conversion(
                self.connection,
                "_cells",
                f"c{place}",
                name,
                self.notation,
                usual_point=layout.usual_point,
            )
        return found

    def _wants(self, name: str) -> bool:
        return bool(name) and (self.columns is None or name.lower() in self.columns)

    def _create(self, path: Path, columns: dict[str, str], rows: str) -> None:
        # A table needs a column, even for a query that only counts its rows.
        selected = ", ".join(f"{sql} AS {_name(name)}" for name, sql in columns.items()) or "NULL"
        self.connection.execute(f"CREATE TABLE {_name(path.stem)} AS SELECT {selected} FROM {rows}")
        self.connection.execute("DROP TABLE IF EXISTS temp._cells")


def _copy_rows(path: Path, copy: Path) -> FileLayout:
    text = decode(path.read_bytes())
    if text is None or "\0" in text:
        raise Unreadable("the content is not text in a usual encoding. Save it as CSV UTF-8.")
    text = _SPACES_ONLY.sub("\n", with_unix_line_ends(text))
    layout = FileLayout.of(text[:_HEAD_BYTES])
    text = "".join(text.split("\n", layout.header_line)[layout.header_line :])
    copy.write_text(text, encoding="utf-8", newline="")
    return layout


def _csv_rows(path: Path, layout: FileLayout, *, header: bool) -> str:
    """SQL for the rows that are not empty, as text in the columns c0, c1 and so on."""
    columns = {f"c{place}": "VARCHAR" for place in range(len(layout.names))}
    filled = " OR ".join(f"{cell} > ' '" for cell in columns)
    return f"""(FROM read_csv(
        {_literal(path)}, auto_detect = false, hive_partitioning = false, header = {header},
        columns = {columns}, delim = '{layout.separator}', quote = '"', escape = '"'
    ) WHERE {filled})"""


def _bad_row(error: Exception, layout: FileLayout) -> Unreadable:
    line = re.search(r"Original Line: (.*)", str(error))
    row = f"the row {quoted(line[1])}" if line else "a row"
    return Unreadable(
        f"{row} does not have the {len(layout.names)} cells of the header on line "
        f"{layout.header_line}. Delete it if it is a note, or look for a stray quote or separator."
    )


def _name(name: str) -> str:
    return exp.to_identifier(name, quoted=True).sql("duckdb")


def _literal(path: Path) -> str:
    # DuckDB takes every path for a pattern.
    return exp.Literal.string(glob.escape(str(path))).sql("duckdb")

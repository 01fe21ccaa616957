"""Copies the columns of one file, or one sheet, into a DuckDB table."""

import glob
import os
import re
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb

from impact_review.queries.files.cells import Cells, Reading
from impact_review.queries.files.columns import Unreadable
from impact_review.queries.files.folder import Place, is_a_workbook
from impact_review.queries.files.footers import TAIL, Footers
from impact_review.queries.files.layout import FileLayout
from impact_review.queries.files.quoting import identifier, literal
from impact_review.queries.files.spellings import Notation, as_text
from impact_review.queries.files.tables import LoadedTable
from impact_review.queries.files.tidying import Body, needs_unpivoting, uneven
from impact_review.queries.files.usage import Usage
from impact_review.queries.files.workbooks import Workbook, read_sheet, sheet_names
from impact_review.queries.numbers import quoted
from impact_review.text.spacing import with_unix_line_ends
from impact_review.text_files import decode

# Under the csv module's limit for one field.
_HEAD_BYTES = 100_000
_SAMPLE_ROWS = 1000
_BAD_FILE = (duckdb.InvalidInputException, duckdb.ConversionException, duckdb.IOException)


@dataclass(frozen=True)
class TableLoader:
    connection: duckdb.DuckDBPyConnection
    notation: Notation
    usage: Usage
    # The table to create.
    name: str
    place: Place

    def load(self) -> LoadedTable:
        path = self.place.path
        if path.suffix.lower() == ".parquet":
            return self._load_parquet()
        if is_a_workbook(path):
            return self._load_sheet()
        with suppress(Unreadable, *_BAD_FILE):
            return self._load_in_place()
        text = decode(path.read_bytes())
        if text is None or "\0" in text:
            raise Unreadable("the content is not text in a usual encoding. Save it as CSV UTF-8.")
        text = with_unix_line_ends(text)
        return self._load_tidied(text, FileLayout.of(text[:_HEAD_BYTES], self.usage))

    def _load_parquet(self) -> LoadedTable:
        rows = f"read_parquet({_pattern(self.place.path)}, hive_partitioning = false)"
        try:
            names = self.connection.sql(f"FROM {rows}").columns
            self._create({name: identifier(name) for name in names if self.usage.wants(name)}, rows)
        except _BAD_FILE:
            raise Unreadable("the content is not whole Parquet. Export it again.") from None
        return LoadedTable(self.connection, self.notation, self.name, self.place, names)

    def _load_sheet(self) -> LoadedTable:
        workbook = Workbook.at(self.place.path)
        if self.place.sheet not in sheet_names(workbook):
            raise Unreadable("there is no such sheet to be seen. Unhide it, or export it again.")
        sheet = read_sheet(workbook, self.place.sheet)
        text = with_unix_line_ends(sheet.text)
        layout = FileLayout.of(text[:_HEAD_BYTES], self.usage, separators="\t")
        numeric = {name for place, name in enumerate(layout.names) if place in sheet.numeric}
        if sheet.numeric.intersection(layout.date_places):
            numeric.add("value")
        return self._load_tidied(text, layout, numeric)

    def _load_in_place(self) -> LoadedTable:
        """The quick way, for UTF-8 whose first rows are like the rest. It fails on any other."""
        with self.place.path.open("rb") as file:
            head = file.read(_HEAD_BYTES).rpartition(b"\n")[0]
            file.seek(max(0, file.seek(0, os.SEEK_END) - TAIL))
            tail = with_unix_line_ends(file.read().decode(errors="replace")).partition("\n")[2]
        text = decode(head)
        if not text or not head.endswith(text.encode()):
            raise Unreadable
        layout = FileLayout.of(text, self.usage)
        footers = Footers(layout)
        has_a_total = any(map(footers.is_a_total, layout.rows[:1]))
        has_more = layout.header_line > 1 or has_a_total or footers.start_in(tail) is not None
        if has_more or needs_unpivoting(layout, self.usage):
            raise Unreadable
        rows = _csv_rows(self.place.path, layout, header=True)
        self.connection.execute(
            f"CREATE OR REPLACE TEMP TABLE _cells AS FROM {rows} LIMIT {_SAMPLE_ROWS}"
        )
        readings = self._readings(layout, rows)
        if any(each is None or each.refusal for each in readings.values()):
            raise Unreadable
        self._create({name: each.sql for name, each in readings.items() if each}, rows)
        return self._loaded(layout)

    def _load_tidied(
        self, text: str, layout: FileLayout, numeric: Collection[str] = ()
    ) -> LoadedTable:
        """From a UTF-8 copy of the rows under the header, judging each column by all its cells."""
        body = Body.of(text, layout, self.usage)
        layout = body.layout
        used = [f"c{place}" for place, name in enumerate(layout.names) if self.usage.wants(name)]
        with TemporaryDirectory() as folder:
            copy = Path(folder, "rows.csv")
            copy.write_text(body.text, encoding="utf-8", newline="")
            try:
                self.connection.execute(
                    f"CREATE OR REPLACE TEMP TABLE _cells AS SELECT {', '.join(used) or 'c0'} "
                    f"FROM {_csv_rows(copy, layout, header=False)}"
                )
            except _BAD_FILE as error:
                line = re.search(r"Original Line:\s*(.*)", str(error))
                raise uneven(line[1] if line else None, layout) from None
        if not self.connection.execute("FROM _cells LIMIT 1").fetchall():
            raise Unreadable("there are no rows under the header. Export it again.")
        readings = self._readings(layout, "_cells", numeric)
        cells = {
            name: each.sql if each else as_text(f"c{layout.names.index(name)}")
            for name, each in readings.items()
        }
        self._create(cells, "_cells")
        refusals = {name: each.refusal for name, each in readings.items() if each and each.refusal}
        return replace(self._loaded(layout), notes=body.notes, refusals=refusals)

    def _readings(
        self, layout: FileLayout, rows: str, numeric: Collection[str] = ()
    ) -> dict[str, Reading | None]:
        found: dict[str, Reading | None] = {}
        for place, name in enumerate(layout.names):
            if not self.usage.wants(name):
                continue
            if name.lower() in map(str.lower, found):
                raise Unreadable(f"two columns are named {quoted(name)}. Rename one.")
            notation = layout.settling(self.notation)
            if name in numeric:
                notation = replace(notation, options=frozenset({"decimal=point"}))
            cells = Cells(
                self.connection, name, f"c{place}", rows, "_cells", notation, layout.usual_point
            )
            found[name] = cells.first_reading(is_a_label=name.lower() in self.usage.labels)
        return found

    def _create(self, columns: dict[str, str], rows: str) -> None:
        # A table needs a column, even for a query that only counts its rows.
        selected = ", ".join(f"{sql} AS {identifier(it)}" for it, sql in columns.items()) or "NULL"
        self.connection.execute(
            f"CREATE TABLE {identifier(self.name)} AS SELECT {selected} FROM {rows}"
        )
        self.connection.execute("DROP TABLE IF EXISTS temp._cells")

    def _loaded(self, layout: FileLayout) -> LoadedTable:
        names = [name for name in layout.names if name]
        notation = layout.settling(self.notation)
        return LoadedTable(
            self.connection, notation, self.name, self.place, names, layout.usual_point
        )


def _csv_rows(path: Path, layout: FileLayout, *, header: bool) -> str:
    """SQL for the rows that are not empty, as text in the columns c0, c1 and so on."""
    columns = {f"c{place}": "VARCHAR" for place in range(len(layout.names))}
    filled = " OR ".join(f"{cell} > ' '" for cell in columns)
    return f"""(FROM read_csv(
        {_pattern(path)}, auto_detect = false, hive_partitioning = false, header = {header},
        columns = {columns}, delim = '{layout.separator}', quote = '"', escape = '"'
    ) WHERE {filled})"""


def _pattern(path: Path) -> str:
    # DuckDB takes every path for a pattern.
    return literal(glob.escape(str(path)))

"""Where the table is in a CSV file: its separator and its header.

DuckDB's own sniffer is not asked. It takes a padded title for the header, and where one row is too
long it can drop the rows above it without a word.
"""

import csv
import io
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice, pairwise
from typing import NamedTuple, Self

from impact_review.queries.files.columns import Unreadable
from impact_review.queries.files.dates import has_a_day, is_a_day
from impact_review.queries.files.spellings import NO_VALUE, Notation
from impact_review.queries.files.usage import Usage

_SEPARATORS = "\t;,|"
_ROWS_LOOKED_AT, _MOST_TITLE_ROWS = 200, 20
_NUMBER_OR_DATE = re.compile(r"[-+]?\d[-\d.,/: ]*")
_UNIT = r"(\W|[A-Z]{3})*"
# A decimal comma, or a date with points, which mostly goes with one.
_CONTINENTAL = re.compile(rf"{_UNIT}[\d.]+,(\d\d?|\d{{4,}}){_UNIT}|\d\d?\.\d\d?\.\d{{4}}( .*)?")
_BOTH_MARKS = re.compile(rf"{_UNIT}\d{{1,3}}(,\d{{3}})+\.\d+{_UNIT}")
_QUOTED_CELL = re.compile(rf'(?<![^\n{_SEPARATORS}])"[^"]*"')
_COMMENT = re.compile(r"#([ -].*)?")


class _Row(NamedTuple):
    last_line: int
    cells: list[str]

    @property
    def width(self) -> int:
        return len(set(self.cells) - {""})

    def named_by(self, usage: Usage) -> int:
        return len(usage.names.intersection(map(str.lower, self.cells)))


@dataclass(frozen=True)
class FileLayout:
    separator: str
    names: list[str]
    # The header's last line, counted from 1.
    header_line: int
    # Whether anything in it suggests a language in which 1.200 is over a thousand.
    is_continental: bool
    # The first rows under the header.
    rows: list[list[str]]

    @classmethod
    def of(cls, head: str, usage: Usage, separators: str = _SEPARATORS) -> Self:
        """`head` is the start of the file."""
        unquoted = _QUOTED_CELL.sub("cell", head)
        separator = max(separators, key=lambda each: _regularity(_rows(unquoted, each)))
        header, rows = _the_table(_rows(head, separator), usage)
        continental = any(_CONTINENTAL.fullmatch(cell) for row in rows for cell in row.cells)
        names = [" ".join(unicodedata.normalize("NFC", cell).split()) for cell in header.cells]
        below = [row.cells for row in rows if row.last_line > header.last_line]
        return cls(separator, names, header.last_line, continental, below)

    @property
    def usual_point(self) -> bool:
        """Whether 1.200 is a decimal, and is not in doubt."""
        return self.separator == "," and not self.is_continental

    @property
    def date_places(self) -> list[int]:
        """Where the columns are, if the table has one for each date."""
        return _date_places(self.names)

    def settling(self, notation: Notation) -> Notation:
        """Beside a 1,204.50, and with no sign of another language, 1,200 is not in doubt."""
        has_both_marks = any(_BOTH_MARKS.fullmatch(cell) for row in self.rows for cell in row)
        if has_both_marks and not self.is_continental and notation.allows("decimal=point"):
            return replace(notation, options=notation.options | {"decimal=point"})
        return notation

    def cells_of(self, line: str) -> list[str]:
        return next((row.cells for row in _rows(line, self.separator)), [])


def is_a_comment(cells: Sequence[str]) -> bool:
    return bool(cells and _COMMENT.fullmatch(cells[0])) and not any(cells[1:])


def is_worded(cells: Sequence[str]) -> bool:
    return not any(map(_NUMBER_OR_DATE.fullmatch, cells))


def _rows(head: str, separator: str) -> list[_Row]:
    reader = csv.reader(io.StringIO(head, newline=None), delimiter=separator, skipinitialspace=True)
    rows = (_Row(reader.line_num, [cell.strip() for cell in cells]) for cells in reader)
    return list(islice((row for row in rows if any(row.cells)), _ROWS_LOOKED_AT))


def _regularity(rows: list[_Row]) -> tuple[int, int]:
    """How many rows share the commonest width over one, and that width."""
    widths = Counter(len(row.cells) for row in rows if len(row.cells) > 1)
    return max(((count, width) for width, count in widths.items()), default=(0, 0))


def _the_table(rows: list[_Row], usage: Usage) -> tuple[_Row, list[_Row]]:
    """Its header and rows. Of several, it is the first that best has what the query names."""
    tables = [(header, part) for part in _parts(rows) if (header := _header(part, usage))]
    if not tables:
        raise Unreadable("no row names the columns. Export it again, with a header.")

    def fit(table: tuple[_Row, list[_Row]]) -> tuple[int, bool]:
        header, part = table
        # A title has rows of a label and a value, such as "Start date,2026-01-01".
        is_a_title = header.width < 3 and not any(is_a_value(row.cells[0]) for row in part)
        return header.named_by(usage), not is_a_title

    return max(tables, key=fit)


def _parts(rows: list[_Row]) -> list[list[_Row]]:
    """A comment ends a part that has a header and a row."""
    # A comment may hold separators too, but so may a header that is written as one.
    width = _regularity([row for row in rows if not row.cells[0].startswith("# ")])[1]
    parts: list[list[_Row]] = [[]]
    for row in rows:
        if is_a_comment(row.cells) and width:
            if sum(each.width > 1 for each in parts[-1]) > 1:
                parts.append([])
        elif len(row.cells) == (width or 1) or not row.cells[0].startswith("# "):
            parts[-1].append(row)
    return parts


def _header(rows: list[_Row], usage: Usage) -> _Row | None:
    """The first of the widest rows that could name columns, unless it is part of a title."""
    top = list(pairwise(rows[:_MOST_TITLE_ROWS]))
    widest = max(
        (row for row in rows if is_worded(row.cells)), key=lambda row: row.width, default=None
    )
    for row, below in top:
        if widest and row.last_line >= widest.last_line and row.width <= widest.width:
            continue
        # The header of a table with a column for each date is not worded.
        is_as_wide = len(row.cells) >= len(below.cells)
        if is_as_wide and _date_places(row.cells) and not _date_places(below.cells):
            return row
    if widest is None:
        return None
    lower = (
        row
        for at, (row, _) in enumerate(top, 1)
        if row.width == widest.width and _heads(row.cells, rows[at:])
    )
    return max([*islice(lower, 1), widest], key=lambda row: row.named_by(usage))


def _heads(cells: list[str], below: list[_Row]) -> bool:
    """Whether it is all words, and some column has only numbers or dates under it."""
    words = [cell for cell in cells if cell]
    if any(is_a_value(each) or each.upper() in NO_VALUE for each in words):
        return False
    # Exports that are joined end to end repeat their header.
    others = (row.cells for row in below[:_MOST_TITLE_ROWS] if row.cells != cells)
    columns = zip(*others, strict=False)
    return any(any(each) and all(map(is_a_value, filter(None, each))) for each in columns)


def is_a_value(cell: str) -> bool:
    return bool(re.match(r"\W*\d[\d.,]*([-/.: %]|$)", cell) or has_a_day(cell))


def _date_places(cells: Sequence[str]) -> list[int]:
    places = [place for place, cell in enumerate(cells) if is_a_day(cell)]
    return places if len(places) > max(2, len(cells) / 2) else []

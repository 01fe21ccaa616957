"""Where the table is in a CSV file: its separator and its header.

DuckDB's own sniffer is not asked. It takes a padded title for the header, and where one row is too
long it can drop the rows above it without a word.
"""

import csv
import io
import re
import unicodedata
from collections import Counter
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple, Self

from impact_review.queries.files.cells import Unreadable

_SEPARATORS = "\t;,|"
_ROWS_LOOKED_AT = 200
_NUMBER_OR_DATE = re.compile(r"[-+]?\d[-\d.,/: ]*")
_DECIMAL_COMMA = re.compile(r"-?[\d.]+,(\d\d?|\d{4,})")


class _Row(NamedTuple):
    last_line: int
    cells: list[str]


@dataclass(frozen=True)
class FileLayout:
    separator: str
    names: list[str]
    # The header's last line, counted from 1.
    header_line: int
    # Whether nothing suggests a language in which 1.200 is over a thousand.
    usual_point: bool

    @classmethod
    def of(cls, head: str) -> Self:
        """`head` is the start of the file."""
        readings = {separator: _rows(head, separator) for separator in _SEPARATORS}
        separator = max(readings, key=lambda each: _regularity(readings[each]))
        rows = readings[separator]
        worded = [row for row in rows if not any(map(_NUMBER_OR_DATE.fullmatch, row.cells))]
        if not worded:
            raise Unreadable("no row names the columns. Export it again, with a header.")
        header = max(worded, key=lambda row: len(set(row.cells) - {""}))
        commas = any(_DECIMAL_COMMA.fullmatch(cell) for row in rows for cell in row.cells)
        names = [" ".join(unicodedata.normalize("NFC", cell).split()) for cell in header.cells]
        return cls(separator, names, header.last_line, separator == "," and not commas)


def _rows(head: str, separator: str) -> list[_Row]:
    reader = csv.reader(io.StringIO(head, newline=None), delimiter=separator, skipinitialspace=True)
    rows = (_Row(reader.line_num, [cell.strip() for cell in cells]) for cells in reader)
    return list(islice((row for row in rows if any(row.cells)), _ROWS_LOOKED_AT))


def _regularity(rows: list[_Row]) -> tuple[int, int]:
    """How many rows share the commonest width over one, and that width."""
    widths = Counter(len(row.cells) for row in rows if len(row.cells) > 1)
    return max(((count, width) for width, count in widths.items()), default=(0, 0))

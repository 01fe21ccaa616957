"""An Excel workbook's sheets as CSV text, so that they are tidied and judged as any file is."""

import csv
import io
import warnings
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from datetime import datetime, time
from functools import lru_cache
from pathlib import Path
from typing import Any, Self
from zipfile import ZipFile

from impact_review.queries.files.columns import Unreadable


@dataclass(frozen=True)
class Sheet:
    text: str
    # The places of the columns that store fractions as numbers, whose point is not in doubt.
    numeric: frozenset[int]


@dataclass(frozen=True)
class Workbook:
    """One version of a file. A workbook is slow to read, and a brief asks for it many times."""

    path: Path
    version: tuple[int, ...]

    @classmethod
    def at(cls, path: Path) -> Self:
        stat = path.stat()
        return cls(path, (stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns))


def unpacked_size(path: Path) -> int:
    """As the archive declares it. zipfile unpacks no more than that."""
    with _as_unreadable(), ZipFile(path) as archive:
        return sum(each.file_size for each in archive.infolist())


@lru_cache(maxsize=64)
def sheet_names(workbook: Workbook) -> tuple[str, ...]:
    with _opened(workbook.path) as book:
        return tuple(each.title for each in book.worksheets if each.sheet_state == "visible")


@lru_cache(maxsize=4)
def read_sheet(workbook: Workbook, name: str) -> Sheet:
    numeric = set[int]()
    with _opened(workbook.path) as book:
        sheet = book[name]
        sheet.reset_dimensions()  # Some exporters declare every sheet to be one cell.
        rows = []
        for row in sheet.values:
            numeric.update(place for place, cell in enumerate(row) if isinstance(cell, float))
            if any(cell is not None for cell in row):
                last = max(place for place, cell in enumerate(row) if cell is not None)
                rows.append([_written(cell) for cell in row[: last + 1]])
    page, width = io.StringIO(), max(map(len, rows), default=0)
    writer = csv.writer(page, delimiter="\t", lineterminator="\n")
    writer.writerows(row + [""] * (width - len(row)) for row in rows)
    return Sheet(page.getvalue(), frozenset(numeric))


def _written(cell: object) -> str:
    if isinstance(cell, datetime) and cell.time() == time.min:
        return str(cell.date())
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    return "" if cell is None else str(cell)


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    # It takes longer to import than a small CSV file takes to load.
    from openpyxl import load_workbook

    with _as_unreadable(), path.open("rb") as file:
        # It warns of styles and extensions that it would not be able to save again.
        warnings.filterwarnings("ignore", module="openpyxl")
        with closing(load_workbook(file, read_only=True, data_only=True, keep_links=False)) as book:
            yield book


@contextmanager
def _as_unreadable() -> Iterator[None]:
    try:
        yield
    except (PermissionError, FileNotFoundError, MemoryError):
        raise
    except Exception:  # openpyxl passes on whatever its zip and XML readers raise.
        raise Unreadable(
            "the content is not a whole Excel workbook, or it has a password. Save it again as "
            ".xlsx, with no password."
        ) from None

"""Text lined up in columns for a terminal."""

import io
from collections.abc import Sequence

from rich.cells import cell_len

_GUTTER = 2


def natural_widths(rows: Sequence[Sequence[str]]) -> list[int]:
    return [max(map(cell_len, column)) for column in zip(*rows, strict=True)]


def fits(rows: Sequence[Sequence[str]], width: int) -> bool:
    one_line_each = not any("\n" in cell for row in rows for cell in row)
    return one_line_each and sum(each + _GUTTER for each in natural_widths(rows)) <= width + _GUTTER


def columns(rows: Sequence[Sequence[str]], width: int) -> str:
    lines = _padded(rows) if fits(rows, width) else _wrapped(rows, width)
    return "\n".join(line.rstrip() for line in lines)


def _padded(rows: Sequence[Sequence[str]]) -> list[str]:
    widths = natural_widths(rows)
    return [
        "".join(
            cell + " " * (width + _GUTTER - cell_len(cell))
            for cell, width in zip(row, widths, strict=True)
        )
        for row in rows
    ]


def _wrapped(rows: Sequence[Sequence[str]], width: int) -> list[str]:
    # Slow to load, and most tables fit without it.
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table.grid(padding=(0, _GUTTER))
    for _ in rows[0]:
        table.add_column(overflow="fold")
    for row in rows:
        table.add_row(*map(Text, row))
    page = io.StringIO()
    Console(file=page, width=width, color_system=None).print(table)
    return page.getvalue().splitlines()

"""Text lined up in columns for a terminal."""

import io
from collections.abc import Sequence

from rich.cells import cell_len, set_cell_size

_GUTTER = 2


def fits(rows: Sequence[Sequence[str]], width: int) -> bool:
    one_line_each = not any("\n" in cell for row in rows for cell in row)
    return one_line_each and sum(_widths(rows)) - _GUTTER <= width


def columns(rows: Sequence[Sequence[str]], width: int) -> str:
    if fits(rows, width):
        widths = _widths(rows)
        lines = ["".join(map(set_cell_size, row, widths)) for row in rows]
    else:
        lines = _wrapped(rows, width)
    return "\n".join(line.rstrip() for line in lines)


def _widths(rows: Sequence[Sequence[str]]) -> list[int]:
    """Of each column, with the gutter after it."""
    return [max(map(cell_len, column)) + _GUTTER for column in zip(*rows, strict=True)]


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

"""Results go to stdout; progress and errors go to stderr."""

import json
import shutil
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

import typer

from impact_review.review.typed import printable

_WIDEST_PAGE = 120


def say(text: str = "") -> None:
    encoding = sys.stdout.encoding or "utf-8"
    typer.echo(printable(text).encode(encoding, "replace").decode(encoding))


def complain(text: str) -> None:
    typer.echo(printable(text), err=True)


def say_json(value: object) -> None:
    typer.echo(json.dumps(value, indent=2, allow_nan=False))


def say_columns(rows: Sequence[Sequence[str]]) -> None:
    from impact_review.templates.columns import columns

    say(columns(rows, page_width()))


def page_width() -> int:
    return min(shutil.get_terminal_size((_WIDEST_PAGE, 24)).columns, _WIDEST_PAGE)


@contextmanager
def progress(doing: str) -> Iterator[Callable[[str], None]]:
    """A spinner on a terminal. Yields a function that reports a slow step wherever output goes."""
    if not sys.stderr.isatty():
        yield complain
        return
    from rich.console import Console
    from rich.text import Text

    console = Console(stderr=True)
    with console.status(Text(printable(doing))):
        yield lambda step: console.print(Text(printable(step)))

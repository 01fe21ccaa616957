"""Results go to stdout; progress and errors go to stderr."""

import json
import shutil
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import typer

from impact_review.review.errors import ImpactReviewError
from impact_review.review.text.parsing import printable

if TYPE_CHECKING:
    from impact_review.review.reports.finding import Finding
    from impact_review.review.requests.outcome import Outcome

_WIDEST_PAGE = 120
_EXIT_STATUS = {"recorded": 0, "refused": 1, "queued": 3}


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


def finish(outcome: "Outcome", as_json: bool) -> None:
    line = f"{outcome.id}: {outcome.status}. {outcome.message}"
    if as_json:
        say_json(outcome.model_dump(mode="json"))
    if outcome.status == "refused":
        complain(line)
    elif not as_json:
        say(line)
    raise typer.Exit(_EXIT_STATUS[outcome.status])


def say_findings(findings: Sequence["Finding"], as_json: bool, if_none: str = "") -> None:
    if as_json:
        say_json([each.model_dump() for each in findings])
    elif not findings:
        say(if_none)
    else:
        say_columns([["ok" if each.ok else "FAILED", each.name, each.detail] for each in findings])
    raise typer.Exit(0 if all(each.ok for each in findings) else 1)


def write_new_file(path: Path, text: str) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("x", encoding="utf-8") as file:
            file.write(text)
    except OSError as error:
        raise ImpactReviewError(
            f"{path} cannot be written: {error.strerror}. Choose another place."
        ) from None

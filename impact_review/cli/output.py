"""Results go to stdout; progress and errors go to stderr."""

import json
import os
import shutil
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import typer

from impact_review.errors import ImpactReviewError
from impact_review.text.parsing import printable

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
    if as_json:
        say_json(outcome.model_dump(mode="json"))
    raise typer.Exit(_report(outcome, as_json))


def finish_all(outcomes: Sequence["Outcome"], as_json: bool, if_none: str = "") -> None:
    if as_json:
        say_json([each.model_dump(mode="json") for each in outcomes])
    elif not outcomes:
        say(if_none)
    failures = {_report(each, as_json) for each in outcomes} - {0}
    # A refusal (1) outranks a request that is only queued (3).
    raise typer.Exit(min(failures, default=0))


def _report(outcome: "Outcome", as_json: bool) -> int:
    line = f"{outcome.id}: {outcome.status}. {outcome.message}"
    if outcome.status == "refused":
        complain(line)
    elif not as_json:
        say(line)
    return _EXIT_STATUS[outcome.status]


def say_findings(findings: Sequence["Finding"], as_json: bool, if_none: str = "") -> None:
    if as_json:
        say_json([each.model_dump() for each in findings])
    elif not findings:
        say(if_none)
    else:
        say_columns([["ok" if each.ok else "FAILED", each.name, each.detail] for each in findings])
    raise typer.Exit(0 if all(each.ok for each in findings) else 1)


def write_new_file(path: Path, text: str) -> None:
    from impact_review.text_files import write_whole

    if os.path.lexists(path):
        raise ImpactReviewError(f"{path} cannot be written: File exists. Choose another place.")
    write_whole(path, text.encode())

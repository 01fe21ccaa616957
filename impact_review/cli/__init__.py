"""The command line. Each command imports what it needs when it runs, so that `--help` is quick."""

import os
import sys
from collections.abc import Sequence
from typing import Annotated

import typer

from impact_review.cli.commands import GROUPS
from impact_review.errors import ImpactReviewError

app = typer.Typer(
    name="impact-review",
    help="Pin a hypothesis before launch, measure it on day 7 and day 30, and wait for a person "
    "to decide. To see it work: impact-review demo",
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for group in GROUPS:
    app.add_typer(group)


def _say_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        typer.echo(f"impact-review {version('impact-review')}")
        raise typer.Exit


@app.callback()
def _options_of_the_program(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_say_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Typer takes them from here, and each acts in its own callback."""


def main(arguments: Sequence[str] | None = None) -> None:
    # Before NumPy loads. The matrices are small, and its idle threads spin on the other cores.
    for library in ("OPENBLAS", "MKL"):
        os.environ.setdefault(f"{library}_NUM_THREADS", "1")
    try:
        app(arguments, prog_name="impact-review")
    except ImpactReviewError as error:
        from impact_review.cli.output import complain

        complain(str(error))
        sys.exit(1)

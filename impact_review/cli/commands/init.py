"""The `init` command."""

from enum import StrEnum
from typing import Annotated

import typer

from impact_review.cli.options import AsJson

commands = typer.Typer()


class Starter(StrEnum):
    activation = "activation"
    retention = "retention"
    revenue = "revenue"
    tickets = "tickets"
    latency = "latency"


class Database(StrEnum):
    sqlite = "sqlite"
    postgresql = "postgresql"


@commands.command()
def init(
    name: Annotated[str, typer.Argument(help="The review's id, and its file's name.")] = "review",
    starter: Annotated[
        list[Starter] | None,
        typer.Option(
            case_sensitive=False,
            help="SQL to start from. May be repeated; the first is the goal. Default: activation.",
        ),
    ] = None,
    database: Annotated[
        Database | None,
        typer.Option(case_sensitive=False, help="Whose SQL to write. Default: your source's."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Write settings, a review file and its SQL. No file is overwritten.

    With no source configured, it also writes a small synthetic database to try them on.

    Example: impact-review init faster-search --starter latency --starter tickets
    """
    from impact_review.cli.init import scaffold

    starters = [each.value for each in dict.fromkeys(starter or [Starter.activation])]
    scaffold(name, starters, database and database.value, as_json)

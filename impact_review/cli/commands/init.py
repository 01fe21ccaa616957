"""The commands that a newcomer runs first."""

from enum import StrEnum
from typing import Annotated

import typer

from impact_review.cli.options import AsJson

commands = typer.Typer()


class Example(StrEnum):
    onboarding = "onboarding"
    countries = "countries"


class StarterName(StrEnum):
    activation = "activation"
    retention = "retention"
    revenue = "revenue"
    tickets = "tickets"
    latency = "latency"


class Dialect(StrEnum):
    sqlite = "sqlite"
    postgresql = "postgresql"


@commands.command()
def demo(
    example: Annotated[
        Example,
        typer.Option(case_sensitive=False, help="countries is a launch in one country of eight."),
    ] = Example.onboarding,
    as_json: AsJson = False,
) -> None:
    """Play a worked example, a month in seconds.

    It runs real queries on synthetic data, in a folder of its own, and posts nothing to Slack.
    On a terminal it asks you for the decision, and ends by offering the board.

    Example: impact-review demo
    """
    from impact_review.cli.demo import play_demo

    play_demo(example.value, as_json)


@commands.command()
def init(
    name: Annotated[str, typer.Argument(help="The review's id, and its file's name.")] = "review",
    source: Annotated[
        str | None,
        typer.Option(
            metavar="URL",
            help="The database to draft from: its URL, the name of a source in the settings, or "
            "`sample` for synthetic data.",
        ),
    ] = None,
    starter: Annotated[
        list[StarterName] | None,
        typer.Option(
            case_sensitive=False,
            help="SQL to start from. May be repeated; the first is the goal. Default: activation.",
        ),
    ] = None,
    database: Annotated[
        Dialect | None,
        typer.Option(case_sensitive=False, help="Whose SQL to write. Default: your source's."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Write settings, a review file and a library of metrics. No file is overwritten.

    With --source it reads the database's schema, drafts tables.yaml and metrics that need no SQL,
    and says what it guessed. A password in the URL is never written.

    Without --source it writes SQL for you to adapt and, if no source is configured, a small
    synthetic database to try it on.

    Example: impact-review init faster-search --source postgresql://reader@localhost/analytics
    """
    if source is not None:
        if starter or database:
            raise typer.BadParameter(
                "it drafts metrics with no SQL. Leave out --starter and --database, or --source.",
                param_hint="--source",
            )
        from impact_review.cli.drafting import draft_files

        draft_files(name, source, as_json)
        return
    from impact_review.cli.init import scaffold

    starters = [each.value for each in dict.fromkeys(starter or [StarterName.activation])]
    scaffold(name, starters, database and database.value, as_json)

"""Commands for whoever runs the worker, the board and the MCP server."""

from pathlib import Path
from typing import Annotated

import typer

from impact_review.cli.options import AsJson

commands = typer.Typer()


@commands.command()
def board(
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")] = 8730,
    host: Annotated[
        str, typer.Option(help="Beyond loopback, set board_token or board_behind_proxy.")
    ] = "127.0.0.1",
    rehearsals: Annotated[
        bool, typer.Option("--rehearsals", help="List and count rehearsals too.")
    ] = False,
) -> None:
    """Serve web pages: what waits, what is due, what was decided, a report and the totals.

    They are read-only unless `board_actions` is set.

    Example: impact-review board --port 8730
    """
    from impact_review.cli.output import say
    from impact_review.frontends.board.app import serve
    from impact_review.settings import Settings

    serve(Settings(), host, port, rehearsals=rehearsals, report=say)


@commands.command()
def mcp(
    config: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="The settings file. Its folder is the project."),
    ] = None,
    run_queries: Annotated[
        bool, typer.Option("--run-queries", help="Let `check` run a draft's SQL on the sources.")
    ] = False,
) -> None:
    """Serve read-only tools to a coding agent: past decisions, the library, and `check`.

    It speaks the Model Context Protocol on standard input and output.

    Example: impact-review mcp --config impact-review.toml
    """
    from impact_review.errors import ImpactReviewError
    from impact_review.settings import Settings, find_file, settings_in

    try:
        from impact_review.frontends.mcp.server import build_server
    except ImportError as error:
        raise ImpactReviewError(
            f"The MCP server needs the `mcp` extra, and {error.name} cannot be imported. "
            'In your clone of impact-review, run pip install ".[mcp]".'
        ) from None
    file = config or find_file()
    settings, project = (settings_in(file), file.parent) if file else (Settings(), Path())
    build_server(settings, project, run_queries=run_queries).run()


@commands.command()
def worker() -> None:
    """Run the worker and, with Slack's tokens set, answer the buttons.

    With no Temporal address configured, it also runs a local Temporal server.

    Example: impact-review worker
    """
    import asyncio
    import logging

    from impact_review.settings import Settings
    from impact_review.worker import run_worker

    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    logging.getLogger("impact_review").setLevel(logging.INFO)
    asyncio.run(run_worker(Settings()))


@commands.command()
def doctor(
    post: Annotated[
        bool, typer.Option("--post", help="Send a sample brief to Slack and read it back.")
    ] = False,
    channel: Annotated[str | None, typer.Option(help="Default: the settings' channel.")] = None,
    mail_to: Annotated[str | None, typer.Option(help="Send a test mail to this address.")] = None,
    as_json: AsJson = False,
) -> None:
    """Check Temporal, the worker, the ledger, each source, Slack and mail, and name each fix.

    Example: impact-review doctor --post --channel growth
    """
    from impact_review.cli.output import progress, say_findings
    from impact_review.operations.doctor import examine
    from impact_review.settings import Settings

    with progress("Checking"):
        findings = examine(Settings(), post, channel, mail_to)
    say_findings(findings, as_json)


@commands.command()
def manifest(
    private_channels: Annotated[
        bool, typer.Option("--private-channels", help="Add the scopes that those need.")
    ] = False,
    as_json: AsJson = True,
) -> None:
    """Print the manifest for creating the Slack app.

    Example: impact-review manifest
    """
    from impact_review.cli.output import say_json
    from impact_review.delivery.slack.manifest import manifest

    say_json(manifest(private_channels))


@commands.command()
def verify(
    review_id: Annotated[str | None, typer.Argument(metavar="[ID]", help="Default: all.")] = None,
    as_json: AsJson = False,
) -> None:
    """Check that no ledger row was edited, and recompute each brief from its stored rows.

    Example: impact-review verify onboarding-checklist
    """
    from impact_review.cli.output import progress, say_findings
    from impact_review.client.records import Records
    from impact_review.operations.verify import verify
    from impact_review.text.fields import checked_id

    with progress("Verifying"):
        findings = verify(Records().ledger, review_id and checked_id(review_id))
    say_findings(findings, as_json, if_none="The ledger is empty.")


@commands.command()
def recover(as_json: AsJson = False) -> None:
    """Restart, from the ledger, each open review that Temporal has lost.

    After a restore, it also pins again each review that was started after the backup.

    Example: impact-review recover
    """
    from impact_review.cli.output import say_findings
    from impact_review.cli.sending import with_temporal
    from impact_review.client.healing import recover

    findings = with_temporal("Looking for lost runs", recover)
    say_findings(findings, as_json, if_none="Every open review has its run.")

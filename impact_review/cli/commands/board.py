"""The `board` command."""

from typing import Annotated

import typer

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
    """Serve read-only web pages: what waits, what is due, what was decided, and the totals.

    Example: impact-review board --port 8730
    """
    from impact_review.cli.output import say
    from impact_review.frontends.board.serving import serve
    from impact_review.settings import Settings

    serve(Settings(), host, port, rehearsals=rehearsals, report=say)

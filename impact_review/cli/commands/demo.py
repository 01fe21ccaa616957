"""The `demo` command."""

import typer

from impact_review.cli.options import AsJson

commands = typer.Typer()


@commands.command()
def demo(as_json: AsJson = False) -> None:
    """Play the worked example, a month in seconds.

    It runs real queries on synthetic data, in a folder of its own, and posts nothing to Slack.
    On a terminal it asks you for the decision, and ends by offering the board.

    Example: impact-review demo
    """
    from impact_review.cli.demo import play_demo

    play_demo(as_json)

"""Commands that read the ledger. They need no Temporal and create nothing."""

from typing import Annotated

import typer

from impact_review.cli.options import AsJson, Format, FormatOption, OptionalDay, ReviewId, Tag

commands = typer.Typer()


@commands.command("list")
def list_(
    limit: Annotated[
        int | None, typer.Option(min=1, help="Reviews on a page. Default: 50, or all with --json.")
    ] = None,
    page: Annotated[int, typer.Option(min=1, help="Which page.")] = 1,
    decider: Annotated[
        str | None, typer.Option(metavar="PERSON", help="Only reviews that they may decide.")
    ] = None,
    tag: Tag = None,
    as_json: AsJson = False,
) -> None:
    """List reviews, the open ones first.

    Example: impact-review list
    """
    from impact_review.cli.listing import say_reviews

    say_reviews(limit or (None if as_json and page == 1 else 50), page, as_json, decider, tag)


@commands.command()
def show(
    review_id: ReviewId,
    as_yaml: Annotated[
        bool, typer.Option("--yaml", help="Print its pinned plan as a review file instead.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Show a review's state and everything that has happened to it.

    Example: impact-review show onboarding-checklist
    """
    from impact_review.cli.show import say_file, say_review

    (say_file if as_yaml else say_review)(review_id, as_json)


@commands.command()
def brief(
    review_id: ReviewId,
    day: OptionalDay = None,
    revision: Annotated[int | None, typer.Option(metavar="N", help="Default: the latest.")] = None,
    format: FormatOption = Format.text,
    as_json: AsJson = False,
) -> None:
    """Print a brief as it was recorded.

    Example: impact-review brief onboarding-checklist --day 7 --format markdown
    """
    from impact_review.cli.show import say_recorded_brief

    say_recorded_brief(review_id, day, revision, Format.json if as_json else format)

"""Commands that read the ledger. They need no Temporal and create nothing."""

from typing import Annotated

import typer

from impact_review.cli.options import AsJson, Format, FormatOption, OptionalDay, ReviewId, Tag

commands = typer.Typer()

_PAGE_SIZE = 50
_MOST_UNFOLLOWED = 5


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
    from impact_review.cli.output import say, say_columns, say_json
    from impact_review.client.records import Records
    from impact_review.ledger.listing import unfollowed
    from impact_review.review.wording.status import status_line, troubles
    from impact_review.text.english import shortened

    if limit is None and not (as_json and page == 1):
        limit = _PAGE_SIZE
    records = Records()
    reviews = records.list(limit, page, decider=decider, tag=tag)
    if as_json:
        say_json(reviews)
        return
    if not reviews:
        first = "`impact-review init` writes one, and `start` pins it."
        say(f"No reviews here. {'Try without --decider and --tag.' if decider or tag else first}")
        return
    rows = [[each["id"], status_line(each), shortened(each["title"], 50)] for each in reviews]
    say_columns([["Review", "Status", "Title"], *rows])
    for each in reviews:
        for problem in troubles(each):
            say(f"! {each['id']}: {problem}")
    among = [each["id"] for each in reviews] if decider or tag else None
    if idle := unfollowed(records.database, among, _MOST_UNFOLLOWED):
        say(f"! Nobody has followed up {', '.join(idle)}. `impact-review next ID` drafts one.")
    if len(reviews) == limit:
        say(f"For more, add --page {page + 1}.")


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

    say = say_file if as_yaml else say_review
    say(review_id, as_json)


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

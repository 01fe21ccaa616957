"""Arguments and options that several commands share."""

from collections.abc import Callable
from enum import StrEnum
from pathlib import Path
from typing import Annotated, TypeVar

import typer

from impact_review.errors import ImpactReviewError

T = TypeVar("T")

AsJson = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
By = Annotated[
    str | None,
    typer.Option(
        metavar="PERSON", help="Who is acting. Default: the settings, then git's user.email."
    ),
]
ReviewFile = Annotated[Path, typer.Argument(metavar="FILE", help="A review file.")]
Rehearsals = Annotated[bool, typer.Option("--rehearsals", help="Count rehearsals too.")]
Tag = Annotated[str | None, typer.Option(metavar="WORD", help="Only reviews with this tag.")]
Reason = Annotated[str, typer.Option(metavar="TEXT", help="Why. It is kept with the record.")]


def parsed(option: str, parse: Callable[[str], T], text: str) -> T:
    """Reads an option by the same rules as the review file."""
    try:
        return parse(text)
    except ValueError as error:
        raise typer.BadParameter(str(error), param_hint=option) from None


class Format(StrEnum):
    text = "text"
    markdown = "markdown"
    json = "json"
    csv = "csv"
    receipts = "receipts"


FormatOption = Annotated[
    Format,
    typer.Option(
        case_sensitive=False,
        help="csv gives the daily rows; receipts adds the SQL and its bound values.",
    ),
]


def _day(text: str) -> int:
    from impact_review.text.parsing import parse_whole_number

    return parsed("--day", parse_whole_number, text)


Day = Annotated[int, typer.Option(metavar="N", parser=_day, help="A number of days since launch.")]
OptionalDay = Annotated[
    int | None, typer.Option(metavar="N", parser=_day, help="Default: the latest brief.")
]


def _known_ids() -> list[str]:
    from impact_review.client.records import Records
    from impact_review.ledger.listing import review_ids

    try:
        return review_ids(Records().database)
    except ImpactReviewError:
        return []  # A shell has nowhere to show it, and the command itself will.


ReviewId = Annotated[
    str, typer.Argument(metavar="ID", help="The review's id.", autocompletion=_known_ids)
]

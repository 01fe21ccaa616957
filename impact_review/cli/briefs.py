"""Printing a brief."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from impact_review.cli.options import Format
from impact_review.cli.output import page_width, say, say_json
from impact_review.review.brief import Brief
from impact_review.settings import Settings
from impact_review.templates.documents import as_markdown, as_text
from impact_review.templates.engine import Templates

if TYPE_CHECKING:
    from impact_review.measurement.compose import Reading


def say_text(brief: Brief) -> None:
    say(as_text(brief, page_width(), Templates(Settings().templates)).rstrip())


def say_brief(brief: Brief, format: Format, reading: Callable[[], "Reading"]) -> None:
    """`reading` is called only by the formats that need the rows."""
    match format:
        case Format.text:
            say_text(brief)
        case Format.markdown:
            say(as_markdown(brief, templates=Templates(Settings().templates)).rstrip())
        case Format.json:
            say_json(brief.model_dump(mode="json"))
        case Format.receipts:
            origin = {"seal": brief.seal, "method": brief.method}
            say_json([origin | each.model_dump(mode="json") for each in reading().receipts])
        case Format.csv:
            from impact_review.measurement.csv_rows import as_csv

            say(as_csv(reading()).rstrip())

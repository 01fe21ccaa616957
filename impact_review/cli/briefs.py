"""Printing a brief."""

from impact_review.cli.options import Format
from impact_review.cli.output import page_width, say, say_json
from impact_review.review.brief import Brief
from impact_review.templates.documents import as_markdown, as_text


def say_brief(brief: Brief, format: Format = Format.text) -> None:
    match format:
        case Format.json:
            say_json(brief.model_dump(mode="json"))
        case Format.markdown:
            say(as_markdown(brief).rstrip())
        case Format.text:
            say(as_text(brief, page_width()).rstrip())

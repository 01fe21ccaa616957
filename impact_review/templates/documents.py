"""A brief as text for a terminal, and as a Markdown file."""

import textwrap
from collections.abc import Sequence

from impact_review.review.brief import Brief
from impact_review.templates.columns import columns, fits
from impact_review.templates.engine import render
from impact_review.templates.view import BriefView


def as_markdown(brief: Brief, images: Sequence[tuple[str, str]] = ()) -> str:
    """`images` are pairs of a file's name and its alt text."""
    return render("markdown/brief.md.j2", brief=brief, view=BriefView(brief), images=images)


def as_text(brief: Brief, width: int = 100) -> str:
    return render(
        "terminal/brief.txt.j2",
        brief=brief,
        view=BriefView(brief),
        wrap=lambda text: textwrap.fill(text, width),
        columns=lambda rows: columns(rows, width),
        fits=lambda rows: fits(rows, width),
    )

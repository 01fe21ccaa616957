"""A brief as text for a terminal, and as a Markdown file."""

import textwrap
from collections.abc import Sequence

from impact_review.review.brief import Brief
from impact_review.review.wording.view import BriefView
from impact_review.templates.columns import columns, fits
from impact_review.templates.engine import Templates

_BUILT_IN = Templates()


def as_markdown(
    brief: Brief, images: Sequence[tuple[str, str]] = (), templates: Templates = _BUILT_IN
) -> str:
    """`images` are pairs of a file's name and its alt text."""
    return templates.render(
        "markdown/brief.md.j2", brief=brief, view=BriefView(brief), images=images
    )


def as_text(brief: Brief, width: int = 100, templates: Templates = _BUILT_IN) -> str:
    return templates.render(
        "terminal/brief.txt.j2",
        brief=brief,
        view=BriefView(brief),
        wrap=lambda text: textwrap.fill(text, width),
        columns=lambda rows: columns(rows, width),
        fits=lambda rows: fits(rows, width),
    )

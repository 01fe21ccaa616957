"""Jinja, set up so that a template cannot forget to escape."""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from impact_review.review.wording import shortened
from impact_review.templates import escaping

FOLDER = Path(__file__).parent

_ESCAPES: dict[str, Callable[[str], str]] = {
    "terminal": escaping.for_terminal,
    "markdown": escaping.for_markdown,
    "slack": escaping.for_slack,
}


def render(name: str, **values: Any) -> str:
    """`name` is a path such as "slack/brief.j2", whose folder says how values are escaped."""
    return _environment(name.partition("/")[0]).get_template(name).render(values)


@cache
def _environment(medium: str) -> Environment:
    def escaped(value: object) -> str:
        return value if isinstance(value, escaping.Trusted) else _ESCAPES[medium](str(value))

    environment = Environment(
        loader=FileSystemLoader(FOLDER),
        finalize=escaped,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters["shortened"] = shortened
    return environment

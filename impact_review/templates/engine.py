"""Jinja, set up so that a template cannot forget to escape, and a team can replace any of them."""

import html
import logging
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from jinja2 import Environment, FileSystemLoader, StrictUndefined, Template

from impact_review.templates import escaping
from impact_review.text.english import shortened
from impact_review.text.parsing import printable

T = TypeVar("T")

BUILT_IN = Path(__file__).parent

log = logging.getLogger("impact_review")

_ESCAPES: dict[str, Callable[[str], str]] = {
    "terminal": printable,
    "markdown": escaping.for_markdown,
    "slack": escaping.for_slack,
    "html": html.escape,
}


@dataclass(frozen=True)
class Templates:
    """A name is a path such as "slack/brief.j2", whose folder says how values are escaped."""

    overrides: Path | None = None

    def render(self, name: str, **values: Any) -> str:
        def fill(template: Template) -> str:
            if not (text := template.render(values)).strip():
                raise ValueError("it gave no text")
            return text

        text, apology = self.use(name, fill)
        return f"{text}\n{_escaped(name, apology)}\n" if apology else text

    def use(self, name: str, fill: Callable[[Template], T]) -> tuple[T, str | None]:
        """What `fill` made, and a sentence for the reader if the team's template failed."""
        apology = None
        if self.overrides and (self.overrides / _replaceable(name)).exists():
            try:
                return fill(_template(name, self.overrides)), None
            except Exception as error:
                cause = shortened(" ".join(str(error).split()), 200)
                apology = (
                    f"The team's template {name} is broken ({cause}); this is the built-in one."
                )
                log.warning(apology)
        return fill(_template(name, BUILT_IN)), apology

    def problems(self) -> list[str]:
        """What can be found wrong with the team's templates without filling them in."""
        if self.overrides is None:
            return []
        if not self.overrides.is_dir():
            return [f"{self.overrides} is not a folder. Correct `templates` in the settings."]
        found = []
        for path in sorted(self.overrides.rglob("*.j2")):
            name = path.relative_to(self.overrides).as_posix()
            if not (BUILT_IN / name).exists():
                found.append(f"{name} replaces nothing. Give it a built-in template's path.")
            elif apology := self.use(name, lambda template: None)[1]:
                found.append(apology)
        return found


def _medium(name: str) -> str:
    return name.partition("/")[0]


def _replaceable(name: str) -> str:
    """Pages share a layout, so any of a team's files for the board may bear on any page."""
    return "html" if _medium(name) == "html" else name


def _printable_html(value: object) -> object:
    """Jinja escapes HTML itself, and has to be able to tell what a macro has already escaped."""
    return value if hasattr(value, "__html__") else printable(str(value))


def _escaped(name: str, value: object) -> str:
    return value if isinstance(value, escaping.Trusted) else _ESCAPES[_medium(name)](str(value))


def _template(name: str, folder: Path) -> Template:
    return _environment(_medium(name), folder).get_template(name)


@cache
def _environment(medium: str, folder: Path) -> Environment:
    environment = Environment(
        loader=FileSystemLoader([folder, BUILT_IN], encoding="utf-8-sig"),
        autoescape=medium == "html",
        finalize=_printable_html if medium == "html" else lambda value: _escaped(medium, value),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters["shortened"] = shortened
    return environment

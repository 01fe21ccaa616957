"""Finds the ref() and source() calls in SQL. No template is ever run."""

import re
from dataclasses import dataclass

from impact_review.errors import ImpactReviewError
from impact_review.text.english import shortened

_NAME = r"""['"]([^'"\n]+)['"]"""
_VERSION = r"""(?:v|version) \s*=\s* ['"]?([\w.-]+)['"]?"""
_REF = rf"ref \s*\(\s* (?:{_NAME} \s*,\s*)? {_NAME} (?:\s*,\s* {_VERSION})?"
_SOURCE = rf"source \s*\(\s* {_NAME} \s*,\s* {_NAME}"
_CALL = re.compile(r"\{\{-?\s*" + f"(?:{_REF}|{_SOURCE})" + r"\s*(?:,\s*)?\)\s*-?\}\}", re.VERBOSE)

_JINJA = r"(?P<jinja> \{[{%\#] .*? (?: [}%\#]\} | \Z ) )"
_COMMENT = r"--[^\n]* | /\* .*? (?: \*/ | \Z )"
_ESCAPED_STRING = r"'(?:[^'\\]|\\.)*+'"
# What counts as quoted: in standard SQL and PostgreSQL, then in MySQL, BigQuery and the like.
_QUOTING = (
    rf"""\b[eE]{_ESCAPED_STRING} | '[^']*' | "[^"]*" | (?<!\w)(?P<tag>\$\w*\$).*?(?P=tag)""",
    rf"""{_ESCAPED_STRING} | "(?:[^"\\]|\\.)*+" | \#[^\n]*""",
)
_SCANNERS = [
    re.compile(rf"""(?sx) {_JINJA} | {_COMMENT} | {quoted} | `[^`]*` | (?P<unclosed>['"])""")
    for quoted in _QUOTING
]


@dataclass(frozen=True)
class Reference:
    name: str
    package: str | None = None
    version: str | None = None
    source: str | None = None

    def __str__(self) -> str:
        arguments = [f"'{each}'" for each in (self.source, self.package, self.name) if each]
        if self.version:
            arguments.append(f"v={self.version}")
        return f"{'source' if self.source else 'ref'}({', '.join(arguments)})"


def find_references(sql: str) -> list[tuple[tuple[int, int], Reference]]:
    """Each call outside strings and comments, with its span. Any other Jinja there is refused."""
    for scanner in _SCANNERS:
        pieces = list(scanner.finditer(sql))
        if not any(piece["unclosed"] for piece in pieces):
            return [(piece.span(), _reference(piece[0])) for piece in pieces if piece["jinja"]]
    return []  # The check on the SQL reports the quote that is never closed.


def _reference(jinja: str) -> Reference:
    if not (call := _CALL.fullmatch(jinja)):
        raise ImpactReviewError(
            f"The SQL has {shortened(' '.join(jinja.split()), 60)}, which nothing fills in. "
            "The only Jinja allowed is ref() and source(), with names in quotes. "
            "Use :start, :end or `params` for a value, and move anything else into a dbt model."
        )
    package, model, version, source, table = call.groups()
    return Reference(model or table, package, version, source)

"""What the front page lists."""

from dataclasses import dataclass, replace
from urllib.parse import urlencode

from impact_review.ledger.browsing import filtered, searched
from impact_review.ledger.database import Database
from impact_review.review.reports.status_text import Summary

HEADINGS = {
    "waiting": "Waiting on a decision",
    "due": "Due next",
    "decided": "Decided",
    "keep": "Kept",
    "iterate": "To iterate on",
    "reconsider": "Reconsidered",
    "superseded": "Superseded",
    "cancelled": "Cancelled",
    "debriefs": "Debriefs",
}
PAGE_SIZE = 25

_OVERVIEW, _OVERVIEW_SIZE = ("waiting", "due", "decided"), 6


@dataclass(frozen=True)
class Asked:
    text: str
    filter: str
    page: int
    rehearsals: bool

    @property
    def shelf(self) -> str:
        """The name of `filter` in teams' copies of the front page."""
        return self.filter

    @property
    def is_overview(self) -> bool:
        return not (self.text or self.filter)

    @property
    def query(self) -> str:
        parts = {"q": self.text, "show": self.filter, "page": self.page if self.page > 1 else ""}
        return "?" + urlencode({name: value for name, value in parts.items() if value})


@dataclass(frozen=True)
class Section:
    heading: str
    reviews: list[Summary]
    previous: Asked | None
    more: Asked | None


def sections(database: Database, asked: Asked) -> list[Section]:
    if asked.is_overview:
        return [_first_few(database, replace(asked, filter=each, page=1)) for each in _OVERVIEW]
    page, rehearsals = asked.page, asked.rehearsals
    if asked.text:
        heading = f"Matches for “{asked.text}”"
        found = searched(
            database, asked.text, asked.filter, page=page, size=PAGE_SIZE, rehearsals=rehearsals
        )
    else:
        heading = HEADINGS[asked.filter]
        found = filtered(database, asked.filter, page=page, size=PAGE_SIZE, rehearsals=rehearsals)
    previous = replace(asked, page=page - 1) if page > 1 else None
    more = replace(asked, page=page + 1) if found.has_more else None
    return [Section(heading, found.reviews, previous, more)]


def _first_few(database: Database, asked: Asked) -> Section:
    found = filtered(
        database, asked.filter, page=1, size=_OVERVIEW_SIZE, rehearsals=asked.rehearsals
    )
    return Section(HEADINGS[asked.filter], found.reviews, None, asked if found.has_more else None)

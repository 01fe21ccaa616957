"""What the front page lists."""

from dataclasses import dataclass, replace
from urllib.parse import urlencode

from impact_review.ledger.browsing import Selection, count, filtered, searched, waiting_by_person
from impact_review.ledger.database import Database
from impact_review.review.summary import Summary
from impact_review.review.wording.effects import GOAL_EFFECTS
from impact_review.review.wording.verdicts import VERDICTS

MENU = {
    "waiting": "Waiting on a decision",
    "alerting": "Alerting or held up",
    "week": "Due in the next 7 days",
    "due": "Due next",
    "decided": "Decided",
    "keep": "Kept",
    "iterate": "To iterate on",
    "reconsider": "Reconsidered",
    "superseded": "Superseded",
    "cancelled": "Cancelled",
    "debriefs": "Debriefs",
}
# The totals link to the rest.
_OF_GOALS = (*GOAL_EFFECTS.items(), *VERDICTS.items())
HEADINGS = MENU | {
    **{key: f"Primary goal: {name.lower()}" for key, name in _OF_GOALS},
    "reservations": "Primary goal: improved, with a reservation",
    "timed": "Decided after being asked",
    "compared": "With a change to compare",
}
PAGE_SIZE = 25

_OVERVIEW, _OVERVIEW_SIZE = ("waiting", "alerting", "due", "decided"), 6


@dataclass(frozen=True)
class Asked(Selection):
    text: str = ""
    page: int = 1

    @property
    def shelf(self) -> str:
        """The name of `filter` in teams' copies of the front page."""
        return self.filter

    @property
    def is_overview(self) -> bool:
        return not (self.text or self.is_narrowed)

    @property
    def scope(self) -> str:
        parts = (
            HEADINGS.get(self.filter, "All reviews"),
            self.person and f"{self.person} may decide",
            self.tag and f"tagged {self.tag}",
            "as counted in the totals" if self.counted else "",
        )
        return " · ".join(filter(None, parts))

    @property
    def kept(self) -> dict[str, str]:
        """What a search from this list keeps, besides the menu's choice."""
        parts = {"person": self.person, "tag": self.tag, "counted": "1" if self.counted else ""}
        return {name: value for name, value in parts.items() if value}

    @property
    def query(self) -> str:
        parts = {"q": self.text, "show": self.filter, "page": self.page if self.page > 1 else ""}
        return "?" + urlencode({name: value for name, value in parts.items() if value} | self.kept)


@dataclass(frozen=True)
class ReviewList:
    heading: str
    reviews: list[Summary]
    previous: Asked | None
    more: Asked | None


def glance(database: Database, rehearsals: bool) -> dict[str, object]:
    counts = ("waiting", "alerting", "week")
    found = {name: count(database, Selection(name, rehearsals)) for name in counts}
    return {**found, "people": waiting_by_person(database, rehearsals=rehearsals)}


def sections(database: Database, asked: Asked) -> list[ReviewList]:
    if asked.is_overview:
        every = (_first_few(database, replace(asked, filter=each, page=1)) for each in _OVERVIEW)
        return [each for each in every if each.reviews]
    page = asked.page
    if asked.text:
        heading = f"Matches for “{asked.text}”"
        found = searched(database, asked.text, asked, page=page, size=PAGE_SIZE)
    else:
        heading = f"{asked.scope} ({count(database, asked):,})"
        found = filtered(database, asked, page=page, size=PAGE_SIZE)
    previous = replace(asked, page=page - 1) if page > 1 else None
    more = replace(asked, page=page + 1) if found.has_more else None
    return [ReviewList(heading, found.reviews, previous, more)]


def _first_few(database: Database, asked: Asked) -> ReviewList:
    found = filtered(database, asked, page=1, size=_OVERVIEW_SIZE)
    return ReviewList(
        HEADINGS[asked.filter], found.reviews, None, asked if found.has_more else None
    )

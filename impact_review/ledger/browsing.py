"""Pages of reviews for the board, and the counts on its first one. Each is read along an index."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any

import sqlalchemy as sa

from impact_review.ledger import tables
from impact_review.ledger.database import Database
from impact_review.ledger.listing import summaries, with_decider, with_tag
from impact_review.ledger.search import MOST_RANKED, ranked_ids, with_excerpts
from impact_review.ledger.tables import sortable
from impact_review.review.summary import GRACE, Summary
from impact_review.review.wording.effects import GOAL_EFFECTS, IMPROVEMENTS

VERDICTS = ("met", "met_unconfirmed", "missed_unconfirmed", "missed", "no_data")

_MOST_FOLLOW_UPS = 50
_COLUMNS = tables.reviews.c
_NEWEST = _COLUMNS.ended_at.desc()
_WAITS = _COLUMNS.status == "awaiting_decision"


@dataclass(frozen=True)
class Selection:
    filter: str = ""
    rehearsals: bool = False
    person: str = ""
    tag: str = ""
    # As the totals count them: without debriefs, and with each decision that is in the rates.
    counted: bool = False

    @property
    def is_narrowed(self) -> bool:
        return bool(self.filter or self.person or self.tag or self.counted)

    @property
    def holds(self) -> sa.ColumnElement[bool]:
        return sa.and_(
            self._filters[self.filter][0],
            with_decider(self.person),
            with_tag(self.tag),
            sa.true() if self.rehearsals else ~_COLUMNS.rehearsal,
            ~_COLUMNS.debrief if self.counted else sa.true(),
        )

    @property
    def order(self) -> Any:
        return self._filters[self.filter][1]

    @property
    def _filters(self) -> dict[str, tuple[Any, Any]]:
        """For each filter, its condition and its order."""
        now, is_open, due = datetime.now(UTC), ~_COLUMNS.closed, _COLUMNS.next_due
        overdue = due < sortable(now - GRACE)
        stands = _COLUMNS.in_rates if self.counted else ~_COLUMNS.superseded
        # Naming both values of `closed` lets the database use the index that starts with it.
        every, last_pinned = _COLUMNS.closed.in_([False, True]), _COLUMNS.pinned_at.desc()
        return {
            "": (every, last_pinned),
            "waiting": (_WAITS, _COLUMNS.waiting_since),
            "alerting": (is_open & (_COLUMNS.alerting | overdue), last_pinned),
            "week": (is_open & (due < sortable(now + timedelta(days=7))), due),
            "due": (is_open & ~_WAITS, due.nulls_last()),
            "decided": (_COLUMNS.closed & _COLUMNS.decision.is_not(None), _NEWEST),
            **{
                choice: ((_COLUMNS.decision == choice) & stands, _NEWEST)
                for choice in ("keep", "iterate", "reconsider")
            },
            **{verdict: (_COLUMNS.verdict == verdict, _NEWEST) for verdict in VERDICTS},
            **{effect: (_COLUMNS.effect == effect, _NEWEST) for effect in GOAL_EFFECTS},
            "reservations": (
                _COLUMNS.effect.in_(IMPROVEMENTS) & _COLUMNS.has_reservations,
                _NEWEST,
            ),
            "timed": (_COLUMNS.seconds_to_decide.is_not(None), _NEWEST),
            "compared": (_COLUMNS.share_of_expected.is_not(None), _NEWEST),
            "superseded": (_COLUMNS.closed & _COLUMNS.superseded, _NEWEST),
            "cancelled": (_COLUMNS.closed & _COLUMNS.decision.is_(None), _NEWEST),
            "debriefs": (every & _COLUMNS.debrief, last_pinned),
        }


@dataclass(frozen=True)
class Page:
    reviews: list[Summary]
    has_more: bool


def filtered(database: Database, selection: Selection, *, page: int, size: int) -> Page:
    query = sa.select(_COLUMNS.summary).where(selection.holds)
    query = query.order_by(selection.order, _COLUMNS.id)
    found = summaries(database, query.offset((page - 1) * size).limit(size + 1))
    return Page(found[:size], len(found) > size)


def searched(database: Database, text: str, selection: Selection, *, page: int, size: int) -> Page:
    """Best first."""
    most = MOST_RANKED if selection.is_narrowed else page * size + 1
    ids = ranked_ids(database, text, most, selection.rehearsals)
    if selection.is_narrowed and ids:
        # Selected and not filtered on, or SQLite walks the whole filter to find these few.
        query = sa.select(_COLUMNS.id, selection.holds).where(_COLUMNS.id.in_(ids))
        passing = {review for review, held in database.rows(query) if held}
        ids = [each for each in ids if each in passing]
    shown = ids[(page - 1) * size : page * size]
    return Page(with_excerpts(database, shown, text), len(ids) > page * size)


def count(database: Database, selection: Selection) -> int:
    query = sa.select(sa.func.count()).select_from(tables.reviews).where(selection.holds)
    counts = database.scalars(query)
    return counts[0] if counts else 0


def waiting_by_person(database: Database, *, rehearsals: bool) -> list[tuple[str, int, str]]:
    """Each person, how many decisions they could make, and since when. The longest wait first."""
    deciders = tables.deciders.c
    since, reviews = sa.func.min(deciders.waiting_since), sa.func.count()
    # A range, and not IS NOT NULL, so that SQLite reads only that part of the index.
    query = sa.select(deciders.person, reviews, since).where(
        deciders.waiting_since.between("0", "9")
    )
    query = query if rehearsals else query.where(~deciders.rehearsal)
    query = query.group_by(deciders.person).order_by(since, reviews.desc(), deciders.person)
    return [(person, number, str(since)) for person, number, since in database.rows(query)]


def follow_ups(database: Database, review_id: str, *, rehearsals: bool) -> list[Summary]:
    query = sa.select(_COLUMNS.summary).where(_COLUMNS.follows == review_id)
    query = query if rehearsals else query.where(~_COLUMNS.rehearsal)
    return summaries(database, query.order_by(_COLUMNS.pinned_at).limit(_MOST_FOLLOW_UPS))

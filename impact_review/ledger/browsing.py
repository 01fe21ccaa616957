"""Pages of reviews for the board. Each is read along an index, and nothing is counted."""

from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa

from impact_review.ledger import tables
from impact_review.ledger.database import Database
from impact_review.ledger.listing import summaries
from impact_review.ledger.search import MOST_RANKED, ranked_ids, with_excerpts
from impact_review.review.reports.status_text import Summary

_MOST_FOLLOW_UPS = 50
_COLUMNS = tables.reviews.c
_NEWEST = _COLUMNS.ended_at.desc()
_WAITS = _COLUMNS.status == "awaiting_decision"
# What each filter holds, and in what order.
_FILTERS: dict[str, tuple[Any, Any]] = {
    "waiting": (_WAITS, _COLUMNS.pinned_at),
    "due": (~_COLUMNS.closed & ~_WAITS, _COLUMNS.next_due.nulls_last()),
    "decided": (_COLUMNS.closed & _COLUMNS.decision.is_not(None), _NEWEST),
    **{
        choice: ((_COLUMNS.decision == choice) & ~_COLUMNS.superseded, _NEWEST)
        for choice in ("keep", "iterate", "reconsider")
    },
    "superseded": (_COLUMNS.closed & _COLUMNS.superseded, _NEWEST),
    "cancelled": (_COLUMNS.closed & _COLUMNS.decision.is_(None), _NEWEST),
    # Naming both values of `closed` lets the database use the index that starts with it.
    "debriefs": (_COLUMNS.closed.in_([False, True]) & _COLUMNS.debrief, _COLUMNS.pinned_at.desc()),
}


@dataclass(frozen=True)
class Page:
    reviews: list[Summary]
    has_more: bool


def filtered(database: Database, filter: str, *, page: int, size: int, rehearsals: bool) -> Page:
    holds, order = _FILTERS[filter]
    query = _summaries(rehearsals).where(holds).order_by(order, _COLUMNS.id)
    found = summaries(database, query.offset((page - 1) * size).limit(size + 1))
    return Page(found[:size], len(found) > size)


def searched(
    database: Database, text: str, filter: str, *, page: int, size: int, rehearsals: bool
) -> Page:
    """Best first. With no filter, among all reviews."""
    ids = ranked_ids(database, text, MOST_RANKED if filter else page * size + 1, rehearsals)
    if filter and ids:
        # Selected and not filtered on, or SQLite walks the whole filter to find these few.
        query = sa.select(_COLUMNS.id, _FILTERS[filter][0]).where(_COLUMNS.id.in_(ids))
        with database.reading() as connection:
            passing = {review for review, held in connection.execute(query) if held}
        ids = [each for each in ids if each in passing]
    shown = ids[(page - 1) * size : page * size]
    return Page(with_excerpts(database, shown, text), len(ids) > page * size)


def follow_ups(database: Database, review_id: str, *, rehearsals: bool) -> list[Summary]:
    query = _summaries(rehearsals).where(_COLUMNS.follows == review_id)
    return summaries(database, query.order_by(_COLUMNS.pinned_at).limit(_MOST_FOLLOW_UPS))


def _summaries(rehearsals: bool) -> "sa.Select[Any]":
    query = sa.select(_COLUMNS.summary)
    return query if rehearsals else query.where(~_COLUMNS.rehearsal)

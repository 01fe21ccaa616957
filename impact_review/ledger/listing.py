"""Lists of reviews, read from the cache without folding any events."""

import json
from datetime import UTC, datetime
from typing import Any

import sqlalchemy as sa

from impact_review.ledger import tables
from impact_review.ledger.database import Database
from impact_review.review.standing import GRACE, Summary, as_of

_COLUMNS = tables.reviews.c
_SUMMARIES = sa.select(_COLUMNS.summary)


def sortable(moment: datetime) -> str:
    return moment.astimezone(UTC).isoformat(timespec="microseconds")


def list_reviews(database: Database, *, limit: int | None = None, offset: int = 0) -> list[Summary]:
    """Open reviews first, then the closed, each newest first."""
    query = _SUMMARIES.order_by(_COLUMNS.closed, _COLUMNS.pinned_at.desc())
    return summaries(database, query.limit(limit).offset(offset))


def launched_between(database: Database, start: datetime, end: datetime) -> list[Summary]:
    query = _SUMMARIES.where(_COLUMNS.launch >= sortable(start), _COLUMNS.launch < sortable(end))
    return summaries(
        database, query.where(~_COLUMNS.rehearsal).order_by(_COLUMNS.launch, _COLUMNS.id)
    )


def waiting_on(database: Database, names: set[str]) -> list[Summary]:
    """Reviews that wait for a decision which one of these names could make."""
    query = _SUMMARIES.where(_COLUMNS.status == "awaiting_decision").order_by(_COLUMNS.pinned_at)
    return [each for each in summaries(database, query) if names & {*each["deciders"]}]


def needing_care(database: Database) -> list[Summary]:
    """Those that are open, or that still owe a message."""
    query = _SUMMARIES.where(~_COLUMNS.closed | (_COLUMNS.undelivered > 0))
    return summaries(database, query.order_by(_COLUMNS.pinned_at))


def arrears(database: Database) -> tuple[int, int]:
    """How many messages are undelivered, and how many reviews have an overdue reading."""
    undelivered = sa.func.coalesce(sa.func.sum(_COLUMNS.undelivered), 0)
    overdue = sa.func.count().filter(_COLUMNS.next_due < sortable(datetime.now(UTC) - GRACE))
    with database.reading() as connection:
        messages, reviews = connection.execute(sa.select(undelivered, overdue)).one()
    return int(messages), reviews


def summaries(database: Database, query: "sa.Select[Any]") -> list[Summary]:
    if not database.exists():
        return []
    now = datetime.now(UTC)
    with database.reading() as connection:
        return [as_of(json.loads(row), now) for row in connection.scalars(query)]

"""Lists of reviews, read from the cache without folding any events."""

import json
from datetime import UTC, datetime
from typing import Any

import sqlalchemy as sa

from impact_review.ledger import tables
from impact_review.ledger.database import Database

Summary = dict[str, Any]

_COLUMNS = tables.reviews.c


def sortable(moment: datetime) -> str:
    return moment.astimezone(UTC).isoformat(timespec="microseconds")


def list_reviews(database: Database, *, limit: int | None = None, offset: int = 0) -> list[Summary]:
    """Open reviews first, then the closed, each newest first."""
    if not database.exists():
        return []
    query = sa.select(_COLUMNS.summary).order_by(_COLUMNS.closed, _COLUMNS.pinned_at.desc())
    with database.reading() as connection:
        return [_as_of_now(row) for row in connection.scalars(query.limit(limit).offset(offset))]


def launched_between(database: Database, start: datetime, end: datetime) -> list[Summary]:
    if not database.exists():
        return []
    query = (
        sa.select(_COLUMNS.summary)
        .where(_COLUMNS.launch >= sortable(start), _COLUMNS.launch < sortable(end))
        .where(~_COLUMNS.rehearsal)
        .order_by(_COLUMNS.launch, _COLUMNS.id)
    )
    with database.reading() as connection:
        return [json.loads(row) for row in connection.scalars(query)]


def _as_of_now(stored: str) -> Summary:
    """A planned launch comes without any event to mark it."""
    summary: Summary = json.loads(stored)
    launch = summary["launch"] and datetime.fromisoformat(summary["launch"])
    if summary["status"] == "pinned" and launch and launch <= datetime.now(UTC):
        summary["status"] = "measuring"
    return summary

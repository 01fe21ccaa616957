"""Keeps the listing cache in step with the events."""

import json
from datetime import datetime

import sqlalchemy as sa

from impact_review.ledger import tables
from impact_review.ledger.listing import sortable
from impact_review.review.events import Cancelled
from impact_review.review.standing import Summary
from impact_review.review.state import Review
from impact_review.review.summary import summarise


def summary_of(review: Review) -> Summary:
    return summarise(review, review.events[-1].at)


def refresh(connection: sa.Connection, review: Review, head: str) -> None:
    # A cancelled review's planned date is no evidence that anything launched.
    launch = review.confirmed_launch if review.last(Cancelled) else review.launch
    summary = summary_of(review)
    row = {
        "status": summary["status"],
        "undelivered": summary["undelivered"],
        "closed": review.ending is not None,
        "rehearsal": review.rehearsal,
        "pinned_at": sortable(review.pin.pinned_at),
        "launch": launch and sortable(launch),
        "next_due": summary["next_due"] and sortable(datetime.fromisoformat(summary["next_due"])),
        "head": head,
        "summary": json.dumps(summary),
    }
    update = sa.update(tables.reviews).where(tables.reviews.c.id == review.id)
    if not connection.execute(update, row).rowcount:
        connection.execute(sa.insert(tables.reviews), row | {"id": review.id})

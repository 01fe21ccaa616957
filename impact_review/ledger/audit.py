"""Whether the ledger's rows are as they were written."""

import json

import sqlalchemy as sa

from impact_review.ledger import caches, tables
from impact_review.ledger.event_rows import digest_of
from impact_review.ledger.store import Ledger

_EVENTS, _CACHE = tables.events.c, tables.reviews.c


def streams(ledger: Ledger) -> list[str]:
    """Every review's id, and the name of each day's list of changes."""
    query = sa.union(sa.select(_EVENTS.review), sa.select(_CACHE.id))
    return sorted(ledger.database.scalars(query))


def tampering(ledger: Ledger, stream: str) -> str | None:
    # One statement, so that a write in between cannot make the two tables seem to disagree.
    query = (
        sa.select(tables.events, _CACHE.head, _CACHE.summary)
        .outerjoin(tables.reviews, _CACHE.id == _EVENTS.review)
        .where(_EVENTS.review == stream)
        .order_by(_EVENTS.sequence)
    )
    with ledger.database.reading() as connection:
        rows = connection.execute(query).all()
    head = ""
    for expected, row in enumerate(rows, 1):
        if row.sequence != expected:
            return f"Event {expected} is missing."
        head = digest_of(head, stream, row.request_id, row.type, row.body, row.receipts)
        if head != row.digest:
            return f"Event {expected} ({row.type}) was edited after it was written."
    if rows and rows[0].type == "change_logged":
        return None
    if not rows or rows[0].head != head:
        return "Its latest events, or its entry in the list of reviews, are missing."
    review = ledger.load(stream).up_to(len(rows))
    cached, folded = json.loads(rows[0].summary), dict(caches.summary_of(review))
    # A later release may list more than the one that wrote the entry.
    if edited := [key for key in cached.keys() & folded.keys() if cached[key] != folded[key]]:
        return f"Its {min(edited)} in the list of reviews disagrees with its events."
    return None

"""Events as the rows that store them."""

import hashlib
from collections.abc import Sequence
from functools import cache

import sqlalchemy as sa
from pydantic import TypeAdapter, ValidationError

from impact_review.errors import LedgerError
from impact_review.ledger import tables
from impact_review.review import events
from impact_review.review.events import Event
from impact_review.review.receipts import Receipt
from impact_review.review.state import Review

_COLUMNS = tables.events.c
_EVENTS_OF_A_REVIEW = (
    sa.select(_COLUMNS.sequence, _COLUMNS.type, _COLUMNS.body, _COLUMNS.digest)
    .where(_COLUMNS.review == sa.bindparam("review"))
    .order_by(_COLUMNS.sequence)
)


def digest_of(
    previous: str, review_id: str, request_id: str, kind: str, body: str, receipts: str | None
) -> str:
    parts = (previous, review_id, request_id, kind, body, receipts or "")
    return hashlib.sha256("\n".join(parts).encode()).hexdigest()


def load(connection: sa.Connection, review_id: str) -> tuple[Review, str]:
    rows = connection.execute(_EVENTS_OF_A_REVIEW, {"review": review_id}).all()
    loaded = tuple(_parse(review_id, row.sequence, row.type, row.body) for row in rows)
    return Review(review_id, loaded), rows[-1].digest if rows else ""


def _parse(review_id: str, sequence: int, kind: str, body: str) -> Event:
    if (model := events.BY_STORED_NAME.get(kind)) is None:
        raise LedgerError(
            f'{review_id} holds a "{kind}" event, which only a newer impact-review writes. '
            "Upgrade impact-review."
        )
    try:
        return model.model_validate_json(body)
    except ValidationError:
        raise LedgerError(
            f"Event {sequence} of {review_id} is damaged. Restore the ledger from a backup."
        ) from None


def append(
    connection: sa.Connection, review_id: str, event: Event, receipts: Sequence[Receipt], head: str
) -> str:
    body = event.model_dump_json()
    stored_receipts = _receipts().dump_json(list(receipts)).decode() if receipts else None
    digest = digest_of(head, review_id, event.request_id, event.type, body, stored_receipts)
    row = {
        "review": review_id,
        "sequence": event.sequence,
        "request_id": event.request_id,
        "type": event.type,
        "body": body,
        "digest": digest,
        "receipts": stored_receipts,
    }
    connection.execute(sa.insert(tables.events), row)
    return digest


def receipts_of(connection: sa.Connection, review_id: str, event: Event) -> list[Receipt]:
    query = sa.select(_COLUMNS.receipts).filter_by(review=review_id, sequence=event.sequence)
    return _receipts().validate_json(connection.scalar(query) or "[]")


@cache
def _receipts() -> TypeAdapter[list[Receipt]]:
    return TypeAdapter(list[Receipt])

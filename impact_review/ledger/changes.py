"""The log of other things that happened: a price change, an outage."""

from collections.abc import Sequence
from datetime import date

import sqlalchemy as sa

from impact_review.ledger import tables
from impact_review.ledger.store import Ledger
from impact_review.review.calendar import Span
from impact_review.review.events import ChangeLogged
from impact_review.review.requests.outcome import Outcome
from impact_review.text.english import long_date
from impact_review.text.fields import validated


def log_change(ledger: Ledger, text: str, on: date | str, tags: Sequence[str], by: str) -> Outcome:
    change = validated(ChangeLogged, text=text, on=on, tags=tags, by=by)
    changed = ledger.apply(_stream(change.on), change).event is not None
    message = f'Logged for {long_date(change.on)}: "{change.text}"'
    return Outcome(id=_stream(change.on), status="recorded", message=message, changed=changed)


def changes_during(ledger: Ledger, span: Span) -> list[ChangeLogged]:
    columns = tables.events.c
    streams = [_stream(day) for day in span.dates()]
    query = sa.select(columns.body).where(columns.review.in_(streams))
    bodies = ledger.database.scalars(query.order_by(columns.review, columns.sequence))
    return [ChangeLogged.model_validate_json(body) for body in bodies]


def _stream(day: date) -> str:
    """Each day's changes are a list of events, under a name that no review can have."""
    return f"change/{day}"

"""Which workers use this ledger, and which ledger it is."""

from dataclasses import asdict, dataclass
from datetime import UTC, datetime, timedelta

import sqlalchemy as sa

from impact_review.ledger import tables
from impact_review.ledger.database import Database
from impact_review.ledger.tables import sortable

REMEMBERED_FOR = timedelta(days=1)
_COLUMNS = tables.workers.c


@dataclass(frozen=True)
class Worker:
    id: str
    queue: str
    has_slack: bool
    buttons_fault: str | None


def check_in(database: Database, worker: Worker) -> None:
    now = datetime.now(UTC)
    forgotten = (_COLUMNS.id == worker.id) | (_COLUMNS.seen_at < sortable(now - REMEMBERED_FOR))
    with database.writing("/workers") as connection:
        connection.execute(sa.delete(tables.workers).where(forgotten))
        connection.execute(sa.insert(tables.workers), asdict(worker) | {"seen_at": sortable(now)})


def workers_on(database: Database, queue: str, within: timedelta) -> list[Worker]:
    """The latest to check in comes first."""
    query = sa.select(*_COLUMNS["id", "queue", "has_slack", "buttons_fault"]).filter_by(queue=queue)
    query = query.where(_COLUMNS.seen_at > sortable(datetime.now(UTC) - within))
    return [Worker(*row) for row in database.rows(query.order_by(_COLUMNS.seen_at.desc()))]


def identity_of(database: Database) -> str:
    database.prepare()
    with database.reading() as connection:
        return str(connection.scalar(sa.select(tables.identity.c.id)))

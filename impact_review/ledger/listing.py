"""Lists of reviews, read from the cache without folding any events."""

import json
from collections.abc import Collection, Sequence
from datetime import UTC, date, datetime
from typing import Any

import sqlalchemy as sa

from impact_review.ledger import tables
from impact_review.ledger.database import Database
from impact_review.ledger.tables import sortable
from impact_review.review.summary import GRACE, Summary, as_of
from impact_review.text.parsing import tidy

_COLUMNS = tables.reviews.c
_SUMMARIES = sa.select(_COLUMNS.summary)


def list_reviews(
    database: Database,
    *,
    limit: int | None = None,
    offset: int = 0,
    decider: str | None = None,
    tag: str | None = None,
) -> list[Summary]:
    """Open reviews first, then the closed, each newest first."""
    query = _SUMMARIES.where(with_decider(decider), with_tag(tag))
    query = query.order_by(_COLUMNS.closed, _COLUMNS.pinned_at.desc())
    return summaries(database, query.limit(limit).offset(offset))


def with_decider(person: str | None) -> sa.ColumnElement[bool]:
    deciders, name = tables.deciders.c, tidy(person or "")
    # Addresses are stored in lower case, and Slack's member ids in upper.
    theirs = sa.select(deciders.review).where(deciders.person.in_([name.lower(), name.upper()]))
    return _COLUMNS.id.in_(theirs) if name else sa.true()


def with_tag(tag: str | None) -> sa.ColumnElement[bool]:
    links, name = tables.links.c, tidy(tag or "").lower()
    tagged = sa.select(links.review).where(links.shares == f"tag:{name}")
    return _COLUMNS.id.in_(tagged) if name else sa.true()


def review_ids(database: Database) -> list[str]:
    return database.scalars(sa.select(_COLUMNS.id).order_by(_COLUMNS.id))


def dated_between(
    database: Database, start: date | None, end: date | None, tag: str | None, *, rehearsals: bool
) -> list[str]:
    """The oldest first, without debriefs. Both days count."""
    period = _COLUMNS.dated.between(str(start or date.min), str(end or date.max))
    query = sa.select(_COLUMNS.id).where(period, with_tag(tag), ~_COLUMNS.debrief)
    query = query if rehearsals else query.where(~_COLUMNS.rehearsal)
    return database.scalars(query.order_by(_COLUMNS.dated, _COLUMNS.id))


def launched_between(
    database: Database,
    start: datetime,
    end: datetime,
    shares: Collection[str],
    *,
    besides: Sequence[str],
    most: int,
) -> tuple[list[Summary], int, int]:
    """The first few others that share any of these keys; how many do; and how many do not."""
    if not database.exists():
        return [], 0, 0
    links = tables.links.c
    related = sa.exists().where(links.review == _COLUMNS.id, links.shares.in_(shares))
    chosen = sa.and_(
        _COLUMNS.launch >= sortable(start),
        _COLUMNS.launch < sortable(end),
        _COLUMNS.id.not_in(besides),
        ~_COLUMNS.rehearsal,
    )
    counts = sa.select(sa.func.count().filter(related), sa.func.count()).select_from(tables.reviews)
    with database.reading() as connection:
        sharing, every = connection.execute(counts.where(chosen)).one()
    first = _SUMMARIES.where(chosen, related).order_by(_COLUMNS.launch).limit(most)
    named = summaries(database, first) if sharing else []
    return named, sharing, every - sharing


def waiting_on(database: Database, names: set[str]) -> list[Summary]:
    """Reviews that wait for a decision which one of these names could make."""
    query = _SUMMARIES.where(_COLUMNS.status == "awaiting_decision").order_by(_COLUMNS.pinned_at)
    return [each for each in summaries(database, query) if names & {*each["deciders"]}]


def open_with(database: Database, person: str) -> list[str]:
    query = _SUMMARIES.where(~_COLUMNS.closed, with_decider(person)).order_by(_COLUMNS.pinned_at)
    return [each["id"] for each in summaries(database, query)]


def needing_care(database: Database) -> list[Summary]:
    """Those that are open, or that still owe a message."""
    query = _SUMMARIES.where(~_COLUMNS.closed | (_COLUMNS.undelivered > 0))
    return summaries(database, query.order_by(_COLUMNS.pinned_at))


def by_ids(database: Database, ids: Sequence[str]) -> list[Summary]:
    """In the order given, without those that the ledger lacks."""
    query = _SUMMARIES.where(_COLUMNS.id.in_(ids))
    found = {each["id"]: each for each in summaries(database, query)}
    return [found[each] for each in ids if each in found]


def closed_reviews(database: Database, *, rehearsals: bool) -> list[Summary]:
    query = _SUMMARIES.where(_COLUMNS.closed).order_by(_COLUMNS.ended_at.desc(), _COLUMNS.id)
    return summaries(database, query if rehearsals else query.where(~_COLUMNS.rehearsal))


def unfollowed(database: Database, ids: Sequence[str] | None, most: int | None = None) -> list[str]:
    """Decisions to iterate that nobody has followed up, newest first: among these, or all."""
    later = tables.reviews.alias().c
    is_a_follow_up = (_COLUMNS.rehearsal | ~later.rehearsal) & (later.status != "cancelled")
    query = sa.select(_COLUMNS.id).where(
        _COLUMNS.decision == "iterate",
        ~_COLUMNS.superseded,
        ~_COLUMNS.debrief,
        ~sa.exists().where(later.follows == _COLUMNS.id, is_a_follow_up),
        ~_COLUMNS.rehearsal if ids is None else _COLUMNS.id.in_(_inline(ids)),
    )
    return database.scalars(query.order_by(_COLUMNS.ended_at.desc()).limit(most))


def backlog(database: Database) -> tuple[int, int]:
    """How many messages are undelivered, and how many reviews have an overdue reading."""
    undelivered = sa.func.coalesce(sa.func.sum(_COLUMNS.undelivered), 0)
    overdue = sa.func.count().filter(_COLUMNS.next_due < sortable(datetime.now(UTC) - GRACE))
    with database.reading() as connection:
        messages, reviews = connection.execute(sa.select(undelivered, overdue)).one()
    return int(messages), reviews


def summaries(database: Database, query: "sa.Select[Any]") -> list[Summary]:
    rows, now = database.scalars(query), datetime.now(UTC)
    return [as_of(json.loads(row), now) for row in rows]


def _inline(ids: Sequence[str]) -> "sa.BindParameter[Any]":
    """Written into the statement, as there may be more of them than a database will bind."""
    return sa.bindparam("ids", list(ids), expanding=True, literal_execute=True)

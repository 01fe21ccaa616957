"""Keeps the caches in step with the events."""

import hashlib
import json
from contextlib import suppress
from datetime import datetime

import sqlalchemy as sa

from impact_review.ledger import event_rows, tables
from impact_review.ledger.tables import sortable
from impact_review.queries.errors import QueryRefused
from impact_review.review import events
from impact_review.review.calendar import local_date
from impact_review.review.metric import Metric
from impact_review.review.plan import Plan
from impact_review.review.reports.summarising import score_of, summarise, written_words
from impact_review.review.seal import canonical_json
from impact_review.review.state import Review
from impact_review.review.summary import Summary
from impact_review.review.wording.status import troubles

_LONGEST_BODY = 100_000
# PostgreSQL keeps its own index up to date.
_INDEX_IN_SQLITE = sa.text(
    "REPLACE INTO impact_review_search (rowid, title, body) VALUES (:number, :title, :body)"
)


def summary_of(review: Review) -> Summary:
    return summarise(review, review.events[-1].at)


def refresh(connection: sa.Connection, review: Review, head: str, *, wholly: bool = False) -> None:
    """Call it after appending an event. After a migration, `wholly` rewrites every cache."""
    row, latest = _row(review) | {"head": head}, review.events[-1]
    update = sa.update(tables.reviews).where(tables.reviews.c.id == review.id)
    if not connection.execute(update, row).rowcount:
        connection.execute(sa.insert(tables.reviews), row | {"id": review.id})
    if wholly or isinstance(latest, events.Pinned | events.Command | events.FollowedUp):
        _store_document(connection, review)
    if wholly or isinstance(latest, events.Pinned | events.Command | events.Briefed):
        _store_deciders(connection, review, row["waiting_since"])
    of_the_launch = events.RolledBack | events.LaunchUndone
    links_change = events.Pinned | events.Amended | events.Briefed | of_the_launch
    if wholly or latest is review.ending or isinstance(latest, links_change):
        _store_links(connection, review)
    if latest is review.ending:
        connection.execute(sa.delete(tables.rows).filter_by(review=review.id))


def rebuild(connection: sa.Connection) -> None:
    """Each review keeps the head it had, so that rebuilding hides nothing from `verify`."""
    cache = tables.reviews.c
    for review_id, head in connection.execute(
        sa.select(cache.id, cache.head).order_by(cache.pinned_at)
    ).all():
        review, _ = event_rows.load(connection, review_id)
        if review.events:
            refresh(connection, review, head, wholly=True)


def what_it_shares(plan: Plan) -> set[str]:
    # Imported here, as sqlglot is slow to load and most writes do not need it.
    from impact_review.queries.statement import inspect_sql

    keys = {f"tag:{tag}" for tag in plan.tags}
    # Every review has the default guardrails, so they relate it to no other.
    chosen = [each for each in plan.metrics if each.name not in plan.added_by_default]
    keys |= {f"metric:{metric.use}" for metric in chosen if metric.use}
    for metric in (each for each in chosen if not each.manual):
        keys.add(f"query:{metric.query_sha256}")
        with suppress(QueryRefused):
            tables_read = inspect_sql(metric.sql, None, plan.params_of(metric)).tables
            keys |= {f"table:{metric.source or plan.source}/{name}"[:400] for name in tables_read}
    return keys


def moved_key(plan: Plan, metric: Metric) -> str:
    """With a date after it, the link that says that a review moved this metric on that day."""
    bound = {name: it for name, it in plan.params_of(metric).items() if f":{name}" in metric.sql}
    # A measure is the same one in some segments, behind a flag, or as a later release writes it.
    what = metric.measure.model_dump(exclude_defaults=True) if metric.measure else metric.sql
    same_metric = canonical_json([metric.source or plan.source, what, bound])
    return f"moved:{hashlib.sha256(same_metric.encode()).hexdigest()}:"


def _changes_it_made(review: Review) -> set[str]:
    if review.current_brief is None or review.rehearsal:
        return set()
    brief, plan = review.current_brief.brief, review.plan
    dates = [brief.day_one]
    if rollback := review.last(events.RolledBack):
        dates.append(local_date(rollback.instant(plan.zone), plan.zone))
    moved = {each.name for each in brief.metrics if each.moved in ("up", "down")}
    keys = (moved_key(plan, each) for each in plan.queried if each.name in moved)
    return {f"{key}{day}" for key in keys for day in dates}


def _row(review: Review) -> dict[str, object]:
    summary = summary_of(review)
    launch = review.launch if summary["launched"] or not review.ending else None
    return {
        "status": summary["status"],
        "undelivered": summary["undelivered"],
        "closed": review.ending is not None,
        "rehearsal": review.rehearsal,
        "debrief": review.debrief is not None,
        "superseded": summary["superseded"] is not None,
        "follows": review.plan.follows,
        "decision": review.decision and review.decision.decision,
        "pinned_at": sortable(review.pin.pinned_at),
        "launch": sortable(launch) if launch and not review.debrief else None,
        "dated": review.dated.isoformat(),
        "next_due": _sortable(summary["next_due"]),
        "waiting_since": _sortable(summary["waiting_since"]),
        "alerting": bool(summary["alerts"] or troubles(summary)),
        "ended_at": review.ending and sortable(review.ending.at),
        "summary": json.dumps(summary),
        **score_of(review),
    }


def _sortable(instant: str | None) -> str | None:
    return instant and sortable(datetime.fromisoformat(instant))


def _store_document(connection: sa.Connection, review: Review) -> None:
    documents = tables.documents
    text = {"title": review.plan.title, "body": "\n".join(written_words(review))[:_LONGEST_BODY]}
    update = sa.update(documents).where(documents.c.review == review.id)
    insert = sa.insert(documents).values(review=review.id, rehearsal=review.rehearsal)
    number = connection.scalar(update.returning(documents.c.number), text)
    number = number or connection.scalar(insert.returning(documents.c.number), text)
    if connection.dialect.name == "sqlite":
        connection.execute(_INDEX_IN_SQLITE, {"number": number, **text})


def _store_deciders(connection: sa.Connection, review: Review, waiting_since: object) -> None:
    connection.execute(sa.delete(tables.deciders).where(tables.deciders.c.review == review.id))
    shared = {"review": review.id, "rehearsal": review.rehearsal, "waiting_since": waiting_since}
    rows = [shared | {"person": person} for person in review.deciders]
    connection.execute(sa.insert(tables.deciders), rows)


def _store_links(connection: sa.Connection, review: Review) -> None:
    connection.execute(sa.delete(tables.links).where(tables.links.c.review == review.id))
    ended = review.ending and sortable(review.ending.at)
    shared = {"review": review.id, "rehearsal": review.rehearsal, "ended_at": ended}
    keys = what_it_shares(review.plan) | _changes_it_made(review)
    if rows := [shared | {"shares": key} for key in keys]:
        connection.execute(sa.insert(tables.links), rows)

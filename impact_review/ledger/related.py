"""Earlier reviews that bear on a plan."""

from typing import Any

import sqlalchemy as sa

from impact_review.ledger import tables
from impact_review.ledger.caches import what_it_shares
from impact_review.ledger.database import Database
from impact_review.ledger.listing import by_ids
from impact_review.review.brief import Related
from impact_review.review.plan import Plan
from impact_review.review.summary import Summary
from impact_review.review.wording.status import in_a_sentence

MOST_RELATED = 3

_LINKS = tables.links.c
_CLOSEST_FIRST = ("metric", "query", "table", "tag")


def related_to(database: Database, plan: Plan, *, rehearsals: bool = False) -> tuple[Related, ...]:
    """Those it follows, then closed ones that share a metric, query, table or tag, newest first."""
    if not database.exists():
        return ()
    found = {each["id"]: _related(each, "follows") for each in _ancestors(database, plan)}
    for review_id, shared in _sharing(database, plan, rehearsals):
        if len(found) < MOST_RELATED and review_id not in found:
            found[review_id] = _related(by_ids(database, [review_id])[0], shared)
    return tuple(found.values())


def _ancestors(database: Database, plan: Plan) -> list[Summary]:
    line: list[Summary] = []
    parent, seen = plan.follows, {plan.id}
    while parent and parent not in seen and len(line) < MOST_RELATED:
        seen.add(parent)
        found = by_ids(database, [parent])
        line += found
        parent = found[0]["follows"] if found else None
    return line


def _sharing(database: Database, plan: Plan, rehearsals: bool) -> list[tuple[str, str]]:
    others = sa.select(_LINKS.review, _LINKS.ended_at).where(_LINKS.review != plan.id)
    newest = (
        others.where(_LINKS.ended_at.is_not(None))
        .order_by(_LINKS.ended_at.desc())
        .limit(2 * MOST_RELATED)
    )
    query = newest if rehearsals else newest.where(~_LINKS.rehearsal)
    with database.reading() as connection:
        if connection.scalar(query) is None:
            return []
        keys, found = what_it_shares(plan), []
        for kind in _CLOSEST_FIRST:
            rows: list[sa.Row[Any]] = []
            for key in keys:
                if key.startswith(f"{kind}:"):
                    rows += connection.execute(query.where(_LINKS.shares == key))
            rows.sort(key=lambda row: row.ended_at, reverse=True)
            found += [(row.review, kind) for row in rows]
    return found


def _related(summary: Summary, why: str) -> Related:
    return Related(
        id=summary["id"],
        title=summary["title"],
        status=summary["status"],
        decision=summary["decision"] and summary["decision"]["decision"],
        superseded=summary["superseded"] is not None,
        effect=summary["effect"],
        why=why,
        text=in_a_sentence(summary),
    )

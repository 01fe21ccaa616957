"""The days on which earlier launches clearly moved a metric, so that a forecast can allow for them.

Each is kept among a review's links, as the metric's key and then the day.
"""

import hashlib
from datetime import date

import sqlalchemy as sa

from impact_review.ledger import tables
from impact_review.ledger.database import Database
from impact_review.review import events
from impact_review.review.calendar import Occasion, local_date
from impact_review.review.metric import Metric
from impact_review.review.plan import Plan
from impact_review.review.seal import canonical_json
from impact_review.review.state import Review

_LINKS = tables.links.c


def changes_it_made(review: Review) -> set[str]:
    if review.current_brief is None or review.rehearsal:
        return set()
    brief, plan = review.current_brief.brief, review.plan
    dates = [brief.day_one]
    if rollback := review.last(events.RolledBack):
        dates.append(local_date(rollback.instant(plan.zone), plan.zone))
    moved = {each.name for each in brief.metrics if each.moved in ("up", "down")}
    return {f"{_key(plan, it)}{day}" for it in plan.queried if it.name in moved for day in dates}


def known_changes(database: Database, plan: Plan, occasion: Occasion) -> dict[str, list[date]]:
    """By the metric's name, those within its history."""
    if not database.exists():
        return {}
    found = {}
    for metric in plan.queried:
        key, history = _key(plan, metric), occasion.windows(plan, metric).history
        within = _LINKS.shares.between(f"{key}{history.start}", f"{key}{occasion.untouched_until}")
        query = sa.select(_LINKS.shares).distinct().where(within, _LINKS.review != plan.id)
        if links := database.scalars(query):
            found[metric.name] = sorted(date.fromisoformat(it.removeprefix(key)) for it in links)
    return found


def _key(plan: Plan, metric: Metric) -> str:
    bound = {name: value for name, value in plan.params.items() if f":{name}" in metric.sql}
    same_metric = canonical_json([metric.source or plan.source, metric.sql, bound])
    return f"moved:{hashlib.sha256(same_metric.encode()).hexdigest()}:"

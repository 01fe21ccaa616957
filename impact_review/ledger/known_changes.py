"""The days on which earlier launches clearly moved a metric, which a forecast allows for."""

from datetime import date

import sqlalchemy as sa

from impact_review.ledger import tables
from impact_review.ledger.caches import moved_key
from impact_review.ledger.database import Database
from impact_review.review.calendar import Occasion
from impact_review.review.plan import Plan

_LINKS = tables.links.c


def known_changes(database: Database, plan: Plan, occasion: Occasion) -> dict[str, list[date]]:
    """By the metric's name, those within its history."""
    if not database.exists():
        return {}
    found = {}
    for metric in plan.queried:
        key, history = moved_key(plan, metric), occasion.windows(plan, metric).history
        within = _LINKS.shares.between(f"{key}{history.start}", f"{key}{occasion.untouched_until}")
        query = sa.select(_LINKS.shares).distinct().where(within, _LINKS.review != plan.id)
        if links := database.scalars(query):
            found[metric.name] = sorted(date.fromisoformat(it.removeprefix(key)) for it in links)
    return found

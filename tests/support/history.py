"""A review played through the rules alone, at any date, with no server."""

from datetime import UTC, datetime

from impact_review.measurement.compose import Reading
from impact_review.measurement.context import BriefContext
from impact_review.review import events
from impact_review.review.receipts import Receipt
from impact_review.review.rules.judge import judge
from impact_review.review.state import Review
from tests.support.plans import pinning


def pinned(plan=None, **changes):
    pin = pinning(plan, sequence=1, **{"edition": events.EDITION} | changes)
    return Review(pin.plan.plan.id, (pin,))


def played(review, event, at=None, edition=events.EDITION):
    place = {
        "sequence": len(review.events) + 1,
        "at": at or review.events[-1].at,
        "edition": edition,
    }
    accepted = judge(review, event.model_copy(update=place))
    return review.after(accepted.model_copy(update=place)) if accepted else review


def briefing(review, occasion, rows=None):
    """The event for this occasion's brief. `rows` has each metric's columns and rows."""
    end, given = str(occasion.live.end), {}
    for name, (columns, cells) in (rows or {}).items():
        given[name] = {"columns": columns, "rows": [row for row in cells if row[0] < end]}
    receipts = [
        Receipt(
            metric=each.name,
            source="warehouse",
            sql=each.sql,
            bound={},
            ran_at=datetime.now(UTC),
            **given.get(each.name, {}),
        )
        for each in review.plan.metrics
    ]
    asks = review.asks_for_decision(occasion)
    context = BriefContext(
        pinned="before_launch",
        provenance="Pinned.",
        decision_needed=asks,
        revision=review.next_revision(occasion),
    )
    brief = Reading(review.sealed, occasion, receipts).brief(context)
    fields = {
        "launch": review.launch,
        "due": occasion.due,
        "untouched_until": occasion.untouched_until,
    }
    return events.Briefed(brief=brief, **fields)


def briefed(review, rows=None):
    """With every reading done on time."""
    for occasion in review.unread:
        review = played(review, briefing(review, occasion, rows), at=occasion.due)
    return review

"""A brief on synthetic rows, for trying a workspace."""

import random
from datetime import UTC, date, datetime

from impact_review.charts.drawing import Chart
from impact_review.measurement.compose import Reading
from impact_review.measurement.context import BriefContext
from impact_review.review import events
from impact_review.review.calendar import Occasion, instant
from impact_review.review.plan import Plan
from impact_review.review.receipts import Cell, Receipt
from impact_review.review.seal import SealedPlan
from impact_review.review.state import Review

_LAUNCH = date(2026, 3, 5)
_PLAN = {
    "id": "sample",
    "title": "A sample, on synthetic data",
    "hypothesis": "More people sign up.",
    "owner": "product@example.com",
    "source": "none",
    "metrics": [{"name": "signups", "kind": "count", "sql": "none", "expect": {"rise": "10%"}}],
}


def sample_brief() -> tuple[Review, dict[str, Chart]]:
    plan, now, chance = Plan.model_validate(_PLAN), datetime.now(UTC), random.Random(1)
    sealed = SealedPlan.of(plan)
    occasion = Occasion.checkpoint(plan, instant(_LAUNCH, plan.zone), 7)
    rows: list[list[Cell]] = [
        [str(day), round(chance.gauss(100 if day < _LAUNCH else 125, 10))]
        for day in occasion.windows(plan, plan.primary).queried.dates()
    ]
    receipt = Receipt(
        metric="signups",
        source="none",
        sql="",
        bound={},
        ran_at=now,
        columns=("day", "value"),
        rows=rows,
    )
    reading = Reading(sealed, occasion, [receipt])
    brief = reading.brief(
        BriefContext(pinned="no", provenance="Sent by `impact-review doctor --post`.")
    )
    pin = events.Pinned(by="doctor", plan=sealed, pinned_at=now, epoch="")
    briefed = events.Briefed(brief=brief, launch=None, due=now, untouched_until=_LAUNCH)
    return Review(plan.id, (pin, briefed)), reading.charts(brief)

"""The charts that go out with a brief."""

import logging

from impact_review.delivery.context import Context
from impact_review.measurement.compose import Reading
from impact_review.review.events import Briefed
from impact_review.review.state import Review
from impact_review.templates.charts import Chart

log = logging.getLogger("impact_review")


def charts_of(
    context: Context, review: Review, briefed: Briefed, most: int | None = None
) -> dict[str, Chart]:
    if not context.settings.charts:
        return {}
    reading = Reading.recorded(review, briefed, context.ledger)
    try:
        return reading.charts(briefed.brief, slice(most))
    except Exception:
        log.exception("%s deliver: a chart failed, so the brief goes without them", review.id)
        return {}

"""The charts that go out with a brief."""

from impact_review.activities.services import Services, log
from impact_review.measurement.charts import charts_for
from impact_review.measurement.compose import Reading
from impact_review.review.events import Briefed
from impact_review.review.state import Review
from impact_review.templates.charts import Chart


def charts_of(
    services: Services, review: Review, briefed: Briefed, most: int | None = None
) -> dict[str, Chart]:
    if not services.settings.charts:
        return {}
    reading = Reading.recorded(review, briefed, services.ledger)
    try:
        return charts_for(reading, briefed.brief, slice(most))
    except Exception:
        log.exception("%s deliver: a chart failed, so the brief goes without them", review.id)
        return {}

"""The charts that go out with a brief."""

from impact_review.delivery.context import Context
from impact_review.measurement.compose import Reading
from impact_review.review.events import Briefed
from impact_review.review.state import Review
from impact_review.templates.charts import Chart


def charts_of(
    context: Context, review: Review, briefed: Briefed, most: int | None = None
) -> dict[str, Chart]:
    if not context.settings.charts:
        return {}
    return Reading.recorded(review, briefed, context.ledger).charts(briefed.brief, slice(most))

"""A reading's charts."""

from impact_review.evidence.points import day_points
from impact_review.reading.compose import Reading
from impact_review.review.brief import Brief
from impact_review.templates.charts import Chart, draw_chart


def charts_for(reading: Reading, brief: Brief, only: str | None = None) -> dict[str, Chart]:
    """By the metric's name. A metric with nothing to draw is left out."""
    return {
        result.name: chart
        for result, evidence in zip(brief.metrics, reading.evidence, strict=True)
        if only in (None, result.name)
        and (chart := draw_chart(result, day_points(evidence.daily), brief))
    }

"""A reading's charts."""

from impact_review.evidence.points import day_points
from impact_review.measurement.compose import Reading
from impact_review.review.brief import Brief
from impact_review.templates.charts import Chart, draw_chart

_ALL = slice(None)


def charts_for(reading: Reading, brief: Brief, which: slice = _ALL) -> dict[str, Chart]:
    """By the metric's name. A metric with nothing to draw is left out."""
    return {
        result.name: chart
        for result, evidence in zip(brief.metrics[which], reading.evidence[which], strict=True)
        if (chart := draw_chart(result, day_points(evidence.daily), brief))
    }

"""One chart for each metric, legible on a phone."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass

from impact_review.charts.content import ChartContent
from impact_review.review.brief import Brief, MetricResult
from impact_review.review.receipts import DayPoint

# The fonts and the surfaces that are painted on are shared, and hold the work in hand.
_DRAWING = threading.Lock()


@dataclass(frozen=True)
class Chart:
    png: bytes
    alt_text: str


def draw_chart(result: MetricResult, points: Sequence[DayPoint], brief: Brief) -> Chart | None:
    """None when there is no value to draw. The same input always gives the same bytes."""
    content = ChartContent(result, points, brief)
    if not content.has_values:
        return None
    # Matplotlib takes seconds to import, which only those who draw should wait for.
    from impact_review.charts.layout import lay_out
    from impact_review.charts.painting import as_png

    with _DRAWING:
        return Chart(as_png(lay_out(content)), content.alt_text)

"""One chart for each metric, legible on a phone."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass
from io import BytesIO

from impact_review.charts.content import ChartContent
from impact_review.review.brief import Brief, MetricResult
from impact_review.review.receipts import DayPoint

# Matplotlib is not safe to draw with from two threads, and is no quicker for it.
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
    from impact_review.charts.layout import as_image, lay_out

    with _DRAWING:
        image = as_image(lay_out(content))
    png = BytesIO()
    # Harder compression takes as long as the drawing, and saves a twentieth of the size.
    image.save(png, "png", compress_level=1)
    return Chart(png.getvalue(), content.alt_text)

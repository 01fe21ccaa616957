"""The lines, bands and markers of a chart. Importing this module loads Matplotlib."""

import math
from collections.abc import Iterator, Sequence
from datetime import date
from typing import Any

from matplotlib.artist import Artist
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Rectangle
from matplotlib.transforms import Bbox, BboxTransform, BboxTransformTo, blended_transform_factory

from impact_review.charts.content import SET_APART, ChartContent
from impact_review.review.receipts import DayUse

# Okabe-Ito colours. Every mark also has a shape, dash or hatch of its own.
BLACK, BLUE, SKY = "#000000", "#0072B2", "#56B4E9"
GREEN, VERMILION, PURPLE = "#009E73", "#D55E00", "#CC79A7"
_HATCH_GREY, _SHADE = "#999999", "#E69F0055"

# The marker for a day with a value, and the hatch for a day with none. With no hatch, every such
# day is shaded.
_SHAPES: dict[DayUse, tuple[str, str]] = {
    "ramp": ("^", "||||||"),
    "immature": ("o", "...."),
    "left_out": ("s", "\\\\\\\\\\\\"),
    "excluded": ("D", "------"),
    "holiday": ("D", ""),
    "missing": ("", "//////"),
}
_CROWDED_DAYS = 120

# A legend entry: its words, and the marks that they explain.
Key = tuple[str, tuple[Artist, ...]]


class Plot:
    """Where marks go. Matplotlib's Axes would do, but costs more than the rest of a chart."""

    def __init__(self, figure: Figure) -> None:
        self.figure = figure
        # The days and values in view, and their place in pixels. Both are set after the marks.
        self.view, self.area = Bbox.unit(), Bbox.unit()
        self.values: list[float] = []
        self.data, edges = BboxTransform(self.view, self.area), BboxTransformTo(self.area)
        # In these, one direction runs from 0 at one edge to 1 at the other.
        self.across = blended_transform_factory(edges, self.data)
        self.upright = blended_transform_factory(self.data, edges)

    def line(self, x: Sequence[float], y: Sequence[float], **style: Any) -> Line2D:
        style.setdefault("transform", self.data)
        line = Line2D(x, y, **style)
        if line.get_transform() is not self.upright:
            self.values += [each for each in y if not math.isnan(each)]
        self.figure.add_artist(line)
        return line

    def level(self, value: float, **style: Any) -> Line2D:
        return self.line([0, 1], [value] * 2, transform=self.across, **style)


def position(day: date) -> int:
    return day.toordinal()


def draw_marks(plot: Plot, content: ChartContent) -> list[Key]:
    launch = [launch_position(content)] * 2
    plot.line(launch, [0, 1], transform=plot.upright, color=BLACK, linewidth=1, gid="launch")
    return [
        *_figures(plot, content),
        *_series(plot, content),
        *_usual_range(plot, content),
        *(key for use in SET_APART for key in _set_apart(plot, content, use)),
    ]


def launch_position(content: ChartContent) -> float:
    """Where day 1 begins, so that its value falls after the line."""
    return position(content.brief.day_one) - 0.5


def _figures(plot: Plot, content: ChartContent) -> Iterator[Key]:
    observed, expected = content.result.observed, content.result.expected
    if observed.value is not None:
        window = [position(observed.start) - 0.5, position(observed.end) - 0.5]
        bar = plot.line(window, [observed.value] * 2, color=BLACK, gid="observed", zorder=4)
        bar.set(linewidth=2.4, solid_capstyle="projecting")
        yield f"Observed {content.scale.level(observed.value)}", (bar,)
    if expected is not None:
        colour = VERMILION if content.result.role == "guardrail" else GREEN
        line = plot.level(expected, color=colour, linewidth=1.6, dashes=(3, 1.5), gid="target")
        yield content.target_label, (line,)


def _series(plot: Plot, content: ChartContent) -> Iterator[Key]:
    values = [None if point.use in SET_APART else point.value for point in content.days]
    if any(value is not None for value in values):
        yield "Each day", (_line(plot, content, values, color=BLUE, gid="daily", zorder=3),)
    if content.has_control:
        line = _line(plot, content, content.control, color=PURPLE, gid="control", dashes=(1.5, 0.8))
        yield content.control_label, (line,)


def _line(
    plot: Plot, content: ChartContent, values: Sequence[float | None], **style: object
) -> Artist:
    # A day with a gap on both sides has no line to be part of, and would vanish without a dot.
    padded = [None, *values, None]
    alone = [padded[at] is None and padded[at + 2] is None for at in range(len(values))]
    line = plot.line(
        [position(point.day) for point in content.days],
        [math.nan if value is None else value for value in values],
        linewidth=1.3 if len(values) < _CROWDED_DAYS else 0.7,
    )
    if any(dot and value is not None for dot, value in zip(alone, values, strict=True)):
        line.set(marker="o", markersize=2.5, markevery=alone)
    line.update(style)
    return line


def _usual_range(plot: Plot, content: ChartContent) -> Iterator[Key]:
    if usual := content.usual_range:
        band = Rectangle((0, usual[0]), 1, usual[1] - usual[0], transform=plot.across, zorder=0)
        band.set(color=SKY, alpha=0.25, linewidth=0, gid="usual")
        plot.figure.add_artist(band)
        plot.values += usual
        yield "Usual range", (band,)


def _set_apart(plot: Plot, content: ChartContent, use: DayUse) -> Iterator[Key]:
    marker, hatch = _SHAPES[use]
    days = {position(point.day): point.value for point in content.used_as(use)}
    values = {at: value for at, value in days.items() if value is not None and marker}
    marks: list[Artist] = []
    if blank := [at for at in days if at not in values or not hatch]:
        marks.append(_hatch(plot, blank, hatch, f"{use}_blank"))
    if values:
        dots = plot.line(list(values), list(values.values()), marker=marker, linestyle="")
        size = 4 if len(content.days) < _CROWDED_DAYS else 3
        dots.set(color=BLUE, markerfacecolor="white", markersize=size, markeredgewidth=0.8)
        dots.set(gid=use, zorder=3)
        marks.append(dots)
    if marks:
        yield SET_APART[use], tuple(marks)


def _hatch(plot: Plot, days: Sequence[int], hatch: str, name: str) -> Artist:
    """Full-height strips, which cannot be mistaken for a value. Returns a swatch for the legend."""
    strips = PolyCollection(
        [[(at - 0.5, 0), (at - 0.5, 1), (at + 0.5, 1), (at + 0.5, 0)] for at in days],
        transform=plot.upright,
        gid=name,
        zorder=1,
    )
    swatch = Rectangle((0, 0), 1, 1)
    fill = "none" if hatch else _SHADE
    for each in (strips, swatch):
        each.update({"facecolor": fill, "edgecolor": _HATCH_GREY, "linewidth": 0, "hatch": hatch})
    plot.figure.add_artist(strips)
    return swatch

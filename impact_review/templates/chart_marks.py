"""The lines, bands and markers of a chart. Importing this module loads Matplotlib."""

import math
from collections.abc import Iterator, Sequence
from datetime import date

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.patches import Patch

from impact_review.review.receipts import DayUse
from impact_review.templates.chart_content import SET_APART, ChartContent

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


def position(day: date) -> int:
    return day.toordinal()


def draw_marks(axes: Axes, content: ChartContent) -> list[Key]:
    axes.axvline(launch_position(content), color=BLACK, linewidth=1, gid="launch")
    return [
        *_figures(axes, content),
        *_series(axes, content),
        *_usual_range(axes, content),
        *(key for use in SET_APART for key in _set_apart(axes, content, use)),
    ]


def launch_position(content: ChartContent) -> float:
    """Where day 1 begins, so that its value falls after the line."""
    return position(content.brief.day_one) - 0.5


def _figures(axes: Axes, content: ChartContent) -> Iterator[Key]:
    observed, expected = content.result.observed, content.result.expected
    if observed.value is not None:
        window = [position(observed.start) - 0.5, position(observed.end) - 0.5]
        (bar,) = axes.plot(window, [observed.value] * 2, color=BLACK, gid="observed", zorder=4)
        bar.set(linewidth=2.4, solid_capstyle="projecting")
        yield f"Observed {content.scale.level(observed.value)}", (bar,)
    if expected is not None:
        colour = VERMILION if content.result.role == "guardrail" else GREEN
        line = axes.axhline(expected, color=colour, linewidth=1.6, dashes=(3, 1.5), gid="target")
        yield content.target_label, (line,)


def _series(axes: Axes, content: ChartContent) -> Iterator[Key]:
    values = [None if point.use in SET_APART else point.value for point in content.days]
    if any(value is not None for value in values):
        yield "Each day", (_line(axes, content, values, color=BLUE, gid="daily", zorder=3),)
    if content.has_control:
        line = _line(axes, content, content.control, color=PURPLE, gid="control", dashes=(1.5, 0.8))
        yield content.control_label, (line,)


def _line(
    axes: Axes, content: ChartContent, values: Sequence[float | None], **style: object
) -> Artist:
    # A day with a gap on both sides has no line to be part of, and would vanish without a dot.
    padded = [None, *values, None]
    alone = [padded[at] is None and padded[at + 2] is None for at in range(len(values))]
    (line,) = axes.plot(
        [position(point.day) for point in content.days],
        [math.nan if value is None else value for value in values],
        linewidth=1.3 if len(values) < _CROWDED_DAYS else 0.7,
    )
    if any(dot and value is not None for dot, value in zip(alone, values, strict=True)):
        line.set(marker="o", markersize=2.5, markevery=alone)
    line.update(style)
    return line


def _usual_range(axes: Axes, content: ChartContent) -> Iterator[Key]:
    if usual := content.usual_range:
        band = axes.axhspan(*usual, color=SKY, alpha=0.25, linewidth=0, gid="usual", zorder=0)
        yield "Usual range", (band,)


def _set_apart(axes: Axes, content: ChartContent, use: DayUse) -> Iterator[Key]:
    marker, hatch = _SHAPES[use]
    days = {position(point.day): point.value for point in content.used_as(use)}
    values = {at: value for at, value in days.items() if value is not None and marker}
    marks: list[Artist] = []
    if blank := [at for at in days if at not in values or not hatch]:
        marks.append(_hatch(axes, blank, hatch, f"{use}_blank"))
    if values:
        (dots,) = axes.plot(list(values), list(values.values()), marker, gid=use, zorder=3)
        size = 4 if len(content.days) < _CROWDED_DAYS else 3
        dots.set(color=BLUE, markerfacecolor="white", markersize=size, markeredgewidth=0.8)
        marks.append(dots)
    if marks:
        yield SET_APART[use], tuple(marks)


def _hatch(axes: Axes, days: Sequence[int], hatch: str, name: str) -> Artist:
    """Full-height strips, which cannot be mistaken for a value. Returns a swatch for the legend."""
    strips = PolyCollection(
        [[(at - 0.5, 0), (at - 0.5, 1), (at + 0.5, 1), (at + 0.5, 0)] for at in days],
        transform=axes.get_xaxis_transform(),
        gid=name,
        zorder=1,
    )
    swatch = Patch()
    for each in (strips, swatch):
        each.update(
            {
                "facecolor": "none" if hatch else _SHADE,
                "edgecolor": _HATCH_GREY,
                "linewidth": 0,
                "hatch": hatch,
            }
        )
    axes.add_collection(strips, autolim=False)
    return swatch

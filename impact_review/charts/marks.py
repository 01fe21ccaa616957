"""The lines, bands and markers of a chart, placed by day and by value."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date
from enum import StrEnum
from itertools import groupby

from impact_review.charts.content import SET_APART, ChartContent, Level
from impact_review.review.receipts import DayUse


class Colour(StrEnum):
    """Okabe and Ito's, and tints of them. Every mark also has a shape or a dash of its own."""

    BLACK = "#000000"
    GREY = "#888888"
    PALE_GREY = "#E3E3E3"
    WHITE = "#FFFFFF"
    BLUE = "#0072B2"
    SKY = "#56B4E9"
    PALE_BLUE = "#D0E9F8"
    GREEN = "#009E73"
    ORANGE = "#E69F00"
    PALE_ORANGE = "#F7DFAA"
    VERMILION = "#D55E00"
    PURPLE = "#B5538A"


@dataclass(frozen=True)
class Style:
    """Lengths are in points. A higher layer covers a lower one."""

    colour: Colour
    width: float = 0
    dashes: tuple[float, ...] | None = None
    fill: Colour | None = None
    hatch: str = ""
    # Drawn at each point, in place of a line through them.
    marker: str = ""
    size: float = 0
    layer: int = 0

    @property
    def is_area(self) -> bool:
        return not self.width


Stroke = Sequence[tuple[float, float]]
# As a value, these stand for the plot's edges.
BOTTOM, TOP = -math.inf, math.inf


@dataclass(frozen=True)
class Mark:
    name: str
    strokes: Sequence[Stroke]
    style: Style
    # Its words in the legend. Marks with the same words share an entry.
    label: str | None = None


_BAR = Style(Colour.BLACK, 2.4, layer=6)
# For the levels after the first: the other arms, or the plain figure beside like for like.
_OTHER_BARS = (
    Style(Colour.ORANGE, 2, (7, 1.5), layer=5),
    Style(Colour.SKY, 2, (2, 1.5), layer=5),
    Style(Colour.GREY, 2, (5, 1.5, 1.5, 1.5), layer=5),
)
_BAND = Style(Colour.PALE_BLUE, fill=Colour.PALE_BLUE, layer=-2)
_DAILY = Style(Colour.BLUE, 1, layer=3)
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


def marks_of(content: ChartContent) -> list[Mark]:
    """In the legend's order."""
    return [
        *_figures(content),
        *_series(content),
        *_moments(content),
        *(mark for use in SET_APART for mark in _set_apart(content, use)),
    ]


def position(day: date) -> int:
    return day.toordinal()


def start_of(day: date) -> float:
    """So that the day's value falls after it."""
    return position(day) - 0.5


def box(left: float, right: float, low: float, high: float) -> Stroke:
    return [(left, low), (left, high), (right, high), (right, low)]


def _figures(content: ChartContent) -> Iterator[Mark]:
    """They lie over the observed days alone, since they say nothing of any others."""
    window = start_of(content.result.observed.start), start_of(content.result.observed.end)
    if content.result.running:
        # It is where the line ends, and no average of the days. One day would be too narrow to see.
        window = max(window[0], window[1] - max(len(content.days) / 8, 1)), window[1]

    def bar(name: str, level: Level, style: Style, ends: Sequence[float] = window) -> Mark:
        return Mark(name, [[(x, level.value) for x in ends]], style, content.label(level))

    for level, style in zip(content.observed, (_BAR, *_OTHER_BARS), strict=False):
        yield bar("observed", level, style)
    if content.reference:
        yield bar("reference", content.reference, Style(Colour.PURPLE, 1.6, layer=4))
    if band := content.band:
        area = box(*window, band.low, band.high)
        yield Mark("band", [area], _BAND, "Its 95% range")
    if content.target:
        colour = Colour.VERMILION if content.result.role == "guardrail" else Colour.GREEN
        # This one is known before any day has been observed.
        since_launch = start_of(content.brief.day_one), position(content.days[-1].day) + 0.5
        yield bar("target", content.target, Style(colour, 1.6, (4.8, 2.4), layer=7), since_launch)


def _series(content: ChartContent) -> Iterator[Mark]:
    values = [None if point.use in SET_APART else point.value for point in content.days]
    if content.arms:
        own, *others = ([it.arms.get(arm.variant) for it in content.days] for arm in content.arms)
        # Before launch there are no arms, and the line is everyone's.
        before = sum(point.day < content.brief.day_one for point in content.days)
        values = values[:before] + own[before:]
        for of_arm, bar in zip(others, _OTHER_BARS, strict=False):
            yield from _line("arm", content, of_arm, Style(bar.colour, 0.7, layer=2))
    if content.result.running:
        # It starts afresh at the launch, so a line between the two parts would show a false fall.
        before = sum(point.day < content.brief.day_one for point in content.days)
        earlier = values[:before] + [None] * len(values[before:])
        values = [None] * before + values[before:]
        yield from _line("earlier", content, earlier, _DAILY, content.daily_label)
    yield from _line("daily", content, values, _DAILY, content.daily_label)
    dotted = Style(Colour.PURPLE, 0.9, (1.4, 1), layer=2)
    yield from _line("control", content, content.control, dotted, content.control_label)


def _line(
    name: str,
    content: ChartContent,
    values: Sequence[float | None],
    style: Style,
    label: str | None = None,
) -> Iterator[Mark]:
    points = zip((position(point.day) for point in content.days), values, strict=True)
    runs = [
        [(x, y) for x, y in run if y is not None]
        for is_gap, run in groupby(points, key=lambda point: point[1] is None)
        if not is_gap
    ]
    if len(values) >= _CROWDED_DAYS:
        style = replace(style, width=0.6)
    if runs:
        yield Mark(name, runs, style, label)
    # A day with a gap on both sides has no line to be part of, and would vanish without a dot.
    if alone := [run for run in runs if len(run) == 1]:
        dot = replace(style, marker="o", size=2, fill=style.colour, dashes=None)
        yield Mark(f"{name}_alone", alone, dot)


def _moments(content: ChartContent) -> Iterator[Mark]:
    def uprights(*days: date) -> list[Stroke]:
        return [[(start_of(day), BOTTOM), (start_of(day), TOP)] for day in days]

    yield Mark("launch", uprights(content.brief.day_one), Style(Colour.BLACK, 1, layer=2))
    if known := content.known_changes:
        yield Mark(
            "known", uprights(*known), Style(Colour.GREY, 1, (3, 2), layer=2), "Known change"
        )


def _set_apart(content: ChartContent, use: DayUse) -> Iterator[Mark]:
    (marker, hatch), label = _SHAPES[use], SET_APART[use]
    days = {position(point.day): point.value for point in content.used_as(use)}
    values = {at: value for at, value in days.items() if value is not None and marker}
    # Full-height strips, which cannot be mistaken for a value.
    if blank := [at for at in days if at not in values or not hatch]:
        style = Style(Colour.GREY, fill=None if hatch else Colour.PALE_ORANGE, hatch=hatch)
        strips = [box(at - 0.5, at + 0.5, BOTTOM, TOP) for at in blank]
        yield Mark(f"{use}_blank", strips, style, label)
    if values:
        size = 3.6 if len(content.days) < _CROWDED_DAYS else 2.8
        dots = Style(Colour.BLUE, 0.7, fill=Colour.WHITE, marker=marker, size=size, layer=3)
        yield Mark(use, [list(values.items())], dots, label)

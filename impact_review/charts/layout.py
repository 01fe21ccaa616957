"""A chart's frame and words, measured so that nothing overlaps. This module loads Matplotlib."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date

from matplotlib.ticker import MaxNLocator

from impact_review.charts.content import ChartContent
from impact_review.charts.lettering import BOLD, SMALL, Lettering
from impact_review.charts.marks import (
    Colour,
    Mark,
    Stroke,
    Style,
    box,
    marks_of,
    position,
    start_of,
)
from impact_review.charts.painting import Picture
from impact_review.review.targets import equal
from impact_review.review.wording.figures import Scale
from impact_review.review.wording.view import title_of

# Lengths are in points.
_WIDTH, _PLOT_HEIGHT, _MARGIN, _LINE = 259.2, 125, 7, 14
_RIGHT, _INNER_WIDTH = _WIDTH - _MARGIN, _WIDTH - 2 * _MARGIN
# A legend entry's swatch, the space after it, and the space between columns.
_SWATCH, _GAP, _GUTTER = 15, 5, 9
_KEY_HEIGHT = 12.3
# From a small label's baseline up to the middle of its figures.
_MIDDLE = 3.2
_LONGEST_AXIS_UNIT = 4
_MOST_CHARACTERS = 200


@dataclass(frozen=True)
class _Axis:
    """Days or values from `low` to `high`, laid along the picture from `start` to `end`."""

    low: float
    high: float
    start: float
    end: float

    def place(self, value: float) -> float:
        part = (value - self.low) / (self.high - self.low)
        return self.start + min(max(part, 0), 1) * (self.end - self.start)


def lay_out(content: ChartContent) -> Picture:
    picture, marks = Picture(_WIDTH), marks_of(content)
    bottom = _legend(picture, marks) + _LINE + 8
    values, left = _value_axis(picture, marks, content.scale, bottom)
    days = _day_axis(picture, content, left, bottom)
    for mark in marks:
        strokes = [[(days.place(x), values.place(y)) for x, y in each] for each in mark.strokes]
        picture.marks.append(replace(mark, strokes=strokes))
    title = _title(content)
    picture.height = round(values.end + _LINE * (len(title) + 1) + _MARGIN + 3)
    for number, line in enumerate(title):
        picture.write(line, _MARGIN, picture.height - _MARGIN - 9 - number * _LINE)
    return picture


def _title(content: ChartContent) -> list[Lettering]:
    result = content.result
    # A title wholly in a script that the font lacks would be a row of boxes.
    if not any(each.isalnum() for each in BOLD.drawable(result.title)):
        result = result.model_copy(update={"title": result.name})
    return BOLD.wrapped(title_of(result)[:_MOST_CHARACTERS], _INNER_WIDTH)


def _legend(picture: Picture, marks: Sequence[Mark]) -> float:
    """Returns the height of its top."""
    labels = dict.fromkeys(mark.label for mark in marks if mark.label)
    room = _INNER_WIDTH - _SWATCH - _GAP
    keys = {label: SMALL.fitted(label[:_MOST_CHARACTERS], room) for label in labels}
    rows, indent = _columns([_SWATCH + _GAP + each.width for each in keys.values()])
    top = _MARGIN + rows * _KEY_HEIGHT - 2
    for place, (label, lettering) in enumerate(keys.items()):
        x, y = _MARGIN + place // rows * indent, top - (place % rows + 0.45) * _KEY_HEIGHT
        picture.marks += [_swatch(mark, x, y) for mark in marks if mark.label == label]
        picture.write(lettering, x + _SWATCH + _GAP, y - _MIDDLE)
    return top


def _columns(widths: Sequence[float]) -> tuple[int, float]:
    """The fewest rows with which two columns fit, and where the second column begins."""
    for rows in range((len(widths) + 1) // 2, len(widths)):
        indent = max(widths[:rows]) + _GUTTER
        if indent + max(widths[rows:]) <= _INNER_WIDTH:
            return rows, indent
    return len(widths), 0


def _swatch(mark: Mark, x: float, y: float) -> Mark:
    stroke: Stroke = [(x, y), (x + _SWATCH, y)]
    if mark.style.marker:
        stroke = [(x + _SWATCH / 2, y)]
    elif mark.style.is_area:
        stroke = box(x, x + _SWATCH, y - 3.5, y + 3.5)
    elif mark.name == "known":
        stroke = [(x + _SWATCH / 2, y - 4), (x + _SWATCH / 2, y + 4)]
    return Mark("key", [stroke], mark.style)


def _value_axis(
    picture: Picture, marks: Sequence[Mark], scale: Scale, bottom: float
) -> tuple[_Axis, float]:
    """Also returns where the plot begins, to the right of the labels."""
    values = [y for mark in marks for each in mark.strokes for _, y in each if math.isfinite(y)]
    least, most = min(values), max(values)
    padding = (abs(most) * 0.1 or 1.0) if equal(least, most) else (most - least) * 0.08
    low, high = least - padding, most + padding
    ticks = [
        0.0 if abs(tick) < (high - low) * 1e-9 else float(tick)
        for tick in MaxNLocator(4, steps=[1, 2, 5, 10], min_n_ticks=3).tick_values(low, high)
        # The padding must not suggest values that cannot happen.
        if low <= tick <= high
        and (tick >= 0 or least < 0)
        and (scale.kind != "share" or round(tick, 9) <= max(most, 1))
    ]
    axis = _Axis(low, high, bottom, bottom + _PLOT_HEIGHT)
    labels = [SMALL.set(label) for label in _tick_labels(ticks, scale)]
    right = _MARGIN + max((label.width for label in labels), default=0)
    left = right + 4
    for y, label in zip(map(axis.place, ticks), labels, strict=True):
        picture.write(label, right - label.width, y - _MIDDLE)
        rule = [(left, y), (_RIGHT, y)]
        picture.marks.append(Mark("grid", [rule], Style(Colour.PALE_GREY, 0.5, layer=-1)))
    picture.marks.append(
        Mark("axis", [[(left, bottom), (_RIGHT, bottom)]], Style(Colour.GREY, 0.8))
    )
    return axis, left


def _tick_labels(ticks: Sequence[float], scale: Scale) -> list[str]:
    """With as few decimals as are exact. A long unit is left to the legend."""
    shown = [tick * 100 if scale.kind == "share" else tick for tick in ticks]
    exact = (n for n in range(10) if all(equal(each, round(each, n)) for each in shown))
    decimals = next(exact, 10)
    # Money, whose sign comes first, is written $1.50 and never $1.5.
    if decimals == 1 and scale.unit and scale.level(0).startswith(scale.unit):
        decimals = 2
    unit = scale.unit if len(scale.unit or "") <= _LONGEST_AXIS_UNIT else None
    return [replace(scale, unit=unit, decimals=decimals).level(tick) for tick in ticks]


def _day_axis(picture: Picture, content: ChartContent, left: float, bottom: float) -> _Axis:
    """The first and last dates go below the plot, and the launch's above it."""
    first, last, day_one = content.days[0].day, content.days[-1].day, content.brief.day_one
    launch = start_of(day_one)
    low, high = min(position(first), launch), max(position(last), launch)
    padding = max((high - low) * 0.015, 0.6)
    axis = _Axis(low - padding, high + padding, left, _RIGHT)
    for day in sorted({first, last}):
        label = SMALL.set(_date(day, with_year=first.year != last.year))
        x = axis.place(position(day))
        picture.write(label, x if day == first else x - label.width, bottom - 11)
    label = SMALL.set(f"{content.launch_label} {_date(day_one)}")
    x = min(max(axis.place(launch) - label.width / 2, left), _RIGHT - label.width)
    picture.write(label, x, bottom + _PLOT_HEIGHT + 4)
    return axis


def _date(day: date, *, with_year: bool = False) -> str:
    return f"{day.day} {day:%b %Y}" if with_year else f"{day.day} {day:%b}"

"""A chart's frame and words, measured so that nothing overlaps. This module loads Matplotlib."""

from bisect import bisect_right
from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass, replace
from datetime import date
from functools import cache, lru_cache
from typing import Any

from matplotlib.artist import Artist
from matplotlib.backend_bases import RendererBase
from matplotlib.backends.backend_agg import FigureCanvasAgg, RendererAgg
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, findfont, get_font
from matplotlib.lines import Line2D
from matplotlib.patches import Rectangle
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import Affine2D
from PIL import Image

from impact_review.charts.content import ChartContent
from impact_review.charts.marks import BLACK, Key, Plot, draw_marks, launch_position, position
from impact_review.review.targets import equal
from impact_review.review.wording.figures import Scale
from impact_review.review.wording.view import title_of

# Lengths are in points. On a phone 360 pixels wide, a 9-point label is 12.5 pixels high.
_WIDTH, _PLOT_HEIGHT, _MARGIN, _LINE = 259.2, 115, 7, 14
_DPI = 240
_POINTS_AN_INCH = 72
_TO_PIXELS = Affine2D().scale(_DPI / _POINTS_AN_INCH)
_INNER_WIDTH = _WIDTH - 2 * _MARGIN
# A legend entry's swatch with the space after it, and the space between columns.
_SWATCH, _GUTTER = 20, 9
_KEY_HEIGHT = 12.3
_LONGEST_AXIS_UNIT = 4
_MOST_TITLE_CHARACTERS = 200


@dataclass(frozen=True)
class _Type:
    """One font, and the measuring of text set in it."""

    font: FontProperties
    ruler: RendererBase

    @classmethod
    @cache
    def sized(cls, size: float, weight: str = "normal") -> "_Type":
        # Matplotlib ships this family, so the chart is the same on every machine.
        file = findfont(FontProperties(family=["DejaVu Sans"], weight=weight))
        font = FontProperties(fname=file, size=size)
        return cls(font, RendererAgg(1, 1, _DPI))  # type: ignore[no-untyped-call]

    def write(self, figure: Figure, x: float, y: float, text: str, **style: Any) -> None:
        style |= {"fontproperties": self.font, "color": BLACK, "parse_math": False}
        figure.text(x, y, text, transform=_TO_PIXELS, **style)

    @lru_cache(1000)  # noqa: B019  There are two types, and both are kept anyway.
    def width(self, text: str) -> float:
        pixels = self.ruler.get_text_width_height_descent(text, self.font, ismath=False)[0]
        return pixels * _POINTS_AN_INCH / _DPI

    def drawable(self, text: str) -> str:
        """Boxes for glyphs the font lacks: silencing the warning instead is not thread-safe."""
        face = get_font(findfont(self.font))
        spaced = " ".join(text.split())
        return "".join(each if face.get_char_index(ord(each)) else "□" for each in spaced)

    def fitted(self, text: str, room: float) -> str:
        return text if self.width(text) <= room else self._start(text, room, "…").rstrip() + "…"

    def wrapped(self, text: str, room: float) -> list[str]:
        """At most two lines."""
        if self.width(text) <= room:
            return [text]
        start = self._start(text, room)
        first = text[: len(start) + 1].rpartition(" ")[0] or start
        return [first, self.fitted(text[len(first) :].strip(), room)]

    def _start(self, text: str, room: float, ending: str = "") -> str:
        """The longest start of `text` that fits in `room`, with `ending` after it."""
        lengths = range(1, len(text))
        return text[: bisect_right(lengths, room, key=lambda n: self.width(text[:n] + ending))]


def lay_out(content: ChartContent) -> Figure:
    figure = Figure(dpi=_DPI, facecolor="white")
    figure.set_layout_engine("none")
    FigureCanvasAgg(figure)
    plot, small, bold = Plot(figure), _Type.sized(9), _Type.sized(10.5, "bold")
    bottom = _legend(figure, draw_marks(plot, content), small) + _LINE + 8
    left = _value_axis(plot, content.scale, small, bottom)
    _day_axis(plot, content, small, left, bottom)
    corners = [(left, bottom), (_WIDTH - _MARGIN, bottom + _PLOT_HEIGHT)]
    plot.area.set_points(_TO_PIXELS.transform(corners))

    title = _title(content, bold)
    height = round(bottom + _PLOT_HEIGHT + _LINE * (len(title) + 1) + _MARGIN + 3)
    figure.set_size_inches(_WIDTH / _POINTS_AN_INCH, height / _POINTS_AN_INCH)
    bold.write(figure, _MARGIN, height - _MARGIN, "\n".join(title), va="top", gid="title")
    return figure


def as_image(figure: Figure) -> Image.Image:
    # Not `savefig`, which would obey the host application's settings for size and transparency.
    size = figure.canvas.get_width_height()
    renderer = _renderer(*size)
    renderer.clear()
    figure.draw(renderer)
    return Image.frombytes("RGB", size, renderer.buffer_rgba(), "raw", "RGBX")


@lru_cache(4)
def _renderer(width: int, height: int) -> Any:
    """Used again, since Matplotlib remembers the sizes of words for each renderer apart."""
    return RendererAgg(width, height, _DPI)  # type: ignore[no-untyped-call]


def _title(content: ChartContent, bold: _Type) -> list[str]:
    result = content.result
    # A title wholly in a script that the font lacks would be a row of boxes.
    if not any(each.isalnum() for each in bold.drawable(result.title)):
        result = result.model_copy(update={"title": result.name})
    return bold.wrapped(bold.drawable(title_of(result)[:_MOST_TITLE_CHARACTERS]), _INNER_WIDTH)


def _legend(figure: Figure, keys: Sequence[Key], small: _Type) -> float:
    """Returns the height of its top."""
    labels = [small.fitted(small.drawable(label), _INNER_WIDTH - _SWATCH) for label, _ in keys]
    widths = [small.width(label) + _SWATCH for label in labels]
    half = (len(keys) + 1) // 2
    indent = max(widths[:half]) + _GUTTER
    rows = half if indent + max(widths[half:], default=0) <= _INNER_WIDTH else len(keys)
    top = _MARGIN + rows * _KEY_HEIGHT - 2
    for place, (label, (_, marks)) in enumerate(zip(labels, keys, strict=True)):
        x, y = _MARGIN + place // rows * indent, top - (place % rows + 0.45) * _KEY_HEIGHT
        for mark in marks:
            figure.add_artist(_swatch(mark, x, y))
        small.write(figure, x + _SWATCH, y, label, va="center_baseline")
    return top


def _swatch(mark: Artist, x: float, y: float) -> Artist:
    swatch, length = copy(mark), 15
    if isinstance(swatch, Line2D):
        swatch.set_data([x, x + length / 2, x + length], [y] * 3)
        swatch.set_markevery([1])
    elif isinstance(swatch, Rectangle):
        swatch.set_bounds(x, y - 3, length, 6)
    swatch.set_transform(_TO_PIXELS)
    swatch.set_gid("key")
    return swatch


def _value_axis(plot: Plot, scale: Scale, small: _Type, bottom: float) -> float:
    """Returns where the plot begins, to the right of the labels."""
    least, most = min(plot.values), max(plot.values)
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
    labels = [small.drawable(label) for label in _tick_labels(ticks, scale)]
    right = _MARGIN + max(map(small.width, labels), default=0)
    for tick, label in zip(ticks, labels, strict=True):
        plot.level(tick, color="#E3E3E3", linewidth=0.5, zorder=0.5)
        y = bottom + (tick - low) / (high - low) * _PLOT_HEIGHT
        small.write(plot.figure, right, y, label, ha="right", va="center_baseline")
    plot.level(low, color="#666666", linewidth=0.8)
    plot.view.intervaly = (low, high)
    return right + 4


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


def _day_axis(plot: Plot, content: ChartContent, small: _Type, left: float, bottom: float) -> None:
    """The first and last dates go below the plot, and the launch's above it."""
    first, last, day_one = content.days[0].day, content.days[-1].day, content.brief.day_one
    launch, right = launch_position(content), _WIDTH - _MARGIN
    low, high = min(position(first), launch), max(position(last), launch)
    padding = max((high - low) * 0.015, 0.6)
    low, high = low - padding, high + padding
    plot.view.intervalx = (low, high)

    def x_of(day: float) -> float:
        return left + (day - low) / (high - low) * (right - left)

    for day, side in zip(sorted({first, last}), ("left", "right"), strict=False):
        label = _date(day, with_year=first.year != last.year)
        small.write(plot.figure, x_of(position(day)), bottom - 4, label, ha=side, va="top")
    words = f"{content.launch_label} {_date(day_one)}"
    half = small.width(words) / 2
    centre = min(max(x_of(launch), left + half), right - half)
    small.write(plot.figure, centre, bottom + _PLOT_HEIGHT + 2, words, ha="center", va="bottom")


def _date(day: date, *, with_year: bool = False) -> str:
    return f"{day.day} {day:%b %Y}" if with_year else f"{day.day} {day:%b}"

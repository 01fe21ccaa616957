"""A chart's frame and words, measured so that nothing overlaps. This module loads Matplotlib."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date
from io import BytesIO
from typing import cast

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.backends.backend_agg import FigureCanvasAgg, RendererAgg
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, findfont, get_font
from matplotlib.legend import Legend
from matplotlib.ticker import MaxNLocator

from impact_review.review.figures import Scale, equal
from impact_review.templates.chart_content import ChartContent
from impact_review.templates.chart_marks import BLACK, Key, draw_marks, launch_position, position
from impact_review.templates.view import title_of

# Lengths are in points. On a phone 360 pixels wide, a 9-point label is 12.5 pixels high.
_WIDTH, _PLOT_HEIGHT, _MARGIN, _LINE = 259.2, 115, 7, 14
_DPI = 240
_POINTS_AN_INCH = 72
_INNER_WIDTH = _WIDTH - 2 * _MARGIN
# A legend entry's swatch with the space after it, and the space between columns.
_SWATCH, _GUTTER = 20, 9
_LONGEST_AXIS_UNIT = 4
_MOST_TITLE_CHARACTERS = 200


@dataclass(frozen=True)
class _Type:
    """One font, and the measuring of text set in it."""

    font: FontProperties
    ruler: RendererBase

    @classmethod
    def sized(cls, size: float, weight: str = "normal") -> "_Type":
        # Matplotlib ships this family, so the chart is the same on every machine.
        font = FontProperties(family=["DejaVu Sans"], size=size, weight=weight)
        return cls(font, RendererAgg(1, 1, _DPI))  # type: ignore[no-untyped-call]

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
        fits, too_long = 0, len(text)
        while too_long - fits > 1:
            middle = (fits + too_long) // 2
            if self.width(text[:middle] + ending) <= room:
                fits = middle
            else:
                too_long = middle
        return text[:fits]


def lay_out(content: ChartContent) -> Figure:
    figure = Figure(dpi=_DPI, facecolor="white")
    figure.set_layout_engine("none")
    FigureCanvasAgg(figure)
    axes = figure.add_axes((0, 0, 1, 1), facecolor="white")
    small, bold = _Type.sized(9), _Type.sized(10.5, "bold")
    legend = _legend(figure, draw_marks(axes, content), small)
    _frame(axes)
    left = _MARGIN + _value_axis(axes, content.scale, small) + 4
    plot_width = _WIDTH - _MARGIN - left
    _day_axis(axes, content, small, plot_width)

    title = _title(content, bold)
    bottom = _MARGIN + legend.get_window_extent().height * _POINTS_AN_INCH / _DPI + _LINE + 8
    height = round(bottom + _PLOT_HEIGHT + _LINE * (len(title) + 1) + _MARGIN + 3)
    figure.set_size_inches(_WIDTH / _POINTS_AN_INCH, height / _POINTS_AN_INCH)
    axes.set_position((left / _WIDTH, bottom / height, plot_width / _WIDTH, _PLOT_HEIGHT / height))
    legend.set_bbox_to_anchor((_MARGIN / _WIDTH, _MARGIN / height))
    heading = figure.text(_MARGIN / _WIDTH, 1 - _MARGIN / height, "\n".join(title), va="top")
    heading.set(fontproperties=bold.font, color=BLACK, parse_math=False, gid="title")
    return figure


def as_png(figure: Figure) -> bytes:
    # Not `savefig`, which would obey the host application's settings for size and transparency.
    png = BytesIO()
    FigureCanvasAgg(figure).print_png(png, metadata={"Software": None})  # type: ignore[no-untyped-call]
    return png.getvalue()


def _title(content: ChartContent, bold: _Type) -> list[str]:
    result = content.result
    # A title wholly in a script that the font lacks would be a row of boxes.
    if not any(each.isalnum() for each in bold.drawable(result.title)):
        result = result.model_copy(update={"title": result.name})
    return bold.wrapped(bold.drawable(title_of(result)[:_MOST_TITLE_CHARACTERS]), _INNER_WIDTH)


def _legend(figure: Figure, keys: Sequence[Key], small: _Type) -> Legend:
    labels = [small.fitted(small.drawable(label), _INNER_WIDTH - _SWATCH) for label, _ in keys]
    widths = [small.width(label) + _SWATCH for label in labels]
    half = (len(keys) + 1) // 2
    two_fit = max(widths[:half]) + _GUTTER + max(widths[half:], default=0) <= _INNER_WIDTH
    legend = figure.legend(
        # A tuple of marks is drawn as one swatch, which the type stubs do not know.
        [cast("Artist", marks) for _, marks in keys],
        [""] * len(keys),
        loc="lower left",
        ncols=2 if two_fit else 1,
        prop=small.font,
        frameon=False,
        borderpad=0,
        borderaxespad=0,
        labelspacing=0.35,
        handlelength=1.7,
        handletextpad=0.5,
        columnspacing=1,
    )
    for text, label in zip(legend.get_texts(), labels, strict=True):
        text.set(text=label, parse_math=False, color=BLACK)
    return legend


def _frame(axes: Axes) -> None:
    for side, spine in axes.spines.items():
        spine.set(visible=side == "bottom", edgecolor="#666666")
    axes.tick_params(length=0, pad=4, labelcolor=BLACK)
    axes.grid(axis="y", color="#E3E3E3", linewidth=0.5)
    axes.set_axisbelow(True)


def _value_axis(axes: Axes, scale: Scale, small: _Type) -> float:
    """Returns the width of the widest label."""
    least, most = (float(each) for each in axes.dataLim.intervaly)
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
    axes.set_yticks(ticks, labels, fontproperties=small.font, parse_math=False)
    axes.set_ylim(low, high)
    return max(map(small.width, labels), default=0)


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


def _day_axis(axes: Axes, content: ChartContent, small: _Type, plot_width: float) -> None:
    """The first and last dates go below the plot, and the launch's above it."""
    first, last, day_one = content.days[0].day, content.days[-1].day, content.brief.day_one
    launch = launch_position(content)
    low, high = min(position(first), launch), max(position(last), launch)
    padding = max((high - low) * 0.015, 0.6)
    low, high = low - padding, high + padding
    axes.set_xlim(low, high)
    ends = sorted({first, last})
    labels = [_date(day, with_year=first.year != last.year) for day in ends]
    axes.set_xticks([position(day) for day in ends], labels, fontproperties=small.font)
    for label, side in zip(axes.get_xticklabels(), ("left", "right"), strict=False):
        label.set(horizontalalignment=side)

    words = f"{content.launch_label} {_date(day_one)}"
    half = small.width(words) / 2 / plot_width
    centre = min(max((launch - low) / (high - low), half), 1 - half)
    text = axes.text(centre, 1.02, words, transform=axes.transAxes, ha="center", va="bottom")
    text.set(fontproperties=small.font, color=BLACK)


def _date(day: date, *, with_year: bool = False) -> str:
    return f"{day.day} {day:%b %Y}" if with_year else f"{day.day} {day:%b}"

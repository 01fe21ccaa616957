"""Shapes and words into a PNG.

This uses Matplotlib's rasteriser alone. Its figures and artists cost several times as much, and
obey whatever style the host application has set.
"""

from dataclasses import dataclass, field
from functools import cache, lru_cache
from io import BytesIO
from itertools import combinations
from typing import Any

import numpy as np
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.colors import to_rgb
from matplotlib.markers import MarkerStyle
from matplotlib.path import Path
from matplotlib.transforms import Affine2D
from numpy.typing import NDArray
from PIL import Image

from impact_review.charts.lettering import DPI, PIXELS_A_POINT, Lettering
from impact_review.charts.marks import Colour, Mark

_TO_PIXELS = Affine2D().scale(PIXELS_A_POINT)
# Pillow finds a palette's nearest colour roughly, and could take one paler than this for white.
_PALEST = 244


@dataclass(frozen=True)
class Words:
    lettering: Lettering
    # Where the baseline starts.
    x: float
    y: float


@dataclass
class Picture:
    """Lengths are in points, from the bottom left corner."""

    width: float
    height: float = 0
    marks: list[Mark] = field(default_factory=list)
    words: list[Words] = field(default_factory=list)

    def write(self, lettering: Lettering, x: float, y: float) -> None:
        self.words.append(Words(lettering, x, y))


def as_png(picture: Picture) -> bytes:
    renderer, painted, image = _surfaces(_pixels(picture.width), _pixels(picture.height))
    painted.fill(255)
    for mark in sorted(picture.marks, key=lambda each: each.style.layer):
        _paint(renderer, mark)
    image.frombytes(painted, "raw", "RGBX")
    for each in picture.words:
        left, top = each.x + each.lettering.left, picture.height - each.y - each.lettering.top
        image.paste(Colour.BLACK, (_pixels(left), _pixels(top)), each.lettering.ink)
    # With a palette, encoding takes a quarter of the time, and the file is half the size.
    png = BytesIO()
    image.quantize(palette=_palette(), dither=Image.Dither.NONE).save(png, "png", compress_level=1)
    return png.getvalue()


@lru_cache(4)
def _surfaces(width: int, height: int) -> tuple[RendererAgg, NDArray[np.uint8], Image.Image]:
    """Used again, since fresh memory of this size costs more than painting it."""
    renderer: Any = RendererAgg(width, height, DPI)  # type: ignore[no-untyped-call]
    return renderer, np.asarray(renderer.buffer_rgba()), Image.new("RGB", (width, height))


def _pixels(points: float) -> int:
    return round(points * PIXELS_A_POINT)


def _paint(renderer: RendererAgg, mark: Mark) -> None:
    style, pen = mark.style, renderer.new_gc()
    pen.set_foreground(style.colour)
    pen.set_linewidth(style.width)
    pen.set_dashes(0, style.dashes)
    fill = to_rgb(style.fill) if style.fill else None
    if style.hatch:
        pen.set_hatch(style.hatch)
        pen.set_hatch_color((*to_rgb(style.colour), 1))
        pen.set_hatch_linewidth(1)
    path = Path.make_compound_path(*(Path(np.array(each)) for each in mark.strokes))
    if style.marker:
        marker = MarkerStyle(style.marker)
        sized = marker.get_transform() + Affine2D().scale(style.size * PIXELS_A_POINT)
        renderer.draw_markers(pen, marker.get_path(), sized, path, _TO_PIXELS, fill)
    else:
        renderer.draw_path(pen, path, _TO_PIXELS, fill)  # type: ignore[no-untyped-call]


@cache
def _palette() -> Image.Image:
    """Every colour, and the blends that smooth its edges: finely against white, where most are."""
    inks = [np.array(to_rgb(each)) * 255 for each in Colour if each != Colour.WHITE]
    tints = [tint for ink in inks for tint in np.linspace(ink, 255, 12) if tint.min() <= _PALEST]
    blends = [each for pair in combinations(inks, 2) for each in np.linspace(*pair, 4)[1:-1]]
    palette = Image.new("P", (1, 1))
    palette.putpalette(np.rint([(255, 255, 255), *tints, *blends]).astype(np.uint8).tobytes())
    return palette

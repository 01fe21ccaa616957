"""Words in a font, measured and cut to fit. This module loads Matplotlib."""

from bisect import bisect_right
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from matplotlib import get_data_path
from matplotlib.ft2font import FT2Font, LoadFlags
from PIL import Image

# Lengths are in points. On a phone 360 pixels wide, a 9-point label is 12.5 pixels high.
DPI = 240
PIXELS_A_POINT = DPI / 72
# FreeType's unit of length.
_PARTS_OF_A_PIXEL = 64


@dataclass(frozen=True)
class Lettering:
    """A line of text as ink, and where the ink lies from the start of its baseline."""

    text: str
    ink: Image.Image
    left: float
    top: float

    @property
    def width(self) -> float:
        return self.left + self.ink.width / PIXELS_A_POINT

    @property
    def bottom(self) -> float:
        return self.top - self.ink.height / PIXELS_A_POINT


class Font:
    """Text goes straight to FreeType, so nothing in it is ever read as markup."""

    def __init__(self, file: str, size: float) -> None:
        # Matplotlib ships these files, so the chart is the same on every machine.
        self._face = FT2Font(str(Path(get_data_path(), "fonts", "ttf", file)))
        self._face.set_size(size, DPI)

    @lru_cache(200)  # noqa: B019  There are two fonts, and both are kept anyway.
    def set(self, text: str) -> Lettering:
        face = self._face
        face.set_text(text := self.drawable(text), flags=LoadFlags.NO_HINTING)
        face.draw_glyphs_to_bitmap()
        # The face draws its next words over this image.
        ink = Image.fromarray(face.get_image()).copy()
        left = face.get_bitmap_offset()[0] // _PARTS_OF_A_PIXEL
        top = (face.get_width_height()[1] - face.get_descent()) // _PARTS_OF_A_PIXEL + 1
        return Lettering(text, ink, left / PIXELS_A_POINT, top / PIXELS_A_POINT)

    def drawable(self, text: str) -> str:
        """Boxes for glyphs the font lacks: silencing the warning instead is not thread-safe."""
        spaced = " ".join(text.split())
        return "".join(each if self._face.get_char_index(ord(each)) else "□" for each in spaced)

    def fitted(self, text: str, room: float) -> Lettering:
        whole = self.set(text)
        return whole if whole.width <= room else self.set(self._start(whole.text, room, "…") + "…")

    def wrapped(self, text: str, room: float) -> list[Lettering]:
        """At most two lines."""
        if (whole := self.set(text)).width <= room:
            return [whole]
        start = self._start(whole.text, room)
        first = whole.text[: len(start) + 1].rpartition(" ")[0] or start
        return [self.set(first), self.fitted(whole.text[len(first) :], room)]

    def _start(self, text: str, room: float, ending: str = "") -> str:
        """The longest start of `text` that fits in `room`, with `ending` after it."""
        lengths = range(1, len(text))
        fits = bisect_right(lengths, room, key=lambda n: self.set(text[:n] + ending).width)
        return text[:fits].rstrip()


SMALL, BOLD = Font("DejaVuSans.ttf", 9), Font("DejaVuSans-Bold.ttf", 10.5)

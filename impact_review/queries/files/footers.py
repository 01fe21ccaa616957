"""Rows under the header that are not the table's: its totals, and whatever follows it."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

from impact_review.queries.files.columns import TOTAL
from impact_review.queries.files.dates import has_a_day
from impact_review.queries.files.layout import FileLayout, is_a_value
from impact_review.queries.files.spellings import NO_VALUE

FILLED_LINE = re.compile(r'^.*[^\s,;|"].*', re.MULTILINE)
# How many characters from the end of a file its footer is looked for.
TAIL = 10_000

_GAP = re.compile(r"\n[ \t,;|]*\n\Z")
_ROWS_TO_JUDGE_BY = 3


@dataclass(frozen=True)
class Footers:
    layout: FileLayout

    def start_in(self, text: str) -> int | None:
        """Of the first total, note or header that has no row of the table below it."""
        start, tail = None, max(0, len(text) - TAIL)
        for line in reversed(list(FILLED_LINE.finditer(text, tail))):
            cells = self.layout.cells_of(line[0])
            if any(map(has_a_day, self._dates_in(cells))):
                break
            is_inside_a_cell = text.count('"', line.start()) % 2 == 1
            follows_a_gap = bool(_GAP.search(text, tail, line.start()))
            is_not_data = self.is_a_total(cells) or self._is_a_note(cells, follows_a_gap)
            if is_not_data and not is_inside_a_cell:
                start = line.start()
            elif not self._dated:
                break  # With no dates to go by, any other row may be the table's.
        return start

    def is_a_total(self, cells: Sequence[str]) -> bool:
        """Among labels the word is just one more, unless its row also lacks the date."""
        words = [place for place, cell in enumerate(cells) if re.fullmatch(TOTAL, cell)]
        if not words or any(map(has_a_day, cells)):
            return False
        is_out_of_place = words[0] >= len(self.layout.names) or self._holds(words[0], is_a_value)
        return is_out_of_place or not all(self._dates_in(cells))

    def _is_a_note(self, cells: Sequence[str], follows_a_gap: bool) -> bool:
        """A row with a figure is data, however odd, so it is refused and not skipped."""
        if any(is_a_value(each) and not has_a_day(each) for each in cells):
            return False
        has_words_for_a_date = any(each.upper() not in NO_VALUE for each in self._dates_in(cells))
        if follows_a_gap:
            return has_words_for_a_date or len(cells) != len(self.layout.names)
        return has_words_for_a_date and not any(cells[1:])

    def _dates_in(self, cells: Sequence[str]) -> list[str]:
        return [_cell(cells, place) for place in self._dated]

    @cached_property
    def _dated(self) -> list[int]:
        return [place for place in range(len(self.layout.names)) if self._holds(place, has_a_day)]

    def _holds(self, place: int, is_such: Callable[[str], bool]) -> bool:
        column = [cell for row in self._first_rows if (cell := _cell(row, place))]
        return bool(column) and all(map(is_such, column))

    @cached_property
    def _first_rows(self) -> list[list[str]]:
        rows = (it for it in self.layout.rows if not any(re.fullmatch(TOTAL, cell) for cell in it))
        return list(rows)[:_ROWS_TO_JUDGE_BY]


def _cell(cells: Sequence[str], place: int) -> str:
    return cells[place] if place < len(cells) else ""

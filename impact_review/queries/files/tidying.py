"""A file's rows without what surrounds them: titles, comments, totals and further tables."""

import csv
import io
import re
from dataclasses import dataclass, field, replace
from typing import Self

from impact_review.queries.files.columns import Unreadable
from impact_review.queries.files.layout import FileLayout, is_a_comment, is_worded
from impact_review.queries.files.usage import Usage
from impact_review.queries.numbers import quoted

_SPACES_ONLY = re.compile(r"\n[ \t]+(?=\n|\Z)")
_STARTS_WITH_A_HASH = re.compile(r'^"?#(?!\w).*\n?', re.MULTILINE)
_FILLED_LINE = re.compile(r'^.*[^\s,;|"].*', re.MULTILINE)
_TAIL = 10_000


@dataclass
class Body:
    layout: FileLayout
    # The rows under the header.
    text: str
    # What was done to them that a reader of the figures should know.
    notes: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, text: str, layout: FileLayout, usage: Usage) -> Self:
        below = "".join(text.split("\n", layout.header_line)[layout.header_line :])
        body = cls(layout, _SPACES_ONLY.sub("\n", f"\n{below}").lstrip("\n"))
        if len(layout.names) > 1 and "#" in below:
            body._keep_the_first_table()
        body._drop_totals()
        if needs_unpivoting(layout, usage):
            body._unpivot()
        return body

    def _keep_the_first_table(self) -> None:
        kept, start, quotes, counted = [], 0, 0, 0
        for line in _STARTS_WITH_A_HASH.finditer(self.text):
            quotes += self.text.count('"', counted, line.start())
            counted = line.start()
            is_inside_a_cell = quotes % 2 == 1
            if is_inside_a_cell or not is_a_comment(self.layout.cells_of(line[0])):
                continue
            kept.append(self.text[start : line.start()])
            start = line.end()
            following = _FILLED_LINE.search(self.text, start)
            cells = self.layout.cells_of(following[0]) if following else []
            if cells and not is_a_comment(cells) and self._starts_a_table(cells):
                self.notes.append(
                    f"there are several tables, and only the one on line {self.layout.header_line} "
                    "was read. To read another, save it as a file of its own."
                )
                start = len(self.text)
                break
        self.text = "".join([*kept, self.text[start:]])

    def _starts_a_table(self, cells: list[str]) -> bool:
        has_no_figure = not any(re.match(r"\W*\d", each) for each in cells)
        return is_worded(cells) and has_no_figure and not self.layout.is_a_total(cells)

    def _drop_totals(self) -> None:
        last = list(_FILLED_LINE.finditer(self.text, max(0, len(self.text) - _TAIL)))[-1:]
        for line in filter(None, [*last, _FILLED_LINE.search(self.text)]):
            if self.layout.is_a_total(self.layout.cells_of(line[0])):
                self.text = self.text[: line.start()] + self.text[line.end() :]
                self.notes.append(f"the row {quoted(line[0])} was skipped as a total.")

    def _unpivot(self) -> None:
        names, places = self.layout.names, self.layout.date_places
        page = io.StringIO()
        writer = csv.writer(page, delimiter=self.layout.separator, lineterminator="\n")
        for row in csv.reader(io.StringIO(self.text), delimiter=self.layout.separator):
            if not any(row):
                continue
            if len(row) != len(names):
                raise uneven(self.layout.separator.join(row), self.layout)
            writer.writerows([*row[: places[0]], names[at], row[at]] for at in places)
        self.text = page.getvalue()
        labels = [name or f"label_{at}" for at, name in enumerate(names[: places[0]], 1)]
        self.layout = replace(self.layout, names=[*labels, "day", "value"])
        self.notes.append('the column for each date was read as rows, of "day" and "value".')


def needs_unpivoting(layout: FileLayout, usage: Usage) -> bool:
    """A query that takes the dates' columns as they are gets them as they are."""
    dates = {layout.names[place].lower() for place in layout.date_places}
    return bool(dates) and not usage.unpivots and not dates & usage.names


def uneven(line: str | None, layout: FileLayout) -> Unreadable:
    row = f"the row {quoted(line)}" if line and line.strip() else "a row"
    return Unreadable(
        f"{row} does not have the {len(layout.names)} cells of the header on line "
        f"{layout.header_line}. Delete it if it is a note, or look for a stray quote or separator. "
        "If the file has several tables, save each as a file of its own."
    )

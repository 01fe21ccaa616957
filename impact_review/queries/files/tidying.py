"""A file's rows without what surrounds them: titles, comments, totals and further tables."""

import csv
import io
import re
from dataclasses import dataclass, field, replace
from typing import Self

from impact_review.queries.files.columns import TOTAL, Unreadable
from impact_review.queries.files.footers import FILLED_LINE, Footers
from impact_review.queries.files.layout import FileLayout, is_a_comment, is_worded
from impact_review.queries.files.usage import Usage
from impact_review.queries.numbers import quoted
from impact_review.text.english import counted

_SPACES_ONLY = re.compile(r"\n[ \t]+(?=\n|\Z)")
_STARTS_WITH_A_HASH = re.compile(r'^"?#(?!\w).*\n?', re.MULTILINE)


@dataclass
class Body:
    layout: FileLayout
    # The rows under the header.
    text: str
    # What was done to them that a reader of the figures should know.
    notes: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, text: str, layout: FileLayout, usage: Usage) -> Self:
        *above, below = f"{text}\n".split("\n", layout.header_line)
        body = cls(layout, _SPACES_ONLY.sub("\n", f"\n{below}").lstrip("\n"))
        if len(layout.names) > 1 and "#" in below:
            body._keep_the_first_table()
        body._drop_repeats_of(above[-1])
        body._drop_totals_and_notes()
        if needs_unpivoting(layout, usage):
            body._unpivot()
        return body

    def _keep_the_first_table(self) -> None:
        kept, start, quotes, seen = [], 0, 0, 0
        for line in _STARTS_WITH_A_HASH.finditer(self.text):
            quotes += self.text.count('"', seen, line.start())
            seen = line.start()
            is_inside_a_cell = quotes % 2 == 1
            if is_inside_a_cell or not is_a_comment(self.layout.cells_of(line[0])):
                continue
            kept.append(self.text[start : line.start()])
            start = line.end()
            following = FILLED_LINE.search(self.text, start)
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
        return is_worded(cells) and has_no_figure and not Footers(self.layout).is_a_total(cells)

    def _drop_repeats_of(self, header: str) -> None:
        """As in exports that were joined end to end. After a gap, it may head another table."""
        self.text, repeats = re.subn(rf"(?<=.\n){re.escape(header)}\n", "", self.text)
        if repeats:
            self._skipped(header, "a repeat of the header")

    def _drop_totals_and_notes(self) -> None:
        footers, cells_of = Footers(self.layout), self.layout.cells_of
        if (start := footers.start_in(self.text)) is not None:
            first, *more = FILLED_LINE.findall(self.text, start)
            self.text = self.text[:start]
            what = "a total" if footers.is_a_total(cells_of(first)) else "a note or another table"
            below = f", with the {counted(len(more), 'row')} below it" if more else ""
            self._skipped(first, what + below)
        while (line := FILLED_LINE.search(self.text)) and footers.is_a_total(cells_of(line[0])):
            self.text = self.text[line.end() :]
            self._skipped(line[0], "a total")

    def _skipped(self, row: str, taken_for: str) -> None:
        self.notes.append(f"the row {quoted(row)} was skipped as {taken_for}.")

    def _unpivot(self) -> None:
        names, places = self.layout.names, self.layout.date_places
        page = io.StringIO()
        writer = csv.writer(page, delimiter=self.layout.separator, lineterminator="\n")
        separator = self.layout.separator
        rows = [row for row in csv.reader(io.StringIO(self.text), delimiter=separator) if any(row)]
        for row in rows:
            if len(row) != len(names):
                raise uneven(separator.join(row), self.layout)
            if len(rows) > 1 and row in (rows[0], rows[-1]) and re.fullmatch(TOTAL, row[0].strip()):
                self._skipped(separator.join(row), "a total")
            else:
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

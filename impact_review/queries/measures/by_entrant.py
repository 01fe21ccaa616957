"""Measures that follow each unit from its entry: its first row, or its first exposure to a flag."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from impact_review.queries.measures.by_day import capped, mean_of, times_as_many
from impact_review.queries.measures.times import Times
from impact_review.queries.measures.writer import Writer, enclosed, labelled, select
from impact_review.review.measure import BEFORE_LAUNCH, SEVERAL_VARIANTS, Measure, Rows


@dataclass(frozen=True)
class Entrants:
    writer: Writer
    measure: Measure
    entry: Rows
    within: int
    # In an experiment, where `entry` is the table of exposures.
    flag: str | None = None

    def query(self) -> str:
        entrants = self._exposed() if self.flag else self._first_rows()
        if self.measure.form in ("count", "sum", "value"):
            units, figures = self._totals(entrants)
        elif self.measure.form == "adoption" and self.measure.days > 1:
            units, figures = self._days_of_use(entrants)
        else:
            units, figures = self._steps(entrants)
        day = self._times.day("entered_at")
        if self.flag:
            # They are in no arm, and are returned only so that the brief can count them.
            day = f"CASE WHEN {self._is_early} THEN :start ELSE {day} END"
        keys = [f"{day} AS day", *(f"{it} AS {it.partition('_')[2]}" for it in self._labels)]
        return select([*keys, *figures], units, group_by=len(keys))

    @cached_property
    def _times(self) -> Times:
        return self.writer.times_of(self.entry, *self.measure.counted)

    @property
    def _is_early(self) -> str:
        return f"entered_at < {self._times.bound('start')}"

    @property
    def _labels(self) -> list[str]:
        return [*self.writer.segment, "unit_variant"] if self.flag else self.writer.segment

    def _first_rows(self) -> str:
        writer, unit, segment = self.writer, "row_unit AS entrant", self.writer.segment
        if writer.tables[self.entry.table].describes_units:
            where = writer.has_unit(self.entry)
            rows = writer.read("entry_rows", self.entry, self._columns(), where=where)
            return writer.step("entrants", select([unit, "row_time AS entered_at", *segment], rows))
        is_new = [f"entered_at >= {self._times.bound('start')}"]
        return writer.step("entrants", select([unit, "entered_at", *segment], self._ever(), is_new))

    def _exposed(self) -> str:
        writer, table = self.writer, self.writer.tables[self.entry.table]
        variant = enclosed(str(table.variant))
        where = [writer.is_among(enclosed(str(table.flag)), [str(self.flag)])]
        units = self._ever([*where, f"{variant} IS NOT NULL"], variant)
        arm = (
            f"CASE WHEN {self._is_early} THEN '{BEFORE_LAUNCH}'\n"
            f"            WHEN least_variant <> greatest_variant THEN '{SEVERAL_VARIANTS}'\n"
            "            ELSE least_variant END AS unit_variant"
        )
        columns = ["row_unit AS entrant", "entered_at", *writer.segment, arm]
        return writer.step("entrants", select(columns, units))

    def _ever(self, where: Sequence[str] = (), variant: str | None = None) -> str:
        """Each unit's first row in all of history, with the segment of that row."""
        writer, columns, figures = self.writer, self._columns(), {"entered_at": "MIN(row_time)"}
        if variant:
            columns["row_variant"] = writer.spellings.as_text.format(variant)
            figures |= {"least_variant": "MIN(row_variant)", "greatest_variant": "MAX(row_variant)"}
        where = [*where, *writer.has_unit(self.entry)]
        rows = writer.read(
            "entry_rows", self.entry, columns, where=where, start=None, for_by_unit=True
        )
        dimensions = {writer.segment_by, writer.only_in and writer.only_in[0]}
        if dimensions & writer.tables[self.entry.table].dimensions.keys():
            # Databases differ on where a NULL sorts, and on whether FIRST_VALUE skips it.
            segment = labelled(f"{rows}.row_segment")
            first = (
                f"FIRST_VALUE({segment}) OVER (\n"
                f"         PARTITION BY row_unit ORDER BY row_time, {segment}\n"
                "         ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) AS row_segment"
            )
            rows = writer.step("first_segments", select([*columns, first], rows))
        return writer.by_unit("first_rows", self.entry, rows, writer.segment, **figures)

    def _columns(self, rows: Rows | None = None) -> dict[str, str]:
        rows = rows or self.entry
        return {"row_unit": self.writer.unit(rows), "row_time": self.writer.time(rows, self._times)}

    def _steps(self, units: str) -> tuple[str, list[str]]:
        times: list[str] = []
        for number, rows in enumerate(self.measure.counted, 1):
            later = self._later_rows(f"step_{number}_rows", rows)
            first = f"MIN({{}}) AS step_{number}_at"
            units = self._for_each_unit(f"reached_{number}", units, later, first, "row_time", times)
            times.append(f"step_{number}_at")
        steps = [f"COUNT({each}) AS {each.removesuffix('_at')}" for each in times[:-1]]
        return units, [f"COUNT({times[-1]}) AS numerator", "COUNT(*) AS denominator", *steps]

    def _totals(self, entrants: str) -> tuple[str, list[str]]:
        measure, counted = self.measure, self.measure.counted[0]
        as_number = self.writer.spellings.as_number.format
        if measure.sum:
            value = as_number(enclosed(measure.sum))
            rows = self._later_rows("counted_rows", counted, row_value=value)
            total, of = "COALESCE(SUM({}), 0) AS unit_total", "row_value"
        else:
            rows = self._later_rows("counted_rows", counted)
            total, of = as_number("COUNT({})") + " AS unit_total", "row_time"
        figures = mean_of(
            self.writer, times_as_many(capped("unit_total", measure.cap), measure.times)
        )
        return self._for_each_unit("unit_totals", entrants, rows, total, of), figures

    def _days_of_use(self, entrants: str) -> tuple[str, list[str]]:
        used = self.measure.counted[0]
        rows = self._later_rows("use_rows", used, row_day=self.writer.day(used))
        days = "COUNT(DISTINCT {}) AS days_of_use"
        adopters = f"COUNT(CASE WHEN days_of_use >= {self.measure.days} THEN 1 END)"
        figures = [f"{adopters} AS numerator", "COUNT(*) AS denominator"]
        return self._for_each_unit("unit_uses", entrants, rows, days, "row_day"), figures

    def _later_rows(self, name: str, rows: Rows, **more: str) -> str:
        # A day more each way allows for a clock change.
        start, end = max(self.measure.after - 1, 0), self.within + 1
        return self.writer.read_plain(name, rows, self._columns(rows) | more, start=start, end=end)

    def _for_each_unit(
        self, name: str, units: str, rows: str, figure: str, of: str, reached: Sequence[str] = ()
    ) -> str:
        """A `figure` of one column of the rows in each unit's window, since its last step."""
        opens = reached[-1] if reached else self._times.later("entered_at", self.measure.after)
        closes = self._times.later("entered_at", self.within)
        on, in_window = ["row_unit = entrant"], [f"row_time >= {opens}", f"row_time < {closes}"]
        if self.writer.spellings.joins_on_times:
            on += in_window
        else:
            of = f"CASE WHEN {' AND '.join(in_window)} THEN {of} END"
        keys = ["entrant", "entered_at", *self._labels, *reached]
        joined = self.writer.left_join(units, rows, *on)
        return self.writer.step(
            name, select([*keys, figure.format(of)], joined, group_by=len(keys))
        )

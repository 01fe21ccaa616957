"""Measures that follow each unit from its entry: its first row, or its first exposure to a flag.

Rows are joined on the unit alone, and their times are tested in a CASE. Every database gets that
right, including ClickHouse, whose LEFT JOIN gives defaults in place of NULLs.
"""

from dataclasses import dataclass
from functools import cached_property

from impact_review.queries.measures.by_day import capped, times_as_many
from impact_review.queries.measures.times import Times
from impact_review.queries.measures.writer import Writer, enclosed, select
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
        day, labels = self._times.day("entered_at"), self._labels
        if self.flag:
            # They are in no arm, and are returned only so that the brief can count them.
            is_early = f"entered_at < {self._times.bound('start')}"
            day = f"CASE WHEN {is_early} THEN :start ELSE {day} END"
        keys = [f"{day} AS day", *(f"unit_{each} AS {each}" for each in labels)]
        return select([*keys, *figures], units, group_by=len(keys))

    @cached_property
    def _times(self) -> Times:
        return self.writer.times_of(self.entry, *self.measure.counted)

    @property
    def _labels(self) -> list[str]:
        segment = ["segment"] if self.writer.segment_by else []
        return [*segment, "variant"] if self.flag else segment

    def _first_rows(self) -> str:
        writer = self.writer
        segment = ["row_segment AS unit_segment"] if writer.segment_by else []
        if writer.tables[self.entry.table].describes_units:
            columns = ["row_unit AS entrant", *segment, "row_time AS entered_at"]
            return writer.step("entrants", select(columns, self._entry_rows({}, [], start=0)))
        columns = ["row_unit AS entrant", *segment, "MIN(row_time) AS entered_at"]
        first = select(columns, self._entry_rows({}, [], start=None), group_by=len(columns) - 1)
        is_new = f"MIN(row_time) >= {self._times.bound('start')}"
        return writer.step("entrants", f"{first}\nHAVING {is_new}")

    def _exposed(self) -> str:
        writer, table = self.writer, self.writer.tables[self.entry.table]
        variant = enclosed(str(table.variant))
        of_the_flag = [writer.is_among(enclosed(str(table.flag)), [str(self.flag)])]
        rows = self._entry_rows(
            {"row_variant": writer.spellings.as_text.format(variant)},
            [*of_the_flag, f"{variant} IS NOT NULL"],
            start=None,
        )
        arm = (
            f"CASE WHEN MIN(row_time) < {self._times.bound('start')} THEN '{BEFORE_LAUNCH}'\n"
            f"            WHEN MIN(row_variant) <> MAX(row_variant) THEN '{SEVERAL_VARIANTS}'\n"
            "            ELSE MIN(row_variant) END"
        )
        keys = [
            "row_unit AS entrant",
            *(["row_segment AS unit_segment"] if writer.segment_by else []),
        ]
        columns = [*keys, "MIN(row_time) AS entered_at", f"{arm} AS unit_variant"]
        return writer.step("entrants", select(columns, rows, group_by=len(keys)))

    def _entry_rows(self, more: dict[str, str], where: list[str], start: int | None) -> str:
        """Each has the segment of its unit's first row."""
        writer, unit = self.writer, self.writer.unit(self.entry)
        columns = {"row_unit": unit, "row_time": writer.time(self.entry, self._times)} | more
        where = [*where, f"{unit} IS NOT NULL"]
        rows = writer.read("entry_rows", self.entry, columns, where=where, start=start)
        table, used = (
            writer.tables[self.entry.table],
            {writer.segment_by, *(writer.only_in or ())[:1]},
        )
        if table.describes_units or not used & table.dimensions.keys():
            return rows
        first = (
            "FIRST_VALUE(row_segment) OVER "
            "(PARTITION BY row_unit ORDER BY row_time, row_segment ROWS UNBOUNDED PRECEDING)"
        )
        return writer.step("first_segments", select([*columns, f"{first} AS row_segment"], rows))

    def _steps(self, units: str) -> tuple[str, list[str]]:
        times: list[str] = []
        for number, rows in enumerate(self.measure.counted, 1):
            since = times[-1] if times else None
            first = f"MIN(CASE WHEN {self._in_window(since)} THEN row_time END) AS step_{number}_at"
            joined = self._later_rows(f"step_{number}_rows", rows)
            units = self._for_each_unit(f"reached_{number}", units, joined, first, times)
            times.append(f"step_{number}_at")
        steps = [f"COUNT({each}) AS {each.removesuffix('_at')}" for each in times[:-1]]
        return units, [f"COUNT({times[-1]}) AS numerator", "COUNT(*) AS denominator", *steps]

    def _totals(self, entrants: str) -> tuple[str, list[str]]:
        measure, more = self.measure, {}
        if measure.sum:
            more["row_value"] = self.writer.spellings.as_number.format(enclosed(measure.sum))
        rows = self._later_rows("counted_rows", measure.counted[0], more)
        amount = "COALESCE(row_value, 0)" if more else "1"
        total = f"SUM(CASE WHEN {self._in_window()} THEN {amount} ELSE 0 END) AS unit_total"
        value = times_as_many(capped("unit_total", measure.cap), measure.times)
        figures = [f"SUM({value}) AS numerator", "COUNT(*) AS denominator"]
        figures.append(f"SUM({value} * {value}) AS sum_squares")
        return self._for_each_unit("unit_totals", entrants, rows, total), figures

    def _days_of_use(self, entrants: str) -> tuple[str, list[str]]:
        used = self.measure.counted[0]
        rows = self._later_rows("use_rows", used, {"row_day": self.writer.day(used)})
        days = f"COUNT(DISTINCT CASE WHEN {self._in_window()} THEN row_day END) AS days_of_use"
        adopters = f"COUNT(CASE WHEN days_of_use >= {self.measure.days} THEN 1 END)"
        figures = [f"{adopters} AS numerator", "COUNT(*) AS denominator"]
        return self._for_each_unit("unit_uses", entrants, rows, days), figures

    def _later_rows(self, name: str, rows: Rows, more: dict[str, str] | None = None) -> str:
        columns = {
            "row_unit": self.writer.unit(rows),
            "row_time": self.writer.time(rows, self._times),
        }
        # A day more each way allows for a clock change.
        start, end = max(self.measure.after - 1, 0), self.within + 1
        return self.writer.read_plain(name, rows, columns | (more or {}), start=start, end=end)

    def _in_window(self, since: str | None = None) -> str:
        first = since or self._times.later("entered_at", self.measure.after)
        return f"row_time >= {first} AND row_time < {self._times.later('entered_at', self.within)}"

    def _for_each_unit(
        self, name: str, units: str, rows: str, figure: str, kept: list[str] | None = None
    ) -> str:
        keys = ["entrant", "entered_at", *(f"unit_{each}" for each in self._labels), *(kept or ())]
        joined = f"{units}\nLEFT JOIN {rows} ON row_unit = entrant"
        return self.writer.step(name, select([*keys, figure], joined, group_by=len(keys)))

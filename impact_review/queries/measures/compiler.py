"""A measure, and all that follows from it, as the keys of a metric."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from impact_review.queries.measures import by_day
from impact_review.queries.measures.by_entrant import Entrants
from impact_review.queries.measures.dates import first_exposure, freshness
from impact_review.queries.measures.writer import Writer
from impact_review.review.measure import Compiled, Experiment, Measure, RawTable, Rows
from impact_review.review.metric import Control, Kind

_BY_DAY = {
    "count": by_day.total,
    "sum": by_day.total,
    "average": by_day.average,
    "percentile": by_day.percentile,
    "active": by_day.active,
    "adoption": by_day.adoption,
}
_RUNNING = """\
-- The share on a day is the sum of the numerators so far, over that of the denominators.
-- This is run for the days since launch, and again for as many days before it.
"""


@dataclass(frozen=True)
class Compiler:
    measure: Measure
    dialect: str
    # Those that the measure reads, and those that describe their units.
    tables: Mapping[str, RawTable]
    # Given only if the measure is to be compared by variant.
    experiment: Experiment | None = None

    def keys(
        self, segment_by: str | None, launched_in: Sequence[str], explain_by: Sequence[str]
    ) -> dict[str, Any]:
        measure, experiment = self.measure, self.experiment
        only_in = (segment_by, launched_in) if segment_by and launched_in else None
        exposed = experiment and first_exposure(self._writer(), self._exposures, experiment.flag)
        compiled = Compiled(
            segment_by=segment_by,
            breakdowns={each: self._sql(each, only_in) for each in explain_by},
            steps=tuple(each.label for each in measure.to) if measure.to[1:] else (),
            times=measure.times or 1,
            adds_up=measure.form != "percentile",
            running=self.is_running,
            first_exposure=exposed,
        )
        # A flag's exposures stop when its test does, which must not pass for late data.
        timed = measure.counted if experiment else self.rows
        return {
            "kind": self.kind,
            "sql": self._sql(segment_by if launched_in else None),
            "freshness": freshness(self._writer(), dict.fromkeys(each.table for each in timed)),
            "absent_days": "missing" if measure.form == "percentile" else "zero",
            "matures_after": self._within or 0,
            "ramp_days": measure.days - 1 if self.kind == "level" else 0,
            "control": experiment and Control.of(experiment),
            "compiled": compiled,
        }

    @property
    def kind(self) -> Kind:
        form = self.measure.form
        if form in ("conversion", "adoption") or (form == "active" and self.experiment):
            return "share"
        if form in ("average", "value") or self.measure.per or self.experiment:
            return "mean"
        return "count" if form == "count" else "level"

    @property
    def is_running(self) -> bool:
        return self.measure.form == "adoption" and not self.experiment

    @property
    def rows(self) -> tuple[Rows, ...]:
        """All that it reads. Those that give its units come first."""
        base = self._exposures if self.experiment else self.measure.base
        return (base, *self.measure.counted) if base else self.measure.counted

    @property
    def dimensions(self) -> list[str]:
        """A rate for each active unit has only those that both its sides have."""
        has_two_sides = self.measure.per and not self.experiment
        first, *others = map(self._dimensions_of, self.rows if has_two_sides else self.rows[:1])
        return [name for name in first if all(name in each for each in others)]

    def _dimensions_of(self, rows: Rows) -> list[str]:
        table = self.tables[rows.table]
        describing = [it for it in self.tables.values() if it.describes_units and table.unit]
        return list(dict.fromkeys(name for it in (table, *describing) for name in it.dimensions))

    @property
    def _exposures(self) -> Rows:
        return Rows(table=next(name for name, table in self.tables.items() if table.flag))

    @property
    def _within(self) -> int | None:
        return self.measure.within or (self.experiment.within if self.experiment else None)

    def _writer(
        self, segment_by: str | None = None, only_in: tuple[str, Sequence[str]] | None = None
    ) -> Writer:
        return Writer(self.dialect, self.tables, segment_by, only_in)

    def _sql(self, segment_by: str | None, only_in: tuple[str, Sequence[str]] | None = None) -> str:
        writer, measure = self._writer(segment_by, only_in), self.measure
        if self._within:
            flag = self.experiment.flag if self.experiment else None
            return writer.query(Entrants(writer, measure, self.rows[0], self._within, flag).query())
        sql = writer.query(_BY_DAY[measure.form](writer, measure))
        return _RUNNING + sql if self.is_running else sql

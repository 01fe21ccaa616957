"""Turns a metric's `measure` into its SQL, when a review is loaded."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from pydantic import TypeAdapter

from impact_review.errors import ImpactReviewError
from impact_review.queries.measures.compiler import Compiler
from impact_review.review.measure import (
    MAX_DIMENSIONS,
    Experiment,
    Measure,
    Origin,
    RawTable,
    as_a_key,
)
from impact_review.review.metric import Metric
from impact_review.review_files.document import KeyMistakeError
from impact_review.review_files.tables import Tables, problem_with
from impact_review.text.english import listed
from impact_review.text.fields import nearest

_MOVEMENTS = ("rise", "fall", "rises_at_most", "falls_at_most")
_PERCENT = re.compile(r"(?i).*(%|per ?cent)\s*")


def can_follow_an_exposure(measure: Measure, tables: Mapping[str, RawTable]) -> bool:
    """Not a sign-up, for one: a unit has had its only one before it is exposed."""
    counted = [tables[each.table] for each in measure.counted]
    is_of_units = all(each.unit and not each.describes_units for each in counted)
    return is_of_units and measure.form not in ("average", "percentile")


@dataclass(frozen=True)
class MeasureLoader:
    tables: Tables
    # The metric's, with the library's among them.
    keys: dict[str, Any]
    measure: Measure
    experiment: Experiment | None = None
    # Whether its target is the library's, and so was not written with an experiment in mind.
    inherits_its_target: bool = False

    def expanded(self, lines: dict[str, str]) -> dict[str, Any]:
        """`lines` says where the measure, and the experiment, were written."""
        compiler, launched_in = self._compiler, self._read("launched_in")
        segment_by = self._segment_by(launched_in)
        made = compiler.keys(segment_by, launched_in, self._explain_by(segment_by, launched_in))
        made["source"] = self._first.source
        self._refuse_what_contradicts(made)
        supplied = {key: it for key, it in made.items() if key not in self.keys}
        supplied["kind"] = made["kind"]
        for name in compiler.tables:
            lines = lines | self.tables.lines_of(name)
        origin = Origin(tables=dict(compiler.tables), supplied=tuple(supplied), lines=lines)
        return self.keys | supplied | self._target | {"measure": self.measure, "origin": origin}

    def _read(self, key: str) -> Any:
        field = Metric.model_fields[key]
        return TypeAdapter(field.rebuild_annotation()).validate_python(
            self.keys.get(key, field.default)
        )

    @cached_property
    def _first(self) -> RawTable:
        return self.tables.named(self.measure.counted[0].table)

    @cached_property
    def _compiler(self) -> Compiler:
        try:
            self._refuse_what_the_tables_lack()
        except ImpactReviewError as error:
            raise KeyMistakeError("measure", str(error)) from None
        beside = {key: it for key, it in self.tables.all.items() if it.source == self._first.source}
        exposures = [name for name, table in beside.items() if table.flag]
        experiment = self.experiment if exposures and self._suits_an_experiment else None
        if experiment and exposures[1:]:
            raise KeyMistakeError(
                "measure",
                f"{listed(exposures)} all record exposures. Keep `flag` on one of them, and "
                "combine them there with a SELECT under `from`.",
            )
        dialect = str(self._first.dialect)
        read = [each.table for each in Compiler(self.measure, dialect, beside, experiment).rows]
        has_units = any(beside[name].unit for name in read)
        used = {
            key: it
            for key, it in beside.items()
            if key in read or (it.describes_units and has_units)
        }
        return Compiler(self.measure, dialect, used, experiment)

    def _refuse_what_the_tables_lack(self) -> None:
        measure = self.measure
        follows_units = measure.form in ("conversion", "value", "active", "adoption")
        caps_units = measure.form == "count" and measure.cap
        expressions = [measure.sum, measure.average, measure.value]
        for rows in filter(None, (measure.base, *measure.counted)):
            table = self.tables.named(rows.table)
            needs = {"time": True, "event": rows.event}
            needs["unit"] = bool(follows_units or caps_units or rows is measure.per)
            if lacking := [
                key for key, needed in needs.items() if needed and not getattr(table, key)
            ]:
                where = self.tables.lines_of(rows.table)[rows.table]
                raise ImpactReviewError(
                    f"it needs the `{lacking[0]}` of {rows.table}, which has none. See {where}."
                )
            if table.source != self._first.source:
                raise ImpactReviewError(
                    f'its tables are in two sources, "{table.source}" and "{self._first.source}". '
                    "One query can read only one."
                )
            expressions.append(rows.where)
        for expression in filter(None, expressions):
            if problem := problem_with(expression, str(self._first.dialect)):
                raise ImpactReviewError(f"{expression}: {problem}")

    @property
    def _suits_an_experiment(self) -> bool:
        """A library's amount a day would mean something else as an amount for each unit."""
        measure = self.measure
        if not can_follow_an_exposure(measure, self.tables.all):
            return False
        if not (self.inherits_its_target and measure.form in ("count", "sum", "active")):
            return True
        return all(
            key in _MOVEMENTS and _PERCENT.fullmatch(str(value))
            for target in self._written_target.values()
            for key, value in target.items()
            if key != "any_day"
        )

    @property
    def _written_target(self) -> dict[str, dict[str, Any]]:
        targets = {name: self.keys.get(name) for name in ("expect", "guardrail")}
        return {name: it for name, it in targets.items() if isinstance(it, dict)}

    @property
    def _target(self) -> dict[str, dict[str, Any]]:
        """Active units become a share in an experiment, of which a bare 2% could mean points."""
        if not (self.inherits_its_target and self._compiler.experiment and self.measure.active):
            return {}
        return {
            name: {key: f"{it} relative" if key in _MOVEMENTS else it for key, it in target.items()}
            for name, target in self._written_target.items()
        }

    def _segment_by(self, launched_in: tuple[str, ...]) -> str | None:
        known = self._compiler.dimensions
        if launched_in and self._compiler.experiment:
            raise KeyMistakeError(
                "launched_in", "an experiment already says who got the launch. Keep one."
            )
        if launched_in[1:] and self.measure.form == "percentile":
            raise KeyMistakeError(
                "launched_in",
                "the percentiles of several segments cannot be added up. Name one, or give the "
                "table a dimension that puts them together.",
            )
        if written := self._read("segment_by"):
            return self._dimension("segment_by", written)
        if launched_in and len(known) != 1:
            fix = f"Add `segment_by` with {listed(known, 'or')}." if known else self._add_one
            raise KeyMistakeError(
                "launched_in", f"it does not say which dimension that is in. {fix}"
            )
        return known[0] if launched_in else None

    def _explain_by(self, segment_by: str | None, launched_in: tuple[str, ...]) -> list[str]:
        if (written := self._read("explain_by")) is not None:
            names = [self._dimension("explain_by", each) for each in written]
        else:
            names = self._compiler.dimensions[:MAX_DIMENSIONS] if self.keys.get("expect") else []
        names = list(dict.fromkeys(filter(None, [segment_by, *names])))
        # With `launched_in`, the query's own rows are already split by that one.
        return [] if self._compiler.is_running else names[1:] if launched_in else names

    def _dimension(self, key: str, written: str) -> str:
        name, known = as_a_key(written), self._compiler.dimensions
        if name in known:
            return name
        near = nearest(name, known)
        fix = f"Did you mean {near}?" if near else f"Use {listed(known, 'or')}."
        raise KeyMistakeError(key, f"it has no dimension {name}. {fix if known else self._add_one}")

    @property
    def _add_one(self) -> str:
        table = self._compiler.rows[0].table
        return f"List it under `dimensions` at {self.tables.lines_of(table)[table]}."

    def _refuse_what_contradicts(self, made: dict[str, Any]) -> None:
        keys, in_a_test = self.keys, self._compiler.experiment
        if "control" in keys:
            raise KeyMistakeError(
                "control", "a measure has none. Give the review an `experiment` instead."
            )
        if "total_segment" in keys:
            raise KeyMistakeError(
                "total_segment", "a measure works out its own total. Remove this key."
            )
        for key in ("kind", "source"):
            if str(keys.get(key, made[key])).lower() != made[key] and not (
                in_a_test and key == "kind"
            ):
                raise KeyMistakeError(key, f"this measure's is {made[key]}. Remove this key.")
        for key in ("matures_after", "ramp_days"):
            if key in keys and self._read(key) != "all" and self._read(key) < made[key]:
                raise KeyMistakeError(
                    key, f"this measure needs at least {made[key]}. Remove this key."
                )
        if "guardrail" in keys and self._compiler.is_running:
            raise KeyMistakeError(
                "guardrail",
                "adoption grows until the checkpoint, so no day can be held to a limit. Measure "
                "its use for each active unit instead, with `count` and `per`.",
            )

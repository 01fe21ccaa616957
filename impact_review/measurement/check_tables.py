"""What only the database can find wrong with a measure, and with the tables that it reads."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from difflib import get_close_matches

from impact_review.errors import ImpactReviewError
from impact_review.measurement.fetch import Fetcher
from impact_review.measurement.raw_tables import Probe
from impact_review.queries.daily_rows import MAX_SEGMENTS
from impact_review.queries.errors import QueryFailed, QueryRefused, SourceUnreachable
from impact_review.queries.numbers import quoted
from impact_review.queries.run import Bindings
from impact_review.review.calendar import days, days_over, local_date, trial_launch
from impact_review.review.measure import COLUMN_KEYS, Origin, Rows
from impact_review.review.metric import Metric, name_meant_by
from impact_review.review.plan import Plan
from impact_review.text.english import listed, long_date

_MOST_NEAR_MISSES = 3


def check_tables(plan: Plan, fetcher: Fetcher, pinned: Plan | None = None) -> list[str]:
    """Returns notes, and raises ImpactReviewError with every mistake.

    Before the launch a new feature has no events, so their lack is only a note. It is one for SQL
    that is already `pinned` too, as a feature that nobody uses must not block an amendment.
    """
    launch = trial_launch(plan, fetcher.now())
    is_live = days_over(plan, launch, fetcher.now()) >= 1
    known = {each.sql for each in pinned.metrics} if pinned else set()
    start = local_date(launch, plan.zone) - days(plan.history_days)
    end = local_date(fetcher.now(), plan.zone) + days(1)
    mistakes, notes, asked = list[str](), list[str](), set[tuple[str, ...]]()
    with suppress(SourceUnreachable):  # Reading the metric says so.
        for metric in plan.queried:
            if metric.origin is None:
                continue
            bindings = Bindings(start, end, plan.zone.key, plan.params_of(metric))
            check = _Check(plan, metric, metric.origin, fetcher, bindings, asked)
            mistakes += check.mistakes()
            if not mistakes:
                is_due = is_live and metric.sql not in known
                for absent, may_be_right in check.absences():
                    (mistakes if is_due and not may_be_right else notes).append(absent)
    if mistakes:
        raise ImpactReviewError("\n".join(dict.fromkeys(mistakes)))
    return list(dict.fromkeys(notes))


@dataclass(frozen=True)
class _Check:
    plan: Plan
    metric: Metric
    origin: Origin
    fetcher: Fetcher
    bindings: Bindings
    # So that what several metrics share is looked at once.
    asked: set[tuple[str, ...]] = field(repr=False)

    def mistakes(self) -> Iterator[str]:
        for name in self.origin.tables:
            if self._is_new(name):
                yield from [*self._unknown_names(name, self._columns_of(name))] or self._contents(
                    name
                )
        measure = self.metric.measure
        assert measure
        value = measure.sum or measure.average or measure.value
        for rows in self._rows:
            own = filter(None, (rows.where, value if rows == measure.of else None))
            yield from self._unknown_names(rows.table, [("measure", each) for each in own])
        compiled = self.metric.compiled
        assert compiled
        for dimension in filter(None, (compiled.segment_by, *compiled.breakdowns)):
            yield from self._too_many_values(dimension)

    def _columns_of(self, name: str) -> list[tuple[str, str]]:
        table = self.origin.tables[name]
        columns = [(f"{name}.{key}", getattr(table, key)) for key in COLUMN_KEYS]
        columns += [(f"{name}.dimensions", each) for each in table.dimensions.values()]
        return [(place, sql) for place, sql in columns if sql]

    def _unknown_names(self, name: str, columns: list[tuple[str, str]]) -> Iterator[str]:
        probe = self._probe(name)
        is_sqlite = probe.table.dialect == "sqlite"
        if not columns or not (_failure(probe, [sql for _, sql in columns]) or is_sqlite):
            return
        if failure := _failure(probe, []):
            yield f"{self._at(f'{name}.from')} it cannot be read. {failure} Correct its `from`."
            return
        for place, sql in columns:
            bare, known = sql.strip('"`'), {each.lower(): each for each in probe.columns}
            # SQLite takes a name in double quotes for text, if there is no such column.
            is_text = (
                is_sqlite and sql == f'"{bare}"' and '"' not in bare and bare.lower() not in known
            )
            if (failure := _failure(probe, [sql])) or is_text:
                near = [known[each] for each in get_close_matches(bare.lower(), known, n=1)]
                fix = (
                    f"Did you mean {near[0]}?"
                    if near
                    else f"It has {listed(known.values(), most=20)}."
                )
                is_a_name = is_text or bare.isidentifier()
                cause = f"{name} has no column {sql}." if is_a_name else f"{sql} fails. {failure}"
                yield f"{self._at(place)} {cause} {fix}"

    def _contents(self, name: str) -> Iterator[str]:
        probe, table = self._probe(name), self.origin.tables[name]
        times = probe.times() if table.time else []
        wrong = [(value, kinds) for value, kinds in times if table.time_is not in kinds]
        # A few may be placeholders, such as 0.
        if 4 * len(wrong) > len(times):
            value, kinds = wrong[0]
            fix = (
                f"Write `time_is: {kinds[0]}`."
                if kinds
                else "Make it a timestamp, in SQL under `time`."
            )
            key = f"{name}.time_is" if kinds else f"{name}.time"
            yield (
                f"{self._at(key)} {table.time} holds {quoted(value)}, which is not what "
                f"`time_is: {table.time_is}` means. {fix}"
            )
        if table.describes_units and (unit := probe.unit_listed_twice()) is not None:
            yield (
                f"{self._at(f'{name}.describes_units')} the unit {quoted(unit)} is listed twice. "
                "Under `from`, give a SELECT that keeps one row for each unit, or remove this key."
            )

    def _too_many_values(self, dimension: str) -> Iterator[str]:
        for name, table in self.origin.tables.items():
            if dimension not in table.dimensions or not self._is_new(name, dimension):
                continue
            # An unknown column has been reported already.
            with suppress(QueryFailed):
                if (
                    count := self._probe(name).values_of(table.dimensions[dimension])
                ) > MAX_SEGMENTS:
                    yield (
                        f"{self._at(f'{name}.dimensions')} {dimension} has {count:,} values, and "
                        f"the limit is {MAX_SEGMENTS}. Remove it, or group its values with a CASE."
                    )

    def absences(self) -> Iterator[tuple[str, bool]]:
        """Events and flags that never occur, and whether that may be as it should."""
        wanted = [(it.table, "event", event, "measure") for it in self._rows for event in it.event]
        if self.plan.experiment and self.metric.is_in_an_experiment:
            exposures = next(name for name, it in self.origin.tables.items() if it.flag)
            wanted.append((exposures, "flag", self.plan.experiment.flag, "experiment"))
        for name, key, written, place in wanted:
            probe, column = self._probe(name), str(getattr(self.origin.tables[name], key))
            value = name_meant_by(written, self.bindings.params)
            if not self._is_new(name, key, value) or probe.has(column, written):
                continue
            known = {each.casefold(): each for each in probe.names_in(column)}
            near = get_close_matches(value.casefold(), known, n=_MOST_NEAR_MISSES)
            fix = f"Did you mean {listed((quoted(known[it]) for it in near), 'or')}?"
            if not near:
                fix = f"It has {listed(map(quoted, known.values()))}." if known else "It has none."
            said = (
                f"{self._at(place)} {name} has no {key} {quoted(value)} since "
                f"{long_date(self.bindings.start)}. {fix} If it is new with the launch, check "
                "that it will have exactly this name."
            )
            # What a guardrail counts, such as a crash, may never have happened.
            yield said, bool(self.metric.guardrail) and key == "event" and not near

    @property
    def _rows(self) -> list[Rows]:
        measure = self.metric.measure
        assert measure
        base = None if self.metric.is_in_an_experiment else measure.base
        return [*filter(None, [base]), *measure.counted]

    def _is_new(self, *question: str) -> bool:
        is_new = question not in self.asked
        self.asked.add(question)
        return is_new

    def _probe(self, name: str) -> Probe:
        return Probe(self.fetcher, self.origin.tables[name], self.bindings)

    def _at(self, place: str) -> str:
        """A plan that was sent to the worker no longer knows its lines."""
        lines = self.origin.lines
        line = lines.get(place) or lines.get(place.partition(".")[0])
        what = self.metric.name if place == "measure" else place.replace(".", ": ")
        return f"{line}: {what}:" if line else f"{what}:"


def _failure(probe: Probe, expressions: list[str]) -> str | None:
    try:
        probe.try_out(expressions)
    except (QueryFailed, QueryRefused) as error:
        return str(error)
    return None

"""From receipts to a brief."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from functools import cached_property
from typing import get_args

from impact_review.bounded import bounded
from impact_review.charts.drawing import Chart, draw_chart
from impact_review.evidence.findings.alerts import CURRENT_RULES, RULES
from impact_review.evidence.findings.confounders import confounders, touches_year_end
from impact_review.evidence.findings.data_caveats import about_the_data
from impact_review.evidence.findings.manual import manual_result
from impact_review.evidence.findings.points import day_points
from impact_review.evidence.findings.result import Evidence
from impact_review.evidence.findings.running import RunningEvidence
from impact_review.evidence.inference.methods import method_named
from impact_review.evidence.rows.daily import Daily
from impact_review.ledger.store import Ledger
from impact_review.measurement.context import BriefContext
from impact_review.measurement.doubts import doubts_about
from impact_review.measurement.earlier import (
    Earlier,
    breaches,
    doubts_in,
    doubts_that_stand,
    lifted_doubts,
)
from impact_review.review.amendments import altered_metrics
from impact_review.review.brief import (
    NOT_ANALYSED,
    Alert,
    Answer,
    Brief,
    Caveat,
    CaveatCode,
    Entry,
    MetricResult,
    SinceLast,
)
from impact_review.review.calendar import Occasion, Windows
from impact_review.review.effects import with_effect
from impact_review.review.events import Briefed
from impact_review.review.metric import Metric
from impact_review.review.plan import Plan
from impact_review.review.receipts import Receipt
from impact_review.review.seal import SealedPlan
from impact_review.review.state import Review
from impact_review.review.wording import learned
from impact_review.review.wording.headline import with_headline
from impact_review.review.wording.manual import manual_caveat
from impact_review.review.wording.view import row_of
from impact_review.text.english import capitalised

_ALL = slice(None)


@dataclass(frozen=True)
class Analysis:
    """All that a brief says of one metric. It is worked out together, so that it fails as one."""

    evidence: Evidence
    caveats: tuple[Caveat, ...]
    alerts: tuple[Alert, ...]


@dataclass(frozen=True)
class Reading:
    sealed: SealedPlan
    occasion: Occasion
    receipts: Sequence[Receipt]
    first_baselines: Mapping[str, float] = field(default_factory=dict)
    as_first_pinned: SealedPlan | None = None
    earlier: Sequence[Earlier] = ()
    # The brief that was made of it. Its doubts stand, whatever checks have been added since.
    stated: Brief | None = None
    entries: Mapping[str, Sequence[Entry]] = field(default_factory=dict)
    # From the ledger, by the metric's name. A metric's own are in the plan.
    known_changes: Mapping[str, Sequence[date]] = field(default_factory=dict)

    @classmethod
    def recorded(cls, review: Review, briefed: Briefed, ledger: Ledger) -> "Reading":
        """The reading behind a brief in the ledger, from the rows stored with it."""
        firsts = {each.name: each.first_baseline for each in briefed.brief.metrics}
        known = {name: value for name, value in firsts.items() if value is not None}
        receipts = ledger.receipts(review.id, briefed)
        sealed = review.up_to(briefed.sequence).sealed
        reading = cls(sealed, briefed.occasion, receipts, known, review.pin.plan)
        return replace(reading, stated=briefed.brief, known_changes=briefed.brief.known_changes)

    @cached_property
    def evidence(self) -> list[Evidence]:
        if self.stated:
            return _as_stated(self._bare(original=False), self.stated.metrics)
        return [each.evidence for each in self._analyses]

    @cached_property
    def originals(self) -> list[Evidence]:
        if self.stated:
            return _as_stated(self._bare(original=True), self.stated.originals)
        return [analyse(each, self.earlier).evidence for each in self._bare(original=True)]

    @property
    def alerts(self) -> tuple[Alert, ...]:
        return tuple(alert for each in self._analyses for alert in each.alerts)

    @cached_property
    def _analyses(self) -> list[Analysis]:
        return [analyse(each, self.earlier) for each in self._bare(original=False)]

    def _bare(self, *, original: bool) -> list[Evidence]:
        sealed = (self.as_first_pinned or self.sealed) if original else self.sealed
        plan, method = sealed.plan, method_named(sealed.method)
        support = method.support
        receipts = {each.metric: each for each in self.receipts if each.original == original}
        return [
            (RunningEvidence if metric.is_running else Evidence)(
                Daily(
                    plan, metric, self._windows(plan, metric), receipts[metric.name], support
                ).as_seen(),
                method,
                None if original else self.first_baselines.get(metric.name),
            )
            for metric in plan.metrics
            if metric.name in receipts
        ]

    def _windows(self, plan: Plan, metric: Metric) -> Windows:
        windows = self.occasion.windows(plan, metric)
        from_the_ledger = self.known_changes.get(metric.name, ())
        return replace(windows, known_changes=(*windows.known_changes, *from_the_ledger))

    def brief(self, context: BriefContext) -> Brief:
        plan, metrics, originals = self.sealed.plan, self._results, self._original_results
        caveats = [*context.caveats, *self._caveats()]
        brief = Brief(
            review=plan.id,
            title=plan.title,
            hypothesis=plan.hypothesis,
            occasion=self.occasion.kind,
            day=self.occasion.day,
            day_one=self.occasion.live.start,
            revision=context.revision,
            headline="",
            early=context.early,
            alerts=self.alerts,
            alert_rules=CURRENT_RULES,
            known_changes={name: tuple(it) for name, it in self.known_changes.items()},
            holidays=tuple(filter(plan.is_holiday, self.occasion.live.dates())),
            decision_needed=context.decision_needed,
            metrics=metrics,
            originals=originals,
            caveats=tuple(sorted(caveats, key=lambda each: get_args(CaveatCode).index(each.code))),
            questions=self._answers(),
            since_last=_since_last(context, metrics),
            early_reads=context.early_reads,
            related=context.related,
            unrelated_launches=context.unrelated_launches,
            notes=context.notes,
            seal=self.sealed.seal,
            method=self.sealed.method,
            pinned=context.pinned,
            provenance=context.provenance,
            rehearsal=context.rehearsal,
            measured_at=max((each.ran_at for each in self.receipts), default=context.made_at),
        )
        return with_headline(brief, plan, context.launch_in_doubt)

    def charts(self, brief: Brief, which: slice = _ALL) -> dict[str, Chart]:
        """By the metric's name. A metric with nothing to draw is left out."""
        read = {each.daily.metric.name: each for each in self.evidence}
        pairs = ((each, read[each.name]) for each in brief.metrics[which] if not each.manual)
        drawn = {result.name: _chart(result, evidence, brief) for result, evidence in pairs}
        return {name: chart for name, chart in drawn.items() if chart}

    @cached_property
    def _results(self) -> tuple[MetricResult, ...]:
        results = self._in_order(self.sealed.plan, self.sealed.plan.metrics, self.evidence)
        return tuple(with_effect(each, self.alerts) for each in results)

    @cached_property
    def _original_results(self) -> tuple[MetricResult, ...]:
        first = (self.as_first_pinned or self.sealed).plan
        altered = [] if first is self.sealed.plan else altered_metrics(first, self.sealed.plan)
        return tuple(map(with_effect, self._in_order(first, altered, self.originals)))

    def _in_order(
        self, plan: Plan, metrics: Sequence[Metric], evidence: Sequence[Evidence]
    ) -> tuple[MetricResult, ...]:
        read = {each.result.name: each.result for each in evidence}
        return tuple(
            manual_result(plan, each, self.occasion, self.entries.get(each.name, ()))
            if each.manual
            else read[each.name]
            for each in metrics
            if each.manual or each.name in read
        )

    def _answers(self) -> tuple[Answer, ...]:
        results = {each.name: each for each in self._results}
        return tuple(
            Answer(question=each.text, answer=each.metric and learned.answer(results[each.metric]))
            for each in self.sealed.plan.questions
        )

    def _caveats(self) -> Iterator[Caveat]:
        for analysis in self._analyses:
            yield from analysis.caveats
        yield from (manual_caveat(self.sealed.plan, it) for it in self._results if it.manual)
        for each in self._original_results:
            yield Caveat(code="amended", metric=each.name, text=learned.as_first_pinned(each))
        if any(touches_year_end(each) for each in self.evidence):
            text = (
                "The days compared include some of 24 December to 1 January, when most metrics "
                "move more than the range allows for."
            )
            yield Caveat(code="year_end", metric=None, text=text)


def _as_stated(bare: list[Evidence], results: Sequence[MetricResult]) -> list[Evidence]:
    stated = {each.name: each for each in results}
    return [
        unanalysed(each)
        if (result := stated[each.daily.metric.name]).no_data_reason == NOT_ANALYSED
        else replace(each, doubts=doubts_in(result))
        for each in bare
    ]


def _chart(result: MetricResult, evidence: Evidence, brief: Brief) -> Chart | None:
    return bounded(lambda: draw_chart(result, day_points(evidence), brief), lambda cause: None)


def _since_last(context: BriefContext, metrics: Sequence[MetricResult]) -> SinceLast | None:
    if (earlier := context.previous) is None:
        return None
    changes = learned.changes_since(earlier, metrics, context.redefined)
    return SinceLast(label=earlier.label, changes=changes) if changes else None


def analyse(bare: Evidence, earlier: Sequence[Earlier]) -> Analysis:
    return bounded(
        lambda: _analyse(bare, earlier), lambda cause: _analyse(unanalysed(bare, cause), earlier)
    )


def unanalysed(evidence: Evidence, cause: str = "") -> Evidence:
    daily = evidence.daily
    failed = daily.receipt.failed(f"{capitalised(NOT_ANALYSED)}. {cause}")
    return replace(
        evidence, daily=replace(daily, receipt=failed), first_baseline=None, analysed=False
    )


def _analyse(bare: Evidence, earlier: Sequence[Earlier]) -> Analysis:
    metric, doubts = bare.daily.metric, doubts_about(bare.daily)
    doubts += doubts_that_stand(earlier, bare.daily, doubts)
    evidence = replace(bare, doubts=doubts, broken_at=breaches(earlier, metric))
    # A figure that cannot be written down would otherwise fail the whole brief.
    row_of(evidence.result)
    found = (*about_the_data(evidence), *confounders(evidence), *lifted_doubts(earlier, evidence))
    caveats = (
        Caveat(code=code, metric=metric.name, text=f"{metric.label}: {text}")
        for code, text in found
    )
    return Analysis(evidence, tuple(caveats), tuple(RULES[CURRENT_RULES](evidence)))

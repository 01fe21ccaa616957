"""The row of a metric whose figure a person types. With no rows there is no range."""

from collections.abc import Sequence

from impact_review.evidence.findings.verdicts import moved, verdict
from impact_review.review.brief import Change, Entry, Figure, MetricResult, Verdict
from impact_review.review.calendar import Occasion, Span
from impact_review.review.metric import Metric
from impact_review.review.plan import Plan


def manual_result(
    plan: Plan, metric: Metric, occasion: Occasion, entries: Sequence[Entry]
) -> MetricResult:
    values, windows = {it.before: it.value for it in entries}, occasion.windows(plan, metric)
    before, observed, target = values.get(True), values.get(False), metric.target
    expected = target.expected(before) if target else None
    # Without an earlier figure, a level to reach is taken to be above today's. The caveat says so.
    good = (target.good_direction(before) or "up") if target else None
    change = None if before is None or observed is None else Change(estimate=observed - before)
    found: Verdict = "no_data"
    if observed is not None and expected is not None and good:
        found = verdict(observed, None, expected, good)
    unjudged = "nothing to compare with" if target and found == "no_data" else None
    return MetricResult(
        name=metric.name,
        title=metric.label,
        unit=metric.unit,
        kind=metric.kind,
        role=metric.role,
        design="before_after",
        query_sha256=metric.query_sha256,
        baseline=_figure(windows.baseline, before),
        observed=_figure(windows.live, observed),
        reference=before,
        expected=expected,
        good_direction=good,
        change=change,
        moved=moved(change),
        verdict=found if target else None,
        no_data_reason="not entered yet" if observed is None else unjudged,
        manual=True,
        entries=tuple(entries),
    )


def _figure(span: Span, value: float | None) -> Figure:
    return Figure(
        start=span.start, end=span.end, days=0 if value is None else len(span), value=value
    )

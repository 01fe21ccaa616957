"""The row of a metric whose figure a person types. With no rows there is no range."""

from collections.abc import Sequence
from shlex import quote

from impact_review.evidence.findings.verdicts import moved, verdict
from impact_review.review.brief import Caveat, Change, Entry, Figure, MetricResult, Verdict
from impact_review.review.calendar import Occasion, Span
from impact_review.review.metric import Metric
from impact_review.review.plan import Plan
from impact_review.text.english import listed, on_date


def manual_result(
    plan: Plan, metric: Metric, occasion: Occasion, entries: Sequence[Entry]
) -> MetricResult:
    values, windows = {it.before: it.value for it in entries}, occasion.windows(plan, metric)
    before, observed, target = values.get(True), values.get(False), metric.target
    expected = target.expected(before) if target else None
    good = target.good_direction(before) if target else None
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


def manual_caveat(plan: Plan, result: MetricResult) -> Caveat:
    """Who typed what, and how to add what is missing."""
    typed = [
        f"{each.by} entered the {'earlier figure' if each.before else 'figure'} "
        f"{on_date(each.at, plan.zone)}"
        for each in result.entries
    ]
    text = f"{listed(typed)}, so there is no range." if typed else "a person has to enter it."
    command = f"impact-review enter {plan.id} {quote(result.name)} VALUE"
    if result.observed.value is None:
        text += f" To add the figure: {command}"
    elif result.baseline.value is None:
        text += f" To add the figure from before the launch: {command} --before"
    return Caveat(code="manual", metric=result.name, text=f"{result.title}: {text}")


def _figure(span: Span, value: float | None) -> Figure:
    return Figure(
        start=span.start, end=span.end, days=0 if value is None else len(span), value=value
    )

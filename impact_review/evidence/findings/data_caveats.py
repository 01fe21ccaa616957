"""What the brief cannot tell because of the data it was given."""

from collections.abc import Iterator

import numpy as np

from impact_review.evidence.findings.result import Evidence
from impact_review.evidence.inference.methods.replays import MIN_HISTORY_DAYS
from impact_review.evidence.rows.daily import Daily
from impact_review.evidence.rows.series import MIN_EVENTS
from impact_review.review.brief import CaveatCode
from impact_review.review.calendar import Span, days, first_day_with
from impact_review.review.measure import BEFORE_LAUNCH, SEVERAL_VARIANTS
from impact_review.review.wording.figures import Scale
from impact_review.text.english import counted, date_ranges, listed, short_date

Findings = Iterator[tuple[CaveatCode, str]]

IF_ENROLMENT_ENDED = "If the test has stopped enrolling, set `absent_days: zero`."


def about_the_data(evidence: Evidence) -> Findings:
    if failure := evidence.daily.receipt.failure:
        yield "query_failed", f"there is no figure. {failure}"
        return
    faults = (_doubts, _quota, _bad_rows, _gaps, _restatement, _experiment, _breakdowns)
    for look in (*faults, _thin_baseline, _thin_window, _enrolment, _maturing):
        yield from look(evidence)


def _experiment(evidence: Evidence) -> Findings:
    daily = evidence.daily
    if daily.plan.experiment and daily.metric.design != "holdout":
        yield (
            "not_randomized",
            "it is not split by variant, so it is for everyone, before and after.",
        )
    # Each of the experiment's metrics leaves out the same units, so one says it for all.
    first = next((each for each in daily.plan.metrics if each.is_in_an_experiment), None)
    if not (first and first.name == daily.metric.name):
        return
    why = {
        SEVERAL_VARIANTS: "seen in more than one variant",
        BEFORE_LAUNCH: "exposed before the launch",
    }
    counts = {reason: daily.units_labelled(label) for label, reason in why.items()}
    if left_out := [f"{count:,.0f} {reason}" for reason, count in counts.items() if count]:
        yield "units_left_out", f"the test leaves out {listed(left_out)}."


def _breakdowns(evidence: Evidence) -> Findings:
    for dimension, receipt in evidence.daily.receipt.breakdowns.items():
        if receipt.failure:
            yield (
                "breakdown_failed",
                f"a change of {dimension} was not looked for. {receipt.failure}",
            )


def _doubts(evidence: Evidence) -> Findings:
    for doubt in evidence.doubts:
        when = f"at {doubt.since.lower()}, " if doubt.since else ""
        yield doubt.code, f"{when}{doubt.text} {doubt.fix}"


def _quota(evidence: Evidence) -> Findings:
    """Round groups that never change may be a daily quota, so they are not doubted."""
    daily, control = evidence.daily, evidence.daily.metric.control
    if not (daily.support.knows_cohorts and control and control.randomized):
        return
    # Only units that are followed from the day they enter have to mature.
    if control.counted_once or daily.metric.matures_after or evidence.doubts:
        return
    if (units := daily.units_each_day) is not None and not np.diff(units).any():
        yield (
            "units_recur",
            f"the holdout has exactly {counted(units[1, 0], 'case')} every day. If those are the "
            "same ones each day, the range is too narrow: count each once. If they are new, set "
            "`counted_once: true` under `control`.",
        )


def may_have_stopped_enrolling(daily: Daily) -> bool:
    """Where the rows cannot tell that from data that stopped loading."""
    metric = daily.metric
    can_say_so = daily.support.knows_cohorts and metric.design == "holdout"
    return can_say_so and not metric.matures_after and daily.complete_until < daily.stated_until


def _bad_rows(evidence: Evidence) -> Findings:
    if bad := evidence.daily.receipt.bad_rows:
        where = f"on {short_date(bad[0].day)}" if bad[0].day else "in one row"
        dates = {row.day for row in bad if row.day}
        left_out = f"{date_ranges(dates)} {'is' if len(dates) == 1 else 'are'} left out"
        outcome = left_out if dates else f"{counted(len(bad), 'row')} could not be used"
        yield "bad_rows", f"{where} {bad[0].problem}, so {outcome}."


def _gaps(evidence: Evidence) -> Findings:
    daily, result = evidence.daily, evidence.result
    used = (
        f"the figure uses {result.observed.days} of {counted(len(daily.windows.observed), 'day')}"
    )
    missing = daily.missing(daily.windows.observed)
    if result.running and result.observed.days and daily.stated_until < daily.span.end:
        used = f"the figure covers {counted(result.observed.days, 'day')}"
    if (missing or result.running) and daily.stated_until < daily.span.end:
        last = short_date(daily.stated_until - days(1))
        yield "stale", f"the data is complete only up to {last}, so {used}."
    bad = {row.day for row in daily.receipt.bad_rows}
    stale_from = daily.stated_until - days(daily.metric.matures_after)
    if unexplained := [day for day in missing if day not in bad and day < stale_from]:
        fix = f" {IF_ENROLMENT_ENDED}" if may_have_stopped_enrolling(daily) else ""
        yield "missing_days", f"data is missing for {date_ranges(unexplained)}, so {used}.{fix}"
    before = [day for day in daily.missing(daily.windows.baseline) if day not in bad]
    if before and result.baseline.days and result.design != "holdout":
        yield (
            "missing_days",
            f"data is missing for {date_ranges(before)}, so the baseline uses "
            f"{result.baseline.days} of {counted(len(daily.windows.baseline), 'day')}.",
        )
    control = daily.metric.control
    if control and result.observed.value is not None and not evidence.units_by_arm[1]:
        yield "missing_days", f'there are no "{control.variant}" rows to compare with.'


def _restatement(evidence: Evidence) -> Findings:
    first, now = evidence.result.first_baseline, evidence.result.baseline.value
    scale = Scale.of(evidence.result)
    if first is not None and scale.level(first) != scale.level(now):
        yield (
            "baseline_restated",
            f"the baseline was {scale.level(first)} when first read and the same query now gives "
            f"{'no data' if now is None else scale.level(now)}, so the data under it has changed.",
        )


def _thin_baseline(evidence: Evidence) -> Findings:
    daily, result = evidence.daily, evidence.result
    if result.design == "holdout" or result.observed.value is None or result.running:
        return
    history = daily.arms.treated.days_in(daily.windows.history)
    control = daily.arms.control if result.design == "comparison" else None
    arms = [arm for arm in (daily.arms.treated, control) if arm and arm.usable.any()]
    events = min(arm.events(daily.windows.baseline) for arm in arms)
    if result.baseline.value is None:
        yield "short_history", "there is no baseline, so only its level can be judged."
    elif evidence.is_judged_alone:
        return
    elif history < MIN_HISTORY_DAYS:
        yield (
            "short_history",
            f"there is no range, as that takes {MIN_HISTORY_DAYS} days of history and it has "
            f"{history}.",
        )
    elif events < MIN_EVENTS:
        yield (
            "small_sample",
            f"there is no range, as that takes {MIN_EVENTS} events in the baseline and it has "
            f"{events:.0f}.",
        )


def _thin_window(evidence: Evidence) -> Findings:
    treated, result = evidence.daily.arms.treated, evidence.result
    window = evidence.daily.windows.observed
    if result.observed.value is None or treated.events(window) >= MIN_EVENTS:
        return
    numerator, denominator = treated.totals(window)
    # A collapse from hundreds to none is not a small sample.
    usual = (result.reference or 0) * denominator
    if result.kind == "share" and min(usual, denominator - usual) < MIN_EVENTS:
        count = f"{numerator:,.0f} of {denominator:,.0f}"
        if numerator > denominator / 2 >= MIN_EVENTS:
            yield "small_sample", f"nearly all count ({count}), so it has little room to move."
        else:
            yield "small_sample", f"the figure rests on only {count}."
    elif result.kind == "mean":
        yield "small_sample", f"the figure rests on only {counted(denominator, 'case')}."
    elif result.kind == "count" and numerator and usual < MIN_EVENTS:
        yield "small_sample", f"the figure rests on only {counted(numerator, 'event')}."


def _maturing(evidence: Evidence) -> Findings:
    daily, metric = evidence.daily, evidence.daily.metric
    live, observed = daily.windows.live, daily.windows.observed

    def with_units(count: int, units: float) -> str:
        besides = " besides the control" if metric.design == "holdout" else ""
        in_units = f" ({counted(units, 'case')}{besides})" if units and metric.is_ratio else ""
        return counted(count, "day") + in_units

    treated, young = daily.arms.treated, daily.while_enrolling(Span(observed.end, live.end))
    used = with_units(treated.days_in(observed), treated.totals(observed)[1])

    if metric.ramp_days == "all":
        yield "immature", "it is a running total, so no day's figure is the launch's alone."
    elif not len(observed) and daily.windows.cut_short:
        yield "immature", "it was not live for long enough to have a day that counts."
    elif not len(observed):
        first = first_day_with(1, daily.plan, metric, live.start)
        date = short_date(live.start + days(first))
        yield "immature", f"it is too early; it can first be read on {date}, after day {first}."
    elif daily.enrolled_until and not len(young):
        return
    elif metric.matures_after and daily.windows.cut_short:
        yield (
            "immature",
            f"the figure covers {used}; later days matured after the rollback.",
        )
    elif metric.matures_after:
        yield (
            "immature",
            f"the figure covers {used}; the last "
            f"{with_units(len(young), daily.loaded.totals(young)[1])} "
            f"{'is' if len(young) == 1 else 'are'} still maturing.",
        )


def _enrolment(evidence: Evidence) -> Findings:
    daily = evidence.daily
    if daily.enrolled_until:
        text = f"nobody has entered the test since {short_date(daily.enrolled_until - days(1))}."
        unsure = " If its data stopped loading instead, a `freshness` query would show that."
        yield "immature", text + unsure if daily.enrolment_is_inferred else text

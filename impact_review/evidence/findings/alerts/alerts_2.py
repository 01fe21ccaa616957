"""An alert starts as under the first rules, but it can end, and then another can start.

A day of the month on which the metric always jumps starts none, and nor does one still loading.
"""

import math
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import replace
from datetime import date

import numpy as np
import pandas as pd

from impact_review.evidence.findings.alerts.alerts_1 import Looks, settled_until
from impact_review.evidence.findings.bad_days import worst_day
from impact_review.evidence.findings.result import Evidence
from impact_review.evidence.findings.verdicts import reaches
from impact_review.evidence.rows.series import Floats
from impact_review.review.brief import Alert
from impact_review.review.calendar import Span, days
from impact_review.review.targets import Guardrail

VERSION = "alerts-2"

# An alert ends once its latest days are this many standard errors inside the limit. A figure that
# hovers at the limit never is.
_WELL_INSIDE = 3
_LATEST_DAYS = (3, 7, 14)
# A limit can be too tight for that. Then it is enough to be back at the reference for this long.
_DAYS_AT_THE_REFERENCE = 7
# A smaller correction could carry a figure to and fro across its limit.
_RESTATED = 0.05

# A peak stands this many standard deviations above the days around it, in this part of the months.
_PEAK, _MOST_MONTHS = 4, 0.75
_DAYS_AROUND = 15
_MONTHS_END = 0


def alerts(evidence: Evidence, first: date | None = None) -> Iterator[Alert]:
    """Those from the day `first` on, in order. Only the last can be without an end."""
    evidence, first = evidence.for_alerts, first or evidence.daily.windows.live.start
    while (alert := _next_alert(evidence, first)) and alert.date < _judged_until(evidence):
        end = recovered_on(evidence, alert)
        yield alert.model_copy(update={"rules": VERSION, "recovered_on": end})
        if end is None:
            return
        first = end + days(1)


def _next_alert(evidence: Evidence, first: date) -> Alert | None:
    alert = _look(evidence, first)
    if alert and (peaks := _monthly_peaks(evidence)):
        return _look(_leaving_out(evidence, peaks), first, peaks)
    return alert


def _look(evidence: Evidence, first: date, peaks: Collection[date] = ()) -> Alert | None:
    guardrail, fit = evidence.daily.metric.guardrail, evidence.fit
    if guardrail is None or fit is None:
        return None
    one_day_counts = guardrail.any_day and not evidence.doubts
    worst = worst_day(evidence.daily, fit, first) if one_day_counts else None
    return next(Looks(evidence, guardrail, first, worst, peaks).alerts(), None)


def recovered_on(evidence: Evidence, alert: Alert) -> date | None:
    evidence = evidence.for_alerts
    daily, guardrail, fit = evidence.daily, evidence.daily.metric.guardrail, evidence.fit
    if guardrail is None or fit is None:
        return None
    treated, side = daily.arms.treated, _bad_side(guardrail)
    usual = fit.by_day(daily.windows)
    limits = np.array([guardrail.expected(each) for each in usual.tolist()], dtype=float)
    inside, room = side * (limits - treated.daily_values), side * (limits - usual)
    judged = treated.within(Span(alert.date + days(1), _judged_until(evidence)))
    later = np.flatnonzero(judged & np.isfinite(inside))
    before, launch = treated.cut(daily.windows.baseline), treated.index(daily.windows.live.start)
    for count, at in enumerate(later.tolist(), 1):
        noise = max(_daily_noise(inside[before]), _daily_noise(inside[launch : at + 1]))
        for latest in (later[count - size : count] for size in _LATEST_DAYS if size <= count):
            needed = _WELL_INSIDE * noise / math.sqrt(len(latest))
            if len(latest) >= _DAYS_AT_THE_REFERENCE and room[latest].mean() > 0:
                needed = min(needed, room[latest].mean())
            if inside[at] >= 0 and inside[latest].mean() >= needed:
                return daily.span.start + days(at)
    return None


def restated_as(evidence: Evidence, alert: Alert) -> float | None:
    """What the alert's own days read now, if that is no longer a breach."""
    daily, span = evidence.daily, Span(alert.since, alert.date + days(1))
    if evidence.for_alerts.daily is not daily:
        return None  # Its units were still young, so their figure was bound to change.
    # A holiday is among the loaded days alone.
    series = daily.arms.treated if daily.arms.treated.days_in(span) else daily.loaded
    value, guardrail = series.value(span), daily.metric.guardrail
    if value is None or guardrail is None or span.end > settled_until(evidence):
        return None
    changed = abs(value - alert.value) > _RESTATED * abs(alert.limit)
    holds = reaches(value, alert.limit, guardrail.good_direction(None))
    return value if changed and holds else None


def _judged_until(evidence: Evidence) -> date:
    daily = evidence.daily
    still_loading = daily.metric.matures_after + daily.receipt.days_still_loading
    return min(settled_until(evidence), daily.span.end - days(still_loading))


def _bad_side(guardrail: Guardrail) -> int:
    return 1 if guardrail.good_direction(None) == "down" else -1


def _daily_noise(values: Floats) -> float:
    """From the steps between days, so that a change of level does not count as noise."""
    steps = np.abs(np.diff(values[np.isfinite(values)]))
    return float(np.median(steps)) if len(steps) else 0.0


def _monthly_peaks(evidence: Evidence) -> list[date]:
    """Every date on a day of the month that has stood out, the bad way, in most months."""
    daily, treated = evidence.daily, evidence.daily.arms.treated
    guardrail = daily.metric.guardrail
    assert guardrail
    assert evidence.fit
    if guardrail.any_day and guardrail.is_fixed:
        return []  # No day may pass such a limit, however usual that is.
    history = treated.cut(daily.windows.history)
    off = pd.Series((treated.daily_values - evidence.fit.by_day(daily.windows))[history])
    around = off.rolling(_DAYS_AROUND, center=True, min_periods=1).median()
    excess = (_bad_side(guardrail) * (off - around)).dropna()
    # The median size of normal noise is two thirds of its standard deviation.
    stands_out = excess > _PEAK * 1.5 * excess.abs().median() + 1e-9
    months = defaultdict(list)
    for at, stood_out in zip(excess.index, stands_out, strict=True):
        for place in _places_in_its_month(daily.span.start + days(at)):
            months[place].append(stood_out)
    usual = {place for place, it in months.items() if len(it) > 1 and np.mean(it) >= _MOST_MONTHS}
    dates = (day for day in daily.span.dates() if day not in daily.plan.exclude_days)
    return [day for day in dates if usual & _places_in_its_month(day)]


def _places_in_its_month(day: date) -> set[int]:
    return {day.day, _MONTHS_END} if (day + days(1)).day == 1 else {day.day}


def _leaving_out(evidence: Evidence, dates: list[date]) -> Evidence:
    daily = evidence.daily
    plan = daily.plan.model_copy(update={"exclude_days": (*daily.plan.exclude_days, *dates)})
    return replace(evidence, daily=replace(daily, plan=plan))

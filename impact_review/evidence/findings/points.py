"""Day by day, for charts and receipts."""

from datetime import date

import numpy as np

from impact_review.evidence.findings.result import Evidence
from impact_review.evidence.rows.daily import Daily
from impact_review.evidence.rows.series import Series
from impact_review.review.receipts import DayPoint, DayUse


def day_points(evidence: Evidence) -> list[DayPoint]:
    daily, design = evidence.daily, evidence.design
    treated, control = daily.arms.treated, np.full(len(daily.span), np.nan)
    if evidence.fit and design != "before_after" and daily.metric.launched_in:
        control = evidence.fit.by_day(daily.windows)
    elif daily.arms.control and design != "before_after":
        control = daily.arms.control.daily_values
    # A holdout's maturing days would mix both arms, so they are not drawn.
    unused = treated if daily.metric.design == "holdout" else daily.loaded
    return [
        DayPoint(
            day=day,
            use=_use(daily, day, at),
            value=_value(treated if treated.usable[at] else unused, at),
            control=float(control[at]) if np.isfinite(control[at]) else None,
        )
        for at, day in enumerate(daily.span.dates())
    ]


def _value(series: Series, at: int) -> float | None:
    return float(series.numerator[at] / series.denominator[at]) if series.denominator[at] else None


def _use(daily: Daily, day: date, at: int) -> DayUse:
    windows = daily.windows
    if daily.excluded[at]:
        return "holiday" if daily.plan.is_holiday(day) else "excluded"
    if day in windows.live and day not in windows.observed:
        return "ramp" if day < windows.observed.start else "immature"
    if day not in windows.history and day not in windows.observed:
        return "left_out"
    if daily.enrolled_until and day >= daily.enrolled_until:
        return "left_out"
    if not daily.arms.treated.usable[at]:
        return "missing"
    if day in windows.live:
        return "observed"
    return "baseline" if day in windows.baseline else "history"

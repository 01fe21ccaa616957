"""Day by day, for charts and receipts."""

import math
from datetime import date

import numpy as np

from impact_review.evidence.findings.result import Evidence
from impact_review.evidence.rows.daily import Daily
from impact_review.evidence.rows.series import Floats, Series
from impact_review.review.receipts import DayPoint, DayUse


def day_points(evidence: Evidence) -> list[DayPoint]:
    daily = evidence.daily
    treated, by_variant = daily.arms.treated, _by_variant(daily)
    # A holdout's maturing days would mix both arms, so they are not drawn.
    unused = treated if daily.metric.design == "holdout" else daily.loaded
    values = _known(np.where(treated.usable, treated.daily_values, unused.daily_values))
    control = _without_the_launch(evidence)
    return [
        DayPoint(
            day=day,
            use=_use(daily, day, at),
            value=values.get(at),
            control=control.get(at),
            arms={name: own[at] for name, own in by_variant.items() if at in own},
        )
        for at, day in enumerate(daily.span.dates())
    ]


def _known(values: Floats) -> dict[int, float]:
    return {at: value for at, value in enumerate(values.tolist()) if math.isfinite(value)}


def _without_the_launch(evidence: Evidence) -> dict[int, float]:
    """Only where others stand in for it. From history alone it is little more than one level."""
    # The planned design is asked first, as that needs no fit.
    if evidence.daily.metric.design == "before_after" or evidence.design == "before_after":
        return {}
    return _known(evidence.fit.by_day(evidence.daily.windows)) if evidence.fit else {}


def _by_variant(daily: Daily) -> dict[str, dict[int, float]]:
    if daily.metric.control is None or "variant" not in daily.frame:
        return {}
    rows, _ = daily.rows_by_arm(daily.frame)
    found = Series.by_label(rows, "variant", daily.metric.kind, daily.span, absent_is_zero=False)
    observed = daily.arms.treated.usable & daily.arms.treated.within(daily.windows.observed)
    return {name: _known(series.only(observed).daily_values) for name, series in found.items()}


def _use(daily: Daily, day: date, at: int) -> DayUse:
    windows = daily.windows
    if daily.excluded[at]:
        return "holiday" if daily.plan.is_holiday(day) else "excluded"
    if daily.metric.is_running and (day in windows.live or day in windows.history):
        counted: DayUse = "observed" if day in windows.live else "baseline"
        return counted if daily.arms.treated.usable[at] else "missing"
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

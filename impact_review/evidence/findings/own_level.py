"""A metric with no baseline, such as the use of a new feature, is judged by its own level."""

import math

import numpy as np
from scipy.special import stdtrit

from impact_review.evidence.findings.bad_days import sampling_range
from impact_review.evidence.rows.daily import Daily
from impact_review.evidence.rows.series import Floats

# The spread of fewer days, or weeks, says too little to go by.
_FEWEST = 3


def own_range(daily: Daily) -> tuple[float, float] | None:
    """The widest that counting, the spread between days and the spread between weeks give."""
    series, window = daily.arms.treated, daily.windows.observed
    if (level := series.value(window)) is None:
        return None
    counting = sampling_range(series, window, 0.95)
    # A share of each day's entrants, or of one cohort, counts every unit once.
    if series.kind == "share" and (daily.metric.matures_after or len(window) == 1):
        return counting
    amounts, units = _counted_days(daily)
    if counting is None or len(units) < _FEWEST:
        return None
    whole_weeks = len(units) // 7 * 7
    by_week = (
        each[len(units) - whole_weeks :].reshape(-1, 7).sum(axis=1) for each in (amounts, units)
    )
    reach = max(_reach(amounts, units), _reach(*by_week))
    least = 0 if (amounts >= 0).all() else -math.inf
    most = 1 if series.kind == "share" else math.inf
    return max(min(level - reach, counting[0]), least), min(max(level + reach, counting[1]), most)


def still_climbing(daily: Daily) -> bool:
    """The latest week against the same weekdays of the week before."""
    values = daily.arms.treated.daily_values[daily.arms.treated.cut(daily.windows.observed)]
    rises = (values[7:] - values[:-7])[-7:]
    rises = rises[np.isfinite(rises)]
    return len(rises) >= _FEWEST and bool(rises.mean() > _reach(rises, np.ones(len(rises))))


def _counted_days(daily: Daily) -> tuple[Floats, Floats]:
    series = daily.arms.treated
    counted = series.within(daily.windows.observed) & (series.denominator > 0)
    return series.numerator[counted], series.denominator[counted]


def _reach(amounts: Floats, units: Floats) -> float:
    """Half the 95% range of the ratio of their sums, taking each entry as one draw."""
    if (count := len(units)) < _FEWEST:
        return 0
    residuals = amounts - units * amounts.sum() / units.sum()
    error = math.sqrt((residuals**2).sum() * count / (count - 1)) / units.sum()
    return float(stdtrit(count - 1, 0.975) * error)

"""Two randomized groups, in which each unit is counted once."""

import math
from dataclasses import dataclass

from scipy.special import bdtr, ndtr, ndtri, stdtr, stdtrit

from impact_review.evidence.series import Series
from impact_review.review.calendar import Span

_Z = float(ndtri(0.975))
_SPLIT_ALARM = 0.001


@dataclass(frozen=True)
class Difference:
    low: float
    high: float
    p_value: float


def difference(treated: Series, control: Series, window: Span) -> Difference | None:
    if treated.kind == "share":
        return _newcombe(*treated.totals(window), *control.totals(window))
    return _welch(treated, control, window)


def wilson(successes: float, trials: float) -> tuple[float, float]:
    centre = (successes + _Z**2 / 2) / (trials + _Z**2)
    reach = _Z * math.sqrt(successes * (1 - successes / trials) + _Z**2 / 4) / (trials + _Z**2)
    return max(centre - reach, 0.0), min(centre + reach, 1.0)


def split_is_off(treated_units: float, control_units: float, stated_share: float) -> bool:
    """A split far from the stated one means units were lost or counted twice."""
    held_out, total = round(control_units), round(treated_units + control_units)
    too_few = bdtr(held_out, total, stated_share)
    too_many = bdtr(total - held_out, total, 1 - stated_share)
    return bool(2 * min(too_few, too_many) < _SPLIT_ALARM)


def _newcombe(x1: float, n1: float, x0: float, n0: float) -> Difference:
    p1, p0 = x1 / n1, x0 / n0
    (low1, high1), (low0, high0) = wilson(x1, n1), wilson(x0, n0)
    below, above = math.hypot(p1 - low1, high0 - p0), math.hypot(high1 - p1, p0 - low0)
    # Read off the interval's side that faces zero, so that the two always agree.
    z = _Z * abs(p1 - p0) / max(below if p1 > p0 else above, 1e-12)
    return Difference(p1 - p0 - below, p1 - p0 + above, 2 * float(ndtr(-z)))


def _welch(treated: Series, control: Series, window: Span) -> Difference | None:
    means, variances, freedoms = [], [], []
    for arm in (treated, control):
        total, units = arm.totals(window)
        if arm.squares is None or units < 2:
            return None
        spread = max(float(arm.squares[arm.cut(window)].sum()) - total**2 / units, 0.0)
        means.append(total / units)
        variances.append(spread / (units - 1) / units)
        freedoms.append(variances[-1] ** 2 / (units - 1))
    if not sum(freedoms):
        return None
    gap, error = means[0] - means[1], math.sqrt(sum(variances))
    degrees = sum(variances) ** 2 / sum(freedoms)
    reach = float(stdtrit(degrees, 0.975)) * error
    return Difference(gap - reach, gap + reach, 2 * float(stdtr(degrees, -abs(gap) / error)))

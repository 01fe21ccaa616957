"""Two randomized groups, in which each unit is counted once."""

import math
from dataclasses import dataclass, field

import numpy as np
from scipy.special import betainc, chdtrc, ndtr, ndtri, stdtr, stdtrit

from impact_review.evidence.inference.fit import Estimate
from impact_review.evidence.rows.daily import Arms
from impact_review.evidence.rows.series import MIN_EVENTS, Floats, Series
from impact_review.review.brief import Change
from impact_review.review.calendar import Span, Windows
from impact_review.review.metric import Design

_SPLIT_ALARM = 0.001
# The chi-squared test holds only where each group expects this many units in its smaller arm.
_ENOUGH_TO_TEST = 10


@dataclass(frozen=True)
class Difference:
    """Treated less control. With too little data it has no range."""

    estimate: float
    low: float | None = None
    high: float | None = None
    p_value: float | None = None


def pooled(
    treated: Series, control: Series, window: Span, level: float = 0.95
) -> Difference | None:
    (x1, n1), (x0, n0) = treated.totals(window), control.totals(window)
    if not (n1 and n0):
        return None
    if treated.kind == "share":
        return _newcombe(x1, n1, x0, n0, level)
    return _welch(treated, control, window, level) or Difference(x1 / n1 - x0 / n0)


def within_days(treated: Series, control: Series, window: Span, level: float) -> Difference | None:
    """Mantel-Haenszel: each day's difference, weighted by n1 * n0 / (n1 + n0)."""
    both = treated.within(window) & (treated.denominator > 0) & (control.denominator > 0)
    if not both.any():
        return None
    x1, n1 = treated.numerator[both], treated.denominator[both]
    x0, n0 = control.numerator[both], control.denominator[both]
    total = n1 + n0
    weights = n1 * n0 / total
    gap = float(np.average(x1 / n1 - x0 / n0, weights=weights))
    q1, q0 = (
        (arm.numerator if arm.squares is None else arm.squares)[both] for arm in (treated, control)
    )
    together = _spread(x1 + x0, total, q1 + q0)
    if treated.kind == "share":
        events = min((x1 + x0).sum(), (total - x1 - x0).sum())
        # Sato's variance, which holds however few units each day has.
        p = (n1**2 * x0 - n0**2 * x1 + n1 * n0 * (n0 - n1) / 2) / total**2
        variance = gap * p.sum() + ((x1 * (n0 - x0) + x0 * (n1 - x1)) / (2 * total)).sum()
    else:
        events = min(n1.sum(), n0.sum())
        own1, own0 = (
            np.where(n > 1, _spread(x, n, q), together) for x, n, q in ((x1, n1, q1), (x0, n0, q0))
        )
        variance = (weights**2 * (own1 / n1 + own0 / n0)).sum()
    # A small arm often lacks its part of the rare events, and then looks steadier than it is.
    variance = max(variance, (weights * together).sum())
    if events < MIN_EVENTS or variance <= 0:
        return Difference(gap)
    return _with_range(gap, math.sqrt(variance) / weights.sum(), float((total - 1).sum()), level)


def wilson(successes: float, trials: float, level: float = 0.95) -> tuple[float, float]:
    z = float(ndtri((1 + level) / 2))
    centre = (successes + z**2 / 2) / (trials + z**2)
    reach = z * math.sqrt(max(successes * (1 - successes / trials), 0) + z**2 / 4) / (trials + z**2)
    return max(centre - reach, 0.0), min(centre + reach, 1.0)


def split_is_off(treated_units: float, control_units: float, stated_share: float) -> bool:
    """A split far from the stated one means units were lost or counted twice."""
    held_out, treated = round(control_units), round(treated_units)
    # The binomial's two tails.
    too_few = betainc(treated, held_out + 1, 1 - stated_share) if treated else 1
    too_many = betainc(held_out, treated + 1, stated_share) if held_out else 1
    return bool(2 * min(too_few, too_many) < _SPLIT_ALARM)


def split_differs(treated_units: Floats, control_units: Floats) -> bool:
    """Between days, or between segments. Neighbours are pooled until they are enough to test."""
    total = treated_units + control_units
    if not (treated_units.any() and control_units.any()):
        return False
    share = control_units.sum() / total.sum()
    groups, units, held_out = [], 0.0, 0.0
    for more_units, more_held_out in zip(total.tolist(), control_units.tolist(), strict=True):
        units, held_out = units + more_units, held_out + more_held_out
        if units * min(share, 1 - share) >= _ENOUGH_TO_TEST:
            groups.append((held_out - units * share) ** 2 / (units * share * (1 - share)))
            units = held_out = 0.0
    # With no units left over, the last group follows from the others.
    degrees = len(groups) if units else len(groups) - 1
    return len(groups) > 1 and bool(chdtrc(degrees, sum(groups)) < _SPLIT_ALARM)


def _spread(total: Floats, units: Floats, squares: Floats) -> Floats:
    spread: Floats = np.maximum(squares - total**2 / units, 0) / np.maximum(units - 1, 1)
    return spread


def _with_range(gap: float, error: float, degrees: float, level: float) -> Difference:
    reach = float(stdtrit(degrees, (1 + level) / 2)) * float(error)
    return Difference(gap, gap - reach, gap + reach, 2 * float(stdtr(degrees, -abs(gap) / error)))


def _newcombe(x1: float, n1: float, x0: float, n0: float, level: float) -> Difference:
    p1, p0 = x1 / n1, x0 / n0
    (low1, high1), (low0, high0) = wilson(x1, n1, level), wilson(x0, n0, level)
    below, above = math.hypot(p1 - low1, high0 - p0), math.hypot(high1 - p1, p0 - low0)
    # Read off the interval's side that faces zero, so that the two always agree.
    z = ndtri((1 + level) / 2) * abs(p1 - p0) / max(below if p1 > p0 else above, 1e-300)
    return Difference(p1 - p0, p1 - p0 - below, p1 - p0 + above, 2 * float(ndtr(-z)))


def _welch(treated: Series, control: Series, window: Span, level: float) -> Difference | None:
    means, variances, freedoms = [], [], []
    for arm in (treated, control):
        total, units = arm.totals(window)
        if arm.squares is None or units < 2:
            return None
        spread = max(float(arm.squares[arm.cut(window)].sum()) - total * total / units, 0.0)
        means.append(total / units)
        variances.append(spread / (units - 1) / units)
        freedoms.append(units - 1)
    if not (variance := sum(variances)):
        return None
    degrees = 1 / sum((v / variance) ** 2 / n for v, n in zip(variances, freedoms, strict=True))
    return _with_range(means[0] - means[1], math.sqrt(variance), degrees, level)


@dataclass(frozen=True)
class Randomized:
    """A holdout as a `Fit`. It needs no history."""

    arms: Arms
    design: Design = "holdout"
    donor_weights: dict[str, float] = field(default_factory=dict)
    set_aside: None = None

    def estimate(self, windows: Windows, level: float = 0.95) -> Estimate:
        treated, control, window = self.arms.treated, self.arms.control, windows.observed
        compare = within_days if self.arms.split_varies else pooled
        if not (control and (found := compare(treated, control, window, level))):
            return Estimate()
        reference, observed = control.value(window), treated.value(window) or 0
        if self.arms.split_varies:
            reference = observed - found.estimate
        gap, chance = found.estimate, found.p_value
        z = None if chance is None else math.copysign(float(ndtri(chance / 2)), gap)
        change = Change(estimate=gap, low=found.low, high=found.high, by_chance=chance)
        return Estimate(reference, change, z)

    def by_day(self, windows: Windows) -> Floats:
        control = self.arms.control
        return control.daily_values if control else np.full(len(self.arms.treated.span), np.nan)

    def widths_after(self, windows: Windows, more_days: list[int]) -> list[float]:
        """If units keep entering at the pace of the latest week."""
        assert self.arms.control
        cut = self.arms.treated.cut(windows.observed)
        n1, n0 = (arm.denominator[cut] for arm in (self.arms.treated, self.arms.control))
        weights = n1 * n0 / np.maximum(n1 + n0, 1e-300)
        pace = float(weights[-7:].mean() / max(weights.sum(), 1e-300))
        return [1 / math.sqrt(1 + pace * more) for more in more_days]

"""How far a window is from what it would have read without the launch, under each design."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from impact_review.evidence import holdout
from impact_review.evidence.daily import Arms
from impact_review.evidence.fit import Estimate, Fit
from impact_review.evidence.methods import Method
from impact_review.evidence.series import Floats
from impact_review.review.brief import Change
from impact_review.review.calendar import Windows
from impact_review.review.metric import Design


@dataclass(frozen=True)
class Randomized:
    """Answers as a `Fit` does. A holdout needs no history, and so no method."""

    arms: Arms

    def estimate(self, windows: Windows, level: float = 0.95) -> Estimate:
        treated, control, window = self.arms.treated, self.arms.control, windows.observed
        compare = holdout.within_days if self.arms.split_varies else holdout.pooled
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


def fitted(arms: Arms, design: Design, windows: Windows, method: Method) -> Fit | Randomized | None:
    return Randomized(arms) if design == "holdout" else method(arms, windows)


def estimate(arms: Arms, design: Design, windows: Windows, method: Method) -> Estimate:
    fit = fitted(arms, design, windows, method)
    return fit.estimate(windows) if fit else Estimate()

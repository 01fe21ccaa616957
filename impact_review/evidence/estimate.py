"""How far a window is from what it would have read without the launch, under each design."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtr, stdtrit

from impact_review.evidence import holdout
from impact_review.evidence.contrast import Link, contrast, link_of, shifted
from impact_review.evidence.daily import Arms
from impact_review.evidence.methods import Method
from impact_review.evidence.methods.replay_1 import net_contrast
from impact_review.evidence.series import MIN_EVENTS, Floats, Series
from impact_review.review.brief import Change
from impact_review.review.calendar import Windows
from impact_review.review.figures import equal
from impact_review.review.metric import Design

MIN_HISTORY_DAYS = 28


@dataclass(frozen=True)
class Estimate:
    reference: float | None = None
    change: Change | None = None
    p_value: float | None = None

    @property
    def plausible(self) -> tuple[float, float] | None:
        """The range, as levels of the metric."""
        reference, change = self.reference, self.change
        if reference is None or change is None or change.low is None or change.high is None:
            return None
        return reference + change.low, reference + change.high


def estimate(
    arms: Arms, design: Design, windows: Windows, method: Method, level: float = 0.95
) -> Estimate:
    observed = arms.treated.value(windows.observed)
    if observed is None:
        return Estimate()
    if design == "holdout":
        return _against_holdout(arms, windows, observed, level)
    return _against_baseline(arms, windows, observed, method, level)


def reference_by_day(arms: Arms, design: Design, windows: Windows) -> Floats:
    """What each day would have read without the launch. NaN where that is not known."""
    every_day = np.arange(len(arms.treated.span))
    if design == "holdout" and arms.control:
        return arms.control.daily_values
    if (link := _link_for([arm for arm in (arms.treated, arms.control) if arm], windows)) is None:
        return np.full(len(every_day), np.nan)
    before = arms.treated.cut(windows.baseline)
    spans = (before.start, before.stop), (every_day, every_day + 1)
    own = contrast(arms.treated, link, *spans).reference
    if arms.control is None:
        return own
    moves = contrast(arms.control, link, *spans).shift
    return np.array([shifted(*pair, link) for pair in zip(own, moves, strict=True)])


def _against_holdout(arms: Arms, windows: Windows, observed: float, level: float) -> Estimate:
    compare = holdout.within_days if arms.split_varies else holdout.pooled
    if not (
        arms.control and (found := compare(arms.treated, arms.control, windows.observed, level))
    ):
        return Estimate()
    change = Change(estimate=found.estimate, low=found.low, high=found.high)
    reference = arms.control.value(windows.observed)
    return Estimate(
        observed - found.estimate if arms.split_varies else reference, change, found.p_value
    )


def _against_baseline(
    arms: Arms, windows: Windows, observed: float, method: Method, level: float
) -> Estimate:
    every_arm = [arm for arm in (arms.treated, arms.control) if arm]
    if (link := _link_for(every_arm, windows)) is None:
        return Estimate()
    before, after = (arms.treated.cut(span) for span in (windows.baseline, windows.observed))
    spans = (before.start, before.stop), (after.start, after.stop)
    net = net_contrast(arms, link, *spans)
    shift, reference = float(net.shift[0]), float(net.reference[0])
    if not math.isfinite(shift):
        return Estimate()
    if arms.control:
        reference = shifted(reference, float(contrast(arms.control, link, *spans).shift[0]), link)
    difference = _less(observed, reference)
    enough = arms.treated.days_in(windows.history) >= MIN_HISTORY_DAYS and all(
        arm.events(windows.baseline) >= MIN_EVENTS for arm in every_arm
    )
    # A ratio cannot scale a reference of nothing, or of everything.
    scalable = link == "linear" or shifted(reference, 1, link) != reference
    variance = float(net.sampling_variance[0])
    spread = method(arms, link, windows, variance) if enough and scalable else None
    if spread is None:
        return Estimate(reference, Change(estimate=difference))
    reach = float(stdtrit(spread.degrees_of_freedom, (1 + level) / 2)) * spread.standard_error
    low, high = (
        _less(shifted(reference, shift + side, link), reference) for side in (-reach, reach)
    )
    z = abs(shift) / max(spread.standard_error, 1e-300) if difference else 0
    return Estimate(
        reference,
        Change(estimate=difference, low=min(low, difference), high=max(high, difference)),
        p_value=2 * float(stdtr(spread.degrees_of_freedom, -z)),
    )


def _less(value: float, reference: float) -> float:
    return 0.0 if equal(value, reference) else value - reference


def _link_for(arms: list[Series], windows: Windows) -> Link | None:
    """A comparison series may be of any size, so it is compared by ratio wherever it can be."""
    link = link_of(*arms)
    if link != "linear" or len(arms) == 1:
        return link
    totals = [arm.totals(span)[0] for arm in arms for span in (windows.baseline, windows.observed)]
    if min(totals) > 0 and all((arm.numerator >= 0).all() for arm in arms):
        return "log"
    sizes = [
        np.abs(arm.numerator[arm.cut(windows.baseline)]).sum()
        / max(arm.totals(windows.baseline)[1], 1)
        for arm in arms
    ]
    return link if max(sizes) <= 2 * min(sizes) else None

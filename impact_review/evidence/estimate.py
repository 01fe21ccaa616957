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
from impact_review.evidence.series import Series
from impact_review.review.brief import Change
from impact_review.review.calendar import Windows
from impact_review.review.figures import equal
from impact_review.review.metric import Design

MIN_HISTORY_DAYS = 28
MIN_EVENTS = 10


@dataclass(frozen=True)
class Estimate:
    reference: float | None = None
    change: Change | None = None
    p_value: float | None = None


def estimate(arms: Arms, design: Design, windows: Windows, method: Method) -> Estimate:
    observed = arms.treated.value(windows.observed)
    if observed is None:
        return Estimate()
    if design == "holdout":
        return _against_holdout(arms, windows, observed)
    return _against_baseline(arms, windows, observed, method)


def _against_holdout(arms: Arms, windows: Windows, observed: float) -> Estimate:
    if arms.control is None or (reference := arms.control.value(windows.observed)) is None:
        return Estimate()
    if (found := holdout.difference(arms.treated, arms.control, windows.observed)) is None:
        return Estimate(reference, Change(estimate=observed - reference))
    change = Change(estimate=observed - reference, low=found.low, high=found.high)
    return Estimate(reference, change, found.p_value)


def _against_baseline(arms: Arms, windows: Windows, observed: float, method: Method) -> Estimate:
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
    difference = 0.0 if equal(observed, reference) else observed - reference
    enough = arms.treated.days_in(windows.history) >= MIN_HISTORY_DAYS and all(
        arm.events(windows.baseline) >= MIN_EVENTS for arm in every_arm
    )
    # A ratio cannot scale a reference of nothing, or of everything.
    scalable = shifted(reference, 1, link) != reference
    variance = float(net.sampling_variance[0])
    spread = method(arms, link, windows, variance) if enough and scalable else None
    if spread is None:
        return Estimate(reference, Change(estimate=difference))
    reach = float(stdtrit(spread.degrees_of_freedom, 0.975)) * spread.standard_error
    low, high = (shifted(reference, shift + side, link) - reference for side in (-reach, reach))
    z = abs(shift) / max(spread.standard_error, 1e-12)
    return Estimate(
        reference,
        Change(estimate=difference, low=min(low, difference), high=max(high, difference)),
        p_value=2 * float(stdtr(spread.degrees_of_freedom, -z)),
    )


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

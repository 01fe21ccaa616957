"""Whether a later checkpoint would settle a verdict that is not yet certain."""

from impact_review.evidence.daily import Daily
from impact_review.evidence.estimate import Randomized
from impact_review.evidence.fit import Estimate, Fit
from impact_review.review.brief import Waiting
from impact_review.review.plan import LAST_POSSIBLE_DAY

_USUAL_DAYS = (14, 30, 45, 60, 90)


def best_later_day(
    daily: Daily, fit: Fit | Randomized, now: Estimate, expected: float
) -> Waiting | None:
    """The first that would settle it, or else the one with the narrowest range.

    While a checkpoint is still to come, nobody needs to be told of another.
    """
    today, observed = len(daily.windows.live), daily.arms.treated.value(daily.windows.observed)
    if now.plausible is None or observed is None or daily.windows.cut_short:
        return None
    low, high = now.plausible
    planned = [day for day in daily.plan.checkpoints if day > today]
    unplanned = sorted({min(2 * today, LAST_POSSIBLE_DAY), *_USUAL_DAYS})
    later = planned or [day for day in unplanned if day > today]
    if not (later and low < expected < high):
        return None
    reach = observed - low if observed >= expected else high - observed
    widths = fit.widths_after(daily.windows, [day - today for day in later])
    options = [
        Waiting(day=day, width=width, settles=width * reach < abs(observed - expected))
        for day, width in zip(later, widths, strict=True)
    ]
    return next((each for each in options if each.settles), min(options, key=lambda it: it.width))

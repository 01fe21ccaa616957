"""Did it move, did it do what was expected, and would a later checkpoint settle that."""

from impact_review.evidence.inference.fit import Estimate, Fit
from impact_review.evidence.rows.daily import Daily
from impact_review.review.brief import Change, Moved, Verdict, Waiting
from impact_review.review.calendar import Span, days
from impact_review.review.plan import LAST_POSSIBLE_DAY
from impact_review.review.targets import Direction, equal

_USUAL_DAYS = (14, 30, 45, 60, 90)


def moved(change: Change | None) -> Moved:
    if change is None:
        return "no_data"
    if change.low is None or change.high is None:
        return "unclear"
    return "up" if change.low > 0 else "down" if change.high < 0 else "unclear"


def reaches(value: float, expected: float, good: Direction) -> bool:
    return equal(value, expected) or (value > expected) == (good == "up")


def verdict(
    observed: float, plausible: tuple[float, float] | None, expected: float, good: Direction
) -> Verdict:
    """Confirmed only when the whole plausible range is on the same side as the figure."""
    confirmed = len({reaches(end, expected, good) for end in plausible or ()}) == 1
    if reaches(observed, expected, good):
        return "met" if confirmed else "met_unconfirmed"
    return "missed" if confirmed else "missed_unconfirmed"


def best_later_day(daily: Daily, fit: Fit, now: Estimate, expected: float) -> Waiting | None:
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
    end = daily.windows.observed.end
    to_come = (daily.while_enrolling(Span(end, end + days(day - today))) for day in later)
    widths = fit.widths_after(daily.windows, [len(each) for each in to_come])
    options = [
        Waiting(day=day, width=width, settles=width * reach < abs(observed - expected))
        for day, width in zip(later, widths, strict=True)
    ]
    return next((each for each in options if each.settles), min(options, key=lambda it: it.width))

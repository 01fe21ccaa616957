"""Two separate answers: did it move, and did it do what was expected."""

from impact_review.review.brief import Change, Moved, Verdict
from impact_review.review.figures import equal
from impact_review.review.targets import Direction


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

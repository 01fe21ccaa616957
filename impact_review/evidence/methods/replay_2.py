"""Replay that resists spikes, trusts recent weeks most, and fits any shape of window."""

import numpy as np

from impact_review.evidence.contrast import Link
from impact_review.evidence.daily import Arms
from impact_review.evidence.methods.replay_1 import Uncertainty, weekly_placebos
from impact_review.evidence.series import Flags, Floats, Series
from impact_review.review.calendar import Windows

# A replay this many days older than the latest one counts half as much.
_HALF_WEIGHT_AGE = 3.0
# Older days weigh too little to make the estimate any surer.
_INFORMATIVE_DAYS = 182
_SHORTEST_REPLAY = 14


def uncertainty(
    arms: Arms,
    link: Link,
    windows: Windows,
    sampling_variance: float,
    *,
    half_weight_age: float = _HALF_WEIGHT_AGE,
) -> Uncertainty | None:
    series = arms.treated
    ages, shifts, variances = weekly_replays(arms, link, windows)
    weights = day_weights(series, windows)
    if not len(ages) or weights is None:
        return None
    recent = _variance_from_sizes(shifts, weights=1 / (ages + half_weight_age))
    drift = recent * _share_beyond_sampling(shifts, variances)
    replayed_days = len(ages) + _SHORTEST_REPLAY - 1
    known_days = min(series.days_in(windows.history), replayed_days, _INFORMATIVE_DAYS)
    return Uncertainty(
        standard_error=float(np.sqrt(sampling_variance + _horizon(weights) * drift)),
        degrees_of_freedom=1 + known_days / 28,
    )


def weekly_replays(arms: Arms, link: Link, windows: Windows) -> tuple[Floats, Floats, Floats]:
    """The age, shift and sampling variance of each past week against up to four before it."""
    starts, found = weekly_placebos(arms, link, windows)
    valid = np.isfinite(found.shift + found.sampling_variance)
    if link != "linear":
        # Weeks from before a metric had any events would pass for weeks of perfect calm.
        valid &= (found.reference > 0) & ((found.reference < 1) | (link == "log"))
    ages = (starts[valid].max(initial=0) - starts[valid]).astype(float)
    return ages, found.shift[valid], found.sampling_variance[valid]


def day_weights(series: Series, windows: Windows) -> Floats | None:
    """What each day adds to the window's average less the baseline's."""
    before, after = (
        series.usable & series.within(span) for span in (windows.baseline, windows.observed)
    )
    return _difference_of_averages(before, after) if before.any() and after.any() else None


def _variance_from_sizes(shifts: Floats, weights: Floats | None = None) -> float:
    """Sizes are averaged before they are squared, so that one spike cannot set the range.

    They are not centred, so steady growth counts as ordinary movement.
    """
    return float(np.pi / 2 * np.average(np.abs(shifts), weights=weights) ** 2)


def _share_beyond_sampling(shifts: Floats, variances: Floats) -> float:
    """Judged on the whole history: in a few weeks of small counts, luck looks like drift."""
    movement, sampling = _variance_from_sizes(shifts), float(np.sqrt(variances).mean() ** 2)
    return 1 - sampling / movement if movement > sampling else 0.0


def _difference_of_averages(before: Flags, after: Flags) -> Floats:
    weights: Floats = after / after.sum() - before / before.sum()
    return weights


def _horizon(weights: Floats) -> float:
    """How much more this comparison drifts than one week does against the four before it.

    Daily noise is worst for a short window, and a wandering level for a long or distant one.
    History says little about which of the two a metric has, so this assumes the worse.
    """
    days = np.arange(35)
    replayed = _difference_of_averages(days < 28, days >= 28)
    if_noise = np.sum(weights**2) / np.sum(replayed**2)
    if_wandering = np.sum(weights.cumsum() ** 2) / np.sum(replayed.cumsum() ** 2)
    return float(max(if_noise, if_wandering))

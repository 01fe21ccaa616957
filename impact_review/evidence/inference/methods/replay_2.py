"""Replay that resists spikes, trusts recent weeks most, and fits any shape of window."""

import numpy as np

from impact_review.evidence.inference.methods.replays import (
    Drift,
    ReplayFit,
    day_weights,
    fit_by_replay,
    weekly_replays,
)
from impact_review.evidence.rows.daily import Arms
from impact_review.evidence.rows.series import Floats
from impact_review.review.calendar import Windows

# A replay this many days older than the latest one counts half as much.
_HALF_WEIGHT_AGE = 3.0
# Older days weigh too little to make the estimate any surer.
_INFORMATIVE_DAYS = 182
_SHORTEST_REPLAY = 14
_REPLAYED = day_weights(np.arange(35) < 28, np.arange(35) >= 28)


def fit(arms: Arms, windows: Windows) -> ReplayFit | None:
    return fit_by_replay(arms, windows, _drift)


def _drift(fit: ReplayFit, windows: Windows) -> Drift | None:
    starts, found = weekly_replays(fit, windows)
    valid = np.isfinite(found.shift + found.sampling_variance)
    if fit.link != "linear":
        # Weeks from before a metric had any events would pass for weeks of perfect calm.
        valid &= (found.reference > 0) & ((found.reference < 1) | (fit.link == "log"))
    if not valid.any():
        return None
    recency = 1 / (starts[valid].max() - starts[valid] + _HALF_WEIGHT_AGE)
    replayed_days = int(valid.sum()) + _SHORTEST_REPLAY - 1
    known_days = min(fit.treated.days_in(windows.history), replayed_days, _INFORMATIVE_DAYS)
    return Drift(
        variance=beyond_sampling(found.shift[valid], found.sampling_variance[valid], recency),
        degrees_of_freedom=1 + known_days / 28,
        # History says little about which kind of movement a metric has, so this assumes the worse.
        horizon=lambda weights: max(horizons(weights)),
    )


def size(shifts: Floats, weights: Floats | None = None) -> float:
    """A variance. Sizes are averaged before they are squared, so one spike cannot set the range.

    They are not centred, so steady growth counts as ordinary movement.
    """
    return float(np.pi / 2 * np.average(np.abs(shifts), weights=weights) ** 2)


def beyond_sampling(shifts: Floats, variances: Floats, recency: Floats) -> float:
    """Sampling's part is judged on the whole history: in a few weeks, luck looks like drift."""
    movement, sampling = size(shifts), float(np.sqrt(variances).mean() ** 2)
    return size(shifts, recency) * (1 - sampling / movement) if movement > sampling else 0.0


def horizons(weights: Floats) -> tuple[float, float]:
    """How much more this comparison drifts than one week does against the four before it.

    First for daily noise, which is worst for a short window. Then for a wandering level, which is
    worst for a long or distant one.
    """
    if_noise = np.sum(weights**2) / np.sum(_REPLAYED**2)
    if_wandering = np.sum(weights.cumsum() ** 2) / np.sum(_REPLAYED.cumsum() ** 2)
    return float(if_noise), float(if_wandering)

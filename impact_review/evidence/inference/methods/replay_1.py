"""The first method: drift is the mean square of the replays."""

import numpy as np

from impact_review.evidence.inference.methods.replays import (
    Drift,
    ReplayFit,
    fit_by_replay,
    weekly_replays,
)
from impact_review.evidence.rows.daily import Arms
from impact_review.review.calendar import Windows

# The days beyond a week over which drift's variance doubles.
_DAYS_TO_DOUBLE_DRIFT = 46
# Overlapping replays are far from independent, so only this much history counts as one.
_DAYS_TO_A_DEGREE_OF_FREEDOM = 28


def fit(arms: Arms, windows: Windows) -> ReplayFit | None:
    return fit_by_replay(arms, windows, _drift)


def _drift(fit: ReplayFit, windows: Windows) -> Drift | None:
    _, replays = weekly_replays(fit, windows)
    valid = np.isfinite(replays.shift + replays.sampling_variance)
    if not valid.any():
        return None
    # Not centred, so steady growth counts as ordinary movement.
    drift = np.mean(replays.shift[valid] ** 2) - np.mean(replays.sampling_variance[valid])
    return Drift(
        variance=max(float(drift), 0),
        degrees_of_freedom=1 + fit.treated.days_in(windows.history) / _DAYS_TO_A_DEGREE_OF_FREEDOM,
        horizon=lambda weights: 1 + (np.count_nonzero(weights > 0) - 7) / _DAYS_TO_DOUBLE_DRIFT,
    )

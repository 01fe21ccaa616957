"""Replay: the same comparison on earlier dates shows how much a metric moves on its own."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from impact_review.evidence.contrast import Contrast, Link, contrast
from impact_review.evidence.daily import Arms
from impact_review.review.calendar import Windows

# The days beyond a week over which drift's variance doubles.
_DAYS_TO_DOUBLE_DRIFT = 46
# Overlapping replays are far from independent, so only this much history counts as one.
_DAYS_TO_A_DEGREE_OF_FREEDOM = 28


@dataclass(frozen=True)
class Uncertainty:
    standard_error: float
    degrees_of_freedom: float


def net_contrast(
    arms: Arms,
    link: Link,
    baseline: tuple[ArrayLike, ArrayLike],
    window: tuple[ArrayLike, ArrayLike],
) -> Contrast:
    """The treated series' contrast, less the comparison series' where there is one."""
    own = contrast(arms.treated, link, baseline, window)
    if arms.control is None:
        return own
    other = contrast(arms.control, link, baseline, window)
    variance = own.sampling_variance + other.sampling_variance
    return Contrast(own.shift - other.shift, variance, own.reference)


def weekly_placebos(arms: Arms, link: Link, windows: Windows) -> tuple[NDArray[np.int64], Contrast]:
    """Where each past week starts, and its contrast with up to four weeks before it."""
    history = arms.treated.cut(windows.history)
    starts = np.arange(history.start + 7, history.stop - 6)
    weeks_before = np.minimum((starts - history.start) // 7, 4)
    baselines = (starts - 7 * weeks_before, starts)
    return starts, net_contrast(arms, link, baselines, (starts, starts + 7))


def uncertainty(
    arms: Arms, link: Link, windows: Windows, sampling_variance: float
) -> Uncertainty | None:
    series, (_, placebos) = arms.treated, weekly_placebos(arms, link, windows)
    valid = np.isfinite(placebos.shift + placebos.sampling_variance)
    if not valid.any():
        return None
    # Not centred, so steady growth counts as ordinary movement.
    drift = np.mean(placebos.shift[valid] ** 2) - np.mean(placebos.sampling_variance[valid])
    horizon = 1 + (series.days_in(windows.observed) - 7) / _DAYS_TO_DOUBLE_DRIFT
    return Uncertainty(
        standard_error=float(np.sqrt(sampling_variance + horizon * max(float(drift), 0))),
        degrees_of_freedom=1 + series.days_in(windows.history) / _DAYS_TO_A_DEGREE_OF_FREEDOM,
    )

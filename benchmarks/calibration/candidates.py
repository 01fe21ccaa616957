"""The methods that were tried, each with the settings that it may be tuned over."""

from functools import partial

import numpy as np
from scipy.fft import dct
from scipy.ndimage import median_filter

from impact_review.evidence.contrast import Link
from impact_review.evidence.daily import Arms
from impact_review.evidence.methods import Method
from impact_review.evidence.methods.replay_1 import Uncertainty, net_contrast
from impact_review.evidence.methods.replay_2 import day_weights, uncertainty
from impact_review.evidence.series import Floats
from impact_review.review.calendar import Windows

# The level's daily step as a share of the noise's variance, and the noise's autocorrelation.
_STEPS = np.r_[0, np.geomspace(1e-3, 3, 9)][:, None, None]
_MEMORIES = np.array([0, 0.2, 0.4, 0.6, 0.8])[None, :, None]
_EQUAL_WEIGHTS = 1e9


def local_level(
    arms: Arms, link: Link, windows: Windows, sampling_variance: float, *, clip: float
) -> Uncertainty | None:
    """A random walk plus AR(1) noise, fitted to the history with its weekdays taken out."""
    history = arms.treated.cut(windows.history)
    days = np.arange(history.start, history.stop)
    whole = np.full_like(days, history.start), np.full_like(days, history.stop)
    daily = net_contrast(arms, link, whole, (days, days + 1))
    known = np.isfinite(daily.shift + daily.sampling_variance) & (daily.reference != 0)
    weights = day_weights(arms.treated, windows)
    if known.sum() < 14 or weights is None:
        return None
    total = _variance_of_sum(_clipped(daily.shift[known], clip), np.trim_zeros(weights))
    drift = max(total - np.sum(weights**2) * daily.sampling_variance[known].mean(), 0)
    return Uncertainty(float(np.sqrt(sampling_variance + drift)), 1 + int(known.sum()) / 28)


def combined(
    arms: Arms, link: Link, windows: Windows, sampling_variance: float, *, clip: float
) -> Uncertainty | None:
    """The average of the two variances."""
    replayed = uncertainty(arms, link, windows, sampling_variance)
    modelled = local_level(arms, link, windows, sampling_variance, clip=clip)
    if replayed is None or modelled is None:
        return replayed or modelled
    variance = (replayed.standard_error**2 + modelled.standard_error**2) / 2
    return Uncertainty(float(np.sqrt(variance)), replayed.degrees_of_freedom)


def _clipped(values: Floats, deviations: float) -> Floats:
    if np.isinf(deviations):
        return values
    level = median_filter(values, 15, mode="mirror")
    limit = deviations * 1.4826 * np.median(np.abs(values - level))
    return np.clip(values, level - limit, level + limit)


def _variance_of_sum(values: Floats, weights: Floats) -> float:
    """Averaged over the grid by likelihood, which a cosine transform makes nearly diagonal."""
    energy = dct(values, norm="ortho")[1:] ** 2
    cosine = np.cos(np.pi * np.arange(1, len(values)) / len(values))
    noise = (1 - _MEMORIES**2) / (1 + _MEMORIES**2 - 2 * _MEMORIES * cosine)
    spectrum = _STEPS / (2 - 2 * cosine) + noise
    scale = (energy / spectrum).mean(axis=-1) + 1e-30
    fit = -(np.log(spectrum).sum(axis=-1) + len(energy) * np.log(scale)) / 2
    overlap = np.correlate(weights, weights, "full")
    lags = np.abs(np.arange(1 - len(weights), len(weights)))
    from_level = _STEPS[..., 0] * np.sum(weights.cumsum() ** 2)
    from_noise = (_MEMORIES**lags * overlap).sum(axis=-1)
    return float(np.average(scale * (from_level + from_noise), weights=np.exp(fit - fit.max())))


_CLIPS = (3, 5, np.inf)

CANDIDATES: dict[str, dict[str, Method]] = {
    "spike-resistant": {"equal weights": partial(uncertainty, half_weight_age=_EQUAL_WEIGHTS)},
    "spike-resistant, recent": {
        f"age {age}": partial(uncertainty, half_weight_age=age) for age in (1, 3, 7, 14)
    },
    "local level": {f"clip {clip}": partial(local_level, clip=clip) for clip in _CLIPS},
    "combined": {f"clip {clip}": partial(combined, clip=clip) for clip in _CLIPS},
}

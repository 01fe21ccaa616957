"""Many models of how a metric moves, each trusted as far as it explains the past weeks.

A model is a covariance between days. The metric's level is unknown, so everything is measured
from the latest week. docs/statistics.md gives the reasons for the constants.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Self

import numpy as np
from scipy.special import softmax

from impact_review.evidence.inference.methods.replays import day_weights
from impact_review.evidence.rows.series import Floats

_STICKINESS, _DAYS_IN_A_SEASON, _DAYS_IN_A_TREND = 0.85, 45, 30
# The parts of noise, sticky noise, a random walk and a season.
_MIXES = [
    (1, 0, 0, 0),
    (0, 1, 0, 0),
    (0, 0, 1, 0),
    (0.5, 0.5, 0, 0),
    (0.5, 0, 0.5, 0),
    (0, 0.5, 0.5, 0),
    (0.8, 0, 0.2, 0),
    (0.7, 0, 0, 0.3),
    (0, 0.7, 0, 0.3),
    (0.3, 0, 0.3, 0.4),
]
# Each mix without a trend, and with one.
_MODELS = np.array([(*mix, trend) for mix in _MIXES for trend in (0, 1)])
# Trends end and calm is broken, more often than half a year of history shows.
_TRUST_IN_A_TREND, _TRUST_IN_A_FIXED_LEVEL = 0.1, 0.3
_TRUST = np.where(_MODELS[:, 4], _TRUST_IN_A_TREND, 1) * np.where(
    _MODELS[:, 2:4].any(axis=1), 1, _TRUST_IN_A_FIXED_LEVEL
)
# Each model is tried at these multiples of the metric's usual movement.
_SCALES = np.geomspace(1 / 32, 4, 15)
# As a multiple of the usual movement: a known change may be of almost any size.
_KNOWN_CHANGE = 400


@dataclass(frozen=True)
class Weeks:
    """Past weeks, in order."""

    shifts: Floats
    sampling_variances: Floats
    # Week by day: what each day adds to the week's average.
    days: Floats


@dataclass(frozen=True)
class Forecaster:
    weeks: Weeks
    movement: float
    # Each as its place among the days.
    known_changes: Sequence[int]
    # For each model, a basis in which the weeks are independent at every scale.
    bases: Floats
    # Model by scale by basis vector.
    variances: Floats
    # Model by scale. They add up to 1.
    weights: Floats

    @classmethod
    def of(cls, weeks: Weeks, movement: float, known_changes: Sequence[int]) -> Self:
        """`movement` is the variance of a week against the four before it."""
        days, sampling = weeks.days[:-1] - weeks.days[-1], weeks.sampling_variances
        changed = days @ after(known_changes, days.shape[1]).T
        fixed = (
            np.diag(sampling[:-1]) + sampling[-1] + _KNOWN_CHANGE * movement * changed @ changed.T
        )
        whitening, log_determinants = _whitened(days.tobytes(), days.shape)
        values, turns = np.linalg.eigh(whitening @ fixed @ whitening.swapaxes(1, 2))
        bases = whitening.swapaxes(1, 2) @ turns
        variances = movement * _SCALES[:, None] + np.maximum(values, 0)[:, None]
        seen = (weeks.shifts[:-1] - weeks.shifts[-1]) @ bases
        misfit = (seen[:, None] ** 2 / variances + np.log(variances)).sum(axis=2) / 2
        prior = np.log(_TRUST) + log_determinants
        weights = softmax(prior[:, None] - misfit)
        return cls(weeks, movement, known_changes, bases, variances, weights)

    def forecast(self, window: Floats) -> tuple[float, float]:
        """The shift of an average of days, and its variance apart from their own sampling."""
        weeks, length = self.weeks, len(window)
        # The window may run past the days that were queried.
        past = np.pad(weeks.days, ((0, 0), (0, length - weeks.days.shape[1])))
        days = np.vstack([past[:-1], window]) - past[-1]
        changed = days @ after(self.known_changes, length).T
        fixed = weeks.sampling_variances[-1] + _KNOWN_CHANGE * self.movement * changed @ changed[-1]
        by_model = _MODELS @ (_covariances(length) @ days[-1] @ days.T)
        # Model by scale: the window's covariance with each week and, last, with itself.
        shared = self.movement * _SCALES[:, None] * by_model[:, None] + fixed
        explained = shared[..., :-1] @ self.bases
        seen = (weeks.shifts[:-1] - weeks.shifts[-1]) @ self.bases
        means = (explained * seen[:, None] / self.variances).sum(axis=2)
        unexplained = shared[..., -1] - (explained**2 / self.variances).sum(axis=2)
        mean = (self.weights * means).sum()
        variance = (self.weights * (unexplained + (means - mean) ** 2)).sum()
        return float(weeks.shifts[-1] + mean), max(float(variance), 0)


def after(changes: Sequence[int], length: int) -> Floats:
    """Change by day: 1 from the change on."""
    return (np.arange(length) >= np.array(changes)[:, None]).astype(float)


@lru_cache(maxsize=8)
def _whitened(packed: bytes, shape: tuple[int, int]) -> tuple[Floats, Floats]:
    """For each model, what makes these weeks independent, and the log of its determinant.

    It depends only on which days count, so a metric's segments share it.
    """
    days = np.frombuffer(packed).reshape(shape)
    by_model = np.tensordot(_MODELS, days @ _covariances(shape[1]) @ days.T, 1)
    whitening = np.linalg.inv(np.linalg.cholesky(by_model))
    return whitening, np.linalg.slogdet(whitening)[1]


@lru_cache(maxsize=4)
def _covariances(length: int) -> Floats:
    """Day by day, for each part of a model. But for the trend, each moves a replay by 1."""
    replay = day_weights(np.arange(35) < 28, np.arange(35) >= 28)
    day = np.arange(length)
    apart = np.abs(day[:, None] - day)
    parts = [
        apart == 0,
        _STICKINESS**apart,
        np.minimum.outer(day, day),
        np.exp(-((apart / _DAYS_IN_A_SEASON) ** 2) / 2),
    ]
    scaled = [each / (replay @ each[:35, :35] @ replay) for each in parts]
    return np.array([*scaled, np.outer(day, day) / _DAYS_IN_A_TREND**2])

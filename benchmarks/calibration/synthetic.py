"""Made-up series, each with one known kind of ordinary movement and no launch."""

from collections.abc import Callable
from datetime import date
from itertools import accumulate

import numpy as np
from numpy.random import Generator

from impact_review.evidence.rows.series import Floats, Series
from impact_review.review.calendar import Span, days
from impact_review.review.metric import Kind

START = date(2024, 1, 1)
_WEEK = np.array([1.1, 1.2, 1.15, 1.1, 1.05, 0.7, 0.7])


def series_of(
    kind: Kind, numerator: Floats, denominator: Floats | None = None, squares: Floats | None = None
) -> Series:
    length = len(numerator)
    denominator = np.ones(length) if denominator is None else denominator
    span = Span(START, START + days(length))
    return Series(kind, span, numerator * 1.0, denominator * 1.0, squares, np.ones(length, bool))


def wander(random: Generator, length: int, step: float, memory: float = 1.0) -> Floats:
    """An AR(1) process, which is a random walk when `memory` is 1."""
    steps = random.normal(0, step, length)
    return np.array(list(accumulate(steps, lambda level, move: memory * level + move)))


def counts(random: Generator, log_level: Floats, typical: float = 500) -> Series:
    rate = typical * np.resize(_WEEK, len(log_level)) * np.exp(log_level)
    return series_of("count", random.poisson(rate).astype(float))


def _share(random: Generator, length: int) -> Series:
    units = random.poisson(400 * np.resize(_WEEK, length))
    rate = 0.2 * np.exp(wander(random, length, 0.04, memory=0.8))
    return series_of("share", random.binomial(units, rate).astype(float), units.astype(float))


def _mean_without_squares(random: Generator, length: int) -> Series:
    units = random.poisson(40 * np.resize(_WEEK, length)).astype(float) + 1
    return series_of("mean", random.gamma(units, 30), units)


def _spiky(random: Generator, length: int) -> Series:
    spikes = (random.random(length) < 0.02) * random.exponential(0.8, length)
    return counts(random, random.normal(0, 0.08, length) + spikes)


def _growing(random: Generator, length: int) -> Series:
    return counts(random, 0.004 * np.arange(length) + random.normal(0, 0.05, length))


SHAPES: dict[str, Callable[[Generator, int], Series]] = {
    "white noise": lambda random, n: series_of("level", random.normal(100, 10, n)),
    "around zero": lambda random, n: series_of("level", random.normal(0, 10, n)),
    "Poisson": lambda random, n: counts(random, np.zeros(n), typical=3),
    "random walk": lambda random, n: counts(random, wander(random, n, 0.03)),
    "AR(1)": lambda random, n: counts(random, wander(random, n, 0.1, memory=0.7)),
    "growth": _growing,
    "spikes": _spiky,
    "share": _share,
    "mean": _mean_without_squares,
}

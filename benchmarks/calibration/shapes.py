"""Made-up series with a planted rise, which set the forecast against the method before it."""

from collections.abc import Callable, Iterator
from statistics import fmean

import numpy as np
from numpy.random import Generator

from benchmarks.calibration.launches import Reading, lifted
from benchmarks.calibration.rates import percent, product_test
from benchmarks.calibration.synthetic import START, series_of, wander
from impact_review.evidence.inference.methods import METHODS, Method
from impact_review.evidence.rows.daily import Arms
from impact_review.evidence.rows.series import Floats, Series
from impact_review.review.calendar import days
from impact_review.review.methods import CURRENT_METHOD

Rows = Iterator[list[str]]
Shape = Callable[[Generator], Series]

_COMPARED = ("donors-1", CURRENT_METHOD)
_HISTORY = 182
_DAY = np.arange(_HISTORY + 30)
_LAUNCH = START + days(_HISTORY)


def _noise(random: Generator, size: float) -> Floats:
    return random.normal(0, size, len(_DAY))


def _counts(random: Generator, log_level: Floats) -> Series:
    return series_of("count", random.poisson(1000 * np.exp(log_level)))


def steady(random: Generator) -> Series:
    return _counts(random, _noise(random, 0.1))


def _sticky(random: Generator) -> Series:
    return _counts(random, wander(random, len(_DAY), 0.04, memory=0.6))


def _share(random: Generator) -> Series:
    units = random.poisson(2000, len(_DAY))
    return series_of("share", random.binomial(units, 0.2 * np.exp(_noise(random, 0.05))), units)


def _wave(random: Generator) -> Series:
    year = 2 * np.pi * (_DAY / 365 + random.random())
    return _counts(random, 0.15 * np.sin(year) + _noise(random, 0.05))


def _growth_that_stops(random: Generator) -> Series:
    stops = _HISTORY + random.integers(-14, 15)
    return _counts(random, 0.002 * np.minimum(_DAY, stops) + _noise(random, 0.05))


def growth(random: Generator) -> Series:
    return _counts(random, 0.002 * _DAY + _noise(random, 0.05))


def _walk(random: Generator) -> Series:
    return _counts(random, wander(random, len(_DAY), 0.015))


SHAPES: dict[str, tuple[Shape, float]] = {
    "Steady: 1,000 a day with 10% daily noise": (steady, 1.1),
    "5% noise, AR(1) at 0.6": (_sticky, 1.1),
    "A 20% share of 2,000 a day with 5% noise": (_share, 1.05),
    "A yearly wave of 15% with 5% noise": (_wave, 1.1),
    "Growth of 0.2% a day that stops near the launch": (_growth_that_stops, 1.1),
    "Growth of 0.2% a day that goes on": (growth, 1.1),
    "A random walk of 1.5% a day": (_walk, 1.25),
}


def planted_rises(count: int, seed: int) -> Rows:
    names = [f"{what}: {name}" for what in ("False alarms", "Found") for name in _COMPARED]
    yield ["Series, and the planted rise", *names]
    for title, (shape, lift) in SHAPES.items():
        made = drawn(shape, count, seed)
        cells = [
            " / ".join(percent([called(made, METHODS[name], day, by)]) for day in (7, 30))
            for by in (1, lift)
            for name in _COMPARED
        ]
        yield [f"{title}, {lift - 1:+.0%}", *cells]


def errors_under_growth(count: int, seed: int) -> Rows:
    yield ["Steady growth and no launch, day 30", "Mean estimate", "Mean size of the error"]
    for name in _COMPARED:
        found = estimates(drawn(growth, count, seed), METHODS[name])
        yield [name, f"{fmean(found):+.1%}", percent(map(abs, found))]


def drawn(shape: Shape, count: int, seed: int) -> list[Series]:
    random = np.random.default_rng(seed)
    return [shape(random) for _ in range(count)]


def called(made: list[Series], method: Method, day: int, lift: float) -> float:
    """How often a lift is found or, with none, how often any change is reported."""
    test, windows = product_test(method), Reading(day).windows(_LAUNCH)
    wanted = ("up", "down") if lift == 1 else ("up",)
    arms = (Arms(lifted(each, windows.live, lift), None) for each in made)
    return fmean(test(each, windows) in wanted for each in arms)


def estimates(made: list[Series], method: Method) -> list[float]:
    windows = Reading(30).windows(_LAUNCH)
    found = (method.estimate(Arms(each, None), "before_after", windows) for each in made)
    return [each.change.estimate / each.reference for each in found]

"""The benchmark's tables, as rows of text with the heading first."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from statistics import median

import numpy as np

from benchmarks.calibration.folder import source_of
from benchmarks.calibration.launches import Reading
from benchmarks.calibration.product import File
from benchmarks.calibration.rates import BySeries, Test, Trials, percent, product_test
from benchmarks.calibration.synthetic import SHAPES
from benchmarks.calibration.textbook import textbook
from benchmarks.calibration.timing import milliseconds
from impact_review.evidence.inference.methods import METHODS
from impact_review.review.methods import CURRENT_METHOD

Rows = Iterator[list[str]]

_CHECKPOINTS = (7, 30)
_SCORES = ["False alarms, day 7", "day 30", "Finds +25%, day 7", "day 30"]
_OTHER_WINDOWS = {
    "day 1": Reading(1),
    "day 90": Reading(90),
    "matures_after 6, day 7": Reading(7, matures_after=6),
    "matures_after 6, day 30": Reading(30, matures_after=6),
}
_SYNTHETIC_WINDOWS = {
    "day 1": Reading(1),
    "day 7": Reading(7),
    "day 30": Reading(30),
    "day 90": Reading(90),
    "day 30, ramp 14": Reading(30, ramp_days=14),
    "day 7, history 28": Reading(7, history_days=28),
    "day 30, history 28": Reading(30, history_days=28),
    "day 30, history 91": Reading(30, history_days=91),
}


@dataclass(frozen=True)
class Scores:
    """For day 7 and day 30."""

    false_alarms: tuple[BySeries, ...]
    power: tuple[BySeries, ...]


def measure(trials: Trials, history_days: int) -> dict[str, Scores]:
    return {name: _scores(trials, test, history_days) for name, test in _tests().items()}


def checkpoints(measured: Mapping[str, Scores]) -> Rows:
    yield ["Method", *_SCORES]
    for name, scores in measured.items():
        yield [name, *_cells(scores)]


def by_source(scores: Scores) -> Rows:
    yield [f"{CURRENT_METHOD} by source", *_SCORES]
    columns = scores.false_alarms + scores.power
    for source in sorted({source_of(name) for rates in columns for name in rates}):
        yield [source, *(_percent_in(source, rates) for rates in columns)]


def other_windows(trials: Trials, history_days: int) -> Rows:
    yield ["False alarms", *_OTHER_WINDOWS]
    readings = [replace(each, history_days=history_days) for each in _OTHER_WINDOWS.values()]
    for name, test in _tests().items():
        yield [name, *(percent(trials.false_alarms(test, each).values()) for each in readings)]


def timings(files: Mapping[str, File], history_days: int) -> Rows:
    yield ["One metric's analysis, day 30", "Median file", "The checks on its rows add"]
    dailies = [
        file.daily(file.plan(history_days=history_days), launch, 30)
        for file in files.values()
        for launch in file.launches(Reading(30, history_days=history_days), 1, 0)
    ]
    for name, method in METHODS.items():
        if taken := [milliseconds(daily, method) for daily in dailies]:
            added = median(checked / plain - 1 for plain, checked in taken)
            yield [name, f"{median(checked for _, checked in taken):.1f} ms", f"{added:.1%}"]


def synthetic(launches: int, seed: int) -> Rows:
    yield [f"False alarms of {CURRENT_METHOD}", *_SYNTHETIC_WINDOWS]
    random, test = np.random.default_rng(seed), product_test(METHODS[CURRENT_METHOD])
    for name, make in SHAPES.items():
        trials = Trials({str(n): make(random, 272) for n in range(5 * launches)}, 1, seed)
        found = (trials.false_alarms(test, each) for each in _SYNTHETIC_WINDOWS.values())
        yield [name, *(percent(rates.values()) for rates in found)]


def _tests() -> dict[str, Test]:
    return {"textbook": textbook} | {name: product_test(each) for name, each in METHODS.items()}


def _scores(trials: Trials, test: Test, history_days: int) -> Scores:
    readings = [Reading(day, history_days=history_days) for day in _CHECKPOINTS]
    return Scores(
        false_alarms=tuple(trials.false_alarms(test, reading) for reading in readings),
        power=tuple(trials.power(test, reading) for reading in readings),
    )


def _cells(scores: Scores) -> list[str]:
    return [percent(rates.values()) for rates in scores.false_alarms + scores.power]


def _percent_in(source: str, rates: BySeries) -> str:
    return percent(rate for name, rate in rates.items() if source_of(name) == source)

"""Among many segments or variants, some always seem special. How often does a brief name one?"""

from collections.abc import Iterator
from statistics import fmean

import numpy as np
import pandas as pd
from numpy.random import Generator

from benchmarks.calibration.launches import Reading
from benchmarks.calibration.product import File, Lift, evidence_of
from benchmarks.calibration.rates import percent
from benchmarks.calibration.reviews import Bench, Rows
from benchmarks.calibration.synthetic import wander
from benchmarks.calibration.timing import milliseconds
from impact_review.evidence.inference.methods import METHODS
from impact_review.review.brief import MetricResult
from impact_review.review.effects import with_effect
from impact_review.review.methods import CURRENT_METHOD

_DAYS = pd.date_range("2025-01-01", periods=212)
_LAUNCH = _DAYS[182].date()


def panel(random: Generator, kind: str, segments: int) -> File:
    """Segments of very different sizes, which share some movement and have some of their own."""
    shared, parts = wander(random, len(_DAYS), 0.01), []
    for number in range(segments):
        moves = np.exp(shared + wander(random, len(_DAYS), 0.04, memory=0.6))
        size, rate = 1000 / (1 + number % 10), random.uniform(0.1, 0.5)
        units = random.poisson(size * (moves if kind == "count" else np.ones(len(_DAYS))))
        cells = {"value": units}
        if kind == "share":
            cells = {"numerator": random.binomial(units, rate * moves**0.5), "denominator": units}
        parts.append(pd.DataFrame({"day": _DAYS, "segment": str(number), **cells}))
    return File(pd.concat(parts).sort_values("day"))


def _result(file: File, launch, lift: Lift | None = None) -> MetricResult:
    return evidence_of(file.daily(file.plan(), launch, 30, lift)).result


def standouts_in_made_up_panels(count: int, seed: int) -> Rows:
    yield ["A standout is named, day 30", "No change", "+20% everywhere", "+30% in one, by name"]
    for kind, segments in (("count", 3), ("count", 10), ("share", 3), ("share", 10)):
        random = np.random.default_rng(seed)
        files = [panel(random, kind, segments) for _ in range(count)]
        none, everywhere, in_one = (
            [[it.segment for it in _result(file, _LAUNCH, lift).standouts] for file in files]
            for lift in (None, Lift(1.2, _LAUNCH), Lift(1.3, _LAUNCH, "1"))
        )
        named = (map(bool, none), map(bool, everywhere), (each == ["1"] for each in in_one))
        yield [f"A {kind} in {segments} segments", *map(percent, named)]


def standouts_in_real_panels(bench: Bench) -> Rows:
    yield ["A standout is named, day 30", "All files", "First half", "Second half"]
    for title, factor in (("No change", 1), ("+20% everywhere", 1.2)):
        yield bench.row(
            title,
            lambda _, file, factor=factor: (
                bool(_result(file, launch, Lift(factor, launch)).standouts)
                for launch in file.launches(Reading(30), max(bench.launches // 4, 1), bench.seed)
            ),
        )


def winners(count: int, seed: int) -> Rows:
    yield ["Variants with no effect, day 30", "A winner is named", "Any variant is said to move"]
    for variants in (3, 5):
        found = list(tests_of_nothing(variants, count, seed))
        won = fmean(each.effect in ("improved", "improved_less") for each in found)
        any_moved = fmean(any(arm.moved != "unclear" for arm in each.arms) for each in found)
        yield [f"{variants}, with the control", percent([won]), percent([any_moved])]


def tests_of_nothing(variants: int, count: int, seed: int) -> Iterator[MetricResult]:
    random, names = np.random.default_rng(seed), list("ABCDE"[:variants])
    control = {"variant": "A", "treated": names[1:], "randomized": True}
    metric = {"control": control | {"share": f"{1 / variants:.2%}"}}
    rows = pd.MultiIndex.from_product([_DAYS[182:], names], names=["day", "variant"])
    for _ in range(count):
        units = random.poisson(100, len(rows))
        cells = {"numerator": random.binomial(units, 0.2), "denominator": units}
        file = File(pd.DataFrame(cells, rows).reset_index())
        yield with_effect(evidence_of(file.daily(file.plan(metric), _LAUNCH, 30)).result)


def segments_timing() -> Rows:
    yield ["One metric's analysis, day 30", "No segments", "10 segments", "200 segments"]
    for kind in ("count", "share"):
        files = [panel(np.random.default_rng(1), kind, segments) for segments in (1, 10, 200)]
        files[0] = File(files[0].frame.drop(columns="segment").astype({"day": "datetime64[s]"}))
        dailies = [each.daily(each.plan(), _LAUNCH, 30) for each in files]
        taken = (milliseconds(each, METHODS[CURRENT_METHOD], repeats=5)[1] for each in dailies)
        yield [f"A made-up {kind}", *(f"{each:,.0f} ms" for each in taken)]

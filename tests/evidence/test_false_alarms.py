"""Seeded simulations. A limit is the nominal 5% plus the simulation's own noise."""

from dataclasses import replace
from statistics import fmean

import numpy as np
import pytest

from benchmarks.calibration.launches import Reading, lifted
from benchmarks.calibration.rates import product_test
from benchmarks.calibration.synthetic import SHAPES, START, counts, series_of, wander
from impact_review.evidence.findings.segments import weigh_segments
from impact_review.evidence.findings.verdicts import moved
from impact_review.evidence.inference.holdout import split_is_off
from impact_review.evidence.inference.methods import METHODS
from impact_review.evidence.rows.daily import Arms, Daily
from impact_review.review.calendar import days
from impact_review.review.methods import CURRENT_METHOD
from tests.support.plans import a_plan

# A released method never changes, so these need not run on every edit.
pytestmark = pytest.mark.slow

METHOD = METHODS[CURRENT_METHOD]
LIMIT = 0.07
answer = product_test(METHOD)


def windows_and_length(reading):
    windows = reading.windows(START + days(reading.history_days + reading.matures_after))
    return windows, len(windows.queried)


def simulate(trial, runs):
    random = np.random.default_rng(2026)
    answers = [trial(random) for _ in range(runs)]
    assert None not in answers, "Giving no range is not a way to avoid false alarms"
    return answers


def false_alarms(trial, runs=400):
    return fmean(each != "unclear" for each in simulate(trial, runs))


def power(trial, runs=100):
    return fmean(each == "up" for each in simulate(trial, runs))


def before_after(shape, reading, *, missing=0.0, lift=False):
    windows, length = windows_and_length(reading)

    def trial(random):
        series = SHAPES[shape](random, length).only(random.random(length) >= missing)
        return answer(Arms(lifted(series, windows.live) if lift else series, None), windows)

    return trial


@pytest.mark.parametrize("day", [7, 30])
@pytest.mark.parametrize("shape", SHAPES)
def test_before_after(shape, day):
    assert false_alarms(before_after(shape, Reading(day))) <= LIMIT


@pytest.mark.parametrize("shape", ["white noise", "random walk"])
@pytest.mark.parametrize(
    "reading",
    [
        Reading(1),
        Reading(90),
        Reading(7, matures_after=6),
        Reading(30, matures_after=6),
        Reading(30, ramp_days=14),
        Reading(7, history_days=28),
        Reading(30, history_days=56),
        Reading(30, history_days=91),
        Reading(7, baseline_days=7),
    ],
    ids=repr,
)
def test_before_after_in_other_windows(shape, reading):
    assert false_alarms(before_after(shape, reading)) <= LIMIT


@pytest.mark.parametrize("shape", ["white noise", "random walk", "share"])
def test_before_after_with_missing_days(shape):
    assert false_alarms(before_after(shape, Reading(7), missing=0.15)) <= LIMIT


@pytest.mark.parametrize("day", [7, 30])
@pytest.mark.parametrize("shape", ["white noise", "share", "mean"])
def test_before_after_finds_a_lift(shape, day):
    assert power(before_after(shape, Reading(day), lift=True)) >= 0.5


def test_months_before_a_metric_existed_do_not_pass_for_calm():
    windows, length = windows_and_length(Reading(7))

    def trial(random):
        series = SHAPES["AR(1)"](random, length)
        young = replace(series, numerator=series.numerator * (np.arange(length) >= 120))
        return answer(Arms(young, None), windows)

    assert false_alarms(trial) <= LIMIT


def comparison(day, *, related=True, lift=False, compare=True):
    windows, length = windows_and_length(Reading(day))

    def trial(random):
        market, elsewhere = (wander(random, length, 0.06) for _ in range(2))
        treated, control = (
            counts(random, level + wander(random, length, 0.02, memory=0.7))
            for level in (market, market if related else elsewhere)
        )
        treated = lifted(treated, windows.live) if lift else treated
        return answer(Arms(treated, control if compare else None), windows)

    return trial


@pytest.mark.parametrize("day", [7, 30])
@pytest.mark.parametrize("related", [True, False])
def test_comparison(day, related):
    assert false_alarms(comparison(day, related=related)) <= LIMIT


def test_a_related_series_shows_a_lift_that_before_after_cannot():
    assert power(comparison(30, lift=True)) >= 0.9
    assert power(comparison(30, lift=True, compare=False)) <= 0.4


def holdout(kind, lift=1.0):
    windows, length = windows_and_length(Reading(14, history_days=28))

    def arm(random, units, level):
        denominator = np.full(length, float(units))
        if kind == "share":
            return series_of(kind, random.binomial(units, 0.2 * level), denominator)
        spend = random.gamma(2, 10 * level[:, None], (length, units))
        return series_of(kind, spend.sum(axis=1), denominator, (spend**2).sum(axis=1))

    def trial(random):
        market = np.exp(wander(random, length, 0.03))
        arms = Arms(arm(random, 270, market * lift), arm(random, 30, market))
        return moved(METHOD.estimate(arms, "holdout", windows).change)

    return trial


@pytest.mark.parametrize("kind", ["share", "mean"])
def test_holdout(kind):
    assert 0.03 <= false_alarms(holdout(kind), runs=1000) <= LIMIT
    assert power(holdout(kind, lift=1.25)) >= 0.5


def test_the_split_check_passes_a_fair_split_and_stops_a_leaky_one():
    random = np.random.default_rng(2026)

    def stopped(share):
        return fmean(split_is_off(20_000 - n, n, 0.1) for n in random.binomial(20_000, share, 4000))

    assert stopped(0.1) <= 0.003
    assert stopped(0.085) >= 0.99


def segments(lift=False):
    plan, (windows, length) = a_plan(), windows_and_length(Reading(7))
    daily = Daily(plan, plan.primary, windows, receipt=None)

    def trial(random):
        parts = {str(n): Arms(SHAPES["share"](random, length), None) for n in range(8)}
        for _ in range(2 if lift else 0):
            parts["0"] = Arms(lifted(parts["0"].treated, windows.live), None)
        found = [each.moved for each in weigh_segments(daily, parts, METHOD)]
        return found[0] if lift else next((each for each in found if each != "unclear"), "unclear")

    return trial


def test_looking_at_eight_segments_raises_no_more_alarms_than_looking_at_one():
    assert false_alarms(segments(), runs=200) <= LIMIT
    assert power(segments(lift=True), runs=40) >= 0.5

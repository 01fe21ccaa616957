"""forecast-1 learns how a metric moves, and is not blinded by its past."""

import math
import random
from statistics import fmean

import numpy as np
import pytest

from benchmarks.calibration import shapes
from impact_review.evidence.inference.methods import METHODS
from impact_review.evidence.inference.methods.forecaster import _MODELS as MODELS
from impact_review.evidence.inference.methods.forecaster import _SCALES as SCALES
from impact_review.evidence.inference.methods.forecaster import _TRUST as TRUST
from impact_review.evidence.inference.methods.forecaster import Forecaster, Weeks, _covariances
from tests.support.plans import day
from tests.support.reading import caveats, read

GOAL = {"expect": {"rise": "10%"}}
FORECAST = METHODS["forecast-1"]


def noisy(level=lambda n: 1000):
    chance = random.Random(1)
    return [(day(n), round(level(n) * chance.gauss(1, 0.05))) for n in range(-199, 31)]


def result_of(rows, method=None, **metric):
    return read("count", rows, GOAL | metric, on=30, method=method).metrics[0]


def width(result):
    return (result.change.high - result.change.low) / result.reference


def test_the_forecast_is_what_each_model_gives_when_solved_by_itself():
    """The textbook's conditional normal, one model at a time, against the batched solution."""
    draws, movement, changed_on = np.random.default_rng(1), 0.002, 40
    days = np.kron(np.eye(16), np.full(7, 1 / 7))
    weeks = Weeks(draws.normal(0, 0.05, 15), draws.uniform(1e-4, 1e-3, 15), days[:15])
    from_the_last = np.delete(np.eye(16) - np.eye(16)[14], 14, axis=0)
    seen, after = weeks.shifts[:-1] - weeks.shifts[-1], days @ (np.arange(112) >= changed_on)
    fixed = np.diag([*weeks.sampling_variances, 0]) + 400 * movement * np.outer(after, after)
    found = []
    for model, trust in zip(MODELS, TRUST, strict=True):
        for scale in SCALES:
            own = movement * scale * days @ np.tensordot(model, _covariances(112), 1) @ days.T
            joint = from_the_last @ (own + fixed) @ from_the_last.T
            past, shared = joint[:-1, :-1], joint[-1, :-1]
            fit = seen @ np.linalg.solve(past, seen) + np.linalg.slogdet(past)[1]
            gain = np.linalg.solve(past, shared)
            found.append((trust * math.exp(-fit / 2), gain @ seen, joint[-1, -1] - gain @ shared))
    weights, means, variances = np.array(found).T
    mean = np.average(means, weights=weights)
    variance = np.average(variances + (means - mean) ** 2, weights=weights)

    forecast = Forecaster.of(weeks, movement, [changed_on]).forecast(days[15])

    assert forecast == pytest.approx((weeks.shifts[-1] + mean, variance))


def test_growth_is_not_taken_for_an_effect():
    rows = noisy(lambda n: 1000 * 1.004**n)
    brief = read("count", rows, GOAL, on=30)
    result, truth = brief.metrics[0], fmean(1000 * 1.004**n for n in range(1, 31))
    assert result.reference == pytest.approx(truth, rel=0.03)
    assert result_of(rows, "donors-1").reference < 0.92 * truth
    assert (result.moved, result.forecast, "trend" in caveats(brief)) == ("unclear", True, False)


def test_on_a_steady_metric_a_month_sees_more_than_a_week():
    assert width(result_of(noisy())) < width(read("count", noisy(), GOAL).metrics[0])


@pytest.mark.parametrize("on", [-150, -20, -2])
@pytest.mark.parametrize("times", [3, 100])
def test_a_spike_changes_neither_the_reference_nor_the_range(on, times):
    plain = result_of(noisy())
    spiked = result_of(noisy(lambda n: 1000 * (times if n == on else 1)))
    assert spiked.reference == pytest.approx(plain.reference, rel=0.01)
    assert width(spiked) < 1.2 * width(plain)


def test_a_jump_that_comes_every_month_is_no_change():
    assert result_of(noisy(lambda n: 10_000 if day(n).day == 1 else 1000)).moved == "unclear"


def test_a_spike_after_the_launch_is_no_clear_change():
    assert result_of(noisy(lambda n: 8000 if n == 12 else 1000)).moved == "unclear"


def test_a_known_change_does_not_blind_the_next_review():
    rows = noisy(lambda n: 1000 * (2 if n > -40 else 1) * (1.1 if n > 0 else 1))
    told, untold = result_of(rows, known_changes=[day(-39)]), result_of(rows)
    assert (told.effect, told.known_changes) == ("improved", (day(-39),))
    assert told.reference == pytest.approx(2000, rel=0.02)
    assert untold.effect == "cannot_tell"


def test_a_known_change_within_the_window_is_not_credited_to_the_launch():
    rows = noisy(lambda n: 1200 if n >= 3 else 1000)
    assert result_of(rows).moved == "up"
    assert result_of(rows, known_changes=[day(3)]).moved == "unclear"


@pytest.mark.parametrize(("on", "times"), [(-3, 3), (-3, 2.2), (0, 1.4), (0, 3)])
def test_a_known_change_just_before_the_launch_is_not_credited_to_it(on, times):
    rows = noisy(lambda n: 1000 * (times if n >= on else 1))
    assert result_of(rows, known_changes=[day(on)]).moved == "unclear"


@pytest.mark.parametrize("strays", [0, 1])
def test_months_before_an_event_was_recorded_are_not_history(strays):
    def shares(first):
        chance = random.Random(1)
        rows = [(day(n), round(chance.gauss(200, 15)), 1000) for n in range(-199, 31)]
        early = {day(-170): strays}
        return [(it, x if it >= day(first) else early.get(it, 0), units) for it, x, units in rows]

    whole, late = (read("share", shares(first), on=30).metrics[0] for first in (-199, -110))
    assert late.forecast
    assert width(late) < 1.3 * width(whole)


def test_with_under_thirteen_weeks_it_is_the_method_before_it():
    rows = noisy()[-110:]
    new, old = (result_of(rows, it, absent_days="missing") for it in ("forecast-1", "donors-1"))
    assert (new.forecast, new.change) == (False, old.change)


@pytest.mark.slow
@pytest.mark.parametrize("title", shapes.SHAPES)
def test_false_alarms_are_rare_however_a_metric_moves(title):
    made = shapes.drawn(shapes.SHAPES[title][0], 400, seed=1)
    assert max(shapes.called(made, FORECAST, on, lift=1) for on in (7, 30)) <= 0.07


@pytest.mark.slow
def test_a_steady_rise_is_found_and_steady_growth_is_forecast():
    assert shapes.called(shapes.drawn(shapes.steady, 200, seed=1), FORECAST, 30, 1.1) >= 0.65
    errors = shapes.estimates(shapes.drawn(shapes.growth, 200, seed=1), FORECAST)
    assert fmean(map(abs, errors)) <= 0.025

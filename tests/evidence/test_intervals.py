import math
from dataclasses import astuple

import numpy as np
import pytest
from scipy import stats
from statsmodels.stats.proportion import confint_proportions_2indep

from benchmarks.calibration.launches import Reading, lifted
from benchmarks.calibration.synthetic import START, series_of
from impact_review.evidence.inference.holdout import pooled
from impact_review.evidence.inference.methods import METHODS
from impact_review.evidence.inference.methods.forecast_1 import Forecast
from impact_review.evidence.rows.daily import Arms
from impact_review.review.calendar import days

HISTORY = 91
DAY = np.arange(HISTORY + 30)
# Arithmetic in place of a random generator, whose stream may change with NumPy's version.
UNITS = 400.0 + DAY * 37 % 101 - 150 * (DAY % 7 > 4)
EVENTS = np.round(UNITS * (0.2 + 0.03 * np.sin(DAY / 9)) + DAY * 53 % 17)
SERIES = {
    "share": series_of("share", EVENTS, UNITS),
    "count": series_of("count", EVENTS),
    "mean": series_of("mean", EVENTS * 30, UNITS, EVENTS * 1000),
    "level": series_of("level", EVENTS - 90),
}


def windows(day):
    return Reading(day, history_days=HISTORY).windows(START + days(HISTORY))


def one_day(kind, *totals):
    return series_of(kind, *(np.array([float(total)]) for total in totals))


@pytest.mark.parametrize(
    ("treated", "control", "published", "digits"),
    [
        ((56, 70), (48, 80), (0.0524, 0.3339), 4),
        ((10, 10), (0, 20), (0.6791, 1.0), 4),
        ((8279, 45489), (8502, 44700), (-0.01328, -0.00312), 5),
    ],
)
def test_newcombes_reference_intervals(treated, control, published, digits):
    arms = one_day("share", *treated), one_day("share", *control)
    found = pooled(*arms, arms[0].span)
    assert (round(found.low, digits), round(found.high, digits)) == published
    theirs = confint_proportions_2indep(*treated, *control, method="newcomb")
    assert (found.low, found.high) == pytest.approx(theirs)


@pytest.mark.parametrize("sizes", [(2, 3), (12, 40), (5000, 300)])
def test_welch_agrees_with_scipy(sizes):
    random = np.random.default_rng(1)
    samples = random.gamma(2, 12, sizes[0]), random.gamma(2, 10, sizes[1])
    arms = [one_day("mean", each.sum(), len(each), (each**2).sum()) for each in samples]
    theirs = stats.ttest_ind(*samples, equal_var=False)
    expected = (*theirs.confidence_interval(), theirs.pvalue)
    assert astuple(pooled(*arms, arms[0].span))[1:] == pytest.approx(expected)


def plain_contrast(before, after):
    x, n = EVENTS.tolist(), UNITS.tolist()

    def usual(day):
        alike = [each for each in before if each % 7 == day % 7]
        return sum(x[each] for each in alike) / sum(n[each] for each in alike)

    x0, n0, x1, n1 = (sum(of[day] for day in span) for span in (before, after) for of in (x, n))
    expected = sum(n[day] * usual(day) for day in after)
    odds = (x1 + 0.5) / (n1 - x1 + 0.5) / ((expected + 0.5) / (n1 - expected + 0.5))
    variance = sum(1 / (cell + 0.5) for cell in (x0, n0 - x0, x1, n1 - x1))
    return math.log(odds), variance, expected / n1


@pytest.mark.parametrize("day", [7, 30])
def test_replay_1_agrees_with_a_plain_calculation(day):
    shift, variance, reference = plain_contrast(range(63, 91), range(91, 91 + day))
    placebos = [
        plain_contrast(range(start - 7 * min(start // 7, 4), start), range(start, start + 7))
        for start in range(7, 85)
    ]
    drift = sum(d**2 - v for d, v, _ in placebos) / len(placebos)
    assert drift > 0
    reach = stats.t.ppf(0.975, 1 + 91 / 28) * math.sqrt(variance + (1 + (day - 7) / 46) * drift)
    odds = [reference / (1 - reference) * math.exp(shift + side) for side in (-reach, reach)]

    found = METHODS["replay-1"].estimate(Arms(SERIES["share"], None), "before_after", windows(day))

    assert found.reference == pytest.approx(reference)
    expected = [each / (1 + each) - reference for each in odds]
    assert [found.change.low, found.change.high] == pytest.approx(expected)


# Sealed reviews depend on these. A different answer needs a new version, not a new number here.
FROZEN = {
    ("replay-1", "share", 7): (-0.095423, 0.033636),
    ("replay-1", "share", 30): (-0.09559, 0.060776),
    ("replay-1", "count", 1): (-42.689512, 32.051947),
    ("replay-1", "mean", 30): (-2.760027, 1.928223),
    ("replay-1", "level", 7): (-45.647623, 11.933338),
    ("replay-1", "comparison", 30): (-37.141867, 25.223458),
    ("replay-2", "share", 7): (-0.098041, 0.037974),
    ("replay-2", "share", 30): (-0.101788, 0.071872),
    ("replay-2", "count", 1): (-63.137559, 100.427171),
    ("replay-2", "mean", 30): (-2.924159, 2.285739),
    ("replay-2", "level", 7): (-47.520422, 13.806136),
    ("replay-2", "comparison", 30): (-39.411168, 30.08615),
    # With no donors it is replay-2. tests/evidence/test_donors.py holds its weights.
    ("donors-1", "share", 30): (-0.101788, 0.071872),
    ("donors-1", "count", 1): (-63.137559, 100.427171),
    ("forecast-1", "share", 30): (-0.069796, 0.068751),
    ("forecast-1", "count", 1): (-31.994194, 31.037318),
    ("forecast-1", "mean", 7): (-1.954297, 1.297034),
    ("forecast-1", "level", 30): (-26.414569, 18.058106),
    ("forecast-1", "comparison", 30): (-24.807962, 18.981922),
}


def frozen_case(version, case, day):
    compared = case == "comparison"
    arms = (
        Arms(SERIES["count"], series_of("count", UNITS)) if compared else Arms(SERIES[case], None)
    )
    design = "comparison" if compared else "before_after"
    change = METHODS[version].estimate(arms, design, windows(day)).change
    return change.low, change.high


@pytest.mark.parametrize(("version", "case", "day"), FROZEN)
def test_a_released_method_never_changes(version, case, day):
    assert frozen_case(version, case, day) == pytest.approx(FROZEN[version, case, day], abs=1e-6)


def test_every_released_method_is_frozen():
    assert {version for version, _, _ in FROZEN} == set(METHODS)


@pytest.mark.parametrize("version", METHODS)
def test_a_method_does_not_look_at_values_after_launch(version):
    series, month = SERIES["share"], windows(30)
    fits = [
        METHODS[version].from_history(Arms(each, None), month)
        for each in (series, lifted(series, month.live))
    ]
    plain, changed = (
        fit.forecaster.weights.tolist() if isinstance(fit, Forecast) else fit.drift.variance
        for fit in fits
    )
    assert plain is not None
    assert plain == changed
    assert fits[0].estimate(month).reference == fits[1].estimate(month).reference


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("version", METHODS)
@pytest.mark.parametrize("kind", SERIES)
@pytest.mark.parametrize("value", [0, 5, 10])
@pytest.mark.parametrize("every", [1, 3, 45, 1000])
def test_a_constant_or_nearly_empty_series_shows_no_change(version, kind, value, every):
    units = np.full(len(DAY), 10.0) if kind in ("share", "mean") else None
    series = series_of(kind, np.full(len(DAY), value), units).only(DAY % every == 2 % every)
    change = METHODS[version].estimate(Arms(series, None), "before_after", windows(30)).change
    if change is None or change.low is None:
        assert every > 3 or value == 0 or (kind, value) == ("share", 10)
    else:
        assert -math.inf < change.low <= change.estimate == 0 <= change.high < math.inf

"""`share: varies`, against arithmetic and against statsmodels."""

import numpy as np
import pytest
import statsmodels.api as sm

from benchmarks.calibration.rollouts import rollouts
from benchmarks.calibration.synthetic import series_of
from impact_review import ImpactReviewError
from impact_review.review.metric import Control
from impact_review.text.fields import validated
from tests.support.plans import day
from tests.support.reading import read

VARIES = {"control": {"variant": "off", "randomized": True, "share": "varies"}}


def test_a_share_is_the_weighted_average_of_each_days_difference():
    rows = [(day(1), 30, 100, "on"), (day(1), 180, 900, "off")]
    rows += [(day(2), 250, 500, "on"), (day(2), 150, 500, "off"), (day(3), 900, 1000, "on")]
    result = read("share", rows, VARIES, extra=["variant"], on=3).metrics[0]
    # The weights are 90 and 250. Day 3 has one arm, and no weight.
    gap = (90 * 0.1 + 250 * 0.2) / 340
    assert result.change.estimate == pytest.approx(gap)
    assert result.reference == pytest.approx(1180 / 1600 - gap)
    variance = 90**2 * (0.21 / 100 + 0.16 / 900) + 250**2 * (0.25 / 500 + 0.21 / 500)
    assert result.change.high - gap == pytest.approx(1.96 * variance**0.5 / 340, rel=0.03)


def test_a_mean_agrees_with_a_regression_on_days():
    chance = np.random.default_rng(3)
    days = np.repeat(np.arange(7), 400)
    on = chance.random(len(days)) < 0.1 + 0.13 * days
    values = chance.normal(50 + 4 * days + 0.5 * on, 10)
    rows = [
        (day(n + 1), float(x.sum()), len(x), float((x**2).sum()), name)
        for n in range(7)
        for name, x in (("on", values[(days == n) & on]), ("off", values[(days == n) & ~on]))
    ]
    change = read("mean", rows, VARIES, extra=["variant"]).metrics[0].change
    fit = sm.OLS(values, np.column_stack([on, np.eye(7)[days]])).fit()
    assert change.estimate == pytest.approx(fit.params[0])
    assert [change.low, change.high] == pytest.approx(fit.conf_int()[0], abs=0.04)


def test_with_no_events_there_is_no_range():
    rows = [(day(n), 0, 50, arm) for n in range(1, 8) for arm in ("on", "off")]
    result = read("share", rows, VARIES | {"guardrail": {"at_most": "0.1%"}}, extra=["variant"])
    assert result.metrics[0].verdict == "met_unconfirmed"


def test_only_a_randomized_split_can_vary():
    with pytest.raises(ImpactReviewError, match="randomized: true"):
        validated(Control, variant="off", share="varies")


@pytest.mark.slow
def test_the_benchmark_sees_a_season_fool_the_pooled_interval_and_not_this_one():
    events = np.round(1000 * (0.3 + 0.2 * np.sin(np.arange(700) / 15)))
    _, *rows = rollouts({"season": series_of("share", events, np.full(700, 1000.0))}, 400, 1)
    for _, *cells in rows:
        week, month, covers_week, covers_month, pooled = (float(each[:-1]) for each in cells)
        assert max(week, month, 100 - covers_week, 100 - covers_month) < 8 < pooled

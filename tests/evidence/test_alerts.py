"""When a guardrail is clearly broken, judged from a brief's own rows."""

import random
from datetime import date, timedelta

import pytest

from tests.support.plans import day
from tests.support.reading import read, steady

RISES = {"guardrail": {"rises_at_most": "25%"}}
HOLDOUT = {"control": {"variant": "off", "randomized": True, "share": "50%"}}


def noisy(factor, seed=1):
    chance = random.Random(seed)
    return [(day(n), round(chance.gauss(1000, 50) * factor(n))) for n in range(-199, 31)]


def alerts(kind, rows, metric, **more):
    return [(each.date, each.value) for each in read(kind, rows, metric, on=30, **more).alerts]


@pytest.mark.parametrize("first", [1, 2, 15, 28])
def test_a_doubling_is_found_within_three_days_whenever_it_starts(first):
    ((when, value),) = alerts("count", noisy(lambda n: 2 if n >= first else 1), RISES)
    assert (day(first) <= when <= day(first + 2), value > 1250) == (True, True)


@pytest.mark.slow
def test_nothing_alerts_while_it_is_quiet_within_its_limit_or_better():
    for seed in range(20):
        for factor in (1, 1.1, 0.5):
            rows = noisy(lambda n, factor=factor: factor if n > 0 else 1, seed)
            assert alerts("count", rows, RISES) == []


def test_a_fixed_limit_needs_no_history():
    rows = [(day(1), 5, 100), (day(2), 520, 1000)]
    assert alerts("share", rows, {"guardrail": {"at_most": "4%"}}) == [(day(2), 0.52)]


def test_a_holdout_is_watched_against_its_control():
    rows = steady(range(1, 31), 50, 1000, "off") + steady(range(1, 20), 50, 1000, "on")
    rows += steady(range(20, 31), 100, 1000, "on")
    metric = HOLDOUT | {"guardrail": {"rises_at_most": "1pp"}}
    assert alerts("share", rows, metric, extra=["variant"]) == [(day(22), 0.1)]


def test_a_ramp_is_watched_though_the_figures_leave_it_out():
    rows = noisy(lambda n: 3 if n == 1 else 1)
    assert [when for when, _ in alerts("count", rows, RISES, ramp_days=7)] == [day(1)]


def test_zeros_that_may_only_be_late_alert_once_freshness_vouches_for_them():
    rows, metric = noisy(lambda n: n < 29), {"guardrail": {"falls_at_most": "25%"}}
    assert alerts("count", rows, metric) == []
    vouched = metric | {"freshness": "SELECT max(day) FROM rows"}
    assert alerts("count", rows, vouched) == [(day(29), 0)]


@pytest.mark.parametrize(("errors", "found"), [(20, []), (520, [(date(2025, 12, 25), 0.52)])])
def test_a_holiday_hides_an_ordinary_swing_but_not_an_outage(errors, found):
    days = [date(2025, 12, 25) + timedelta(n) for n in range(-220, 40)]
    rows = [(it, errors if it == date(2025, 12, 25) else 10, 1000) for it in days]
    metric = {"guardrail": {"rises_at_most": "25% relative"}}
    assert alerts("share", rows, metric, launch=date(2025, 12, 20), holidays="DE") == found

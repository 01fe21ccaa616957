"""The checks leave ordinary data alone, and figures hold at any size."""

import math
import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from impact_review.evidence.inference.holdout import split_differs, split_is_off
from tests.support.plans import day
from tests.support.reading import HISTORY, WEEK, caveats, read, steady

FALL = {"expect": {"fall": "10%"}}
EVERY_DAY = range(-199, 31)
HOLDOUT = {"variant": "off", "randomized": True, "share": "50%"}


@pytest.mark.parametrize("on", [3, 4, 7, 30])
def test_a_shop_closed_at_weekends(on):
    rows = [(day(n), 0 if day(n).weekday() > 4 else 100 if n < 1 else 50) for n in EVERY_DAY]
    result = read("count", rows, FALL, on=on).metrics[0]
    assert (result.doubts, result.verdict) == ((), "met")


def test_a_rare_event():
    rows = [(day(n), int(n in (-150, -143, -115, -94, -3))) for n in EVERY_DAY]
    assert read("count", rows, on=30).metrics[0].doubts == ()


def test_a_true_fall_to_zero_with_freshness():
    metric = FALL | {"freshness": "SELECT max(day) FROM rows"}
    result = read("count", steady(HISTORY, 100) + steady(WEEK, 0), metric).metrics[0]
    assert (result.observed.value, result.doubts, result.verdict) == (0, (), "met")


def test_a_segment_that_happens_to_equal_the_rest():
    rows = [
        row for n, name in ((50, "a"), (30, "b"), (20, "c")) for row in steady(EVERY_DAY, n, name)
    ]
    result = read("count", rows, extra=["segment"]).metrics[0]
    assert (result.observed.value, result.doubts) == (100, ())


def test_a_total_with_any_name_is_found_once_it_follows_the_rest():
    rows = []
    for n in EVERY_DAY:
        rows += [(day(n), 300 + n, "a"), (day(n), 20, "b"), (day(n), 320 + n, "world")]
    assert '"world"' in caveats(read("count", rows, extra=["segment"]))["total_in_segments"]


def test_a_small_even_split_does_not_seem_to_move():
    chance = np.random.default_rng(1)
    held_out = chance.binomial(4, 0.1, (2000, 90)).astype(float)
    assert sum(split_differs(4 - each, each) for each in held_out) <= 6


def test_a_split_that_differs_by_segment_gets_no_verdict():
    rows = steady(WEEK, 360, 900, "ios", "on") + steady(WEEK, 40, 100, "ios", "off")
    rows += steady(WEEK, 10, 100, "web", "on") + steady(WEEK, 90, 900, "web", "off")
    metric = {"control": HOLDOUT, "expect": {"rise": "5pp"}}
    brief = read("share", rows, metric, extra=["segment", "variant"])
    assert brief.metrics[0].verdict == "no_data"
    assert "differs between segments" in caveats(brief)["split_mismatch"]


def test_a_split_is_checked_among_billions():
    assert (split_is_off(6e9, 5e9, 0.5), split_is_off(5e9, 5e9, 0.5)) == (True, False)


@pytest.mark.parametrize("kind", ["count", "level"])
def test_one_huge_day_long_ago_does_not_move_the_reference(kind):
    rows = [(day(n), 2**63 - 1 if n == -150 else 100) for n in EVERY_DAY]
    result = read(kind, rows).metrics[0]
    assert (result.reference, result.change.estimate, result.moved) == (100, 0, "unclear")


def noisy(seed, lift, centre=100):
    chance = random.Random(seed)
    return [(day(n), chance.gauss(centre + lift * (n > 0), 5)) for n in range(-59, 8)]


@given(
    seed=st.integers(0, 999),
    lift=st.sampled_from([0, 12, 40]),
    power=st.integers(-30, 30),
    design=st.sampled_from(["level", "around zero", "mean", "holdout", "rollout"]),
)
def test_scaling_every_figure_scales_the_estimate_and_keeps_the_verdict(seed, lift, power, design):
    def result(size):
        values = noisy(seed, lift, centre=0 if design == "around zero" else 100)
        metric = {"expect": {"rise": f"1e{round(math.log10(size)) + 1}"}}
        if design in ("level", "around zero"):
            return read("level", [(when, x * size) for when, x in values], metric).metrics[0]
        rows = [(when, 50 * x * size, 50, 50 * (x**2 + 400) * size**2, "on") for when, x in values]
        if design != "mean":
            rows += steady(WEEK, 5000 * size, 50, 520_000 * size**2, "off")
            metric["control"] = HOLDOUT | {"share": "50%" if design == "holdout" else "varies"}
        return read("mean", rows, metric, extra=["variant"]).metrics[0]

    plain, scaled = result(1.0), result(10.0**power)
    assert (scaled.verdict, scaled.moved) == (plain.verdict, plain.moved)
    for name, value in plain.change:
        size = 1 if name == "by_chance" else 10.0**power
        assert getattr(scaled.change, name) / size == pytest.approx(value)


@pytest.mark.slow
@given(seed=st.integers(0, 999), parts=st.integers(2, 4), chance=st.randoms(use_true_random=False))
def test_splitting_a_count_or_reordering_it_changes_nothing(seed, parts, chance):
    whole, split = [(when, round(x)) for when, x in noisy(seed, -30)], []
    spread = np.random.default_rng(seed)
    for when, count in whole:
        shares = spread.multinomial(count, [1 / parts] * parts)
        split += [(when, int(share), f"s{at}") for at, share in enumerate(shares)]
    found = read("count", chance.sample(split, len(split)), FALL, extra=["segment"]).metrics[0]
    assert found.model_copy(update={"segments": ()}) == read("count", whole, FALL).metrics[0]

"""What explains a result: the mix, the volume, standouts, variants and a donor that broke."""

import math
import random
from statistics import fmean

import pytest

from benchmarks.calibration import many_looks
from impact_review.review.wording.view import BriefView
from tests.support.plans import day
from tests.support.reading import HISTORY, MONTH, read, steady

EVERY_DAY = range(-199, 31)
GOAL = {"expect": {"rise": "2pp"}}
CAMPAIGN = [
    *steady(HISTORY, 3000, 10_000, "direct"),
    *steady(HISTORY, 1000, 10_000, "ads"),
    *steady(MONTH, 1280, 4000, "direct"),
    *steady(MONTH, 1920, 16_000, "ads"),
]


def by_segment(kind, rows, metric=GOAL):
    return read(kind, rows, metric, on=30, extra=["segment"])


def drawn(**segments):
    """Each segment gives its units and its rate on a day."""
    chance, rows = random.Random(1), []
    for name, on in segments.items():
        for n in EVERY_DAY:
            units, rate = round(on(n)[0] * chance.gauss(1, 0.03)), on(n)[1]
            successes = chance.gauss(units * rate, math.sqrt(units * rate * (1 - rate)))
            rows.append((day(n), round(successes), units, name))
    return rows


def test_a_fall_that_the_mix_explains_is_a_rise_like_for_like():
    """Rates go from 30% and 10% to 32% and 12%, and the weights from halves to 20% and 80%."""
    brief = by_segment("share", CAMPAIGN)
    result, like_for_like = brief.metrics[0], 0.16 * 0.2 / 0.14
    assert (result.observed.value, result.moved) == (0.16, "down")
    assert result.like_for_like.change.estimate == pytest.approx(like_for_like - 0.2)
    assert result.like_for_like.mix == pytest.approx(0.16 - like_for_like)
    assert (result.effect, result.verdict) == ("improved", "missed_unconfirmed")
    assert "but because of a change of mix" in brief.headline_lines[0]
    assert brief.headline_lines[1].startswith("Like for like it rose 2.9 pt")


def test_an_older_method_keeps_its_figures():
    result = read("share", CAMPAIGN, GOAL, on=30, extra=["segment"], method="donors-1").metrics[0]
    assert (result.like_for_like, result.volume, result.effect) == (None, None, "worsened")


def test_a_rate_that_rises_because_people_are_turned_away_says_so():
    rows = drawn(direct=lambda n: (3000, 0.4), ads=lambda n: (1000 if n < 1 else 100, 0.1))
    brief = by_segment("share", rows)
    result, volume = brief.metrics[0], brief.metrics[0].volume
    assert (result.moved, result.effect, result.standouts) == ("up", "flat", ())
    assert volume.denominator.change.estimate == pytest.approx(-900, rel=0.05)
    assert volume.numerator.change.estimate == pytest.approx(-90, abs=20)
    assert "ads went from 25% to 3% of the total" in brief.headline_lines[0]
    assert "% fewer cases than usual" in brief.headline_lines[0]
    assert "a month" not in brief.headline


def test_a_segment_that_is_renamed_at_the_launch_is_no_change():
    rows = drawn(web=lambda n: (5000, 0.3), iOS=lambda n: (4000, 0.1))
    rows = [(*row[:3], "apple") if row[0] >= day(1) and row[3] == "iOS" else row for row in rows]
    result = by_segment("share", rows).metrics[0]
    assert (result.effect, result.like_for_like) == ("flat", None)


def test_a_channel_that_opens_at_the_launch_is_a_change_of_mix():
    rows = drawn(web=lambda n: (5000, 0.3), ios=lambda n: (2000, 0.3), ads=lambda n: (3000, 0.05))
    rows = [row for row in rows if row[0] >= day(1) or row[3] != "ads"]
    result = by_segment("share", rows).metrics[0]
    assert (result.moved, result.effect, result.like_for_like.segment) == ("down", "flat", "ads")


def test_harm_that_the_mix_hides_is_named():
    rows = drawn(
        web=lambda n: (5000, 0.08 if n < 1 else 0.104),
        app=lambda n: (5000 if n < 1 else 15_000, 0.02 if n < 1 else 0.026),
    )
    brief = by_segment("share", rows, {"guardrail": {"rises_at_most": "10% relative"}})
    assert BriefView(brief).rows[0].effect == "Worse like for like, and within its limit overall"


def test_a_change_of_mix_among_the_rest_makes_no_segment_stand_out():
    rows = drawn(
        direct=lambda n: (3000, 0.4),
        referral=lambda n: (1000, 0.5),
        ads=lambda n: (1000 if n < 1 else 6000, 0.1),
    )
    assert by_segment("share", rows).metrics[0].standouts == ()


def counted(**levels):
    chance = random.Random(1)
    return [
        (day(n), round(level(n) * chance.gauss(1, 0.03)), name)
        for name, level in levels.items()
        for n in EVERY_DAY
    ]


def rising(level, times):
    return lambda n: level * (times if n > 0 else 1)


def test_the_one_segment_that_moved_is_named_with_its_part_of_the_change():
    rows = counted(web=rising(5000, 1), ios=rising(2000, 1.5), android=rising(1000, 1))
    brief = by_segment("count", rows, {"expect": {"rise": "10%"}})
    [standout] = brief.metrics[0].standouts
    assert (standout.segment, standout.change.estimate) == ("ios", pytest.approx(1000, rel=0.05))
    assert standout.share_of_change == pytest.approx(1, abs=0.1)
    assert "It moved differently in ios" in brief.headline


def test_when_the_largest_segment_moves_the_others_are_not_named_in_its_place():
    rows = counted(web=rising(5000, 1.2), ios=rising(2000, 1), android=rising(1000, 1))
    found = by_segment("count", rows, {"expect": {"rise": "10%"}}).metrics[0].standouts
    assert [each.segment for each in found] == ["web"]


def test_the_largest_segment_is_no_standout_when_all_moved_alike():
    rows = counted(web=rising(50_000, 1.3), ios=rising(2000, 1.3), android=rising(1000, 1.3))
    assert by_segment("count", rows, {"expect": {"rise": "10%"}}).metrics[0].standouts == ()


def three_arms(b, c, metric=GOAL):
    rows = [row for it in (("A", 200), ("B", b), ("C", c)) for row in entering(*it)]
    control = {"variant": "A", "treated": ["B", "C"], "randomized": True, "share": "33.3%"}
    return read("share", rows, metric | {"control": control}, on=30, extra=["variant"])


def entering(variant, successes):
    return [(day(n), successes * (9 + n % 3), 1000 * (9 + n % 3), variant) for n in MONTH]


def test_each_variant_has_a_row_and_a_goal_takes_the_best():
    brief = three_arms(200, 230)
    result = brief.metrics[0]
    found = [(arm.variant, arm.observed, arm.moved, arm.effect) for arm in result.arms]
    assert found == [("B", 0.2, "unclear", "flat"), ("C", 0.23, "up", "improved")]
    assert (result.effect, result.verdict) == ("improved", "met")
    # The clearest of two is tested at 2.5%, and each arm has 300,000 units.
    reach = 2.2414 * math.sqrt((0.2 * 0.8 + 0.23 * 0.77) / 300_000)
    assert result.arms[1].change.low == pytest.approx(0.03 - reach, abs=1e-5)
    assert brief.headline.startswith("Variant C raised It by 3.0 pt")
    assert "By chance" not in [each.heading for each in BriefView(brief).sections]


def test_a_guardrail_takes_its_worst_variant_though_the_two_together_are_unmoved():
    result = three_arms(170, 230, {"guardrail": {"rises_at_most": "1pp"}}).metrics[0]
    assert (result.observed.value, result.effect, result.verdict) == (0.2, "worsened", "missed")


@pytest.mark.slow
def test_variants_with_no_effect_seldom_give_a_winner():
    results = many_looks.tests_of_nothing(3, 1000, seed=1)
    assert fmean(each.effect in ("improved", "improved_less") for each in results) <= 0.05


def with_donors(outage=(), lift=1, broken=("fr",)):
    chance, shared, rows = random.Random(1), 1, []
    for n in EVERY_DAY:
        shared *= chance.gauss(1, 0.04)
        for name in ("de", "fr", "es", "it", "uk"):
            value = 5000 * shared * chance.gauss(1, 0.02) * (lift if name == "de" and n > 0 else 1)
            rows.append((day(n), 0 if name in broken and n in outage else round(value), name))
    return by_segment("count", rows, {"expect": {"rise": "5%"}, "launched_in": ["de"]})


def test_a_donor_that_reads_zero_for_two_weeks_cannot_make_a_sure_result():
    brief = with_donors(outage=range(5, 19))
    result = brief.metrics[0]
    assert (result.doubtful_donor, result.effect) == ("fr", "cannot_tell")
    assert result.verdict == "met_unconfirmed"
    assert "depends on whether fr is a fair comparison" in brief.headline


@pytest.mark.parametrize(("broken", "lift"), [(("fr",), 1.04), (("fr", "es"), 1)])
def test_broken_donors_cannot_make_a_small_change_a_sure_success(broken, lift):
    result = with_donors(range(5, 19), lift, broken).metrics[0]
    assert (result.doubtful_donor in broken, result.verdict) == (True, "met_unconfirmed")


def test_sound_donors_raise_no_doubt():
    result = with_donors(lift=1.2).metrics[0]
    assert (result.doubtful_donor, result.effect, result.verdict) == (None, "improved", "met")


@pytest.mark.parametrize(
    ("target", "effect"), [("3%", "improved"), ("10%", "improved_less"), ("5%", "cannot_tell")]
)
def test_a_new_feature_is_judged_by_the_range_of_its_own_level(target, effect):
    rows = steady(HISTORY, 0, 1000) + [(day(n), 45 + 10 * (n % 2), 1000) for n in MONTH]
    result = read("share", rows, {"expect": {"to": target}}, on=30).metrics[0]
    assert (result.observed.value, result.effect, result.still_climbing) == (0.05, effect, False)


def test_daily_use_that_is_still_climbing_has_a_range_as_wide_as_its_weeks():
    rows = steady(HISTORY, 0, 100_000) + [(day(n), 300 * n, 100_000) for n in MONTH]
    brief = read("share", rows, {"expect": {"to": "6%"}}, on=30)
    # The last four weeks average 1.8%, 3.9%, 6.0% and 8.1%, and t is 3.182.
    reach = 3.182 * 0.021 * math.sqrt(5 / 3) / 2
    low, high = brief.metrics[0].observed_range
    assert (low, high) == pytest.approx((0.0465 - reach, 0.0465 + reach), abs=1e-4)
    assert "too close to the target of 6% to tell. It is still climbing." in brief.headline


def test_a_metric_whose_comparison_series_stopped_is_not_called_new():
    rows = steady(EVERY_DAY, 100, 1000, "us") + steady(HISTORY, 100, 1000, "rest")
    metric = {"control": {"variant": "rest"}, "expect": {"to": "15%"}}
    brief = read("share", rows, metric, on=30, extra=["variant"])
    assert brief.metrics[0].effect == "cannot_tell"
    assert "nothing before the launch" not in brief.headline


def test_a_new_share_with_no_earlier_rows_is_judged_too():
    rows = [(day(n), 45 + 10 * (n % 2), 1000) for n in MONTH]
    result = read("share", rows, {"expect": {"to": "3%"}}, on=30).metrics[0]
    assert (result.effect, result.verdict) == ("improved", "met")


def test_a_new_level_has_the_range_of_its_own_days_and_not_of_its_zeros():
    rows = steady(HISTORY, 0) + [(day(n), 19 + 20 * (n % 2)) for n in MONTH]
    result = read("level", rows, {"expect": {"to": 30}}, on=30).metrics[0]
    reach = 2.045 * 10 / math.sqrt(29)
    assert result.observed_range == pytest.approx((29 - reach, 29 + reach), abs=0.01)
    assert result.verdict == "missed_unconfirmed"


def test_a_latency_that_trebled_after_a_short_history_is_not_new_or_improved():
    rows = [(day(n), (100 if n < 1 else 300) + n % 2) for n in range(-13, 31)]
    brief = read("level", rows, {"expect": {"fall": "10%"}}, on=30)
    assert brief.metrics[0].effect == "cannot_tell"
    assert "only its level is judged" not in brief.headline


def test_a_guardrail_that_got_better_but_not_enough_says_both():
    rows = steady(HISTORY, 600, 10_000) + steady(MONTH, 400, 10_000)
    brief = read("share", rows, {"guardrail": {"at_most": "3%"}}, on=30)
    assert BriefView(brief).rows[0].effect == "Better, but still past its limit"
    assert "It improved, to 4.0%" in brief.headline

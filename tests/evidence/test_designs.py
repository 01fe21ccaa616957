"""Holdouts, comparison series, segments, and the caveats that name a rival cause."""

import re
from datetime import date

import pytest

from impact_review.evidence.findings.segments import holm
from impact_review.review.wording.view import row_of
from impact_review.templates.documents import as_markdown
from tests.support.plans import day
from tests.support.reading import HISTORY, MONTH, WEEK, caveats, read, steady

HOLDOUT = {"control": {"variant": "holdout", "randomized": True, "share": "10%"}}
ASKED = [{"text": "Did it?", "metric": "it"}]


def test_a_holdout_is_the_reference_and_the_only_design_that_says_caused():
    rows = steady(HISTORY, 100, 1000, None)
    rows += steady(WEEK, 270, 900, "new") + steady(WEEK, 20, 100, "Holdout")
    brief = read(
        "share", rows, HOLDOUT | {"expect": {"rise": "5pp"}}, extra=["variant"], questions=ASKED
    )
    result = brief.metrics[0]
    assert (result.baseline.value, result.reference, result.observed.value) == (0.1, 0.2, 0.3)
    assert (result.expected, result.verdict) == (0.25, "met")
    assert "caused a rise" in brief.questions[0].answer
    without = read("share", steady(HISTORY, 100, 1000) + steady(WEEK, 300, 1000), questions=ASKED)
    assert "rose" in without.questions[0].answer
    assert not re.search("caused|raised", as_markdown(without))


def test_a_split_that_is_off_withholds_the_verdict():
    rows = steady(WEEK, 270, 900, "new") + steady(WEEK, 40, 200, "holdout")
    brief = read("share", rows, HOLDOUT | {"expect": {"rise": "5pp"}}, extra=["variant"])
    assert (brief.metrics[0].verdict, brief.metrics[0].change) == ("no_data", None)
    assert "18.2% of 7,700 cases, not the 10.0% stated" in caveats(brief)["split_mismatch"]


def test_a_holdouts_mean_needs_its_sum_of_squares():
    sql = "SELECT day, numerator, denominator, variant FROM rows"
    brief = read("mean", steady(WEEK, 9, 9, 9, "new"), HOLDOUT | {"sql": sql}, extra=["variant"])
    assert "sum_squares" in caveats(brief)["query_failed"]


def test_what_a_comparison_series_also_did_is_not_credited_to_the_launch():
    rows = steady(HISTORY, 1000, "spain") + steady(WEEK, 1500, "spain")
    rows += steady(HISTORY, 4000, "italy") + steady(WEEK, 6000, "italy")
    metric = {"control": {"variant": "italy"}, "expect": {"rise": "20%"}}
    result = read("count", rows, metric, extra=["variant"]).metrics[0]
    assert (result.baseline.value, result.observed.value) == (1000, 1500)
    assert result.reference == pytest.approx(1500, rel=1e-4)
    assert (result.moved, result.verdict) == ("unclear", "missed")


def test_a_comparison_series_with_no_rows_gives_no_change():
    rows = steady(range(-199, 8), 1000, "spain")
    brief = read("count", rows, {"control": {"variant": "itlay"}}, extra=["variant"])
    assert (brief.metrics[0].observed.value, brief.metrics[0].change) == (1000, None)
    assert 'no "itlay" rows' in caveats(brief)["missing_days"]


def test_segments_show_where_a_change_sits_and_are_marked_exploratory():
    rows = steady(range(-199, 8), 200, 1000, "web")
    rows += steady(HISTORY, 200, 1000, "ios") + steady(WEEK, 400, 1000, "ios")
    brief = read("share", rows, extra=["segment"])
    found = {each.segment: (each.observed, each.moved) for each in brief.metrics[0].segments}
    assert found == {"ios": (0.4, "up"), "web": (0.2, "unclear")}
    assert "ios rose (40.0% against 20.0%); exploratory" in as_markdown(brief)


def test_holm_steps_down_and_stops_at_the_first_failure():
    # The thresholds are 0.05 over 4, 3, 2 and 1.
    assert holm({"a": 0.012, "b": 0.016, "c": 0.03, "d": 0.04}) == {"a", "b"}


def test_weeks_show_an_effect_fading():
    rows = steady(HISTORY, 10) + [(day(number), 50 - 10 * ((number - 1) // 7)) for number in MONTH]
    weeks = read("count", rows, on=30).metrics[0].weeks
    assert [(each.days, each.value) for each in weeks] == [
        (7, 50),
        (7, 40),
        (7, 30),
        (7, 20),
        (2, 10),
    ]


def test_an_older_method_names_a_change_of_mix():
    rows = steady(HISTORY, 50, 500, "ads") + steady(HISTORY, 200, 500, "direct")
    rows += steady(WEEK, 80, 800, "ads") + steady(WEEK, 80, 200, "direct")
    text = caveats(read("share", rows, extra=["segment"], method="donors-1"))["mix_shift"]
    assert '"ads" went from 50% to 80%' in text
    assert "lowers the figure by 9.0 pt" in text


def test_an_older_method_names_steady_growth():
    rows = [(day(number), 1000 + 3 * number) for number in range(-199, 8)]
    brief = read("count", rows, method="donors-1")
    assert "already rising by about 21 a week" in caveats(brief)["trend"]


def test_a_wrong_assumption_about_the_baseline_is_named():
    metric = {"expect": {"from": "20%", "to": "25%"}}
    brief = read("share", steady(range(-199, 8), 3000, 10_000), metric)
    assert (
        "assumed a start of 20%, but the baseline measures 30.0%" in caveats(brief)["baseline_off"]
    )
    assert "It would have reached the target of 25% without the launch." in brief.headline


def test_the_turn_of_the_year_is_named():
    assert "year_end" in caveats(
        read("count", steady(range(-300, 1), 9), launch=date(2025, 12, 22))
    )


def test_the_most_important_caveat_comes_first():
    rows = [*steady(range(-9, 8), 20, 100), (day(2), 20, 100)]
    codes = [
        each.code
        for each in read("share", rows, {"matures_after": 1}).caveats
        if each.metric == "it"
    ]
    assert codes == ["bad_rows", "missing_days", "short_history", "immature"]


# A forecast learns a little from every past week, even the one with the zero.
@pytest.mark.parametrize(("method", "within"), [("donors-1", 1e-6), ("forecast-1", 1e-3)])
def test_one_zero_day_does_not_turn_a_comparison_by_ratio_into_one_by_difference(method, within):
    rows = [
        (day(-150), 0, "us"),
        *steady(set(HISTORY) - {-150}, 100, "us"),
        *steady(WEEK, 132, "us"),
    ]
    rows += steady(HISTORY, 10_000, "rest") + steady(WEEK, 11_000, "rest")
    # A swing that both had long ago, so that the comparison is worth keeping.
    rows = [(when, x * (2 if day(-120) <= when < day(-60) else 1), arm) for when, x, arm in rows]
    brief = read("level", rows, {"control": {"variant": "rest"}}, extra=["variant"], method=method)
    assert brief.metrics[0].reference == pytest.approx(110, rel=within)


def test_a_comparison_series_that_stops_leaves_the_metrics_own_figure():
    rows = steady(range(-199, 8), 100, 1000, "us") + steady(HISTORY, 100, 1000, "rest")
    metric = {"control": {"variant": "rest"}, "guardrail": {"at_least": "15%"}}
    brief = read("share", rows, metric, extra=["variant"])
    assert (brief.metrics[0].observed.value, brief.metrics[0].verdict) == (
        0.1,
        "missed_unconfirmed",
    )
    assert 'no "rest" rows' in caveats(brief)["missing_days"]


def test_a_range_that_stops_just_short_of_the_target_does_not_seem_to_reach_it():
    rows = steady(HISTORY, 200, 1000) + steady(WEEK, 300, 1000)
    found = read("share", rows).metrics[0]
    target = {"expect": {"from": 0.2, "to": 0.2 + found.change.low + 0.0001}}
    result = read("share", rows, target).metrics[0]
    row = row_of(result)
    low = float(row.change.partition("(")[2].split()[0])
    assert result.verdict == "met_unconfirmed"
    assert 20 + low < float(row.expected.rstrip("%"))

"""Inputs that trip tools of this kind. Every expected figure is plain arithmetic."""

import re
from datetime import date, timedelta

import pytest
import sqlalchemy as sa

from impact_review import preview
from impact_review.database_urls import parse_url
from impact_review.templates.documents import as_text
from tests.support.plans import a_plan, day
from tests.support.reading import HISTORY, MONTH, WEEK, caveats, read, steady

TO_25 = {"expect": {"from": "20%", "to": "25%"}}
AT_MOST_5 = {"guardrail": {"at_most": 5}}


def test_signups_that_have_not_had_their_week_are_left_out_and_counted():
    rows = [(day(1), 25, 100), (day(7), 5, 100)]
    brief = read("share", rows, TO_25 | {"matures_after": 6})
    assert brief.metrics[0].observed.value == 0.25
    assert "6 days (100 cases) are still maturing" in caveats(brief)["immature"]


def test_with_none_mature_it_is_too_early_and_says_when():
    brief = read("share", steady(range(-99, 6), 20, 100), TO_25 | {"matures_after": 6}, on=5)
    assert (brief.metrics[0].observed.value, brief.metrics[0].verdict) == (None, "no_data")
    assert brief.headline.startswith("It so far: no figure (too early). Waiting would help")
    assert "first be read on 12 March" in caveats(brief)["immature"]


def test_days_not_loaded_are_a_gap_and_not_a_fall():
    brief = read("count", steady(range(-199, 6), 100), {"guardrail": {"rises_at_most": "25%"}})
    result = brief.metrics[0]
    assert (result.observed.days, result.observed.value, result.moved) == (5, 100, "unclear")
    assert result.verdict == "met_unconfirmed"
    assert "10 to 11 March, so the figure uses 5 of 7 days" in caveats(brief)["missing_days"]


def test_late_data_also_holds_back_the_days_whose_follow_up_it_holds():
    brief = read("share", steady(range(-199, 29), 20, 100), TO_25 | {"matures_after": 6}, on=30)
    assert brief.metrics[0].observed.days == 28 - 6


def test_freshness_drops_a_half_loaded_day():
    rows = [*steady(range(-199, 7), 100), (day(7), 40)]
    brief = read("count", rows, {"freshness": "SELECT '2026-03-11 09:30:00'"})
    assert (brief.metrics[0].observed.days, brief.metrics[0].observed.value) == (6, 100)
    assert caveats(brief).keys() == {"stale"}
    assert "only up to 10 March" in caveats(brief)["stale"]


def test_at_two_a_day_an_absent_day_is_a_zero():
    rows = steady(HISTORY, 2) + steady([1, 2, 4, 5, 6], 2)
    observed = read("count", rows).metrics[0].observed
    assert (observed.days, observed.value) == (7, 10 / 7)


def test_a_closed_day_is_a_zero_however_busy_the_rest():
    open_days = [number for number in range(-199, 8) if day(number).weekday() != 6]
    brief = read("count", steady(open_days, 700))
    assert (brief.metrics[0].observed.value, caveats(brief)) == (600, {})


def test_days_before_a_busy_table_existed_are_not_zeros():
    brief = read("count", steady(range(-13, 8), 100))
    assert (brief.metrics[0].baseline.days, brief.metrics[0].baseline.value) == (14, 100)
    assert brief.metrics[0].change.low is None
    assert "28 days of history and it has 14" in caveats(brief)["short_history"]


@pytest.mark.parametrize(("usual", "reading", "days"), [(100, "zero", 7), (2, "missing", 6)])
def test_absent_days_overrides_the_judgement(usual, reading, days):
    brief = read("count", steady(range(-199, 7), usual), {"absent_days": reading})
    assert brief.metrics[0].observed.days == days


def test_days_that_have_not_happened_are_not_zeros():
    launch = date.today() - timedelta(days=4)  # noqa: DTZ011
    rows = [(launch - timedelta(days=back), 1) for back in range(-3, 200)]
    brief = read("count", rows, launch=launch, on=30)
    assert (brief.metrics[0].observed.value, "stale" in caveats(brief)) == (1, True)


def test_windows_of_different_lengths_are_compared_per_day():
    brief = read("count", steady(range(-27, 8), 10))
    result = brief.metrics[0]
    assert (result.baseline.value, result.observed.value, result.change.estimate) == (10, 10, 0)
    assert "Cannot tell" not in as_text(brief)


@pytest.mark.parametrize(
    ("rows", "verdict"),
    [([], "no_data"), (steady(range(-99, 8), None), "no_data"), (steady(range(-99, 8), 0), "met")],
)
def test_missing_data_never_passes_a_guardrail(rows, verdict):
    brief = read("count", rows, AT_MOST_5)
    assert brief.metrics[0].verdict == verdict
    assert ("It could not be checked" in brief.headline) == (verdict == "no_data")


def test_zero_of_zero_is_not_a_broken_query():
    brief = read("share", steady(HISTORY, 20, 100) + steady(WEEK, 0, 0), TO_25)
    assert (brief.headline_lines[0], caveats(brief)) == (
        "It so far: no figure (nothing to count).",
        {},
    )


def test_a_rise_from_nothing_has_no_percentage():
    brief = read("count", steady(HISTORY, 0) + steady(WEEK, 4), {"expect": {"rise": "10%"}})
    result = brief.metrics[0]
    assert (result.change.estimate, result.expected, result.verdict) == (4, None, "no_data")
    assert re.search(
        r"\+4\.0 \(\+2\.\d to \+5\.\d\)", as_text(brief)
    )  # Poisson's, for 28 in 7 days.
    assert "%" not in as_text(brief).replace("95% range", "")


def test_three_of_ten_is_unconfirmed_and_a_small_sample():
    brief = read("share", [*steady(HISTORY, 2, 10), (day(1), 3, 10)], TO_25)
    assert brief.metrics[0].verdict == "met_unconfirmed"
    assert "only 3 of 10" in caveats(brief)["small_sample"]


@pytest.mark.parametrize(
    ("method", "verdict"), [("donors-1", "met_unconfirmed"), ("forecast-1", "met")]
)
def test_a_ramp_is_left_out_and_a_new_feature_is_judged_on_its_level(method, verdict):
    rows = [(day(number), min(25 * number, 350), 1000) for number in MONTH]
    goal = {"expect": {"from": "0%", "to": "30%"}}
    brief = read("share", rows, goal, on=30, ramp_days=14, method=method)
    result = brief.metrics[0]
    assert (result.observed.value, result.change, result.verdict) == (0.35, None, verdict)
    half_width = 1.96 * (0.35 * 0.65 / 16_000) ** 0.5
    assert result.observed_range == pytest.approx((0.35 - half_width, 0.35 + half_width), abs=1e-4)
    assert "no baseline" in caveats(brief)["short_history"]


@pytest.mark.parametrize(
    ("kind", "good", "bad", "says"),
    [
        ("share", (20, 100), [(120, 100)], "above its denominator"),
        ("share", (20, 100), [(20, 100), (90, 100)], "more than once"),
        ("count", (20,), [(-3,)], "negative"),
        ("level", (20,), [(float("inf"),)], "inf"),
    ],
)
def test_a_bad_row_costs_its_day_and_is_named(kind, good, bad, says):
    rows = steady(set(range(-99, 8)) - {3}, *good) + [(day(3), *cells) for cells in bad]
    brief = read(kind, rows)
    assert brief.metrics[0].observed.days == 6
    assert brief.metrics[0].change.estimate == 0
    assert "7 March" in caveats(brief)["bad_rows"]
    assert says in caveats(brief)["bad_rows"]


def test_exactly_on_target_counts_and_just_short_does_not_look_like_it():
    target = {"expect": {"rise": "10pp"}}
    exact = read("share", steady(HISTORY, 200, 1000) + steady(WEEK, 300, 1000), target)
    assert exact.metrics[0].verdict == "met_unconfirmed"
    short = read("share", steady(HISTORY, 2000, 10_000) + steady(WEEK, 2999, 10_000), target)
    assert re.search(r"rose 9.99 pt against .*, to 29.99%", short.headline)
    assert "That is less than the 10 pt expected" in short.headline


def test_excluded_days_and_the_baselines_length_are_honoured():
    rows = steady(range(-199, -13), 50) + steady([*range(-13, 3), 4, 5, 6, 7], 10) + [(day(3), 999)]
    brief = read("level", rows, exclude_days=[day(3)], baseline_days=14)
    result = brief.metrics[0]
    assert (result.baseline.value, result.observed.value, result.observed.days) == (10, 10, 6)
    assert "missing_days" not in caveats(brief)


def test_a_level_may_be_negative():
    rows = steady(HISTORY, -100) + steady(WEEK, -80)
    result = read("level", rows, {"expect": {"rise": "10%"}}).metrics[0]
    assert (result.expected, result.change.estimate, result.verdict) == (-90, 20, "met")


def test_a_signup_just_after_midnight_in_berlin_is_after_launch(postgres_url):
    with sa.create_engine(parse_url(postgres_url, "test"), poolclass=sa.NullPool).begin() as db:
        name = db.scalar(sa.text("SELECT current_database()"))
        db.execute(sa.text(f"ALTER DATABASE \"{name}\" SET timezone = 'America/Los_Angeles'"))
        db.exec_driver_sql("CREATE TABLE signups AS SELECT timestamptz '2026-05-31 22:30Z' AS at")
    sql = """SELECT date_trunc('day', at) AS "DAY", count(*)::numeric AS "Value" FROM signups
        WHERE at >= :start AND at < :end GROUP BY 1"""
    metric = {"name": "signups", "kind": "count", "sql": sql, "expect": {"rise": 1}}
    plan = a_plan(timezone="Europe/Berlin", metrics=[metric])
    result = preview(plan, 1, date(2026, 6, 1), {"warehouse": postgres_url}).metrics[0]
    assert (result.baseline.value, result.observed.value) == (0, 1)


@pytest.mark.parametrize("history", [[], steady(HISTORY, 2)])
def test_a_count_that_the_launch_made_busy_does_not_read_late_days_as_zero(history):
    observed = read("count", history + steady(range(1, 6), 100)).metrics[0].observed
    assert (observed.days, observed.value) == (5, 100)


def test_a_count_that_the_launch_made_rare_has_real_zeros():
    observed = read("count", steady(HISTORY, 12) + steady([1, 3, 4, 6], 1)).metrics[0].observed
    assert (observed.days, observed.value) == (7, 4 / 7)


def test_freshness_vouches_for_a_collapse_and_without_it_the_verdict_is_unconfirmed():
    rows, goal = steady(HISTORY, 120) + steady([1], 70), {"expect": {"to": 30}}
    vouched = read("count", rows, goal | {"freshness": "SELECT '2026-03-12 08:00:00'"}).metrics[0]
    assert (vouched.observed.value, vouched.verdict) == (10, "met")
    assert read("count", rows, goal).metrics[0].verdict == "missed_unconfirmed"


def test_a_levels_absent_segment_is_not_a_zero():
    rows = steady(range(-199, 8), 400, "ios") + steady(range(-199, 4), 300, "web")
    observed = read("level", rows, extra=["segment"]).metrics[0].observed
    assert (observed.days, observed.value) == (3, 700)


def test_rounding_neither_misquotes_a_limit_nor_hides_a_fall():
    rows = steady(HISTORY, 999_900, 10**6) + steady(WEEK, 999_600, 10**6)
    text = " ".join(as_text(read("share", rows, {"guardrail": {"at_least": "99.95%"}})).split())
    assert "99.99% 99.95% at least 99.96% -0.03 pt" in text


def test_one_late_day_is_not_mistaken_for_a_maturing_one():
    brief = read("share", steady(range(-199, 30), 20, 100), TO_25 | {"matures_after": 1}, on=30)
    assert "covers 28 days (2,800 cases)" in caveats(brief)["immature"]


def test_a_fall_that_is_still_above_the_target_is_called_a_fall():
    brief = read("share", steady(HISTORY, 4000, 10_000) + steady(WEEK, 3000, 10_000), TO_25)
    assert brief.headline.startswith("So far, It fell 10.0 pt")
    assert brief.headline.endswith("That is the wrong way. It still reaches the target of 25%.")


def test_a_clear_rise_is_said_though_its_target_is_too_close_to_confirm():
    rows = steady(HISTORY, 200, 1000) + steady(WEEK, 302, 1000)
    first, second = read("share", rows, {"expect": {"to": "30%"}}).headline_lines
    # 10.2 pt of 1,000 a day, for 30 days.
    assert re.match(
        r"So far, It rose 10.2 pt against .*, to 30.2%: about 3,060 more a month", first
    )
    assert second == "That would reach the target of 30%, but the true change may be smaller."

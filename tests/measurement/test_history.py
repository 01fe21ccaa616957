"""What `check` and `metrics --check` say of a metric before launch."""

import json
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from impact_review.text.english import long_date
from tests.support.cli import run
from tests.support.plans import OWNER, day, write_table
from tests.support.reading import HISTORY, MONTH, caveats, read

TODAY = datetime.now(UTC).date()
REVIEW = f"""
title: T
hypothesis: H
owner: {OWNER}
metrics: [{{use: it, expect: {{rise: 9% relative}}}}]
"""
LOADED = "SELECT day, n AS value FROM rows WHERE n > 0"


@pytest.fixture(autouse=True)
def warehouse(monkeypatch):
    """200 of 1,000 a day, until the events stopped loading."""
    rows = [(TODAY - timedelta(back), 200 * (back > 28), back) for back in range(1, 200)]
    write_table("rows.db", "rows", ["day", "n", "back"], rows)
    monkeypatch.setenv("IMPACT_REVIEW_SOURCES__WAREHOUSE", "sqlite:///rows.db")
    Path("metrics").mkdir()
    Path("r.yaml").write_text(REVIEW)


def define(kind, sql, more=""):
    Path("metrics/it.yaml").write_text(f"kind: {kind}\nsql: {sql}\n{more}")


@pytest.mark.parametrize(
    ("kind", "sql", "more"),
    [
        ("share", "SELECT day, n AS numerator, 1000 AS denominator FROM rows", ""),
        ("share", "SELECT day, n AS numerator, 1000 AS denominator FROM rows WHERE n > 0", ""),
        ("count", LOADED, ""),
        ("count", LOADED, "absent_days: zero"),
        ("count", LOADED, "freshness: SELECT max(day) FROM rows WHERE n > 0"),
        ("level", "SELECT day, n AS value FROM rows", ""),
    ],
)
def test_a_warehouse_that_stopped_loading_gives_its_last_day_and_no_baseline(kind, sql, more):
    define(kind, sql, more)
    (report,) = json.loads(run("metrics", "--check", "--json").out)
    ends = f"data ends on {long_date(TODAY - timedelta(29))}, 29 days ago"
    assert (report["baseline"], ends in report["advice"][0]) == (None, True)
    checked = run("check", "r.yaml")
    assert ends in checked.words + checked.err


def test_a_load_that_is_a_day_late_is_no_news():
    define("count", "SELECT day, 200 AS value FROM rows WHERE back > 1")
    assert "data ends" not in run("metrics", "--check").words + run("check", "r.yaml").words


def test_a_rolling_figure_is_read_once_its_window_is_clear_of_the_launch():
    # 100 a day becomes 112, and each row is the sum of seven days.
    rows = [(day(n), 700 + 12 * min(max(n, 0), 7)) for n in (*HISTORY, *MONTH)]
    metric = {"ramp_days": 6, "expect": {"rise": "10%"}}
    result = read("level", rows, metric, on=30).metrics[0]
    assert (result.observed.days, result.observed.value) == (24, 784)
    assert read("level", rows, metric, on=30, ramp_days=2).metrics[0].observed.days == 22


def test_check_says_what_a_metrics_own_ramp_costs():
    steady = "SELECT day, 200 + back % 5 AS value FROM rows"
    define("level", steady, "ramp_days: 6")
    assert "For 6 days its figure still reaches back" in run("check", "r.yaml").words
    define("level", steady, "ramp_days: 29")
    assert "as a ramp. Make the last checkpoint day 36" in run("check", "r.yaml").err
    define("level", steady, "ramp_days: all")
    refused = run("check", "r.yaml")
    assert (refused.status, "Every day is a ramp" in refused.err) == (1, True)


def test_a_running_total_gets_no_verdict():
    rows = [(day(n), 100 * (n + 200)) for n in (*HISTORY, *MONTH)]
    brief = read("level", rows, {"ramp_days": "all", "expect": {"rise": "5%"}}, on=30)
    assert (brief.metrics[0].verdict, "running total" in caveats(brief)["immature"]) == (
        "no_data",
        True,
    )


def test_check_notices_a_running_total():
    define("level", "SELECT day, 1000 - back AS value FROM rows")
    assert "it never falls" in run("check", "r.yaml").words
    define("level", "SELECT day, sum(back) OVER (ORDER BY day) AS value FROM rows")
    assert "its value is a running total" in run("check", "r.yaml").err

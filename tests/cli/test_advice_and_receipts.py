import csv
import io
import random
import re
import sqlite3
from collections import defaultdict
from contextlib import closing
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
import sqlalchemy as sa
from ruamel.yaml import YAML

from impact_review.database_urls import parse_url
from impact_review.review_files.starters import STARTERS
from impact_review.review_files.starters.sample import write_sample
from tests.support.cli import run
from tests.support.plans import day, plan_fields, write_table
from tests.support.reading import HISTORY, steady


@pytest.fixture
def review(monkeypatch):
    monkeypatch.setenv("IMPACT_REVIEW_SOURCES__WAREHOUSE", "sqlite:///rows.db")

    def write(columns, rows, **metric):
        write_table(Path("rows.db"), "rows", ["day", *columns], rows)
        metrics = [{"name": "it", "sql": "SELECT * FROM rows"} | metric]
        YAML().dump(plan_fields(metrics=metrics), Path("review.yaml"))

    return write


def test_check_gives_a_holdouts_reach_as_the_textbook_does(review):
    control = {"variant": "holdout", "randomized": True, "share": "50%"}
    rows = steady(HISTORY, 200, 1000, "all")
    expect = {"from": "20%", "to": "25%"}
    review(
        ["numerator", "denominator", "variant"],
        rows,
        kind="share",
        control=control,
        expect=expect,
        matures_after=6,
    )
    (metric,) = run("check", "review.yaml", "--json").json[0]["metrics"]
    assert (metric["baseline"], metric["assumed"], metric["first_readable_on"]) == (
        0.2,
        0.2,
        "2026-03-12",
    )
    textbook = [1.96 * (0.2 * 0.8 * 2 / (500 * days)) ** 0.5 for days in (1, 24)]
    assert [each["smallest_change"] for each in metric["checkpoints"]] == pytest.approx(
        textbook, rel=0.02
    )
    assert "too small" not in run("check", "review.yaml").out


def test_check_says_when_a_target_is_too_small_and_what_would_help(review):
    rows = [(day(number), 2000 + 400 * (number // 20 % 2), 10_000) for number in HISTORY]
    review(["numerator", "denominator"], rows, kind="share", expect={"from": "10%", "rise": "1pp"})
    said = run("check", "review.yaml").words
    assert "assumed a start of 10%" in said
    assert "a change of 1.0 pt, too small for day 30 to see" in said
    assert "a randomized holdout of 10%, a comparison series" in said


def test_check_tells_a_target_from_what_it_takes_and_a_blind_day_from_a_change_of_none(review):
    def check(rise):
        expect = {"rise": f"{rise:.4f}pp"}
        rows = steady(HISTORY, 200, 1000)
        review(["numerator", "denominator"], rows, kind="share", expect=expect, matures_after=10)
        return run("check", "review.yaml")

    assert "On day 7 it will have too little data to show any." in check(5).words
    (metric,) = run("check", "review.yaml", "--json").json[0]["metrics"]
    said = check(99.8 * metric["checkpoints"][-1]["smallest_change"]).words
    wanted, needed = re.search(r"change of (\S+) pt, too small .* about (\S+) pt", said).groups()
    assert float(wanted) < float(needed)


def test_check_shows_the_range_with_and_without_a_comparison_series(review):
    chance, level, rows = random.Random(1), 10_000, []
    for number in HISTORY:
        level *= chance.uniform(0.95, 1.05)
        rows += [(day(number), round(level), "spain"), (day(number), round(2 * level), "italy")]
    review(
        ["value", "variant"],
        rows,
        kind="count",
        control={"variant": "italy"},
        expect={"rise": "5%"},
    )
    month = run("check", "review.yaml", "--json").json[0]["metrics"][0]["checkpoints"][1]
    assert month["smallest_change"] < month["without_comparison"] / 3
    assert "without the comparison series" in run("check", "review.yaml").words


async def test_a_recorded_figure_leads_back_to_its_rows(driver, monkeypatch):
    rows = steady(range(-199, 8), 3, "=cmd|' /C calc'!A0") + steady([1], -10, "plain")
    write_table(driver.warehouse, "rows", ["day", "value", "segment"], rows)
    metric = {"name": "@it", "kind": "level", "sql": "SELECT * FROM rows", "expect": {"rise": 1}}
    await driver.start(metrics=[metric], checkpoints=[7])
    await driver.until_asked()
    driver.warehouse.unlink()
    monkeypatch.setenv("IMPACT_REVIEW_HOME", str(driver.settings.home))

    table = list(csv.DictReader(io.StringIO(run("brief", driver.id, "--format", "csv").out)))
    used = [row for row in table if row["use"] == "observed"]
    assert (
        sum(float(row["value"]) for row in used) / 7 == driver.briefs[0].metrics[0].observed.value
    )
    assert {(row["metric"], row["segment"][:3]) for row in used} == {
        ("'@it", "'=c"),
        ("'@it", "pla"),
    }
    (receipt,) = run("brief", driver.id, "--format", "receipts").json
    assert (receipt["sql"], receipt["bound"]["end"]) == ("SELECT * FROM rows", "2026-03-12")
    assert receipt["method"] == driver.review.sealed.method


@pytest.mark.slow
@pytest.mark.parametrize("database", ["sqlite", "postgresql"])
def test_every_starter_gives_what_its_raw_rows_do(database, request, monkeypatch):
    url = "sqlite:///sample.db"
    if database == "postgresql":
        url = request.getfixturevalue("postgres_url")
        write_sample(url)
        monkeypatch.setenv("IMPACT_REVIEW_SOURCES__WAREHOUSE", url)
    assert run("init", *(f"--starter={name}" for name in STARTERS)).status == 0
    assert run("check", "review.yaml").status == 0
    launch = datetime.now(UTC).date() - timedelta(days=40)
    brief = run("preview", "review.yaml", "--day", 30, "--launch", launch, "--json").json
    observed = {each["name"]: each["observed"]["value"] for each in brief["metrics"]}
    assert observed == pytest.approx(from_raw_rows(url, launch))
    assert "already exists" in run("init").err


def from_raw_rows(url, launch):
    def rows(table):
        """Each row, with its time as a number of days since launch."""
        with sa.create_engine(parse_url(url, "test"), poolclass=sa.NullPool).connect() as db:
            found = db.exec_driver_sql(f"SELECT * FROM {table}").all()
        times = [datetime.fromisoformat(str(row[-1])) for row in found]
        dates = [(at.astimezone(UTC) if at.tzinfo else at).date() for at in times]
        return [(*row[:-1], (on - launch).days) for row, on in zip(found, dates, strict=True)]

    joined, happenings = dict(rows("users")), rows("events")
    week, fortnight = ({user for user, on in joined.items() if 0 <= on < n} for n in (24, 17))
    activated = {u for u, name, on in happenings if name == "activated" and on - joined[u] <= 6}
    returned = {user for user, _, on in happenings if 7 <= on - joined[user] <= 13}
    spent = sum(
        paid for user, paid, on in rows("orders") if user in week and on - joined[user] <= 6
    )
    durations = defaultdict(list)
    for milliseconds, on in rows("requests"):
        durations[on].append(milliseconds)
    p95 = [sorted(durations[on])[-(-95 * len(durations[on]) // 100) - 1] for on in range(30)]
    return {
        "activation": len(activated & week) / len(week),
        "retention": len(returned & fortnight) / len(fortnight),
        "revenue": spent / len(week),
        "tickets": sum(0 <= on < 30 for (on,) in rows("tickets")) / 30,
        "latency": sum(p95) / 30,
    }


def test_check_shows_what_a_launch_in_one_segment_could_show(review):
    chance, level, rows = random.Random(1), 10_000, []
    for number in HISTORY:
        level *= chance.uniform(0.95, 1.05)
        rows += [(day(number), round(size * level), name) for size, name in enumerate("abcd", 1)]
    review(["value", "segment"], rows, kind="count", expect={"rise": "5%"})
    (metric,) = run("check", "review.yaml", "--json").json[0]["metrics"]
    assert list(metric["segments"]) == ["d", "c", "b"]
    assert metric["segments"]["d"] < 0.4 * metric["checkpoints"][1]["smallest_change"] / 10
    assert "With `launched_in` one segment, day 30 could show" in run("check", "review.yaml").words


@pytest.mark.parametrize("format", ["csv", "receipts"])
def test_a_preview_of_the_rows_gives_the_cause_of_a_failure(review, format):
    review(["value"], [(day(0), 1)], kind="count", expect={"rise": 1}, sql="SELECT * FROM gone")
    text, rows = (
        run("preview", "review.yaml", "--day", 7, "--format", it) for it in ("text", format)
    )
    assert "no such table: gone" in text.words
    assert (rows.status, "no such table: gone" in rows.err) == (text.status, True)


async def test_a_briefs_csv_has_no_blank_rows_for_a_metric_that_failed(driver, monkeypatch):
    metric = {"kind": "count", "expect": {"rise": 1}}
    rows = steady(range(-60, 7), 100)
    write_table(driver.warehouse, "kept", ["day", "value"], rows)
    write_table(driver.warehouse, "gone", ["day", "value"], rows)
    metrics = [metric | {"name": it, "sql": f"SELECT * FROM {it}"} for it in ("kept", "gone")]
    await driver.start(metrics=metrics, checkpoints=[7])
    with closing(sqlite3.connect(driver.warehouse)) as warehouse:
        warehouse.execute("DROP TABLE gone")
    await driver.until(lambda review: review.briefs)
    monkeypatch.setenv("IMPACT_REVIEW_HOME", str(driver.settings.home))
    result = run("brief", driver.id, "--format", "csv")
    assert {row["metric"] for row in csv.DictReader(io.StringIO(result.out))} == {"kept"}
    assert result.err.startswith("gone has no rows. ")
    assert (result.status, "no such table: gone" in result.err) == (0, True)


@pytest.mark.parametrize(
    ("url", "options", "warning"),
    [
        ("mysql://me:hunter@db/app", [], "is for SQLite"),
        ("duckdb:///app.duckdb", ["--json"], "is for SQLite"),
        ("duckdb:///app.duckdb", ["--database=postgresql"], "is for PostgreSQL"),
        ("postgres://db/app", [], None),
        ("sqlite:///app.db", [], None),
    ],
)
def test_init_says_when_its_sql_is_for_another_database(monkeypatch, url, options, warning):
    monkeypatch.setenv("IMPACT_REVIEW_SOURCES__WAREHOUSE", url)
    result = run("init", *options)
    assert (result.status, "hunter" in result.err) == (0, False)
    assert warning in result.err if warning else result.err == ""

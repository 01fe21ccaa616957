"""The examples of measures do what their guide says, on synthetic raw rows."""

import random
import sqlite3
from contextlib import closing
from datetime import date, datetime, time, timedelta
from pathlib import Path

import pytest

from impact_review import load_review, preview
from tests.docs.pages import blocks
from tests.support.cli import run

pytestmark = pytest.mark.slow

LAUNCH = date(2026, 3, 5)
HEADER = "title: T\nhypothesis: H\nowner: product@example.com\nmetrics:\n"
TABLES, COMMON, NEW_FEATURE, FUNNEL, SEGMENTS, FLAG = blocks("docs/guides/measures.md", "yaml")
COLUMNS = {
    "users": "id, created_at, is_staff, channel, country",
    "events": "user_id, sent_at, name",
    "orders": "user_id, ordered_at, amount",
    "tickets": "user_id, opened_at",
    "requests": "started_at, duration_ms",
    "exposures": "user_id, seen_at, flag, variant",
}


def rows_of(user, joined, chance):
    """From the launch, Germans create more projects, B invites more, and 20% of users export."""
    launched = joined.date() >= LAUNCH
    country, variant = chance.choice(["DE", "FR", "ES"]), chance.choice("AB")

    def after(days):
        return str(joined + timedelta(days))

    yield "users", (user, after(0), user % 50 == 0, chance.choice(["ads", "search"]), country)
    yield "events", (user, after(0), "visit")
    yield "requests", (after(0), chance.uniform(100, 300))
    if launched:
        yield "exposures", (user, after(0), "invite_prompt", variant)
    for table, share, cells in [
        ("events", 0.8 if launched and country == "DE" else 0.4, (after(1), "project_created")),
        ("events", 0.7 if launched and variant == "B" else 0.5, (after(2), "invite_sent")),
        ("events", 0.2 * launched, (after(0), "export")),
        ("events", 0.3, (after(15), "visit")),
        ("orders", 0.5, (after(3), chance.uniform(10, 30))),
        ("tickets", 0.1, (after(0),)),
    ]:
        if chance.random() < share:
            yield table, (user, *cells)


def write_warehouse(path):
    chance, first = random.Random(1), datetime.combine(LAUNCH - timedelta(220), time())
    with closing(sqlite3.connect(path)) as database, database:
        for table, columns in COLUMNS.items():
            database.execute(f"CREATE TABLE {table} ({columns})")
        for user in range(260 * 96):
            for table, row in rows_of(user, first + user * timedelta(minutes=15), chance):
                database.execute(f"INSERT INTO {table} VALUES ({', '.join('?' * len(row))})", row)
        for table in ("events", "orders", "tickets"):
            database.execute(f"CREATE INDEX {table}_by_user ON {table} (user_id)")


@pytest.fixture(scope="module")
def warehouse_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("measures") / "warehouse.db"
    write_warehouse(path)
    return path


@pytest.fixture
def results_of(warehouse_file):
    Path("impact-review.toml").write_text(f'sources.warehouse = "sqlite:///{warehouse_file}"')
    Path("tables.yaml").write_text(TABLES)

    def results(review):
        Path("review.yaml").write_text(f"launch: {LAUNCH}\n{review}")
        assert run("check", "review.yaml").status == 0
        return preview(load_review("review.yaml"), day=30).metrics

    return results


def test_each_common_metric_has_its_planted_level(results_of):
    found = {each.name: each.baseline.value for each in results_of(COMMON)}
    # A user is seen on days 0, 1, 2 and 15, and 94 a day are not staff.
    a_day = 94 * (1 + 0.4 + 0.5 + 0.3)
    assert found == pytest.approx(
        {
            "activation": 0.4,
            "third_week_retention": 0.3,
            "weekly_users": 94 * (7 + 0.7 + 0.5 + 7 * 0.3),
            "revenue_per_signup": 0.5 * 20,
            "order_value": 20,
            "tickets_per_1000_users": 1000 * 94 * 0.1 / a_day,
            "latency": 290,
        },
        rel=0.1,
    )


def test_the_librarys_review_uses_its_metric(results_of):
    review, metric = blocks("docs/guides/library.md", "yaml")
    Path("metrics").mkdir()
    Path("metrics/activation.yaml").write_text(metric)
    assert results_of(review)[0].baseline.value == pytest.approx(0.4, rel=0.1)


def test_the_new_feature_is_judged_by_its_own_level(results_of):
    (result,) = results_of(HEADER + NEW_FEATURE)
    # Those who joined earlier and came back were active too, and never export.
    assert result.observed.value == pytest.approx(30 * 0.2 / (30 + 15 * 0.3 + 1), rel=0.1)
    assert (result.running, result.effect) == (True, "improved")


def test_the_funnel_gives_each_step(results_of):
    (result,) = results_of(HEADER + FUNNEL)
    created = (0.8 + 0.4 + 0.4) / 3
    assert {each.name: each.observed for each in result.steps} == pytest.approx(
        {"project_created": created, "invite_sent": created * 0.6, "orders": created * 0.6 * 0.5},
        rel=0.1,
    )


@pytest.mark.parametrize(("review", "planted"), [(HEADER + SEGMENTS, 0.4), (FLAG, 0.2)])
def test_a_launch_to_some_users_has_its_planted_effect(results_of, review, planted):
    change = results_of(review)[0].change
    assert 0 < change.low < planted < change.high

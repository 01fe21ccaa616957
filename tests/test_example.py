"""The example's story comes from its rows, and its measures agree with plain Python."""

import runpy
import sqlite3
import subprocess
import sys
from collections import Counter
from contextlib import closing
from datetime import UTC, date, datetime, time, timedelta
from functools import cache
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest

from impact_review import Settings, load_review

EXAMPLE = Path(__file__).parents[1] / "examples" / "onboarding"
MADRID = ZoneInfo("Europe/Madrid")
LAUNCH = date(2026, 3, 5)
WEEK = timedelta(hours=7 * 24)


def day(offset):
    return LAUNCH + timedelta(days=offset)


def local_day(utc_text):
    return datetime.fromisoformat(utc_text).replace(tzinfo=UTC).astimezone(MADRID).date()


def utc_midnight(local_date):
    return f"{datetime.combine(local_date, time(), MADRID).astimezone(UTC):%Y-%m-%d %H:%M:%S}"


@pytest.fixture(scope="module")
def warehouse(tmp_path_factory):
    path = tmp_path_factory.mktemp("example") / "warehouse.db"
    runpy.run_path(str(EXAMPLE / "warehouse.py"))["build"](path)
    with closing(sqlite3.connect(path)) as database:
        database.create_function("local_day", 1, lambda text: local_day(text).isoformat())
        yield database


@cache
def sql_of(name):
    settings = Settings(sources={"warehouse": "sqlite:///w.db"}, tables=EXAMPLE / "tables.yaml")
    plan = load_review(EXAMPLE / "onboarding-checklist.yaml", settings=settings)
    return next(each.sql for each in plan.metrics if each.name == name)


def query(warehouse, name, start, end):
    bounds = {"start_utc": utc_midnight(day(start)), "end_utc": utc_midnight(day(end))}
    bounds |= {"start": str(day(start)), "end": str(day(end))}
    return {date.fromisoformat(row[0]): row[1:] for row in warehouse.execute(sql_of(name), bounds)}


@pytest.mark.slow
def test_the_invite_query_agrees_with_the_raw_rows(warehouse):
    signed_up = {
        workspace: created_at
        for workspace, created_at, is_internal in warehouse.execute("SELECT * FROM workspaces")
        if not is_internal
    }
    invited = {
        workspace
        for _, workspace, name, occurred_at in warehouse.execute("SELECT * FROM events")
        if name == "invite_sent"
        and workspace in signed_up
        and datetime.fromisoformat(occurred_at) - datetime.fromisoformat(signed_up[workspace])
        < WEEK
    }
    signups = Counter(map(local_day, signed_up.values()))
    inviters = Counter(local_day(signed_up[workspace]) for workspace in invited)

    assert query(warehouse, "invite_rate", -200, 45) == {
        day(offset): (inviters[day(offset)], signups[day(offset)]) for offset in range(-200, 45)
    }


def test_the_contacts_query_agrees_with_the_raw_rows(warehouse):
    staff = {row[0] for row in warehouse.execute("SELECT id FROM workspaces WHERE is_internal")}
    contacts = Counter(
        local_day(opened_at)
        for _, who, topic, status, opened_at in warehouse.execute("SELECT * FROM support_tickets")
        if topic == "permissions" and status != "merged" and who not in staff
    )

    assert query(warehouse, "permission_contacts", -200, 45) == {
        opened: (count,) for opened, count in contacts.items() if day(-200) <= opened < day(45)
    }


@pytest.mark.parametrize(
    ("start", "end", "share"),
    [(-35, -7, 0.20), (0, 1, 0.27), (0, 23, 0.214)],
    ids=["baseline", "day 8", "day 30"],
)
def test_invites_start_well_and_settle_just_above_the_baseline(warehouse, start, end, share):
    rows = query(warehouse, "invite_rate", start, end).values()
    inviters, signups = map(sum, zip(*rows, strict=True))

    assert inviters / signups == pytest.approx(share, abs=0.004)
    assert signups / (end - start) == pytest.approx(200, rel=0.2)


@pytest.mark.parametrize(
    ("start", "end", "a_day"),
    [(-28, 0, 2.9), (0, 7, 6.2), (0, 30, 6.2)],
    ids=["baseline", "day 7", "day 30"],
)
def test_permission_contacts_double_and_stay_up(warehouse, start, end, a_day):
    rows = query(warehouse, "permission_contacts", start, end).values()

    assert sum(count for (count,) in rows) / (end - start) == pytest.approx(a_day, rel=0.05)


@pytest.mark.slow
def test_the_script_replaces_an_old_file_with_the_same_rows(warehouse, tmp_path):
    path = tmp_path / "again.db"
    path.write_text("left over")

    subprocess.run([sys.executable, EXAMPLE / "warehouse.py", path], check=True)

    with closing(sqlite3.connect(path)) as again:
        for table in ("workspaces", "events", "support_tickets"):
            everything = f"SELECT * FROM {table} ORDER BY id"
            assert again.execute(everything).fetchall() == warehouse.execute(everything).fetchall()

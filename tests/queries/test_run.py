"""What holds on every database."""

import threading
import time
from datetime import UTC, date, datetime, timedelta

import pytest

from impact_review.queries.errors import (
    QueryCancelled,
    QueryFailed,
    QueryRefused,
    SourceUnreachable,
)
from impact_review.queries.run import Bindings, Source, Table, run_query, run_unchecked

JUNE = Bindings(date(2026, 6, 1), date(2026, 6, 8), "Europe/Berlin", {"n": 200, "plan": "o'clock"})
MINUTE = timedelta(minutes=1)
ENDLESS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) "


def test_utc_bounds_follow_a_change_of_the_clocks():
    values = Bindings(date(2026, 3, 28), date(2026, 3, 30), "Europe/Berlin").values()
    assert values["start_utc"] == datetime(2026, 3, 27, 23, tzinfo=UTC)
    assert values["end_utc"] == datetime(2026, 3, 29, 22, tzinfo=UTC)


def test_sql_runs_as_written_and_only_real_parameters_are_bound(warehouse):
    sql = """
        SELECT ':start', ' :abc', '%s %% ñ', :n * :n, :plan, :timezone, 7 % 4 -- see :note
        FROM signups /* :end; */ WHERE email LIKE '%@example.com';; -- done
    """
    assert run_query(warehouse.source, sql, JUNE, timeout=MINUTE).rows == [
        (":start", " :abc", "%s %% ñ", 40_000, "o'clock", "Europe/Berlin", 3)
    ]


def test_columns_come_back_with_no_rows(warehouse):
    sql = "SELECT email AS day, :n AS value FROM signups WHERE email = :plan"
    assert run_query(warehouse.source, sql, JUNE, timeout=MINUTE) == Table(("day", "value"), [])


@pytest.mark.parametrize(
    "sql",
    [
        "DELETE FROM signups",
        "DELETE FROM signups RETURNING email",
        "DROP TABLE signups",
        "CREATE TEMP TABLE copy AS SELECT 1",
        "WITH gone AS (DELETE FROM signups RETURNING *) SELECT * FROM gone",
        "SELECT * INTO copy FROM signups",
        "COMMIT; DELETE FROM signups",
        "DO 'BEGIN COMMIT; DELETE FROM signups; END'",
    ],
)
def test_nothing_is_written_even_if_the_check_is_bypassed(warehouse, sql):
    with pytest.raises(QueryRefused):
        run_query(warehouse.source, sql, JUNE, timeout=MINUTE)
    with pytest.raises(QueryFailed):
        run_unchecked(warehouse.source, sql, JUNE, timeout=MINUTE)
    assert warehouse.execute("SELECT count(*) FROM signups") == [(2,)]


def test_a_database_error_is_one_short_line(warehouse):
    with pytest.raises(QueryFailed, match=r'source "warehouse".*emial') as raised:
        run_query(warehouse.source, "SELECT\nemial FROM signups", JUNE, timeout=MINUTE)
    assert "\n" not in str(raised.value)


def test_an_endless_query_times_out(warehouse):
    sql = ENDLESS + "SELECT count(*) FROM n"
    with pytest.raises(QueryFailed, match=r"timed out after 0\.2 s and was stopped"):
        run_query(warehouse.source, sql, JUNE, timeout=timedelta(seconds=0.2))


def test_cancelling_does_not_wait_for_the_time_out(warehouse):
    cancel = threading.Event()
    threading.Timer(0.2, cancel.set).start()
    started = time.monotonic()
    with pytest.raises(QueryCancelled):
        run_query(
            warehouse.source, ENDLESS + "SELECT max(i) FROM n", JUNE, timeout=MINUTE, cancel=cancel
        )
    assert time.monotonic() - started < 10


def test_rows_are_read_up_to_the_cap_and_no_further(warehouse, monkeypatch):
    cap = 5_000
    monkeypatch.setattr("impact_review.queries.run.MAX_ROWS", cap)
    # A billion rows. Some databases finish a recursion before they return any of it.
    sql = """WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 1000)
             SELECT a.i FROM n a, n b, n c"""
    at_cap = run_query(warehouse.source, f"{sql} LIMIT {cap}", JUNE, timeout=MINUTE)
    assert len(at_cap.rows) == cap
    for too_many in (sql, f"{sql} LIMIT 999999999"):
        with pytest.raises(QueryFailed, match="over 5,000 rows"):
            run_query(warehouse.source, too_many, JUNE, timeout=MINUTE)


def test_long_rows_are_read_up_to_the_byte_limit_and_no_further(warehouse, monkeypatch):
    monkeypatch.setattr("impact_review.queries.run.MAX_BYTES", 10**6)
    sql = f"""WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 1000)
              SELECT '{"x" * 10_000}' AS note FROM n a, n b"""
    assert len(run_query(warehouse.source, f"{sql} LIMIT 90", JUNE, timeout=MINUTE).rows) == 90
    with pytest.raises(QueryFailed, match="over 1 MB"):
        run_query(warehouse.source, f"{sql} LIMIT 110", JUNE, timeout=MINUTE)


@pytest.mark.parametrize(
    ("url", "reason"),
    [("nosuch://me:hunter@db/app", "driver is missing"), ("postgres://me:hunter@2@db/app", "%40")],
)
def test_an_unusable_url_names_the_source_and_not_the_secret(url, reason):
    source = Source("warehouse", url)
    with pytest.raises(SourceUnreachable, match=f'"warehouse".*{reason}') as raised:
        run_query(source, "SELECT 1", JUNE, timeout=MINUTE)
    assert source.dialect is None
    assert "hunter" not in f"{raised.value} {source!r}"

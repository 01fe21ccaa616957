import time
from concurrent.futures import ThreadPoolExecutor
from datetime import date, timedelta
from decimal import Decimal

import pytest
from sqlalchemy import make_url

from impact_review.queries.errors import QueryFailed, SourceUnreachable
from impact_review.queries.run import Bindings, run_query
from tests.support.postgres import PostgresServer, find_binaries

JUNE = Bindings(date(2026, 6, 1), date(2026, 6, 8), "Europe/Berlin", {"fee": 0.125})
MINUTE = timedelta(minutes=1)


def rows(source, sql, timeout=MINUTE, cancel=None):
    return run_query(source, sql, JUNE, timeout=timeout, cancel=cancel).rows


def wait_for_sleepers(postgres, count):
    sql = """SELECT count(*) FROM pg_stat_activity
             WHERE datname = current_database() AND wait_event = 'PgSleep'"""
    deadline = time.monotonic() + 10
    while postgres.execute(sql) != [(count,)]:
        assert time.monotonic() < deadline, f"never saw {count} sleeping queries"
        time.sleep(0.01)


def test_casts_slices_and_quoting_run_as_written(postgres):
    sql = """SELECT :start::date, (ARRAY[1, 2, 3])[2:n], $$ :end $$, '{"a":1}'::jsonb ? 'a',
                    round(:fee * 2, 1) FROM (SELECT 3 AS n) t"""
    assert rows(postgres.source, sql) == [(JUNE.start, [2, 3], " :end ", True, Decimal("0.3"))]


def test_days_follow_the_reviews_zone_and_not_the_databases(postgres):
    name = make_url(postgres.source.url).database
    postgres.execute(f"ALTER DATABASE {name} SET timezone = 'America/Los_Angeles'")
    sql = """SELECT t::date, (t AT TIME ZONE :timezone)::date, t >= :start
             FROM (SELECT timestamptz '2026-05-31 22:30+00' AS t) signup
             GROUP BY t, (t AT TIME ZONE :timezone)::date"""
    assert rows(postgres.source, sql) == [(JUNE.start, JUNE.start, True)]


def test_utc_bounds_suit_timestamps_with_and_without_a_zone(postgres):
    sql = """SELECT timestamp '2026-05-31 22:00' = :start_utc,
                    timestamptz '2026-05-31 22:00+00' = :start_utc,
                    timestamptz '2026-05-31 21:00+00' = :start_utc - interval '1 hour',
                    timestamp '2026-05-31 21:00' = :start_utc::timestamp - interval '1 hour'"""
    assert rows(postgres.source, sql) == [(True, True, True, True)]


def test_the_server_holds_the_time_out_and_the_read_only_flag(postgres):
    sql = "SELECT current_setting('statement_timeout'), current_setting('transaction_read_only')"
    assert rows(postgres.source, sql) == [("1min", "on")]


def test_a_query_may_use_parallel_workers(postgres):
    name = make_url(postgres.source.url).database
    for cost in ("parallel_setup_cost", "parallel_tuple_cost", "min_parallel_table_scan_size"):
        postgres.execute(f"ALTER DATABASE {name} SET {cost} = 0")
    postgres.execute(f"ALTER DATABASE {name} SET parallel_leader_participation = off")
    postgres.execute("CREATE TABLE big AS SELECT generate_series(1, 10000) AS n")
    postgres.execute("""CREATE FUNCTION scanner() RETURNS int PARALLEL SAFE LANGUAGE plpgsql
                        AS 'BEGIN RETURN pg_backend_pid(); END'""")
    sql = "SELECT max(scanner()), (SELECT pg_backend_pid()) FROM big"
    ((scanner, leader),) = rows(postgres.source, sql)
    assert scanner != leader


def test_the_deadline_holds_when_the_server_ignores_it(postgres):
    postgres.execute("""
        CREATE FUNCTION stubborn() RETURNS void LANGUAGE plpgsql AS $$ BEGIN LOOP
            BEGIN PERFORM pg_sleep(20); RETURN; EXCEPTION WHEN query_canceled THEN NULL; END;
        END LOOP; END $$""")
    started = time.monotonic()
    with pytest.raises(QueryFailed, match="timed out"):
        rows(postgres.source, "SELECT stubborn()", timedelta(seconds=0.1))
    assert time.monotonic() - started < 10


@pytest.fixture
def own_server():
    if find_binaries() is None:
        pytest.skip("needs PostgreSQL's initdb, for a server that can be stopped")
    with PostgresServer() as server:
        yield server


class TestWithAServerThatStops:
    @pytest.fixture
    def postgres_url(self, own_server):
        return own_server.create_database()

    def test_an_outage_is_unreachable_until_it_ends(self, postgres, own_server):
        with ThreadPoolExecutor() as pool:
            running = pool.submit(rows, postgres.source, "SELECT pg_sleep(50)")
            wait_for_sleepers(postgres, 1)
            own_server.stop()
            assert isinstance(running.exception(), SourceUnreachable)
        with pytest.raises(SourceUnreachable, match="refused"):
            rows(postgres.source, "SELECT 1")
        own_server.restart()
        assert rows(postgres.source, "SELECT count(*) FROM signups") == [(2,)]

"""What holds on every database that is reached over a network."""

import socket
import sys
import threading
import time
import traceback
from concurrent.futures import ThreadPoolExecutor
from datetime import date, timedelta

import pytest
from sqlalchemy import make_url

from impact_review.queries.errors import QueryCancelled, SourceUnreachable
from impact_review.queries.run import Bindings, Source, run_query
from impact_review.temporal.process import free_port

JUNE = Bindings(date(2026, 6, 1), date(2026, 6, 8), "Europe/Berlin", {"fee": 0.125})
MINUTE = timedelta(minutes=1)


def rows(source, sql, timeout=MINUTE, cancel=None):
    return run_query(source, sql, JUNE, timeout=timeout, cancel=cancel).rows


@pytest.fixture(params=["postgres", "mariadb", "general"])
def server(request):
    return request.getfixturevalue(request.param)


def altered(source, **changes):
    url = make_url(source.url).set(**changes)
    return Source(source.name, url.render_as_string(hide_password=False))


def sleeper(server):
    """SQL that sleeps, and SQL that lists the sessions which are running it."""
    if server.source.dialect == "mysql":
        return (
            "SELECT sleep(50)",
            """SELECT id FROM information_schema.processlist
                                      WHERE db = database() AND state = 'User sleep'""",
        )
    return (
        "SELECT pg_sleep(50)",
        """SELECT pid FROM pg_stat_activity
                                     WHERE datname = current_database()
                                     AND wait_event = 'PgSleep'""",
    )


def wait_for_sleepers(server, count):
    deadline = time.monotonic() + 10
    while len(found := server.execute(sleeper(server)[1])) != count:
        assert time.monotonic() < deadline, f"never saw {count} sleeping queries"
        time.sleep(0.01)
    return found


def test_cancelling_stops_the_query_on_the_server(server):
    cancel = threading.Event()
    with ThreadPoolExecutor() as pool:
        running = pool.submit(rows, server.source, sleeper(server)[0], cancel=cancel)
        wait_for_sleepers(server, 1)
        cancel.set()
        assert isinstance(running.exception(), QueryCancelled)
    wait_for_sleepers(server, 0)


def test_a_lost_connection_is_worth_retrying(server):
    end = "KILL {}" if server.source.dialect == "mysql" else "SELECT pg_terminate_backend({})"
    with ThreadPoolExecutor() as pool:
        running = pool.submit(rows, server.source, sleeper(server)[0])
        ((session,),) = wait_for_sleepers(server, 1)
        server.execute(end.format(session))
        assert isinstance(running.exception(), SourceUnreachable)
    assert rows(server.source, "SELECT 1") == [(1,)]


def test_a_missing_database_is_unreachable(server):
    with pytest.raises(SourceUnreachable, match="no such database"):
        rows(altered(server.source, database="gone"), "SELECT 1")


def test_a_rejected_password_is_not_shown(server):
    source = altered(server.source, username="nobody", password="hunter@2:x")
    with pytest.raises(SourceUnreachable, match="rejected") as raised:
        rows(source, "SELECT 1")
    assert "hunter" not in "".join(traceback.format_exception(raised.value))


def test_a_missing_password_names_the_variable_to_export(server):
    source = altered(server.source, username="nobody")
    with pytest.raises(SourceUnreachable, match=f"IMPACT_REVIEW_SOURCES__{source.name.upper()}"):
        rows(source, "SELECT 1")


def test_a_token_in_the_url_is_not_shown(server):
    source = altered(server.source, query={"access_token": "hunter"})
    with pytest.raises(SourceUnreachable, match="option") as raised:
        rows(source, "SELECT 1")
    assert "hunter" not in "".join(traceback.format_exception(raised.value))


@pytest.mark.parametrize("scheme", ["postgres", "mysql", "acme"])
def test_a_silent_server_times_out_the_connection(scheme):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        source = Source("warehouse", f"{scheme}://me@127.0.0.1:{silent.getsockname()[1]}/app")
        with pytest.raises(SourceUnreachable, match="timed out"):
            rows(source, "SELECT 1", timedelta(seconds=0.3))


@pytest.mark.parametrize(
    ("extra", "driver"), [("postgres", "psycopg"), ("mysql", "pymysql"), ("duckdb", "duckdb")]
)
def test_a_missing_driver_says_what_to_install(monkeypatch, extra, driver):
    monkeypatch.delitem(sys.modules, f"impact_review.queries.databases.{extra}", raising=False)
    monkeypatch.setitem(sys.modules, driver, None)
    with pytest.raises(SourceUnreachable, match=f'pip install "{driver}'):
        rows(Source("warehouse", f"{extra}://127.0.0.1:{free_port()}/app"), "SELECT 1")

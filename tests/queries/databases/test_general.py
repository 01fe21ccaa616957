import time
from datetime import date, timedelta
from pathlib import Path
from unittest.mock import MagicMock

import pytest
from sqlalchemy.dialects.mssql import pyodbc

from impact_review.queries.databases.general import GeneralSession
from impact_review.queries.errors import QueryFailed
from impact_review.queries.run import Bindings, Source, run_query, run_unchecked
from impact_review.queries.statement import inspect_sql

JUNE = Bindings(date(2026, 6, 1), date(2026, 6, 8), "Europe/Berlin")
MINUTE = timedelta(minutes=1)


@pytest.mark.parametrize(
    ("scheme", "dialect"),
    [
        ("bigquery", "bigquery"),
        ("snowflake", "snowflake"),
        ("redshift+psycopg2", "redshift"),
        ("clickhousedb", "clickhouse"),
        ("trino", "trino"),
        ("databricks", "databricks"),
        ("acme", None),
    ],
)
def test_sql_is_checked_in_the_sources_own_dialect(scheme, dialect):
    assert Source("warehouse", f"{scheme}://").dialect == dialect
    sql = "SELECT :timezone, count(*) FROM t WHERE created >= :start AND created < :end"
    assert inspect_sql(sql, dialect).tables == {"t"}


def test_casts_and_colons_run_as_written(general):
    sql = r"""SELECT :start::date, '12:30', '{"a":1}', 'a\:b', '1'::int"""
    assert run_query(general.source, sql, JUNE, timeout=MINUTE).rows == [
        (JUNE.start, "12:30", '{"a":1}', r"a\:b", 1)
    ]


def test_a_write_that_got_past_the_check_is_rolled_back(general_file):
    sql = "DELETE FROM signups RETURNING email"
    assert len(run_unchecked(general_file.source, sql, JUNE, timeout=MINUTE).rows) == 2
    assert general_file.execute("SELECT count(*) FROM signups") == [(2,)]


def test_the_deadline_holds_on_a_driver_that_cannot_cancel(general, monkeypatch):
    monkeypatch.setattr("impact_review.queries.databases.general._CANCEL_METHODS", ())
    started = time.monotonic()
    with pytest.raises(QueryFailed, match=r"timed out after 0\.5 s and may still be running"):
        run_query(general.source, "SELECT pg_sleep(30)", JUNE, timeout=timedelta(seconds=0.5))
    assert time.monotonic() - started < 10


def test_the_query_documented_for_sql_server_groups_by_no_parameter(monkeypatch):
    page = (Path(__file__).parents[3] / "docs/reference/databases.md").read_text()
    sql = page.partition("### SQL Server")[2].split("```")[1].removeprefix("sql")
    connection = MagicMock()
    monkeypatch.setattr(
        GeneralSession, "_connect", lambda self, *_: setattr(self, "_connection", connection)
    )
    run_query(Source("warehouse", "mssql+pyodbc://"), sql, JUNE, timeout=MINUTE)
    (statement,) = connection.execution_options().execute.call_args.args
    sent = statement.compile(dialect=pyodbc.dialect(paramstyle="qmark"))
    assert sent.positiontup == ["start_utc", "end_utc"]

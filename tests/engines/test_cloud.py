"""Warehouses that cannot be run: what their real dialects send, and what an outage looks like."""

import threading
from datetime import date, timedelta
from importlib import import_module
from unittest.mock import MagicMock, create_autospec

import psutil
import pytest
import sqlglot
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa

from impact_review.queries.errors import QueryFailed, SourceUnreachable
from impact_review.queries.run import Bindings, Source, run_query

JUNE = Bindings(date(2026, 6, 1), date(2026, 6, 8), "Europe/Berlin", {"plan": "o'clock \\"})
SQL = "SELECT :plan AS day, '%%' FROM t WHERE d >= :start AND seen >= :start_utc"
NOBODY = "127.0.0.1:9"


@pytest.fixture(autouse=True)
def only_loopback(monkeypatch, tmp_path):
    up = [name for name, interface in psutil.net_if_stats().items() if interface.isup]
    assert up == ["lo"], "These drivers must not reach a network. Run `make test-engines`."
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("SNOWFLAKE_DISABLE_PLATFORM_DETECTION", "true")
    monkeypatch.setenv("NO_GCE_CHECK", "true")


@pytest.fixture
def sources(only_loopback, tmp_path):
    key = rsa.generate_private_key(65537, 2048).private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    (tmp_path / "hunter.p8").write_bytes(key)
    account = {"client_email": "me", "private_key": key.decode(), "token_uri": f"http://{NOBODY}"}
    google = {"credentials_info": account, "client_options": {"api_endpoint": f"http://{NOBODY}"}}
    snowflake = {
        "private_key_file": str(tmp_path / "hunter.p8"),
        "account": "a",
        "protocol": "http",
    }
    quiet = {"enable_telemetry": False, "_retry_stop_after_attempts_count": 1}
    return {
        "bigquery": Source("w", "bigquery://project", google),
        "snowflake": Source("w", f"snowflake://me@{NOBODY}/app", snowflake),
        "databricks": Source("w", "databricks://token:hunter@127.0.0.1?http_path=/sql", quiet),
        "redshift": Source("w", f"redshift+psycopg2://me:hunter@{NOBODY}/app"),
        "clickhouse": Source("w", f"clickhousedb://me:hunter@{NOBODY}/app"),
    }


def run(source, sql=SQL, seconds=60):
    return run_query(source, sql, JUNE, timeout=timedelta(seconds=seconds))


def cursor_of(driver, cursor_class, monkeypatch):
    """Stands in for the driver's connection, with a cursor that has the real one's signatures."""
    cursor = create_autospec(cursor_class, instance=True)
    cursor.description = [("DAY", 2, None, None, None, None, True)]
    cursor.__enter__.return_value = cursor
    connect = MagicMock()
    connect.return_value.cursor.return_value = cursor
    monkeypatch.setattr(f"{driver}.connect", connect)
    return connect, cursor


def blocks_until_called(slow, cancel):
    cancelled = threading.Event()

    def wait(*args, **options):
        assert cancelled.wait(20)
        raise RuntimeError("cancelled")

    slow.side_effect, cancel.side_effect = wait, lambda *args: cancelled.set()


def assert_sent(text, dialect, instant):
    assert text.endswith(f"'%%' FROM t WHERE d >= DATE '2026-06-01' AND seen >= {instant}")
    assert sqlglot.parse_one(text, read=dialect).selects[0].this.name == JUNE.params["plan"]


@pytest.mark.parametrize("name", ["bigquery", "snowflake", "databricks", "redshift", "clickhouse"])
def test_nobody_listening_is_an_outage(sources, name):
    with pytest.raises(SourceUnreachable, match=r"refused|timed out|RequestError") as raised:
        run(sources[name], seconds=4)
    assert "hunter" not in str(raised.value)


def test_bigquery(sources, monkeypatch):
    google = import_module("google.cloud.bigquery")
    job = create_autospec(google.QueryJob, instance=True)
    job.result.return_value.schema = [google.SchemaField("day", "STRING")]
    job.result.return_value.__iter__.return_value = [google.Row(("a",), {"day": 0})]
    query = create_autospec(google.Client.query, return_value=job)
    monkeypatch.setattr(google.Client, "query", query)
    assert run(sources["bigquery"]).rows == [("a",)]
    _, text, config = query.call_args.args
    assert_sent(text, "bigquery", "'2026-05-31 22:00:00'")
    assert int(config.job_timeout_ms) == 60_000
    blocks_until_called(job.result, job.cancel)
    with pytest.raises(QueryFailed, match="was stopped"):
        run(sources["bigquery"], seconds=2)


def test_snowflake(sources, monkeypatch):
    cursor_class = import_module("snowflake.connector.cursor").SnowflakeCursor
    connect, cursor = cursor_of("snowflake.connector", cursor_class, monkeypatch)
    # The dialect's questions about the server's version and schema.
    monkeypatch.setattr("snowflake.sqlalchemy.snowdialect.SnowflakeDialect.initialize", MagicMock())
    cursor.sfqid, cursor.fetchone.side_effect = "id", [("a",), None]
    table = run(sources["snowflake"])
    assert (table.columns, table.rows) == (("day",), [("a",)])
    assert connect.call_args.kwargs["private_key_file"].endswith("hunter.p8")
    assert "TIMEZONE = 'UTC', STATEMENT_TIMEOUT_IN_SECONDS = 60" in cursor.execute.call_args.args[0]
    (text,) = cursor.execute_async.call_args.args
    assert_sent(text, "snowflake", "'2026-05-31 22:00:00 +00:00'::TIMESTAMP_TZ")
    blocks_until_called(cursor.fetchone, cursor.abort_query)
    with pytest.raises(QueryFailed, match="was stopped"):
        run(sources["snowflake"], seconds=2)
    cursor.abort_query.assert_called_with("id")


def test_snowflakes_key_file_in_a_url_is_pointed_to_the_options():
    with pytest.raises(SourceUnreachable, match="belongs in `source_options`"):
        run(Source("w", f"snowflake://me@{NOBODY}/app?private_key_file=key.p8"))


def test_databricks(sources, monkeypatch):
    cursor_class = import_module("databricks.sql.client").Cursor
    _, cursor = cursor_of("databricks.sql", cursor_class, monkeypatch)
    cursor.fetchone.side_effect = [("a",), None]
    assert run(sources["databricks"], SQL.replace("day,", "day, `col`:field,")).rows == [("a",)]
    zone, timeout, text = (call.args[0] for call in cursor.execute.call_args_list[-3:])
    assert (zone, timeout) == ("SET TIME ZONE 'UTC'", "SET STATEMENT_TIMEOUT = 60")
    assert "`col`:field" in text
    assert_sent(text, "databricks", "TIMESTAMP '2026-05-31 22:00:00Z'")
    blocks_until_called(cursor.fetchone, cursor.cancel)
    with pytest.raises(QueryFailed, match="was stopped"):
        run(sources["databricks"], seconds=2)

"""Warehouses that cannot be run: what their real dialects send, and what an outage looks like."""

import threading
import time
from dataclasses import replace
from datetime import date, timedelta
from importlib import import_module
from unittest.mock import MagicMock, create_autospec

import psutil
import pytest
import sqlglot
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa

from impact_review.queries.errors import QueryCancelled, QueryFailed, SourceUnreachable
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


def bigquery_ends_each_job_with(reason, message, monkeypatch):
    """Answers in the API's place, so the real client makes the error. Returns the jobs sent."""
    jobs, error = [], {"reason": reason, "message": message}

    def answer(self, method, path, data=None, **options):
        if method == "POST":
            jobs.append(data)
        failed = {} if jobs[-1]["configuration"].get("dryRun") else {"errorResult": error}
        return jobs[-1] | {"status": {"state": "DONE", **failed}}

    monkeypatch.setattr("google.cloud.bigquery._http.Connection.api_request", answer)
    return jobs


def test_bigquerys_cap_on_cost_is_sent_and_fails_the_query(sources, monkeypatch):
    said = "Query exceeded limit for bytes billed: 1000. 10485760 or higher required."
    jobs = bigquery_ends_each_job_with("bytesBilledLimitExceeded", said, monkeypatch)
    with pytest.raises(QueryFailed, match=r"10485760 or higher.* raise `maximum_bytes_billed`"):
        run(replace(sources["bigquery"], url="bigquery://project?maximum_bytes_billed=1000"))
    _dry_run, job = jobs
    assert job["configuration"]["query"]["maximumBytesBilled"] == "1000"


@pytest.mark.parametrize(
    ("reason", "kind"),
    [
        ("invalidQuery", QueryFailed),
        ("newlyInvented", QueryFailed),
        ("backendError", SourceUnreachable),
        ("jobInternalError", SourceUnreachable),
        ("rateLimitExceeded", SourceUnreachable),
    ],
)
def test_bigquerys_reason_says_whether_it_is_an_outage(sources, monkeypatch, reason, kind):
    bigquery_ends_each_job_with(reason, "It went wrong.", monkeypatch)
    with pytest.raises(kind):
        run(sources["bigquery"])


@pytest.fixture(params=["clickhouse", "databricks"])
def asleep(request, sources, monkeypatch):
    """A source whose driver connects only once the event is set."""
    awake = threading.Event()
    if request.param == "databricks":
        cursor_class = import_module("databricks.sql.client").Cursor
        connect, cursor = cursor_of("databricks.sql", cursor_class, monkeypatch)
        cursor.fetchone.side_effect = [("a",), None]
    else:
        connect = MagicMock()
        blocks = connect.return_value.query_row_block_stream.return_value.__enter__.return_value
        blocks.source.column_names, blocks.__iter__.return_value = ["day"], [[("a",)]]
        monkeypatch.setattr("clickhouse_connect.dbapi.connection.create_client", connect)
    connect.side_effect = lambda *args, **options: awake.wait(30) and connect.return_value
    yield sources[request.param], awake
    awake.set()


def test_a_service_that_is_slow_to_wake_is_waited_for(asleep, monkeypatch):
    source, awake = asleep
    monkeypatch.setattr("impact_review.queries.run._CONNECT_SECONDS", 0.05)
    threading.Timer(1, awake.set).start()
    assert run(source).rows == [("a",)]


def test_the_wait_for_it_to_wake_has_a_limit_and_can_be_cancelled(asleep):
    source, _ = asleep
    with pytest.raises(SourceUnreachable, match="timed out"):
        run(source, seconds=0.3)
    cancel, started = threading.Event(), time.monotonic()
    threading.Timer(0.3, cancel.set).start()
    with pytest.raises(QueryCancelled):
        run_query(source, SQL, JUNE, timeout=timedelta(minutes=10), cancel=cancel)
    assert time.monotonic() - started < 10


@pytest.mark.parametrize(
    ("said", "kind", "told"),
    [
        (
            "requirement failed: Session handle: SessionHandle [01f0] has not been initialized "
            "or had already closed.",
            SourceUnreachable,
            "starting or stopping",
        ),
        ("Invalid SessionHandle: SessionHandle [01f0]", SourceUnreachable, "starting or stopping"),
        ("[UNRESOLVED_COLUMN] `session_handle` cannot be resolved.", QueryFailed, "UNRESOLVED"),
    ],
)
def test_a_session_that_databricks_drops_is_an_outage(sources, monkeypatch, said, kind, told):
    cursor_class = import_module("databricks.sql.client").Cursor
    _, cursor = cursor_of("databricks.sql", cursor_class, monkeypatch)
    cursor.execute.side_effect = import_module("databricks.sql.exc").DatabaseError(said)
    with pytest.raises(kind, match=told):
        run(sources["databricks"])


@pytest.mark.parametrize(
    ("url", "options", "scheme"),
    [
        (f"trino://me:hunter@{NOBODY}/app", {}, "https"),
        (f"trino://me@{NOBODY}/app?access_token=hunter", {}, "https"),
        (f"trino://me@{NOBODY}/app", {}, "http"),
        (f"trino://me@{NOBODY}/app", {"http_scheme": "https"}, "https"),
        (f"trino://me:hunter@{NOBODY}/app", {"allow_insecure_auth": True}, "http"),
    ],
)
def test_trino_logs_in_over_https_on_any_port(monkeypatch, url, options, scheme):
    send = MagicMock(side_effect=ConnectionRefusedError)
    monkeypatch.setattr("requests.Session.send", send)
    with pytest.raises(SourceUnreachable, match="refused"):
        run(Source("w", url, options))
    assert send.call_args.args[0].url.startswith(f"{scheme}://{NOBODY}/")

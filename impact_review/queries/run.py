"""Run one query against a source: read-only, in the review's zone, within limits."""

import textwrap
import threading
from collections.abc import Mapping
from contextlib import closing
from dataclasses import dataclass, field
from datetime import date, timedelta
from functools import partial
from importlib import import_module
from typing import NamedTuple

from sqlalchemy import URL
from sqlglot import Dialects

from impact_review.database_urls import connection_fault, parse_url, scrub, variable_of_source
from impact_review.errors import ImpactReviewError
from impact_review.queries.errors import (
    QueryCancelled,
    QueryError,
    QueryFailed,
    QueryRefused,
    SourceUnreachable,
)
from impact_review.queries.moments import start_of_day
from impact_review.queries.session import Options, QueryRequest, Session, Table
from impact_review.queries.statement import inspect_sql
from impact_review.queries.tokens import tokenize
from impact_review.queries.watchdog import Watchdog

MAX_ROWS = 200_000
MAX_BYTES = 250_000_000
_CONNECT_SECONDS = 10.0
_WAKE_SECONDS = 300.0
_REASON_WIDTH = 160
_MAY_RUN_ON = "may still be running: look for it in the database"


class _Database(NamedTuple):
    dialect: str | None
    module: str
    session_class: str
    in_process: bool = False
    # It stops when idle, and keeps a connection waiting while it starts again.
    sleeps: bool = False


# By SQLAlchemy's name. The classes are imported on use, because their drivers are optional.
_DATABASES = {
    "postgresql": _Database("postgres", "postgres", "PostgresSession"),
    "sqlite": _Database("sqlite", "sqlite", "SqliteSession", in_process=True),
    "mysql": _Database("mysql", "mysql", "MysqlSession"),
    "mariadb": _Database("mysql", "mysql", "MysqlSession"),
    "duckdb": _Database("duckdb", "duckdb", "DuckdbSession", in_process=True),
    "files": _Database("duckdb", "files", "FilesSession", in_process=True),
    "bigquery": _Database("bigquery", "bigquery", "BigquerySession"),
    "clickhousedb": _Database("clickhouse", "clickhouse", "ClickhouseSession", sleeps=True),
    "databricks": _Database("databricks", "databricks", "DatabricksSession", sleeps=True),
    "redshift": _Database("redshift", "redshift", "RedshiftSession"),
    "snowflake": _Database("snowflake", "snowflake", "SnowflakeSession"),
    "trino": _Database("trino", "trino", "TrinoSession"),
}
# Where SQLAlchemy's name for a database is not sqlglot's.
_SQLGLOT_NAMES = {
    "awsathena": "athena",
    "cockroachdb": "postgres",
    "mssql": "tsql",
}


@dataclass(frozen=True)
class Source:
    name: str
    url: str = field(repr=False)
    options: Options = field(default_factory=dict, repr=False, hash=False)

    @property
    def dialect(self) -> str | None:
        """sqlglot's name for this database, or None if it has none or the URL is unusable."""
        try:
            return _locate(self)[1].dialect
        except SourceUnreachable:
            return None


@dataclass(frozen=True)
class Bindings:
    """The days to read, `start` up to but not including `end`, and the review's own values."""

    start: date
    end: date
    timezone: str
    params: Mapping[str, str | int | float | bool] = field(default_factory=dict)

    def values(self) -> dict[str, object]:
        return {
            **self.params,
            "start": self.start,
            "end": self.end,
            "start_utc": start_of_day(self.start, self.timezone),
            "end_utc": start_of_day(self.end, self.timezone),
            "timezone": self.timezone,
        }


def run_query(
    source: Source,
    sql: str,
    bindings: Bindings,
    *,
    timeout: timedelta,
    cancel: threading.Event | None = None,
) -> Table:
    """Check `sql` and run it. Setting `cancel` from another thread asks the server to stop."""
    inspect_sql(sql, source.dialect, bindings.params)
    return run_unchecked(source, sql, bindings, timeout=timeout, cancel=cancel)


def run_unchecked(
    source: Source,
    sql: str,
    bindings: Bindings,
    *,
    timeout: timedelta,
    cancel: threading.Event | None = None,
) -> Table:
    """Run `sql` with only the database's own guards between it and a write."""
    cancel = cancel or threading.Event()
    if cancel.is_set():
        raise _cancelled(source)
    url, database = _locate(source)
    tokenized = tokenize(sql, database.dialect or _closest_dialect(sql, bindings))
    values = bindings.values()
    request = QueryRequest(tokenized, values, bindings.timezone, timeout, MAX_ROWS + 1, MAX_BYTES)
    session = _connect(source, url, database, timeout, cancel)
    with closing(session), Watchdog(session, timeout, cancel) as watchdog:
        try:
            table = session.fetch(request)
        except Exception as error:
            # Only the database's own answer shows that the query has ended.
            stopped = database.in_process or not (watchdog.hung_up or session.is_outage(error))
            # Never chained: Temporal stores an error's causes, and the driver's are not scrubbed.
            if cancel.is_set():
                raise _cancelled(source, stopped) from None
            if watchdog.hung_up or (watchdog.expired and not session.is_outage(error)):
                raise _timed_out(timeout, stopped) from None
            raise _failure(source, url, session, error) from None
    # Some databases answer an interrupt with what they have so far, and no error.
    if watchdog.interrupted:
        raise _cancelled(source) if cancel.is_set() else _timed_out(timeout)
    if len(table.rows) > MAX_ROWS:
        raise QueryFailed(f"The query returned over {MAX_ROWS:,} rows. Group it by day.")
    return table


def _locate(source: Source) -> tuple[URL, _Database]:
    try:
        url = parse_url(source.url, f'source "{source.name}"')
    except ImpactReviewError as error:
        raise SourceUnreachable(str(error)) from None
    name = url.get_backend_name()
    if name in _DATABASES:
        return url, _DATABASES[name]
    known = name in {dialect.value for dialect in Dialects}
    dialect = name if known else _SQLGLOT_NAMES.get(name)
    return url, _Database(dialect, "general", "GeneralSession")


def _closest_dialect(sql: str, bindings: Bindings) -> str:
    """The dialect that the check accepted, so that both agree on what is a string or comment."""
    try:
        return inspect_sql(sql, None, bindings.params).dialect
    except QueryRefused:
        return "postgres"


def _connect(
    source: Source, url: URL, database: _Database, timeout: timedelta, cancel: threading.Event
) -> Session:
    try:
        module = import_module(f"impact_review.queries.databases.{database.module}")
        session_class = getattr(module, database.session_class)
        longest = _CONNECT_SECONDS
        if database.sleeps:
            # So long a wait must not keep a worker from stopping.
            longest, session_class = _WAKE_SECONDS, partial(session_class, cancelled=cancel.is_set)
        seconds = min(timeout.total_seconds(), longest)
        session: Session = session_class(url, seconds, source.options)
    except Exception as error:
        if cancel.is_set():
            raise _cancelled(source) from None
        where = "URL and `source_options`" if source.options else "URL"
        up = "" if database.module == "files" else ", and that the database is up"
        fault, fix = connection_fault(error), f"Check its {where} in the settings{up}."
        # `init` writes the URL without its password.
        if "password" in fault and not (url.password or source.options):
            fix = f"Export its URL, with the password, as {variable_of_source(source.name)}."
        raise SourceUnreachable(
            f'Could not connect to source "{source.name}": {fault}. {fix}'
        ) from None
    return session


def _cancelled(source: Source, stopped: bool = True) -> QueryCancelled:
    outcome = "was cancelled" if stopped else f"was given up, and {_MAY_RUN_ON}"
    return QueryCancelled(f'The query on source "{source.name}" {outcome}.')


def _timed_out(timeout: timedelta, stopped: bool = True) -> QueryFailed:
    outcome = "was stopped" if stopped else _MAY_RUN_ON
    return QueryFailed(
        f"The query timed out after {timeout.total_seconds():g} s and {outcome}. "
        "Filter it by :start and :end, or raise `query_timeout` in the settings."
    )


def _failure(source: Source, url: URL, session: Session, error: Exception) -> QueryError:
    if isinstance(error, QueryError):
        return error
    if session.is_outage(error):
        return SourceUnreachable(
            f'Source "{source.name}" could not be read: {connection_fault(error)}. '
            "Check that the database is up, and try again."
        )
    reason = scrub(session.explain(error), url, source.options)
    reason = textwrap.shorten(reason, _REASON_WIDTH, placeholder="…")
    return QueryFailed(f'The query failed on source "{source.name}": {reason.rstrip(".")}.')

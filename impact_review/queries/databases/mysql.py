"""MySQL and MariaDB as a source. Imported only when one is used, since PyMySQL is an extra."""

import math
import socket
import ssl
from contextlib import closing, suppress
from datetime import date, datetime
from importlib import import_module
from typing import Any
from zoneinfo import ZoneInfo

from sqlalchemy import URL
from sqlalchemy.dialects.mysql.pymysql import dialect

from impact_review.queries.databases.mysql_zone import enter_zone
from impact_review.queries.session import NotASelect, Options, QueryRequest, ResultTooLarge, Table

# Untyped on purpose: bounding the handshake and hanging up need attributes that no stub lists.
pymysql: Any = import_module("pymysql")

_CANCEL_SECONDS = 2.0
_UINT32_MAX = 2**32 - 1

# Too many connections, a shutdown, a lock wait, a deadlock, a killed or a lost connection.
_OUTAGE_CODES = {1040, 1053, 1205, 1213, 1927, 2006, 2013}


class MysqlSession:
    def __init__(self, url: URL, connect_timeout: float, options: Options) -> None:
        self._options = _driver_options(url, options)
        self._connection = _connect(
            self._options, float(self._options.get("connect_timeout", 0)) or connect_timeout
        )
        # From here the watchdog keeps the time: a read time-out would leave the query running.
        self._connection._read_timeout = None
        self._cursor = self._connection.cursor(pymysql.cursors.SSCursor)

    def fetch(self, request: QueryRequest) -> Table:
        with self._connection.cursor() as setup:
            # START TRANSACTION READ ONLY would let CREATE and DROP through.
            setup.execute("SET SESSION TRANSACTION READ ONLY")
            setup.execute(f"SET SESSION {self._limits(request)}")
            values = {**request.values, "timezone": enter_zone(setup, request)}
        # With no arguments, the driver leaves % alone.
        self._cursor.execute(request.sql.substitute(lambda each: self._literal(values[each.name])))
        description = self._cursor.description
        if not description:
            raise NotASelect
        try:
            rows = request.take(iter(self._cursor.fetchone, None))
        except ResultTooLarge:
            self._drop_the_rest()
            raise
        if len(rows) == request.row_limit:
            self._drop_the_rest()
        columns = tuple(column[0] for column in description)
        return Table(columns, _with_zone(rows, description, ZoneInfo(request.timezone)))

    def _drop_the_rest(self) -> None:
        with suppress(pymysql.Error):
            self.interrupt()

    def _limits(self, request: QueryRequest) -> str:
        milliseconds = min(max(math.ceil(request.timeout.total_seconds() * 1000), 1), _UINT32_MAX)
        rows = f"sql_select_limit = {request.row_limit}"
        if "mariadb" not in self._connection.get_server_info().lower():
            # By default MySQL fails a recursive query after 1,000 rounds.
            rounds = f"cte_max_recursion_depth = {_UINT32_MAX}"
            return f"{rows}, {rounds}, max_execution_time = {milliseconds}"
        # By default MariaDB cuts a recursive query short at 1,000 rounds, with only a warning.
        rounds = f"max_recursive_iterations = {_UINT32_MAX}"
        return f"{rows}, {rounds}, max_statement_time = {milliseconds / 1000}"

    def _literal(self, value: object) -> str:
        if isinstance(value, datetime):
            return f"TIMESTAMP '{value:%Y-%m-%d %H:%M:%S}'"
        if isinstance(value, date):
            return f"DATE '{value}'"
        return str(self._cursor.mogrify("%s", (value,)))

    def interrupt(self) -> None:
        with closing(_connect(self._options, _CANCEL_SECONDS)) as second:
            second.query(f"KILL QUERY {self._connection.thread_id():d}")

    def hang_up(self) -> None:
        # Closing the connection would free it under the thread that is reading from it.
        with socket.socket(fileno=socket.dup(self._connection._sock.fileno())) as duplicate:
            duplicate.shutdown(socket.SHUT_RDWR)

    def is_outage(self, error: Exception) -> bool:
        code = error.args[0] if isinstance(error, pymysql.Error) and error.args else None
        return not self._connection.open or code in _OUTAGE_CODES

    def explain(self, error: Exception) -> str:
        return str(error.args[-1] if isinstance(error, pymysql.Error) and error.args else error)

    def close(self) -> None:
        # The driver would otherwise read every remaining row, even from a closed socket.
        for result in (self._cursor._result, self._connection._result):
            if result is not None:
                result.unbuffered_active = False
        self._cursor.connection = None
        if self._connection.open:
            self._connection.close()


def _driver_options(url: URL, given: Options) -> Options:
    # Hosts hand out URLs with the options of MySQL's own client, such as ssl-mode and ssl-ca.
    url = url.set(query={name.replace("-", "_"): value for name, value in url.query.items()})
    translator: Any = dialect
    options = {**translator(dbapi=pymysql).create_connect_args(url)[1], **given}
    mode = str(options.pop("ssl_mode", "PREFERRED")).upper()
    if mode == "DISABLED":
        options["ssl_disabled"] = True
    elif mode != "PREFERRED":
        # Left in, these would make the driver build a context of its own.
        files = {name: options.pop(f"ssl_{name}", None) for name in ("ca", "cert", "key")}
        options["ssl"] = _tls_context(mode, files | options.get("ssl", {}))
    return options


def _tls_context(mode: str, files: Options) -> ssl.SSLContext:
    if mode not in ("REQUIRED", "VERIFY_CA", "VERIFY_IDENTITY"):
        raise ValueError("invalid ssl_mode value")
    context = ssl.create_default_context(cafile=files["ca"])
    # The certificates that MySQL makes for itself fail the strict checks of Python 3.13.
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    context.check_hostname = mode == "VERIFY_IDENTITY"
    if mode == "REQUIRED" and not files["ca"]:
        context.verify_mode = ssl.CERT_NONE
    if files["cert"]:
        context.load_cert_chain(files["cert"], files["key"])
    return context


def _connect(options: Options, seconds: float) -> Any:
    fixed = {
        # The driver would encode it as Latin-1, unlike the server's own client.
        "password": options.get("password", "").encode(),
        "charset": "utf8mb4",
        "connect_timeout": seconds,
        # The connect time-out alone does not cover a server that accepts and then says nothing.
        "read_timeout": seconds,
        # No URL may turn on several statements at once, or reading the worker's files.
        "client_flag": 0,
        "local_infile": False,
    }
    return pymysql.connect(**{"program_name": "impact-review", **options, **fixed})


def _with_zone(rows: list[Any], description: Any, zone: ZoneInfo) -> list[tuple[Any, ...]]:
    """A TIMESTAMP arrives in the session's zone with no offset, and would be taken for UTC."""
    local = {
        at for at, column in enumerate(description) if column[1] == pymysql.FIELD_TYPE.TIMESTAMP
    }
    if not local:
        return rows
    return [
        tuple(
            cell.replace(tzinfo=zone) if at in local and isinstance(cell, datetime) else cell
            for at, cell in enumerate(row)
        )
        for row in rows
    ]

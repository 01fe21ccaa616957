"""PostgreSQL as a source. Imported only when one is used, since psycopg is an extra."""

import json
import math
import re
import socket
from collections.abc import Generator
from contextlib import closing
from decimal import Decimal
from functools import lru_cache, partial
from typing import Any, cast

import psycopg
from psycopg import sql
from psycopg.types.numeric import Int4
from sqlalchemy import URL, Engine, NullPool, create_engine

from impact_review.queries.databases.binding import number_parameters
from impact_review.queries.databases.hints import NO_BLIND_LOOPS
from impact_review.queries.session import Options, QueryRequest, Table

_CANCEL_SECONDS = 2.0
_INT4_MAX = 2**31 - 1

# All local to the transaction, so that nothing lingers on a connection shared by a pooler.
# psycopg can read timestamps only in the ISO style.
_SETTINGS = """
    SELECT set_config('TimeZone', %s, true),
           set_config('statement_timeout', %s, true),
           set_config('DateStyle', 'ISO', true)
"""

# A loop that cannot be avoided then looks so dear that the plan would be compiled, which is slow.
_NO_NESTED_LOOPS = """
    SELECT set_config('enable_nestloop', 'off', true), set_config('jit', 'off', true)
"""

# As in `"Index Cond": "(user_id = users.user_id)"`.
_LOOKS_UP_A_KEY = re.compile(r'"Index Cond": "[^"]* = \(*[a-z_]\w*\.')

# Connection faults, shutdowns, too many connections, and a replica's conflict with recovery.
_OUTAGE_STATES = ("08", "57P", "53300", "40001")


class PostgresSession:
    def __init__(self, url: URL, connect_timeout: float, options: Options) -> None:
        # All of libpq's options are text, and in the URL they are part of the engine's cache key.
        url = url.update_query_dict({name: str(value) for name, value in options.items()})
        self._handle = _engine(url, math.ceil(connect_timeout)).raw_connection()
        self._connection = cast("psycopg.Connection[Any]", self._handle.driver_connection)

    def fetch(self, request: QueryRequest) -> Table:
        self._connection.read_only = True
        milliseconds = min(math.ceil(request.timeout.total_seconds() * 1000), _INT4_MAX)
        self._connection.execute(_SETTINGS, (request.timezone, str(max(milliseconds, 1))))
        # The server cannot tell the type of bound text in `$1 IS NULL`, as it can of a literal.
        text, plain = number_parameters(request, quote=partial(sql.quote, context=self._connection))
        values = [_typed_like_a_literal(value) for value in plain]
        # A raw cursor leaves % alone. Streaming takes a single statement, so the text cannot
        # COMMIT its way out of the transaction, and unlike DECLARE it keeps parallel plans.
        cursor = psycopg.RawCursor(self._connection)
        if NO_BLIND_LOOPS in text:
            [([explained],)] = cursor.stream(f"EXPLAIN (FORMAT JSON) {text}", values)
            if _has_a_blind_loop(explained["Plan"]):
                self._connection.execute(_NO_NESTED_LOOPS)
        chunk = 100 if psycopg.capabilities.has_stream_chunked() else 1
        stream = cast("Generator[tuple[Any, ...]]", cursor.stream(text, values, size=chunk))
        with closing(stream):
            rows = request.take(stream)
        if not rows:
            return Table(self._columns_of_last_statement(), rows)
        return Table(tuple(column.name for column in cursor.description or ()), rows)

    def _columns_of_last_statement(self) -> tuple[str, ...]:
        # A stream with no rows has no description, but the server still holds the statement.
        described = self._connection.pgconn.describe_prepared(b"")
        if described.status != psycopg.pq.ExecStatus.COMMAND_OK:
            raise psycopg.OperationalError(described.get_error_message())
        return tuple((described.fname(i) or b"").decode() for i in range(described.nfields))

    def interrupt(self) -> None:
        self._connection.cancel_safe(timeout=_CANCEL_SECONDS)

    def hang_up(self) -> None:
        # Closing the connection would free it under the thread that is reading from it.
        with socket.socket(fileno=socket.dup(self._connection.fileno())) as duplicate:
            duplicate.shutdown(socket.SHUT_RDWR)

    def is_outage(self, error: Exception) -> bool:
        state = getattr(error, "sqlstate", None) or ""
        return self._connection.broken or state.startswith(_OUTAGE_STATES)

    def explain(self, error: Exception) -> str:
        primary = error.diag.message_primary if isinstance(error, psycopg.Error) else None
        return primary or str(error)

    def close(self) -> None:
        self._handle.close()


@lru_cache(maxsize=32)
def _engine(url: URL, connect_timeout: int) -> Engine:
    defaults = {"connect_timeout": connect_timeout, "application_name": "impact-review"}
    options = {name: value for name, value in defaults.items() if name not in url.query}
    return create_engine(
        url.set(drivername="postgresql+psycopg"),
        poolclass=NullPool,
        # Closing ends the transaction, and unlike a rollback cannot wait on a silent server.
        pool_reset_on_return=None,
        use_native_hstore=False,
        connect_args={**options, "client_encoding": "utf8"},
    )


def _has_a_blind_loop(plan: dict[str, Any]) -> bool:
    parts = plan.get("Plans", [])
    if plan["Node Type"] == "Nested Loop":
        inner = next(each for each in parts if each["Parent Relationship"] == "Inner")
        if not _LOOKS_UP_A_KEY.search(json.dumps(inner)):
            return True
    return any(map(_has_a_blind_loop, parts))


def _typed_like_a_literal(value: object) -> object:
    # psycopg would send 200 as a smallint, which overflows, and 0.5 as a double, which
    # round(x, 2) rejects.
    if type(value) is int and abs(value) <= _INT4_MAX:
        return Int4(value)
    return Decimal(repr(value)) if type(value) is float else value

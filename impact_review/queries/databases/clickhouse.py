"""ClickHouse as a source, through clickhouse-connect's client: its cursor cannot stream."""

import math
from contextlib import closing
from datetime import date, datetime
from uuid import uuid4

from sqlalchemy import URL

from impact_review.queries.databases.warehouse import WarehouseSession, whole_seconds
from impact_review.queries.session import Options, QueryRequest, ResultTooLarge, Table

# Too many queries at once, a socket's time-out, a network fault, and no replica in reach.
_OUTAGE_CODES = {202, 209, 210, 279}


class ClickhouseSession(WarehouseSession):
    """Every DateTime is an instant, so this session can run in the review's zone."""

    dialect = "clickhouse"
    instant = "toDateTime('{}', 'UTC')"

    def _connect(self, url: URL, options: Options) -> None:
        # The watchdog keeps the time. By default the driver gives up after five minutes, or
        # after ten seconds on a service that is still waking.
        if url.query.get("interface") != "chdb":
            waits = {
                "connect_timeout": math.ceil(self._connect_timeout),
                "send_receive_timeout": 86_400,
            }
            options = {name: it for name, it in waits.items() if name not in url.query} | {
                **options
            }
        super()._connect(url, options)
        # A comment, by which the query is found again to be killed.
        self._mark = f"/* impact-review {uuid4().hex} */"

    def _read(self, request: QueryRequest) -> Table:
        client = self._driver_connection.client
        wanted = {
            "session_timezone": request.timezone,
            "max_execution_time": whole_seconds(request),
            # With `break`, an account's profile would pass off part of a result as all of it.
            "timeout_overflow_mode": "throw",
            "result_overflow_mode": "throw",
            # A block of 65,000 long rows would arrive whole, before `take` could count it.
            "max_result_bytes": request.byte_limit,
            # Unlike 1, this lets the SQL have a SETTINGS clause.
            "readonly": 2,
        }
        # A read-only account may change no setting, and an old server does not know them all.
        free = {name for name, setting in client.server_settings.items() if not setting.readonly}
        settings = {name: value for name, value in wanted.items() if name in free}
        text = f"{self._mark} {self._text(request)}\n"
        try:
            with client.query_row_block_stream(
                text, settings=settings, query_tz=request.timezone, tz_mode="aware"
            ) as blocks:
                rows = request.take(map(_or_null, row) for block in blocks for row in block)
                columns = tuple(blocks.source.column_names)
        except Exception as error:
            # By its words, since an error in the middle of a stream has no code.
            if "max_result_bytes" in settings and "result exceeded, max bytes" in str(error):
                raise ResultTooLarge(request.byte_limit) from None
            raise
        # A result with no rows comes with no names either.
        columns = columns or tuple(
            row[0] for row in client.query(f"DESCRIBE ({text})", settings=settings).result_rows
        )
        return Table(columns, rows)

    def _cancel(self) -> None:
        assert self._connection is not None
        with closing(self._connection.engine.connect()) as second:
            second.exec_driver_sql(f"KILL QUERY WHERE startsWith(query, '{self._mark}')")

    def is_outage(self, error: Exception) -> bool:
        code = getattr(error, "code", None)
        # The driver's class for a failed request, which has no code if the server never answered.
        unanswered = type(error).__name__ == "OperationalError" and code is None
        return unanswered or code in _OUTAGE_CODES or super().is_outage(error)

    def explain(self, error: Exception) -> str:
        # The driver's words around the server's include its URL.
        reason = super().explain(error).rpartition("DB::Exception: ")[2]
        return reason.partition(" (for url ")[0]


def _or_null(cell: object) -> object:
    """ClickHouse gives 1970 for the max() of no rows, and for a date that a join did not find."""
    if isinstance(cell, datetime):
        return None if cell.timestamp() == 0 else cell
    return None if isinstance(cell, date) and cell == date(1970, 1, 1) else cell

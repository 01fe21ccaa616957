"""Snowflake as a source."""

import math

from sqlalchemy import URL

from impact_review.queries.databases.warehouse import WarehouseSession
from impact_review.queries.session import Options, QueryRequest, Table

# The driver's classes for a request that failed, as opposed to a statement.
_OUTAGES = {
    "BadGatewayError",
    "GatewayTimeoutError",
    "InternalServerError",
    "OperationalError",
    "RequestExceedMaxRetryError",
    "RequestTimeoutError",
    "ServiceUnavailableError",
    "TooManyRequests",
}


class SnowflakeSession(WarehouseSession):
    dialect = "snowflake"
    instant = "'{} +00:00'::TIMESTAMP_TZ"
    # An account's zone is Los Angeles unless somebody changed it.
    setup = ("ALTER SESSION SET TIMEZONE = 'UTC', STATEMENT_TIMEOUT_IN_SECONDS = {seconds}",)
    _query_id: str | None = None

    def _connect(self, url: URL, options: Options) -> None:
        # Or the driver would go on trying for two minutes after it was given up.
        super()._connect(url, {"login_timeout": math.ceil(self._connect_timeout), **options})

    def _read(self, request: QueryRequest) -> Table:
        self._set_up(request)
        with self._driver_connection.cursor() as cursor:
            # `execute` would tell the query's id, which a cancel needs, only once it had ended.
            cursor.execute_async(self._text(request))
            self._query_id = cursor.sfqid
            if self._abandoned.done():
                self._cancel()
            cursor.get_results_from_sfqid(self._query_id)
            rows = request.take(iter(cursor.fetchone, None))
            # Snowflake puts a name in capitals unless it was quoted, which its dialect undoes.
            names = (column[0] for column in cursor.description)
            return Table(tuple(name.lower() if name.isupper() else name for name in names), rows)

    def _cancel(self) -> None:
        if self._query_id is not None:
            with self._driver_connection.cursor() as cursor:
                cursor.abort_query(self._query_id)

    def is_outage(self, error: Exception) -> bool:
        return type(getattr(error, "orig", error)).__name__ in _OUTAGES or super().is_outage(error)

    def explain(self, error: Exception) -> str:
        # The first line says only "SQL compilation error:".
        return str(getattr(error, "orig", error))

"""BigQuery as a source, through Google's client: its cursor hides a job until it has ended."""

from datetime import datetime
from importlib import import_module
from typing import Any

from sqlalchemy import URL

from impact_review.queries.databases.general import causes
from impact_review.queries.databases.warehouse import WarehouseSession, whole_seconds
from impact_review.queries.session import Options, QueryRequest, Table
from impact_review.queries.tokens import Parameter

_OUTAGE_STATUSES = {401, 429, 500, 502, 503, 504}
# Those that Google's client would retry.
_OUTAGE_REASONS = {
    "backendError",
    "badGateway",
    "internalError",
    "jobBackendError",
    "jobInternalError",
    "jobRateLimitExceeded",
    "rateLimitExceeded",
}
_OUTAGE_CLASSES = {"RefreshError", "RetryError", "TransportError"}


class BigquerySession(WarehouseSession):
    dialect = "bigquery"
    # Untyped, it is right beside both a TIMESTAMP and a DATETIME that is kept in UTC.
    instant = "'{}'"
    _job: Any = None

    def _connect(self, url: URL, options: Options) -> None:
        # It is the dialect that takes credentials_path and the like, and builds the client.
        self._open(url, **options)
        self._client = self._driver_connection._client
        self._job_config = import_module("google.cloud.bigquery").QueryJobConfig
        # Nothing has been sent yet. A dry run is free, and waits for no slot.
        self._client.query(
            "SELECT 1",
            self._job_config(dry_run=True),
            retry=None,
            job_retry=None,
            timeout=self._connect_timeout,
        )

    def _read(self, request: QueryRequest) -> Table:
        config = self._job_config(job_timeout_ms=whole_seconds(request) * 1000)
        # A retry would be a second job, which `_cancel` would not know of.
        self._job = self._client.query(self._text(request), config, job_retry=None)
        if self._abandoned.done():
            self._cancel()
        rows = self._job.result(job_retry=None)
        return Table(tuple(field.name for field in rows.schema), request.take(rows))

    def _literal(self, value: object, parameter: Parameter) -> str:
        literal = super()._literal(value, parameter)
        typed = isinstance(value, datetime) and parameter.starts_arithmetic
        return f"TIMESTAMP {literal}" if typed else literal

    def _cancel(self) -> None:
        if self._job is not None:
            self._job.cancel()

    def is_outage(self, error: Exception) -> bool:
        status, reason = getattr(error, "code", None), _details(error).get("reason")
        # The client makes a 500 of any reason that it does not know, such as a cap on cost.
        if reason and status == 500:
            return reason in _OUTAGE_REASONS
        return (
            reason in _OUTAGE_REASONS
            or status in _OUTAGE_STATUSES
            or any(type(each).__name__ in _OUTAGE_CLASSES for each in causes(error))
            or super().is_outage(error)
        )

    def explain(self, error: Exception) -> str:
        # The error's own text starts with the request's URL, which leaves no room for the reason.
        details = _details(error)
        message = str(details.get("message") or super().explain(error))
        if details.get("reason") == "bytesBilledLimitExceeded":
            return f"{message} Read less, or raise `maximum_bytes_billed` in the source's URL."
        return message


def _details(error: Exception) -> dict[str, Any]:
    first = next(iter(getattr(error, "errors", None) or ()), None)
    return first if isinstance(first, dict) else {}

"""What the warehouses share. None of their files imports its driver before it is connected."""

import math
from datetime import date, datetime
from typing import Any, ClassVar

from sqlalchemy import Connection, CursorResult
from sqlglot import exp

from impact_review.queries.databases.general import GeneralSession
from impact_review.queries.session import QueryRequest
from impact_review.queries.tokens import Parameter


class WarehouseSession(GeneralSession):
    """Values are written as literals, since each driver binds an instant in its own wrong way.

    A session runs in UTC unless its class says otherwise. In the review's zone, a column that
    holds UTC with no offset would be read as local time beside `:start_utc`.
    """

    # sqlglot's name, which decides how text is escaped.
    dialect: ClassVar[str]
    # The literal for an instant, given as UTC with no offset.
    instant: ClassVar[str]
    # Run before the query. `seconds` is its time-out, which the server then holds too.
    setup: ClassVar[tuple[str, ...]] = ()

    def _execute(self, connection: Connection, request: QueryRequest) -> CursorResult[Any]:
        self._set_up(request)
        # With no parameters, the drivers leave % and colons alone.
        options = {"no_parameters": True, "stream_results": True}
        return connection.exec_driver_sql(self._text(request), execution_options=options)

    def _set_up(self, request: QueryRequest) -> None:
        assert self._connection is not None
        for statement in self.setup:
            self._connection.exec_driver_sql(statement.format(seconds=whole_seconds(request)))
        if self._abandoned.done():
            # Nobody is left to cancel the query, so it must not start.
            raise TimeoutError

    def _text(self, request: QueryRequest) -> str:
        return request.sql.substitute(lambda each: self._literal(request.values[each.name], each))

    def _literal(self, value: object, parameter: Parameter) -> str:
        if isinstance(value, datetime):
            return self.instant.format(f"{value:%Y-%m-%d %H:%M:%S}")
        if isinstance(value, date):
            return f"DATE '{value}'"
        if isinstance(value, str):
            return exp.Literal.string(value).sql(self.dialect)
        text = repr(value).upper()
        if isinstance(value, float) and "E" not in text:
            # Without an exponent it is a decimal, and Trino would round a quotient to its scale.
            text += "E0"
        # Or `1-:n` would start a comment.
        return f"({text})" if text.startswith("-") else text


def whole_seconds(request: QueryRequest) -> int:
    """Rounded up, and at most two days, above which Databricks refuses a time-out."""
    return min(math.ceil(request.timeout.total_seconds()), 2 * 24 * 3600)

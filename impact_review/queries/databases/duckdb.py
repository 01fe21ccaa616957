"""A DuckDB file as a source. Imported only when one is used, since the driver is an extra."""

from pathlib import Path

import duckdb
from sqlalchemy import URL
from sqlglot import TokenType

from impact_review.queries.databases.binding import number_parameters
from impact_review.queries.session import NotASelect, Options, QueryRequest, Table


class DuckdbSession:
    def __init__(self, url: URL, connect_timeout: float, options: Options) -> None:
        path = Path(url.database or "").expanduser().absolute()
        if url.host or not path.is_file():
            raise FileNotFoundError
        # Connections to one file share an instance and must agree on this, so the zone is not here.
        self._connection = duckdb.connect(
            path,
            read_only=True,
            # Read-only alone still permits COPY TO, ATTACH and reading any file.
            config={
                **options,
                "enable_external_access": False,
                "autoinstall_known_extensions": False,
            },
        )

    def fetch(self, request: QueryRequest) -> Table:
        self._connection.execute("SET SESSION TimeZone = ?", [request.timezone])
        # PIVOT expands into several statements, which can take variables but no parameters.
        pivots = any(each.token_type is TokenType.PIVOT for each in request.sql.tokens)
        if pivots:
            text, variables = number_parameters(request, "getvariable('p{}')")
            for number, value in enumerate(variables, 1):
                self._connection.execute(f"SET VARIABLE p{number} = ?", [value])
            values: list[object] = []
        else:
            text, values = number_parameters(request)
        # The driver runs every statement it is given, SET and CREATE TEMP included.
        kinds = [each.type.name for each in self._connection.extract_statements(text)]
        if kinds != ["SELECT"] and not (pivots and kinds == ["MULTI"]):
            raise NotASelect
        result = self._connection.execute(text, values)
        columns = tuple(column[0] for column in result.description)
        return Table(columns, request.take(iter(result.fetchone, None)))

    def interrupt(self) -> None:
        self._connection.interrupt()

    def hang_up(self) -> None:
        self.interrupt()

    def is_outage(self, error: Exception) -> bool:
        return isinstance(error, duckdb.IOException | duckdb.FatalException)

    def explain(self, error: Exception) -> str:
        # The lines after the first quote the SQL.
        return str(error).partition("\n")[0]

    def close(self) -> None:
        self._connection.close()

"""What each kind of database provides so that a query can be run on it."""

import sys
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import timedelta
from itertools import islice
from typing import Any, Protocol

from impact_review.queries.errors import QueryFailed
from impact_review.queries.tokens import TokenizedSql
from impact_review.review.receipts import FileRead

# A source's `source_options`, which are as secret as its URL.
Options = Mapping[str, Any]

_CONTAINERS = (list, tuple, dict)


@dataclass(frozen=True)
class Table:
    """A result as the driver gave it."""

    columns: tuple[str, ...]
    rows: list[tuple[Any, ...]]
    files: tuple[FileRead, ...] = ()


@dataclass(frozen=True)
class QueryRequest:
    sql: TokenizedSql
    values: Mapping[str, object]
    timezone: str
    timeout: timedelta
    row_limit: int
    byte_limit: int

    def take(self, rows: Iterable[Iterable[Any]]) -> list[tuple[Any, ...]]:
        """Read up to the row limit, and give up as soon as the rows pass the byte limit."""
        taken, size = [], 0
        for row in map(tuple, islice(rows, self.row_limit)):
            size += _size(row)
            if size > self.byte_limit:
                raise ResultTooLarge(self.byte_limit)
            taken.append(row)
        return taken


def _size(values: Iterable[Any]) -> int:
    """Bytes in memory, counting what arrays and JSON values hold."""
    size = sys.getsizeof(values)
    for value in values.items() if isinstance(values, dict) else values:
        size += _size(value) if isinstance(value, _CONTAINERS) else sys.getsizeof(value)
    return size


class ResultTooLarge(QueryFailed):
    def __init__(self, byte_limit: int) -> None:
        super().__init__(
            f"The query returned over {byte_limit / 1e6:g} MB. "
            "Group it by day, and leave out long text columns."
        )


class NotASelect(Exception):
    def __init__(self) -> None:
        super().__init__("it is not one SELECT")


class Session(Protocol):
    """One connection, used for one query. Its methods raise the driver's own errors.

    `fetch` may also raise a QueryError, which reaches the caller as it is.
    """

    def fetch(self, request: QueryRequest) -> Table:
        """Run the request read-only, and read its rows through `request.take`."""

    def interrupt(self) -> None:
        """Ask the database to stop the running query. Called from another thread."""

    def hang_up(self) -> None:
        """Make `fetch` return though `interrupt` had no effect. Called from another thread."""

    def is_outage(self, error: Exception) -> bool:
        """Whether `fetch` failed through no fault of the query, and may work later."""

    def explain(self, error: Exception) -> str:
        """The database's reason for an error from `fetch`."""

    def close(self) -> None: ...

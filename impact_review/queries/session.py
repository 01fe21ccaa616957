"""What each kind of database provides so that a query can be run on it."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import timedelta
from typing import Any, Protocol

from impact_review.queries.tokens import TokenizedSql


@dataclass(frozen=True)
class Table:
    """A result as the driver gave it."""

    columns: tuple[str, ...]
    rows: list[tuple[Any, ...]]


@dataclass(frozen=True)
class Request:
    sql: TokenizedSql
    values: Mapping[str, object]
    timezone: str
    timeout: timedelta
    row_limit: int


class NotASelect(Exception):
    def __init__(self) -> None:
        super().__init__("it is not one SELECT")


class Session(Protocol):
    """One connection, used for one query. Its methods raise the driver's own errors.

    `fetch` may also raise a QueryError, which reaches the caller as it is.
    """

    def fetch(self, request: Request) -> Table:
        """Run the request read-only, and stop reading at its row limit."""

    def interrupt(self) -> None:
        """Ask the database to stop the running query. Called from another thread."""

    def hang_up(self) -> None:
        """Make `fetch` return though `interrupt` had no effect. Called from another thread."""

    def is_outage(self, error: Exception) -> bool:
        """Whether `fetch` failed through no fault of the query, and may work later."""

    def explain(self, error: Exception) -> str:
        """The database's reason for an error from `fetch`."""

    def close(self) -> None: ...

"""Any other SQLAlchemy dialect as a source, with the guards that need no knowledge of it."""

import socket
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import suppress
from functools import partial
from queue import SimpleQueue
from typing import Any, TypeVar

from sqlalchemy import (
    URL,
    Connection,
    CursorResult,
    NullPool,
    TextClause,
    create_engine,
    event,
    text,
)

from impact_review.queries.session import NotASelect, Options, QueryRequest, Table

_CLOSE_SECONDS = 1.0
_POLL_SECONDS = 0.1
# The DB-API has no way to cancel, but most drivers add one under one of these names.
_CANCEL_METHODS = ("cancel_safe", "cancel", "interrupt")

_T = TypeVar("_T")


class GeneralSession:
    """The driver runs on a thread of its own, so that one that cannot be stopped can be left.

    A subclass overrides `_connect`, `_execute` or `_read`, which run on that thread, and `_cancel`.
    """

    def __init__(
        self,
        url: URL,
        connect_timeout: float,
        options: Options,
        cancelled: Callable[[], bool] = lambda: False,
    ) -> None:
        self._connect_timeout = connect_timeout
        self._connection: Connection | None = None
        self._driver_connection: Any = None
        self._cursor: Any = None
        self._abandoned: Future[Any] = Future()
        self._jobs: SimpleQueue[Callable[[], None] | None] = SimpleQueue()
        # Not an executor, whose threads would keep the worker from exiting.
        threading.Thread(target=self._work, name="query-driver", daemon=True).start()
        try:
            connecting = self._submit(partial(self._connect, url, options))
            deadline = time.monotonic() + connect_timeout
            while not (connecting.done() or cancelled()) and time.monotonic() < deadline:
                wait([connecting], _POLL_SECONDS)
            connecting.result(timeout=0)
        except BaseException:
            self.hang_up()
            self.close()
            raise

    def fetch(self, request: QueryRequest) -> Table:
        reading = self._submit(partial(self._read, request))
        wait([reading, self._abandoned], return_when=FIRST_COMPLETED)
        return reading.result(timeout=0)

    def interrupt(self) -> None:
        def cancel() -> None:
            with suppress(Exception):
                self._cancel()

        # A cancel can hang as the query does, and the watchdog must get to hang up.
        thread = threading.Thread(target=cancel, name="query-cancel", daemon=True)
        thread.start()
        thread.join(_CLOSE_SECONDS)

    def hang_up(self) -> None:
        if not self._abandoned.done():
            self._abandoned.set_result(None)

    def is_outage(self, error: Exception) -> bool:
        # A driver that connects on its first query wraps the network's error in one of its own.
        lost = any(isinstance(each, ConnectionError | socket.gaierror) for each in causes(error))
        return lost or bool(getattr(error, "connection_invalidated", False))

    def explain(self, error: Exception) -> str:
        # SQLAlchemy's own message quotes the SQL and its values.
        cause = getattr(error, "orig", None) or error
        return str(cause).strip().partition("\n")[0] or type(cause).__name__

    def close(self) -> None:
        closed = self._submit(self._disconnect)
        self._jobs.put(None)
        wait([closed, self._abandoned], _CLOSE_SECONDS, FIRST_COMPLETED)

    def _submit(self, job: Callable[[], _T]) -> Future[_T]:
        future: Future[_T] = Future()

        def settle() -> None:
            try:
                future.set_result(job())
            except Exception as error:
                future.set_exception(error)

        self._jobs.put(settle)
        return future

    def _work(self) -> None:
        while job := self._jobs.get():
            job()

    def _connect(self, url: URL, options: Options) -> None:
        self._open(url, connect_args=dict(options))

    def _open(self, url: URL, **engine_options: Any) -> None:
        self._connection = create_engine(url, poolclass=NullPool, **engine_options).connect()
        self._driver_connection = self._connection.connection.driver_connection
        event.listen(self._connection, "before_cursor_execute", self._remember_cursor)

    def _remember_cursor(self, _connection: Connection, cursor: object, *_details: object) -> None:
        self._cursor = cursor

    def _execute(self, connection: Connection, request: QueryRequest) -> CursorResult[Any]:
        return connection.execution_options(stream_results=True).execute(_bind(request))

    def _read(self, request: QueryRequest) -> Table:
        assert self._connection is not None
        result = self._execute(self._connection, request)
        if not result.returns_rows:
            raise NotASelect
        try:
            # Iterating fetches at most 1,000 rows at once, the most that one Redshift node allows.
            return Table(tuple(result.keys()), request.take(result))
        finally:
            # A driver that objects to leaving the rest of the rows does not matter.
            with suppress(Exception):
                result.close()

    def _cancel(self) -> None:
        for target in (self._cursor, self._driver_connection):
            for name in _CANCEL_METHODS:
                if callable(cancel := getattr(target, name, None)):
                    cancel()
                    return

    def _disconnect(self) -> None:
        # Nothing here commits, and closing rolls back.
        if self._connection is not None:
            self._connection.close()


def causes(error: BaseException | None) -> Iterator[BaseException]:
    """The error, and each one that it was raised from or while handling."""
    seen = set()
    while error is not None and id(error) not in seen:
        seen.add(id(error))
        yield error
        error = error.__cause__ or error.__context__


def _bind(request: QueryRequest) -> TextClause:
    """text() takes any `:word` for a parameter, even in a string, and misses `:start::date`."""
    # NUL can mark the real parameters, since SQL that holds one is refused.
    marked = request.sql.substitute(lambda parameter: f"\0{parameter.name} ")
    escaped = marked.replace(":", r"\:").replace("\0", ":")
    used = {each.name: request.values[each.name] for each in request.sql.parameters}
    return text(escaped).bindparams(**used)

"""Stops a query, from a second thread, when its time is up or its caller cancels."""

import threading
import time
from contextlib import suppress
from datetime import timedelta
from typing import Self

from impact_review.queries.session import Session

_POLL_SECONDS = 0.05
_GRACE_SECONDS = 1.0


class Watchdog:
    def __init__(self, session: Session, timeout: timedelta, cancel: threading.Event) -> None:
        self.interrupted = False
        self.hung_up = False
        self._session = session
        self._deadline = time.monotonic() + timeout.total_seconds()
        self._cancel = cancel
        self._finished = threading.Event()
        self._thread = threading.Thread(target=self._watch, name="query-watchdog", daemon=True)

    @property
    def expired(self) -> bool:
        return time.monotonic() >= self._deadline

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *exc_info: object) -> None:
        self._finished.set()
        # The session is closed next, and must not be closed under a call to `interrupt`.
        self._thread.join()

    def _watch(self) -> None:
        # A thread cannot wait on two events, so it is cancellation that is polled, not the end.
        while not (self.expired or self._cancel.is_set()):
            if self._finished.wait(_POLL_SECONDS):
                return
        self.interrupted = True
        give_up_at = time.monotonic() + _GRACE_SECONDS
        # An interrupt that lands just before the query starts is lost, so keep sending them.
        while not self._finished.is_set():
            with suppress(Exception):
                if time.monotonic() < give_up_at:
                    self._session.interrupt()
                else:
                    self.hung_up = True
                    self._session.hang_up()
            self._finished.wait(_POLL_SECONDS)

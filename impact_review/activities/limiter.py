"""A limit on how many activities use one thing at once: a warehouse, or a Slack channel."""

import asyncio
import random
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from datetime import timedelta

_LONGEST_WAIT_SECONDS = 4


class BusyError(Exception):
    """The activity should give up its place on the worker, and be run again after `wait`."""

    def __init__(self, seconds: float) -> None:
        # Spread out, so that those turned away together do not all come back together.
        self.wait = timedelta(seconds=seconds + random.uniform(1, 10))


class Limiter:
    """Nobody queues for long. A worker has a fixed number of activity slots, and a queue for one
    slow thing would otherwise fill them all and starve every other review.
    """

    def __init__(self, limit: int) -> None:
        self._places = asyncio.Semaphore(limit)
        self._closed_until = 0.0
        self._jammed_until = 0.0

    def close_for(self, seconds: float) -> None:
        self._closed_until = time.monotonic() + seconds

    @asynccontextmanager
    async def place(self, *, patient: bool = False) -> AsyncIterator[None]:
        await (self._places.acquire() if patient else self._enter())
        try:
            if (closed_for := self._closed_until - time.monotonic()) > _LONGEST_WAIT_SECONDS:
                raise BusyError(closed_for)
            await asyncio.sleep(max(closed_for, 0))
            yield
        finally:
            self._places.release()

    async def _enter(self) -> None:
        if self._places.locked() and time.monotonic() < self._jammed_until:
            raise BusyError(0)
        try:
            await asyncio.wait_for(self._places.acquire(), _LONGEST_WAIT_SECONDS)
        except TimeoutError:
            self._jammed_until = time.monotonic() + _LONGEST_WAIT_SECONDS
            raise BusyError(0) from None

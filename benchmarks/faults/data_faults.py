"""Faults in a guardrail's table, and real breaches. Each plays out beside the other faults."""

import asyncio
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from random import Random

from sqlalchemy.exc import OperationalError

from benchmarks.faults.news import Told
from benchmarks.faults.warehouse import Orders, Rows

LATE, ZERO, PARTLY_LOADED, RESTATED, BREACH = DATA_KINDS = (
    "Late data",
    "Data that reads zero",
    "Partly loaded data",
    "Restated data",
    "A real breach of a guardrail",
)
# Slow enough for the watch to read most days, whatever else is broken.
SECONDS_PER_DAY = 1.0

_STRIKE_DAYS = (3, 14)
# A breach that starts later might not be whole by the last brief.
_LAST_DAY_TO_MEND = 24
_DAYS_OF_A_DIP = 3


@dataclass
class Planted:
    """The truth: what was done to one review's table."""

    kind: str
    # The first day of each, and when it was written.
    stop: tuple[int, datetime] | None = None
    breach: tuple[int, datetime] | None = None
    mended: bool = False
    # The starts and ends of alerts that people could rightly be told of.
    changes: Counter[str] = field(default_factory=Counter)


@dataclass
class Strike:
    planted: Planted
    table: Orders
    url: str
    # What each of the review's readers has been told so far.
    told: Callable[[], list[list[Told]]]
    random: Random
    began: float = field(default_factory=time.monotonic)

    async def play(self) -> None:
        planted, random = self.planted, self.random
        await self._sleep_until(random.randint(*_STRIKE_DAYS) - 2)
        if planted.kind == BREACH:
            await self._breach()
            return
        struck = await self._write(self._spoiling())
        if planted.kind in (LATE, ZERO):
            planted.stop = struck
            # As people would, they mend it once they know. So no stop is too short to be owed.
            while self._today <= _LAST_DAY_TO_MEND and not self._stop_is_known:
                await asyncio.sleep(SECONDS_PER_DAY / 2)
        elif planted.kind == PARTLY_LOADED:
            planted.changes.update(["alert", "alert ended"])
        await self._sleep_until(max(self._today, struck[0]) + random.randint(1, 4))
        if random.random() < 1 / 3 or self._today > _LAST_DAY_TO_MEND:
            return
        await self._write(lambda first: self.table.true_rows)
        planted.mended = True
        # A fault that is over must not hide what comes after it.
        if random.random() < 1 / 2:
            await self._breach()

    def _spoiling(self) -> Callable[[int], Rows]:
        rows, kind = self.table.true_rows, self.planted.kind
        if kind == LATE:
            return lambda first: {day: value for day, value in rows.items() if day < first}
        if kind == ZERO:
            return lambda first: _scaled(rows, 0, range(first, max(rows) + 1))
        if kind == PARTLY_LOADED:
            return lambda first: _scaled(rows, 0.25, range(first, first + _DAYS_OF_A_DIP))
        # Every day, which the watch can notice, or only old ones, which only a brief reads again.
        factor, last = self.random.choice([(1.5, max(rows)), (0.9, -10)])
        return lambda first: _scaled(rows, factor, range(min(rows), last + 1))

    async def _breach(self) -> None:
        rows = self.table.true_rows
        length = self.random.choice([_DAYS_OF_A_DIP, len(rows)])
        self.planted.breach = await self._write(
            lambda first: _scaled(rows, 0.1, range(first, first + length))
        )
        self.planted.changes.update({"alert": 1, "alert ended": int(length == _DAYS_OF_A_DIP)})

    async def _write(self, rows_from: Callable[[int], Rows]) -> tuple[int, datetime]:
        """From a day that the review has yet to read, however long the warehouse is down."""
        while True:
            first = self._today + 2
            try:
                await asyncio.to_thread(self.table.write, self.url, rows_from(first))
            except OperationalError:
                await asyncio.sleep(0.2)
            else:
                return first, datetime.now(UTC)

    @property
    def _stop_is_known(self) -> bool:
        return any(each.shows_the_stop for reader in self.told() for each in reader)

    @property
    def _today(self) -> int:
        """The last day that is over."""
        return int((time.monotonic() - self.began) / SECONDS_PER_DAY)

    async def _sleep_until(self, day: int) -> None:
        await asyncio.sleep(self.began + day * SECONDS_PER_DAY - time.monotonic())


def _scaled(rows: Rows, factor: float, days: range) -> Rows:
    return {day: round(value * factor) if day in days else value for day, value in rows.items()}

"""SQL for one kind of time: its day, a later time, and the ends of a query's range."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, Self

from impact_review.queries.measures.spellings import Spellings
from impact_review.review.measure import TimeIs

Edge = Literal["start", "end"]

TICKS_A_SECOND: dict[TimeIs, int] = {"epoch_s": 1, "epoch_ms": 1000, "epoch_us": 1_000_000}
_SECONDS_AN_HOUR = 3600


@dataclass(frozen=True)
class Times:
    spellings: Spellings
    kind: TimeIs

    @classmethod
    def shared_by(cls, spellings: Spellings, kinds: Iterable[TimeIs]) -> Self:
        """The kind in which they can be compared. Converting is slow, so it is avoided."""
        first, *others = set(kinds)
        if "date" in (first, *others):
            return cls(spellings, "date")
        own = cls(spellings, first)
        as_they_are = own._counts_hours and not spellings.times_are_text
        return own if as_they_are and not others else cls(spellings, spellings.common)

    @property
    def _counts_hours(self) -> bool:
        """A local time does not, across a clock change."""
        return self.kind in TICKS_A_SECOND or self.kind in self.spellings.bound

    def of(self, column: str, kind: TimeIs) -> str:
        """A column of any kind, as this kind."""
        if self.kind == "date":
            return Times(self.spellings, kind).day(column)
        if kind == self.kind and not self.spellings.times_are_text:
            return column
        if ticks := TICKS_A_SECOND.get(kind):
            # The exponent keeps a 32-bit column from overflowing.
            scale = {1: " * 1e6", 1000: " * 1e3"}.get(ticks, "")
            return self.spellings.from_microseconds.format(column + scale)
        return self.spellings.to_common.get(kind, "{}").format(column)

    def day(self, time: str) -> str:
        spellings = self.spellings
        if self.kind == "date":
            return f"date({time})" if spellings.times_are_text else time
        if self.kind in spellings.day:
            return spellings.day[self.kind].format(time)
        common = Times(spellings, spellings.common)
        return common.day(common.of(time, self.kind))

    def later(self, time: str, days: int, hours: int = 0) -> str:
        """A day is 24 hours, whatever the clocks do."""
        if not self._counts_hours:
            return self.plus_days(time, days)
        if ticks := TICKS_A_SECOND.get(self.kind):
            ticks_later = (24 * days + hours) * _SECONDS_AN_HOUR * ticks
            return _shifted("{} {sign} {size}", time, ticks_later)
        return _shifted(self.spellings.plus_hours, time, 24 * days + hours)

    def plus_days(self, day: str, days: int) -> str:
        return _shifted(self.spellings.plus_days, day, days)

    def bound(self, edge: Edge, days: int = 0) -> str:
        """The start or the end of the query's range, or so many days after it."""
        spellings = self.spellings
        if ticks := TICKS_A_SECOND.get(self.kind):
            seconds = spellings.to_seconds.format(Times(spellings, spellings.common).bound(edge))
            return self.later(seconds if ticks == 1 else f"{seconds} * {ticks}", days)
        if self._counts_hours:
            return self.later(spellings.bound[self.kind].format(f":{edge}_utc"), days)
        return self.plus_days(f":{edge}", days)

    def within(self, column: str, start: int | None, end: int) -> list[str]:
        """Conditions that an index can serve. They get days after :start, and after :end."""
        ends: list[tuple[str, Edge, int]] = [("<", "end", end)]
        if start is not None:
            ends.insert(0, (">=", "start", start))
        if not (self.spellings.times_are_text and self.kind in self.spellings.bound):
            return [f"{column} {sign} {self.bound(edge, days)}" for sign, edge, days in ends]
        exact, margin = self.spellings.to_common[self.kind].format(column), {"start": -2, "end": 2}
        return [
            f"{column} {sign} {self.plus_days(f':{edge}', days + margin[edge])} "
            f"AND {exact} {sign} {self.bound(edge, days)}"
            for sign, edge, days in ends
        ]


def _shifted(spelling: str, value: str, by: int) -> str:
    return spelling.format(value, n=by, sign="-" if by < 0 else "+", size=abs(by)) if by else value

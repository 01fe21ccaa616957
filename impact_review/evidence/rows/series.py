"""One metric's totals for each day of a span."""

from dataclasses import dataclass, replace
from datetime import date
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from impact_review.review.brief import Figure
from impact_review.review.calendar import Span, days
from impact_review.review.metric import Kind

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]

# With fewer than this, there is no range.
MIN_EVENTS = 10
_NUMBERS = ("value", "numerator", "denominator", "sum_squares")


@dataclass(frozen=True)
class Series:
    """A count or a level has a denominator of 1. A day that is not usable is zero throughout."""

    kind: Kind
    span: Span
    numerator: Floats
    denominator: Floats
    squares: Floats | None
    usable: Flags

    @classmethod
    def of(cls, frame: pd.DataFrame, kind: Kind, span: Span, *, absent_is_zero: bool) -> Self:
        """Sums the rows of each day. A day with a NULL in any row is not usable."""
        columns = {name: frame[name].to_numpy(dtype=float) for name in _NUMBERS if name in frame}
        return cls._of(day_offsets(frame, span), columns, kind, span, absent_is_zero)

    @classmethod
    def by_label(
        cls, frame: pd.DataFrame, label: str, kind: Kind, span: Span, *, absent_is_zero: bool
    ) -> dict[str, Self]:
        """As `of` for each label's rows, and far quicker than a frame for each."""
        codes, names = pd.factorize(frame[label])
        columns = {name: frame[name].to_numpy(dtype=float) for name in _NUMBERS if name in frame}
        offsets = day_offsets(frame, span)
        return {
            name: cls._of(
                offsets[rows],
                {key: it[rows] for key, it in columns.items()},
                kind,
                span,
                absent_is_zero,
            )
            for at, name in enumerate(names)
            if len(rows := np.flatnonzero(codes == at))
        }

    @classmethod
    def _of(
        cls,
        offsets: NDArray[np.int64],
        columns: dict[str, Floats],
        kind: Kind,
        span: Span,
        absent_is_zero: bool,
    ) -> Self:
        totals = {
            name: np.bincount(offsets, values, minlength=len(span)).astype(float)
            for name, values in columns.items()
        }
        numerator = totals["numerator" if "numerator" in totals else "value"]
        denominator, squares = (
            totals.get("denominator", np.ones(len(span))),
            totals.get("sum_squares"),
        )
        known = np.isfinite(numerator + denominator + (0 if squares is None else squares))
        present = np.bincount(offsets, minlength=len(span)) > 0
        whole = cls(kind, span, numerator, denominator, squares, np.ones(len(span), dtype=bool))
        return whole.only(known & (present | absent_is_zero))

    @classmethod
    def sum_of(cls, parts: list[Self]) -> Self:
        """On the days that all of them have."""
        first, squares = parts[0], [each.squares for each in parts if each.squares is not None]
        units = np.sum([each.denominator for each in parts], axis=0)
        return replace(
            first,
            numerator=np.sum([each.numerator for each in parts], axis=0),
            denominator=units if first.kind in ("share", "mean") else first.denominator,
            squares=np.sum(squares, axis=0) if squares else None,
        ).only(np.all([each.usable for each in parts], axis=0))

    def only(self, keep: Flags) -> Self:
        keep = keep & self.usable
        return replace(
            self,
            numerator=np.where(keep, self.numerator, 0.0),
            denominator=np.where(keep, self.denominator, 0.0),
            squares=None if self.squares is None else np.where(keep, self.squares, 0.0),
            usable=keep,
        )

    def index(self, day: date) -> int:
        return min(max((day - self.span.start).days, 0), len(self.span))

    def cut(self, span: Span) -> slice:
        return slice(self.index(span.start), self.index(span.end))

    def within(self, span: Span) -> Flags:
        flags = np.zeros(len(self.span), dtype=bool)
        flags[self.cut(span)] = True
        return flags

    def dates(self, flags: Flags) -> list[date]:
        return [self.span.start + days(int(offset)) for offset in np.flatnonzero(flags)]

    def totals(self, span: Span) -> tuple[float, float]:
        cut = self.cut(span)
        return float(self.numerator[cut].sum()), float(self.denominator[cut].sum())

    def days_in(self, span: Span) -> int:
        return int(self.usable[self.cut(span)].sum())

    def value(self, span: Span) -> float | None:
        numerator, denominator = self.totals(span)
        return numerator / denominator if denominator else None

    def figure(self, span: Span) -> Figure:
        used, (numerator, denominator) = self.days_in(span), self.totals(span)
        totals = {"numerator": numerator, "denominator": denominator} if used else {}
        return Figure(start=span.start, end=span.end, days=used, value=self.value(span), **totals)

    def events(self, span: Span) -> float:
        """How much there is to go on: the rarer outcome of a share, the units of a mean."""
        numerator, denominator = self.totals(span)
        if self.kind == "share":
            return min(numerator, denominator - numerator)
        return {"count": numerator, "mean": denominator, "level": np.inf}[self.kind]

    @property
    def daily_values(self) -> Floats:
        """NaN on a day with no data, or no units."""
        values: Floats = self.numerator / np.where(self.denominator, self.denominator, np.nan)
        return values

    @property
    def weekdays(self) -> NDArray[np.int64]:
        return (np.arange(len(self.span)) + self.span.start.weekday()) % 7


def day_offsets(frame: pd.DataFrame, span: Span) -> NDArray[np.int64]:
    since_start = frame["day"].to_numpy(dtype="datetime64[D]") - np.datetime64(span.start)
    offsets: NDArray[np.int64] = since_start.astype(np.int64)
    return offsets

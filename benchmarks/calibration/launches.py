"""Launches that never happened, and lifts that did."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import date

import numpy as np

from impact_review.evidence.rows.series import Series
from impact_review.review.calendar import Span, Windows, days

LIFT = 1.25


@dataclass(frozen=True)
class Reading:
    day: int
    matures_after: int = 0
    ramp_days: int = 0
    history_days: int = 182
    baseline_days: int = 28

    def windows(self, launch: date) -> Windows:
        end = launch - days(self.matures_after)
        live = Span(launch, launch + days(self.day))
        return Windows(
            history=Span(end - days(self.history_days), end),
            baseline=Span(end - days(self.baseline_days), end),
            live=live,
            observed=Span(launch + days(self.ramp_days), live.end - days(self.matures_after)),
            untouched_until=launch,
        )


def fake_launches(
    series: Series, reading: Reading, count: int, seed: int
) -> Iterator[tuple[Series, Windows]]:
    """One random date from each of `count` equal stretches, so that no season is over-drawn."""
    first = reading.history_days + reading.matures_after
    possible = np.arange(first, len(series.span) - reading.day + 1)
    if not len(possible):
        return
    random = np.random.default_rng(seed)
    for stretch in np.array_split(possible, min(count, len(possible))):
        windows = reading.windows(series.span.start + days(int(random.choice(stretch))))
        yield _as_queried(series, windows.queried), windows


def lifted(series: Series, window: Span, lift: float = LIFT) -> Series:
    """Each day's value or numerator is multiplied; denominators stay as they were.

    Counts and shares are rounded on the running total, so that small days get their part of the
    lift. A share stops at its denominator. A mean's squares grow as if every unit had grown.
    """
    factor = np.where(series.within(window), lift, 1.0)
    numerator = series.numerator * factor
    if series.kind in ("count", "share"):
        numerator = np.diff(np.floor(numerator.cumsum() + 0.5), prepend=0.0)
    if series.kind == "share":
        numerator = np.minimum(numerator, series.denominator)
    squares = None if series.squares is None else series.squares * factor**2
    return replace(series, numerator=numerator, squares=squares)


def _as_queried(series: Series, span: Span) -> Series:
    cut = series.cut(span)
    squares = None if series.squares is None else series.squares[cut]
    parts = series.numerator[cut], series.denominator[cut], squares, series.usable[cut]
    return Series(series.kind, span, *parts)

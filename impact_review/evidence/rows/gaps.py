"""What a day with no row means: nothing happened, or the data is not there."""

from dataclasses import replace
from itertools import groupby

import numpy as np

from impact_review.evidence.rows.series import Flags, Floats, Series
from impact_review.review.calendar import Windows
from impact_review.review.metric import Kind

# A stretch of empty days less likely than this is a hole in the data. At two a day it takes
# five days in a row; at ten a day, one.
_IMPLAUSIBLE = 1e-4
# A weekday that is empty this often is quiet by nature, as Sundays are for a closed shop.
_OFTEN = 0.2
_NOW_AND_THEN = 0.05
_ENOUGH_DAYS_SINCE_LAUNCH = 3


def implausibly_empty(series: Series, windows: Windows) -> Flags:
    """The absent days of `series` that its other days say would have had a row."""
    holes = np.zeros(len(series.span), dtype=bool)
    if series.usable.all():
        return holes
    chance = _chance_of_an_empty_day(series, windows)
    for present, run in groupby(range(len(holes)), key=lambda day: series.usable[day]):
        stretch = list(run)
        holes[stretch] = not present and chance[stretch].prod() < _IMPLAUSIBLE
    return holes


def implausible_zeros_at_the_end(
    amounts: Floats, counted: Flags, like: Series, windows: Windows
) -> Flags:
    """The last run of zeros among the `counted` days, if history says that it should not be."""
    some = counted & (amounts != 0)
    tail: Flags = counted & (np.arange(len(amounts)) > np.flatnonzero(some).max(initial=-1))
    if not (tail.any() and some.any()):
        return np.zeros_like(tail)
    kind: Kind = "count" if like.kind in ("count", "share") else "level"
    series = replace(like, kind=kind, numerator=np.abs(amounts), usable=some)
    chance = _chance_of_an_empty_day(series, windows)
    # Some metrics fall to zero more often than their size suggests, on no particular weekday.
    ordinary = counted & ~tail & (chance < _OFTEN) & (some.cumsum() > 0)
    if (usual := np.mean(~some[ordinary]) if ordinary.any() else 0) >= _NOW_AND_THEN:
        chance = np.maximum(chance, usual)
    return tail if chance[tail].prod() < _IMPLAUSIBLE else np.zeros_like(tail)


def _chance_of_an_empty_day(series: Series, windows: Windows) -> Floats:
    volumes = {"count": series.numerator, "level": np.where(series.usable, np.inf, 0.0)}
    volume, live = volumes.get(series.kind, series.denominator), series.within(windows.live)
    before = series.usable & series.within(windows.history)
    chance = _by_weekday(series, volume, before)[series.weekdays]
    since = volume[series.usable & live]
    if len(since) < (_ENOUGH_DAYS_SINCE_LAUNCH if before.any() else 1):
        return chance
    # The launch may have changed the volume. It has not opened the shop on Sundays.
    by_chance_alone = np.exp(-np.median(volume[before])) if before.any() else 1.0
    by_nature = (chance >= _OFTEN) & (chance > 10 * by_chance_alone)
    return np.where(live & ~by_nature, np.exp(-np.median(since)), chance)


def _by_weekday(series: Series, volume: Floats, rows: Flags) -> Floats:
    """Judged on the days between the first of these rows and the last."""
    chance = np.ones(7)
    if not len(seen := np.flatnonzero(rows)):
        return chance
    days = np.arange(seen[0], seen[-1] + 1)
    for weekday in range(7):
        alike = volume[days[series.weekdays[days] == weekday]]
        alike = alike if len(alike) else volume[days]
        empty = float(np.mean(alike == 0))
        chance[weekday] = empty if empty >= _OFTEN else np.exp(-np.median(alike))
    return chance

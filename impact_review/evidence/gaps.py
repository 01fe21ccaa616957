"""What a day with no row means: nothing happened, or the data is not there."""

from itertools import groupby

import numpy as np

from impact_review.evidence.series import Flags, Floats, Series
from impact_review.review.calendar import Span

# A stretch of empty days less likely than this is a hole in the data. At two a day it takes
# five days in a row; at ten a day, one.
_IMPLAUSIBLE = 1e-4
# A weekday that is empty this often is quiet by nature, as Sundays are for a closed shop.
_OFTEN = 0.2


def implausibly_empty(series: Series, history: Span) -> Flags:
    """The absent days of `series` that its history says would have had a row."""
    chance = _chance_of_an_empty_day(series, history)[series.weekdays]
    holes = np.zeros(len(series.span), dtype=bool)
    for present, run in groupby(range(len(holes)), key=lambda day: series.usable[day]):
        stretch = list(run)
        holes[stretch] = not present and chance[stretch].prod() < _IMPLAUSIBLE
    return holes


def _chance_of_an_empty_day(series: Series, history: Span) -> Floats:
    """By weekday, judged from the history between its first row and its last."""
    seen = np.flatnonzero(series.usable & series.within(history))
    if not len(seen):
        return np.ones(7)
    days = np.arange(seen[0], seen[-1] + 1)
    volume = {
        "count": series.numerator,
        "level": np.where(series.usable, np.inf, 0.0),
    }.get(series.kind, series.denominator)[days]
    chance = np.ones(7)
    for weekday in range(7):
        alike = volume[series.weekdays[days] == weekday]
        alike = alike if len(alike) else volume
        empty = float(np.mean(alike == 0))
        chance[weekday] = empty if empty >= _OFTEN else np.exp(-np.median(alike))
    return chance

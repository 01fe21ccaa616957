"""A window against the same weekdays of a baseline, on a scale where changes add up."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit, logit

from impact_review.evidence.rows.series import Floats, Series

Link = Literal["log", "logit", "linear"]


@dataclass(frozen=True)
class Contrast:
    """One entry for each pair of windows. NaN where a pair has too little data."""

    shift: Floats
    # From counting alone: the part that more units would shrink.
    sampling_variance: Floats
    reference: Floats


def link_of(*arms: Series) -> Link:
    if arms[0].kind in ("share", "count"):
        return "logit" if arms[0].kind == "share" else "log"
    positive = all((arm.numerator[arm.denominator > 0] > 0).all() for arm in arms)
    return "log" if positive else "linear"


def shifted(level: float, shift: float, link: Link) -> float:
    if link == "logit":
        return float(expit(logit(level) + shift))
    return float(level * np.exp(min(shift, 50))) if link == "log" else level + shift


def contrast(
    series: Series,
    link: Link,
    baseline: tuple[ArrayLike, ArrayLike],
    window: tuple[ArrayLike, ArrayLike],
) -> Contrast:
    """Each of `baseline` and `window` is (starts, ends), as offsets into the series."""
    before_x, after_x = _by_weekday(series, series.numerator, baseline, window)
    before_n, after_n = _by_weekday(series, series.denominator, baseline, window)
    x0, n0, x1, n1 = (each.sum(axis=0) for each in (before_x, before_n, after_x, after_n))
    with np.errstate(divide="ignore", invalid="ignore"):
        rate = np.where(before_n > 0, before_x / before_n, x0 / n0)
        expected = np.where(n1 > 0, (after_n * rate).sum(axis=0), np.nan)
        if series.kind in ("count", "share"):
            shift = np.log((x1 + 0.5) / (expected + 0.5))
            variance = 1 / (x1 + 0.5) + 1 / (x0 + 0.5)
            if series.kind == "share":
                shift -= np.log((n1 - x1 + 0.5) / (n1 - expected + 0.5))
                variance += 1 / (n1 - x1 + 0.5) + 1 / (n0 - x0 + 0.5)
        else:
            shift = np.log(x1 / expected) if link == "log" else (x1 - expected) / n1
            variance = np.zeros_like(shift)
            if series.squares is not None:
                q0, q1 = _by_weekday(series, series.squares, baseline, window)
                for squares, x, n in ((q0.sum(axis=0), x0, n0), (q1.sum(axis=0), x1, n1)):
                    spread = np.maximum(squares - x**2 / n, 0)
                    variance += spread / (x**2 if link == "log" else n**2)
        return Contrast(shift, variance, expected / n1)


def _by_weekday(series: Series, daily: Floats, *spans: tuple[ArrayLike, ArrayLike]) -> list[Floats]:
    """Totals as a table of weekday by window, for each set of windows.

    Each is summed by itself: a running total would lose small days that follow a huge one.
    """
    table = np.zeros((7, len(daily) + 1))
    table[series.weekdays, np.arange(len(daily))] = daily
    edges = (np.column_stack(np.broadcast_arrays(*span)).astype(int) for span in spans)
    return [
        np.add.reduceat(table, each.ravel(), axis=1)[:, ::2] * (each[:, 0] < each[:, 1])
        for each in edges
    ]

"""The usual test: two-proportion z for a share, Poisson z for a count, else Welch's t."""

import numpy as np
from scipy.special import ndtri

from impact_review.evidence.findings.verdicts import moved
from impact_review.evidence.inference import holdout
from impact_review.evidence.rows.daily import Arms
from impact_review.evidence.rows.series import Series
from impact_review.review.brief import Change
from impact_review.review.calendar import Span, Windows

_Z = float(ndtri(0.975))


def textbook(arms: Arms, windows: Windows) -> str | None:
    series = arms.treated
    (x0, n0), (x1, n1) = series.totals(windows.baseline), series.totals(windows.observed)
    if not n0 or not n1:
        return None
    gap = x1 / n1 - x0 / n0
    if series.kind in ("count", "share"):
        pooled = (x0 + x1) / (n0 + n1)
        per_unit = pooled * (1 - pooled) if series.kind == "share" else pooled
        reach = _Z * float(np.sqrt(per_unit * (1 / n0 + 1 / n1)))
        return moved(Change(estimate=gap, low=gap - reach, high=gap + reach))
    after, before = (_units(series, span) for span in (windows.observed, windows.baseline))
    found = holdout.pooled(after, before, series.span)
    if found is None or found.low is None:
        return None
    return moved(Change(estimate=gap, low=found.low, high=found.high))


def _units(series: Series, span: Span) -> Series:
    """Without sums of squares, each day's value is one unit."""
    if series.squares is not None:
        return series.only(series.within(span))
    known = series.denominator > 0
    values = series.numerator / np.where(known, series.denominator, 1)
    daily = Series("mean", series.span, values, np.ones(len(values)), values**2, known)
    return daily.only(series.within(span))

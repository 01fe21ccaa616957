"""Single days on which a guardrail was past its limit, which an average can hide."""

import math
from dataclasses import replace
from datetime import date

import numpy as np
from scipy.special import gammaincinv, ndtri

from impact_review.evidence.findings.verdicts import reaches, verdict
from impact_review.evidence.inference import holdout
from impact_review.evidence.inference.fit import Fit
from impact_review.evidence.rows.daily import Daily
from impact_review.evidence.rows.series import MIN_EVENTS, Series
from impact_review.review.brief import BadDay
from impact_review.review.calendar import Span, days

# The worst by size may be a day with a handful of units, so the next worst get a look too.
_MOST_EXAMINED = 5


def worst_day(daily: Daily, fit: Fit | None, first: date = date.min) -> BadDay | None:
    guardrail, treated, windows = daily.metric.guardrail, daily.arms.treated, daily.windows
    if guardrail is None:
        return None
    good, values = guardrail.good_direction(None), treated.daily_values.tolist()
    references = fit.by_day(windows).tolist() if fit else [math.nan] * len(values)
    past = [
        BadDay(date=daily.span.start + days(at), value=values[at], limit=limit, clear=False)
        for at in np.flatnonzero(treated.within(windows.observed)).tolist()
        if at >= treated.index(first)
        and (limit := guardrail.expected(references[at])) is not None
        and math.isfinite(limit + values[at])
        and not reaches(values[at], limit, good)
    ]
    past.sort(key=lambda day: -abs(day.value - day.limit))
    # Every day is a look, and all the looks together may be wrong 1 time in 20.
    level = 1 - 0.05 / max(treated.days_in(windows.observed), 1)
    for day in past if guardrail.is_fixed else past[:_MOST_EXAMINED]:
        span = Span(day.date, day.date + days(1))
        if guardrail.is_fixed:
            plausible = sampling_range(treated, span, level)
        else:
            plausible = (
                fit.estimate(replace(windows, observed=span), level).plausible if fit else None
            )
        if verdict(day.value, plausible, day.limit, good) == "missed":
            return day.model_copy(update={"clear": True})
    return next(iter(past), None)


def sampling_range(series: Series, span: Span, level: float) -> tuple[float, float] | None:
    """What counting alone leaves uncertain about a figure. A level was not counted."""
    total, units = series.totals(span)
    if series.kind == "share":
        return holdout.wilson(total, units, level)
    if series.kind == "count":
        low = float(gammaincinv(total, (1 - level) / 2)) if total else 0.0
        return low / units, float(gammaincinv(total + 1, (1 + level) / 2)) / units
    mean, reach = total / units, 0.0
    if series.kind == "mean" and units < MIN_EVENTS:
        return None
    if series.squares is not None:
        spread = max(float(series.squares[series.cut(span)].sum()) - total * mean, 0) / (units - 1)
        reach = float(ndtri((1 + level) / 2)) * math.sqrt(spread / units)
    return mean - reach, mean + reach

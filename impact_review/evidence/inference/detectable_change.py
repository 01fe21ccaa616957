"""The smallest change that a checkpoint will be able to see, from the history alone."""

from dataclasses import replace

import numpy as np

from impact_review.evidence.inference.methods import Method
from impact_review.evidence.rows.daily import Arms, Daily
from impact_review.evidence.rows.series import Floats, Series
from impact_review.review.calendar import Occasion, Windows
from impact_review.review.metric import Design


def smallest_visible(
    history: Daily, occasion: Occasion, method: Method, design: Design, held_out: float = 0.5
) -> float | None:
    """The range's reach if the days to come are like the baseline. None if there is no range.

    `design` may differ from the metric's own, to see what another would give.
    """
    metric, windows = history.metric, occasion.windows(history.plan, history.metric)
    treated, control = _carried_on(history.arms.treated, windows), None
    treated = treated.only(
        ~np.array([history.plan.leaves_out(day) for day in treated.span.dates()])
    )
    if design == "holdout":
        treated, control = _part(treated, 1 - held_out), _part(treated, held_out)
    elif design == "comparison" and history.arms.control:
        control = _carried_on(history.arms.control, windows)
    donors = history.arms.donors if design == "synthetic_control" else {}
    arms = Arms(treated, control, donors={k: _carried_on(it, windows) for k, it in donors.items()})
    change = method.estimate(arms, design, windows).change
    if change is None or change.low is None or change.high is None:
        return None
    good = metric.target.good_direction(history.baseline) if metric.target else "up"
    # A goal looks for a move its own way; a guardrail, for one the other way.
    looks_up = (good == "up") != bool(metric.guardrail)
    return change.high - change.estimate if looks_up else change.estimate - change.low


def _carried_on(past: Series, windows: Windows) -> Series:
    """Each day after the history is the average of its weekday in the baseline."""
    span, known = windows.queried, past.index(windows.history.end)
    weekdays = (np.arange(known, len(span)) + span.start.weekday()) % 7
    baseline = past.usable & past.within(windows.baseline)
    seen = np.bincount(past.weekdays[baseline], minlength=7)

    def carried(daily: Floats) -> Floats:
        totals = np.bincount(past.weekdays[baseline], daily[baseline], minlength=7)
        return np.concatenate([daily[:known], (totals / np.maximum(seen, 1))[weekdays]])

    return Series(
        past.kind,
        span,
        carried(past.numerator),
        carried(past.denominator),
        None if past.squares is None else carried(past.squares),
        np.concatenate([past.usable[:known], seen[weekdays] > 0]),
    )


def _part(series: Series, share: float) -> Series:
    return replace(
        series,
        numerator=series.numerator * share,
        denominator=series.denominator * share,
        squares=None if series.squares is None else series.squares * share,
    )

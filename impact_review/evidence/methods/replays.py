"""Replay: the same comparison on earlier dates shows how much a metric moves on its own."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from impact_review.evidence.contrast import Contrast, Link, link_of
from impact_review.evidence.daily import Arms
from impact_review.evidence.fit import Drift, Fit
from impact_review.evidence.series import MIN_EVENTS, Series
from impact_review.review.calendar import Windows

MIN_HISTORY_DAYS = 28


def fit_by_replay(
    arms: Arms, windows: Windows, drift_of: Callable[[Fit, Windows], Drift | None]
) -> Fit | None:
    """Against the baseline, less the comparison series' move where there is one."""
    every_arm = [arm for arm in (arms.treated, arms.control) if arm]
    if (link := _link_for(every_arm, windows)) is None:
        return None
    fit = Fit("before_after", arms.treated, link)
    if arms.control:
        fit = replace(fit, design="comparison", donors=(("", arms.control, 1.0),))
    enough = arms.treated.days_in(windows.history) >= MIN_HISTORY_DAYS and all(
        arm.events(windows.baseline) >= MIN_EVENTS for arm in every_arm
    )
    return replace(fit, drift=drift_of(fit, windows)) if enough else fit


def weekly_replays(fit: Fit, windows: Windows) -> tuple[NDArray[np.int64], Contrast]:
    """Where each past week starts, and its contrast with up to four weeks before it."""
    history = fit.treated.cut(windows.history)
    starts = np.arange(history.start + 7, history.stop - 6)
    weeks_before = np.minimum((starts - history.start) // 7, 4)
    return starts, fit.contrast((starts - 7 * weeks_before, starts), (starts, starts + 7))[0]


def _link_for(arms: list[Series], windows: Windows) -> Link | None:
    """A comparison series may be of any size, so it is compared by ratio wherever it can be."""
    link = link_of(*arms)
    if link != "linear" or len(arms) == 1:
        return link
    totals = [arm.totals(span)[0] for arm in arms for span in (windows.baseline, windows.observed)]
    if min(totals) > 0 and all((arm.numerator >= 0).all() for arm in arms):
        return "log"
    sizes = [
        np.abs(arm.numerator[arm.cut(windows.baseline)]).sum()
        / max(arm.totals(windows.baseline)[1], 1)
        for arm in arms
    ]
    return link if max(sizes) <= 2 * min(sizes) else None

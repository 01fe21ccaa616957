"""Segments that did not get the launch are weighted into what would have happened.

Where they, or a comparison series, would not have helped in the past, this is replay-2 alone.
"""

from dataclasses import replace

import numpy as np
from scipy.optimize import nnls

from impact_review.evidence.inference.contrast import Link, contrast, link_of
from impact_review.evidence.inference.methods import replay_2
from impact_review.evidence.inference.methods.replay_2 import beyond_sampling, horizons, size
from impact_review.evidence.inference.methods.replays import Drift, ReplayFit, weekly_replays
from impact_review.evidence.rows.daily import Arms
from impact_review.evidence.rows.series import MIN_EVENTS, Floats, Series
from impact_review.review.calendar import Span, Windows, days

_BASELINE = 28
_DAYS_TO_WEIGHT = 91
_NEARLY_EVERY_DAY = 0.95
# Donors help if they leave less than this part of the metric's own movement.
_HELPFUL = 0.8
_RIDGE = 0.1
_HALF_WEIGHT_AGE = 14
_INFORMATIVE_REPLAYS = 120


def fit(arms: Arms, windows: Windows) -> ReplayFit | None:
    treated, link = arms.treated, link_of(arms.treated)
    donors = {name: it for name, it in arms.donors.items() if _is_fit(it, treated, link, windows)}
    others = Series.sum_of([*donors.values()]) if donors else arms.control
    if others is None:
        return replay_2.fit(arms, windows)
    known = np.flatnonzero(treated.usable & treated.within(windows.history))
    history = range(known.min(initial=len(treated.span)), treated.index(windows.history.end))
    if donors and len(history) >= _DAYS_TO_WEIGHT:
        enough = treated.events(windows.baseline) >= MIN_EVENTS
        found = _weighted(treated, donors, link, history) if enough else None
    else:
        found = _compared(Arms(treated.only(others.usable) if donors else treated, others), windows)
    if found is None and (alone := replay_2.fit(Arms(treated, None), windows)):
        return replace(alone, set_aside=others)
    return found


def _is_fit(donor: Series, treated: Series, link: Link, windows: Windows) -> bool:
    open_days = treated.within(windows.history) & (treated.numerator != 0)
    first = windows.observed.start
    counted = treated.dates(treated.usable & treated.within(windows.observed)) or [first]
    first_week = Span(first, min(counted[0] + days(7), windows.observed.end))
    return bool(
        donor.usable[open_days].sum() >= _NEARLY_EVERY_DAY * open_days.sum()
        and donor.events(windows.baseline) >= MIN_EVENTS
        and donor.value(windows.baseline) is not None
        and donor.value(first_week) is not None
        and (link == "linear" or link_of(donor) == link)
    )


def _compared(arms: Arms, windows: Windows) -> ReplayFit | None:
    if (fit := replay_2.fit(arms, windows)) is None:
        return None
    net, own = (weekly_replays(it, windows)[1].shift for it in (fit, replace(fit, donors=())))
    # With no movement in the past to judge it by, the analyst's choice stands.
    valid = np.isfinite(net) & (np.abs(own) > 1e-12)
    return None if valid.any() and size(net[valid]) >= _HELPFUL * size(own[valid]) else fit


def _weighted(
    treated: Series, donors: dict[str, Series], link: Link, history: range
) -> ReplayFit | None:
    fitted_days = np.arange(history.start + _BASELINE, history.stop)
    weeks = np.arange(history.start + 2 * _BASELINE, history.stop - 6)
    starts, ends = np.append(fitted_days, weeks), np.append(fitted_days + 1, weeks + 7)
    own, *others = (
        contrast(series, link, (starts - _BASELINE, starts), (starts, ends))
        for series in (treated, *donors.values())
    )
    shifts, variances = (
        np.nan_to_num(np.column_stack(columns), nan=0, posinf=0, neginf=0)
        for columns in zip(*((it.shift, it.sampling_variance) for it in others), strict=True)
    )
    valid = np.isfinite(own.shift + own.sampling_variance)
    is_day = np.arange(len(starts)) < len(fitted_days)
    replays = valid & ~is_day
    if not (replays.any() and np.abs(own.shift[valid & is_day]).max(initial=0) > 1e-12):
        return None

    def weights_before(day: int) -> Floats:
        rows = valid & is_day & (starts < day)
        return _weights(own.shift[rows], shifts[rows])

    # Each week is replayed with weights that never saw it, or the range would be too narrow.
    refits = [weights_before(day) for day in weeks[::_BASELINE]]
    then = np.array(refits)[(starts[replays] - weeks[0]) // _BASELINE]
    errors = own.shift[replays] - (then * shifts[replays]).sum(axis=1)
    sampling = own.sampling_variance[replays] + (then**2 * variances[replays]).sum(axis=1)
    if size(errors) >= _HELPFUL * size(own.shift[replays]):
        return None
    recency = 1 / (starts[replays].max() - starts[replays] + _HALF_WEIGHT_AGE)
    drift = Drift(
        variance=beyond_sampling(errors, sampling, recency),
        degrees_of_freedom=1 + (min(len(errors), _INFORMATIVE_REPLAYS) + 13) / 12,
        horizon=_horizon,
    )
    final = zip(donors, donors.values(), weights_before(history.stop).tolist(), strict=True)
    used = sorted((each for each in final if each[2] > 0), key=lambda each: -each[2])
    return ReplayFit("synthetic_control", treated, link, tuple(used), drift)


def _weights(own: Floats, donors: Floats) -> Floats:
    """Never negative, drawn towards each other and towards a sum of one."""
    count, scale = donors.shape[1], float(np.linalg.norm(own))
    if len(own) < 7 or not scale:
        return np.full(count, 1 / count)
    rows = np.vstack([donors / scale, np.sqrt(_RIDGE) * np.eye(count), np.ones(count)])
    return nnls(rows, np.concatenate([own / scale, np.zeros(count), [1]]))[0]


def _horizon(weights: Floats) -> float:
    """What donors leave wanders less than the metric itself does."""
    if_noise, if_wandering = horizons(weights)
    return max(if_noise, (if_noise + 2 * if_wandering) / 3)

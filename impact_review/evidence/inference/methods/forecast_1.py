"""The reference is a forecast from the whole history, which learns how the metric moves.

Donors are weighted as in donors-1. With too short a history, this is donors-1 throughout.
"""

import math
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property
from statistics import median

import numpy as np

from impact_review.evidence.inference.contrast import Contrast, Link, shifted
from impact_review.evidence.inference.fit import Estimate, Fit
from impact_review.evidence.inference.methods import donors_1
from impact_review.evidence.inference.methods.forecaster import Forecaster, Weeks, after
from impact_review.evidence.inference.methods.replay_2 import size
from impact_review.evidence.inference.methods.replays import (
    ReplayFit,
    Spans,
    weekly_replays,
    with_a_range,
)
from impact_review.evidence.rows.daily import Arms
from impact_review.evidence.rows.series import MIN_EVENTS, Flags, Floats, Series
from impact_review.review.calendar import Span, Windows, days
from impact_review.review.metric import Design

_FEWEST_WEEKS, _MOST_WEEKS = 13, 52
_MOST_KNOWN_CHANGES = 4
# A replay this many days older than the latest one counts half as much.
_HALF_WEIGHT_AGE = 3.0
# A week is a spike beyond this many of the metric's usual moves from the weeks around it.
_SPIKE = 3
# As a part of the baseline's daily amount.
_NEXT_TO_NOTHING = 0.05
# A past day is a freak at this many times that quantile of the history's days.
_FREAK, _HIGH = 2, 0.97
# A few smooth days prove little, and a figure that is stuck is smoothest of all.
_LEAST_ROUGHNESS = 0.5
_DEGREES_OF_FREEDOM = 8


@dataclass(frozen=True)
class Forecast:
    # Holds the series, and any comparison series, whose shifts are forecast.
    replay: ReplayFit
    windows: Windows
    forecaster: Forecaster
    # How much the metric has moved lately, as a multiple of its usual movement.
    lately: float
    known_changes: tuple[date, ...]

    @property
    def design(self) -> Design:
        return self.replay.design

    @property
    def donor_weights(self) -> dict[str, float]:
        return {}

    @property
    def set_aside(self) -> Series | None:
        return self.replay.set_aside

    def estimate(self, windows: Windows, level: float = 0.95) -> Estimate:
        treated, link = self.replay.treated, self.replay.link
        cut = treated.cut(windows.observed)
        net, moved = _against_history(self.replay, windows, (cut.start, cut.stop))
        observed, shift = treated.value(windows.observed), float(net.shift[0])
        if observed is None or not math.isfinite(shift):
            return Estimate()
        expected, error = self._forecast(self._counted(windows), float(net.sampling_variance[0]))
        reference = shifted(float(net.reference[0]), float(moved[0]) + expected, link)
        return with_a_range(
            observed, reference, link, shift - expected, error, _DEGREES_OF_FREEDOM, level
        )

    def by_day(self, windows: Windows) -> Floats:
        return self._by_day

    def widths_after(self, windows: Windows, more_days: list[int]) -> list[float]:
        now, cut = self._counted(windows), self.replay.treated.cut(windows.observed)
        net, _ = _against_history(self.replay, windows, (cut.start, cut.stop))
        of_one_day = float(net.sampling_variance[0] * now.sum())
        later = (np.append(now, np.ones(more, bool)) for more in more_days)
        error, *errors = (self._forecast(it, of_one_day / it.sum())[1] for it in (now, *later))
        return [each / max(error, 1e-300) for each in errors]

    @cached_property
    def _by_day(self) -> Floats:
        """Within the history, as the baseline has it."""
        references, (net, moved) = self.replay.by_day(self.windows).copy(), self._days
        for day in range(self.replay.treated.index(self.windows.history.end), len(references)):
            expected, _ = self.forecaster.forecast(np.eye(1, len(references), day)[0])
            references[day] = shifted(net.reference[day], moved[day] + expected, self.replay.link)
        return references

    @cached_property
    def _days(self) -> tuple[Contrast, Floats]:
        day = np.arange(len(self.replay.treated.span))
        return _against_history(self.replay, self.windows, (day, day + 1))

    def _counted(self, windows: Windows) -> Flags:
        treated = self.replay.treated
        return (treated.denominator > 0) & treated.within(windows.observed)

    def _forecast(self, counted: Flags, sampling_variance: float) -> tuple[float, float]:
        """The shift that these days would have had, and its standard error."""
        expected, variance = self.forecaster.forecast(counted / counted.sum())
        # A launch moves a metric's level. Jumps from day to day are a sign of something else.
        shifts = self._days[0].shift
        rough = _roughness(shifts[np.flatnonzero(counted[: len(shifts)])], self.replay.link)
        rougher = rough / self._usual_roughness if self._usual_roughness else math.nan
        rougher = max(rougher, _LEAST_ROUGHNESS) if math.isfinite(rougher) else 1
        variance *= math.sqrt(self.lately * rougher)
        if rough > self._usual_roughness:
            # The mean of days that jump about is unsure, however calm the past was.
            variance = max(variance, (rough - self._usual_roughness) / 2 / counted.sum())
        return expected, math.sqrt(variance + sampling_variance)

    @cached_property
    def _usual_roughness(self) -> float:
        shifts = self._days[0].shift[self.replay.treated.cut(self.windows.history)]
        shifts = shifts[np.isfinite(shifts)]
        months = (shifts[max(end - 28, 0) : end] for end in range(len(shifts), 13, -14))
        return median([_roughness(each, self.replay.link) for each in months] or [0])


def _roughness(shifts: Floats, link: Link) -> float:
    """The mean square of the steps from one day to the next. NaN with too few days."""
    if len(shifts := shifts[np.isfinite(shifts)]) < 4:
        return math.nan
    levels = shifts if link == "linear" else np.exp(shifts) / np.exp(shifts).mean()
    return float(np.mean(np.diff(levels) ** 2))


def fit(arms: Arms, windows: Windows) -> Fit | None:
    simpler = donors_1.fit(replace(arms, treated=_once_it_began(arms.treated, windows)), windows)
    if simpler is None or simpler.drift is None or simpler.design == "synthetic_control":
        return simpler
    if not arms.treated.numerator[arms.treated.cut(windows.history)].any():
        return replace(simpler, drift=None)  # A past of zeros says nothing of how it will move.
    replay = replace(
        simpler,
        treated=_without_freak_days(simpler.treated, windows),
        donors=tuple((name, _without_freak_days(it, windows), w) for name, it, w in simpler.donors),
    )
    changes = _known_changes(windows)
    places = [replay.treated.index(day) for day in changes]
    steps = after(places, len(replay.treated.span))
    weeks = _weeks(replay, windows, places)
    usual, recent = _movement(replay, windows, steps)
    if len(weeks.shifts) < _FEWEST_WEEKS:
        return simpler
    if not usual > 1e-24:  # It has never moved, so there is nothing to learn.
        return replay
    weeks = replace(weeks, shifts=_without_spikes(weeks, steps, _SPIKE * math.sqrt(usual)))
    return Forecast(replay, windows, Forecaster.of(weeks, usual, places), recent / usual, changes)


def _once_it_began(series: Series, windows: Windows) -> Series:
    """Weeks of next to nothing at the start are from before the event was recorded."""
    amounts = np.abs(series.numerator)
    if series.kind == "share":
        amounts = np.minimum(amounts, series.denominator - amounts)
    past, recent = amounts[series.cut(windows.history)], amounts[series.cut(windows.baseline)]
    if not recent.any():
        return series
    in_the_next_week = np.convolve(past, np.ones(7) / 7)[6:]
    began = int(np.argmax((past > 0) & (in_the_next_week >= _NEXT_TO_NOTHING * recent.mean())))
    empty = Span(windows.history.start, windows.history.start + days(began))
    since = Span(empty.end, windows.history.end)
    missed = series.events(since) / series.days_in(since) * series.days_in(empty)
    if series.days_in(empty) < 7 or missed < MIN_EVENTS:
        return series
    return series.only(~series.within(empty))


def _without_freak_days(series: Series, windows: Windows) -> Series:
    """One such day would pass for its weekday's usual rate. A jump that comes monthly is kept."""
    past = series.usable & series.within(windows.history)
    if not past.any():
        return series
    sizes = np.abs([series.numerator, series.denominator])
    high = np.quantile(sizes[:, past], _HIGH, axis=1, keepdims=True, method="higher")
    beyond_counting = _FREAK * high + (MIN_EVENTS if series.kind in ("count", "share") else 0)
    freak = past & ((sizes > beyond_counting) & (high > 0)).any(axis=0)
    # Those that last until the history ends may be a new level.
    freak[np.flatnonzero(past & ~freak)[-1] :] = False
    return series.only(~freak)


def _known_changes(windows: Windows) -> tuple[date, ...]:
    itself = Span(windows.untouched_until, windows.live.start + days(1))
    could_matter = Span(windows.history.start + days(1), windows.queried.end)
    found = {day for day in windows.known_changes if day in could_matter and day not in itself}
    return tuple(sorted(found)[-_MOST_KNOWN_CHANGES:])


def _against_history(replay: ReplayFit, windows: Windows, spans: Spans) -> tuple[Contrast, Floats]:
    history = replay.treated.cut(windows.history)
    return replay.contrast((history.start, history.stop), spans)


def _weeks(replay: ReplayFit, windows: Windows, changes: list[int]) -> Weeks:
    """Counted back from the history's end. One that holds a known change starts with it."""
    history, day = replay.treated.cut(windows.history), np.arange(len(replay.treated.span))
    ends = np.arange(history.stop, history.start + 6, -7)[:_MOST_WEEKS][::-1]
    starts = np.array([max([end - 7, *(it for it in changes if it < end)]) for end in ends], int)
    net, _ = _against_history(replay, windows, (starts, ends))
    counted = (day >= starts[:, None]) & (day < ends[:, None]) & (replay.treated.denominator > 0)
    known = np.isfinite(net.shift + net.sampling_variance)
    weights = counted[known] / counted[known].sum(axis=1, keepdims=True)
    return Weeks(net.shift[known], net.sampling_variance[known], weights)


def _movement(replay: ReplayFit, windows: Windows, steps: Floats) -> tuple[float, float]:
    """Over the whole history and lately, in the replays that span no known change."""
    starts, found = weekly_replays(replay, windows)
    spans_one = (steps[:, np.maximum(starts - 28, 0)] != steps[:, starts + 6]).any(axis=0)
    known = np.isfinite(found.shift)
    chosen = known & ~spans_one if (known & ~spans_one).sum() >= 7 else known
    recency = 1 / (starts[chosen].max() - starts[chosen] + _HALF_WEIGHT_AGE)
    return size(found.shift[chosen]), size(found.shift[chosen], recency)


def _without_spikes(weeks: Weeks, steps: Floats, reach: float) -> Floats:
    """Each week is held near the median of the five around it, up to any known change."""
    shifts, eras = weeks.shifts.tolist(), (weeks.days @ steps.sum(axis=0)).round(6).tolist()
    around = (range(max(at - 2, 0), min(at + 3, len(shifts))) for at in range(len(shifts)))
    medians = np.array(
        [
            median(shifts[other] for other in near if eras[other] == era)
            for near, era in zip(around, eras, strict=True)
        ]
    )
    return np.clip(weeks.shifts, medians - reach, medians + reach)

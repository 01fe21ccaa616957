"""Replay: the same comparison on earlier dates shows how much a metric moves on its own."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import stdtr, stdtrit

from impact_review.evidence.inference.contrast import Contrast, Link, contrast, link_of, shifted
from impact_review.evidence.inference.fit import Estimate
from impact_review.evidence.rows.daily import Arms
from impact_review.evidence.rows.series import MIN_EVENTS, Flags, Floats, Series
from impact_review.review.brief import Change
from impact_review.review.calendar import Windows
from impact_review.review.metric import Design
from impact_review.review.targets import equal

Spans = tuple[ArrayLike, ArrayLike]
MIN_HISTORY_DAYS = 28


@dataclass(frozen=True)
class Drift:
    """How much a week moves against the four before it, beyond what counting explains."""

    variance: float
    degrees_of_freedom: float
    # Scales the variance to another comparison, given each day's weight in it.
    horizon: Callable[[Floats], float]


@dataclass(frozen=True)
class ReplayFit:
    design: Design
    treated: Series
    link: Link
    # By name, each series that did not get the launch, and its weight.
    donors: tuple[tuple[str, Series, float], ...] = ()
    drift: Drift | None = None
    set_aside: Series | None = None

    @property
    def donor_weights(self) -> dict[str, float]:
        return {name: weight for name, _, weight in self.donors if name}

    def contrast(self, baseline: Spans, window: Spans) -> tuple[Contrast, Floats]:
        """The treated series' contrast net of its donors', and how far the donors moved."""
        own = contrast(self.treated, self.link, baseline, window)
        moved, variance = np.zeros_like(own.shift), own.sampling_variance
        for _, series, weight in self.donors:
            other = contrast(series, self.link, baseline, window)
            # One of several donors may lack a window. A lone comparison series may not.
            known = np.isfinite(other.shift + other.sampling_variance) | (
                self.design == "comparison"
            )
            moved = moved + weight * np.where(known, other.shift, 0)
            variance = variance + weight**2 * np.where(known, other.sampling_variance, 0)
        return Contrast(own.shift - moved, variance, own.reference), moved

    def estimate(self, windows: Windows, level: float = 0.95) -> Estimate:
        observed, (net, moved) = self.treated.value(windows.observed), self._observed(windows)
        shift, reference = float(net.shift[0]), float(net.reference[0])
        if observed is None or not math.isfinite(shift):
            return Estimate()
        if self.donors:
            reference = shifted(reference, float(moved[0]), self.link)
        # A ratio cannot scale a reference of nothing, or of everything.
        scalable = self.link == "linear" or shifted(reference, 1, self.link) != reference
        if self.drift is None or not scalable:
            return Estimate(reference, Change(estimate=_less(observed, reference)))
        drift = self.drift.horizon(self._weights(windows)) * self.drift.variance
        error = math.sqrt(net.sampling_variance[0] + drift)
        degrees = self.drift.degrees_of_freedom
        return with_a_range(observed, reference, self.link, shift, error, degrees, level)

    def by_day(self, windows: Windows) -> Floats:
        every_day, before = np.arange(len(self.treated.span)), self.treated.cut(windows.baseline)
        net, moved = self.contrast((before.start, before.stop), (every_day, every_day + 1))
        if not self.donors:
            return net.reference
        pairs = zip(net.reference.tolist(), moved.tolist(), strict=True)
        return np.array([shifted(level, shift, self.link) for level, shift in pairs])

    def widths_after(self, windows: Windows, more_days: list[int]) -> list[float]:
        assert self.drift
        now, variance = self._weights(windows), self._observed(windows)[0].sampling_variance[0]
        upto = now[: self.treated.index(windows.observed.end)]

        def spread(weights: Floats) -> float:
            assert self.drift
            sampling = variance * np.sum(weights**2) / np.sum(now**2)
            return math.sqrt(sampling + self.drift.horizon(weights) * self.drift.variance)

        later = (np.append(upto, np.ones(more)) for more in more_days)
        return [spread(day_weights(it < 0, it > 0)) / max(spread(now), 1e-300) for it in later]

    def _observed(self, windows: Windows) -> tuple[Contrast, Floats]:
        before, after = (self.treated.cut(span) for span in (windows.baseline, windows.observed))
        return self.contrast((before.start, before.stop), (after.start, after.stop))

    def _weights(self, windows: Windows) -> Floats:
        spans = (windows.baseline, windows.observed)
        return day_weights(*(self.treated.usable & self.treated.within(span) for span in spans))


def with_a_range(
    observed: float,
    reference: float,
    link: Link,
    shift: float,
    error: float,
    degrees: float,
    level: float,
) -> Estimate:
    """`shift` and its standard `error` are on the link's scale."""
    difference = _less(observed, reference)
    reach = float(stdtrit(degrees, (1 + level) / 2)) * error
    ends = (shifted(reference, shift + side, link) for side in (-reach, reach))
    low, high = (_less(end, reference) for end in ends)
    z = shift / max(error, 1e-300) if difference else 0.0
    change = Change(
        estimate=difference,
        low=min(low, difference),
        high=max(high, difference),
        by_chance=2 * float(stdtr(degrees, -abs(z))),
    )
    return Estimate(reference, change, z)


def day_weights(before: Flags, after: Flags) -> Floats:
    """What each day adds to the window's average less the baseline's."""
    weights: Floats = after / after.sum() - before / before.sum()
    return weights


def _less(value: float, reference: float) -> float:
    return 0.0 if equal(value, reference) else value - reference


def fit_by_replay(
    arms: Arms, windows: Windows, drift_of: Callable[[ReplayFit, Windows], Drift | None]
) -> ReplayFit | None:
    """Against the baseline, less the comparison series' move where there is one."""
    every_arm = [arm for arm in (arms.treated, arms.control) if arm]
    if (link := _link_for(every_arm, windows)) is None:
        return None
    fit = ReplayFit("before_after", arms.treated, link)
    if arms.control:
        fit = replace(fit, design="comparison", donors=(("", arms.control, 1.0),))
    enough = arms.treated.days_in(windows.history) >= MIN_HISTORY_DAYS and all(
        arm.events(windows.baseline) >= MIN_EVENTS for arm in every_arm
    )
    return replace(fit, drift=drift_of(fit, windows)) if enough else fit


def weekly_replays(fit: ReplayFit, windows: Windows) -> tuple[NDArray[np.int64], Contrast]:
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

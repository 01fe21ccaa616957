"""A share or a mean also moves when its units change: which they are, and how many."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from impact_review.evidence.findings.segments import breakdowns
from impact_review.evidence.findings.verdicts import moved
from impact_review.evidence.inference.fit import Estimate
from impact_review.evidence.inference.methods import Method
from impact_review.evidence.rows.daily import Arms, Daily
from impact_review.evidence.rows.series import Floats, Series
from impact_review.review.brief import LikeForLike, Part, Volume
from impact_review.review.calendar import Windows

# The mix has clearly changed at this many standard errors of counting.
_BEYOND_COUNTING = 3
# It matters from this part of a change that would, or if it changes whether the metric moved.
_MATERIAL = 0.5
# With less of the window's units in old segments, a new one takes the overall rate.
_ENOUGH_TO_GO_BY = 1 / 3


@dataclass(frozen=True)
class SteadyMix:
    estimate: Estimate
    found: LikeForLike


@dataclass(frozen=True)
class Mix:
    # Each segment's, in the history.
    rates: Floats
    # Segment by day.
    units: Floats
    # Each segment's units in the baseline, and in the window.
    before: Floats
    after: Floats

    @classmethod
    def of(cls, whole: Series, parts: Iterable[Arms], windows: Windows) -> Self:
        segments = [each.treated for each in parts]
        units = np.array([each.denominator for each in segments])
        return cls(
            rates=_usual_rates(whole, segments, windows),
            units=units,
            before=units[:, whole.cut(windows.baseline)].sum(axis=1),
            after=units[:, whole.cut(windows.observed)].sum(axis=1),
        )

    @property
    def changed(self) -> bool:
        """Whether the two mixes give different rates, beyond what drawing their units would."""
        rates, before, after = self.rates, self.before, self.after
        if not (before.any() and after.any()):
            return False
        gap = np.average(rates, weights=after) - np.average(rates, weights=before)
        spread = np.cov(rates, aweights=before + after, ddof=0)
        error = np.sqrt(spread * (1 / before.sum() + 1 / after.sum()))
        return bool(abs(gap) > max(_BEYOND_COUNTING * error, 1e-9 * np.abs(rates).max()))

    def held_steady(self, whole: Series) -> Series:
        """Each day is scaled from the rate that its own mix would give to the baseline's."""
        if not self.before.any():
            return whole
        usual = np.average(self.rates, weights=self.before)
        from_mix = self.rates @ self.units / np.maximum(self.units.sum(axis=0), 1e-300)
        if (self.rates < 0).any():  # A ratio means nothing around zero.
            shifts = (usual - from_mix) * whole.denominator
            return replace(whole, numerator=whole.numerator + shifts)
        factor = np.divide(usual, from_mix, out=np.ones_like(from_mix), where=from_mix > 0)
        most = whole.denominator if whole.kind == "share" else np.inf
        squares = None if whole.squares is None else whole.squares * factor**2
        return replace(whole, numerator=np.minimum(whole.numerator * factor, most), squares=squares)


def _usual_rates(whole: Series, segments: list[Series], windows: Windows) -> Floats:
    """A segment that is new or renamed is taken to have moved as the others did."""
    rates, now = (
        np.array([each.value(span) for each in segments], dtype=float)
        for span in (windows.history, windows.observed)
    )
    amounts, units = np.array([each.totals(windows.observed) for each in segments]).T
    old = np.isfinite(rates)
    seen, usual = amounts[old].sum(), rates[old] @ units[old]
    if units[old].sum() >= _ENOUGH_TO_GO_BY * units.sum() and seen > 0 and usual > 0:
        rates = np.where(old, rates, now * usual / seen)
    return np.where(np.isfinite(rates), rates, whole.value(windows.history) or 0)


def like_for_like(
    daily: Daily, dimensions: Mapping[str, Mapping[str, Arms]], method: Method, plain: Estimate
) -> SteadyMix | None:
    """For the dimension whose mix mattered most. None unless one clearly changed, by enough."""
    each = (_held_steady(daily, name, parts, method, plain) for name, parts in dimensions.items())
    return max(filter(None, each), key=lambda steady: abs(steady.found.mix), default=None)


def _held_steady(
    daily: Daily, dimension: str, segments: Mapping[str, Arms], method: Method, plain: Estimate
) -> SteadyMix | None:
    treated, windows = daily.arms.treated, daily.windows
    if len(segments) < 2 or plain.change is None or plain.plausible is None:
        return None
    if not (mix := Mix.of(treated, segments.values(), windows)).changed:
        return None
    donors = _donors_held_steady(daily, dimension)
    steady = replace(daily.arms, treated=mix.held_steady(treated), donors=donors)
    found = method.estimate(steady, daily.metric.design, windows)
    if found.change is None or found.plausible is None:
        return None
    its_part = plain.change.estimate - found.change.estimate
    is_small = abs(its_part) < _MATERIAL * _size_that_matters(daily, found)
    if is_small and moved(found.change) == moved(plain.change):
        return None
    was, now = mix.before / mix.before.sum(), mix.after / mix.after.sum()
    most = int(np.abs((now - was) * (mix.rates - mix.rates @ was)).argmax())
    return SteadyMix(
        found,
        LikeForLike(
            dimension=dimension,
            mix=its_part,
            change=found.change,
            moved=moved(found.change),
            segment=list(segments)[most],
            share_before=was[most],
            share_after=now[most],
        ),
    )


def _donors_held_steady(daily: Daily, dimension: str) -> Mapping[str, Series]:
    """Or a campaign that reached them too would be taken out twice."""
    donors = daily.arms.donors
    if not (donors and (parts := breakdowns(daily, elsewhere=True).get(dimension))):
        return donors
    everyone = Series.sum_of([each.treated for each in parts.values()])
    mix = Mix.of(everyone, parts.values(), daily.windows)
    return {name: mix.held_steady(each) for name, each in donors.items()}


def _size_that_matters(daily: Daily, found: Estimate) -> float:
    """Half the range's width, or a goal's expected change if that is smaller."""
    assert found.plausible
    assert found.reference is not None
    reach, expect = (found.plausible[1] - found.plausible[0]) / 2, daily.metric.expect
    expected = expect.expected(found.reference) if expect else None
    return reach if expected is None else min(reach, abs(expected - found.reference) or reach)


def volume(daily: Daily, method: Method) -> Volume:
    treated, times = daily.arms.treated, daily.metric.times

    def part(amounts: Floats) -> Part:
        counts = bool((amounts >= 0).all() and (amounts % 1 == 0).all())
        a_day = Series(
            "count" if counts else "level",
            treated.span,
            amounts,
            treated.usable.astype(float),
            None,
            treated.usable,
        )
        found = method.estimate(Arms(a_day, None), "before_after", daily.windows)
        return Part(reference=found.reference, change=found.change, moved=moved(found.change))

    return Volume(numerator=part(treated.numerator / times), denominator=part(treated.denominator))

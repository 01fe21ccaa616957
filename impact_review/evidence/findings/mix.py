"""A share or a mean also moves when its units change: which they are, and how many."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from impact_review.evidence.findings.verdicts import moved
from impact_review.evidence.inference.fit import Estimate
from impact_review.evidence.inference.methods import Method
from impact_review.evidence.rows.daily import Arms, Daily
from impact_review.evidence.rows.series import Floats, Series
from impact_review.review.brief import LikeForLike, Part, Volume

DIMENSION = "segment"
# The mix has clearly changed at this many standard errors of counting.
_BEYOND_COUNTING = 3
# It matters if it accounts for this part of the range's reach, or changes whether the metric moved.
_MATERIAL = 0.5


@dataclass(frozen=True)
class SteadyMix:
    estimate: Estimate
    found: LikeForLike


def like_for_like(
    daily: Daily, segments: Mapping[str, Arms], method: Method, plain: Estimate
) -> SteadyMix | None:
    """None unless the mix clearly changed, by enough to matter."""
    treated, windows = daily.arms.treated, daily.windows
    if len(segments) < 2 or plain.change is None or plain.plausible is None:
        return None
    parts, overall = [each.treated for each in segments.values()], treated.value(windows.history)
    # A segment that is new has no rate of its own.
    rates = np.array([_or(each.value(windows.history), overall) for each in parts])
    units = np.array([each.denominator for each in parts])
    before, after = (
        units[:, treated.cut(it)].sum(axis=1) for it in (windows.baseline, windows.observed)
    )
    if not (before.any() and after.any() and _differs(rates, before, after)):
        return None
    was, now = before / before.sum(), after / after.sum()
    steady = _with_a_steady_mix(treated, rates, units, float(rates @ was))
    found = method.estimate(replace(daily.arms, treated=steady), daily.metric.design, windows)
    if found.change is None or found.plausible is None:
        return None
    mix, (low, high) = plain.change.estimate - found.change.estimate, found.plausible
    if abs(mix) < _MATERIAL * (high - low) / 2 and moved(found.change) == moved(plain.change):
        return None
    most = int(np.abs((now - was) * (rates - rates @ was)).argmax())
    return SteadyMix(
        found,
        LikeForLike(
            dimension=DIMENSION,
            mix=mix,
            change=found.change,
            moved=moved(found.change),
            segment=list(segments)[most],
            share_before=was[most],
            share_after=now[most],
        ),
    )


def _or(value: float | None, otherwise: float | None) -> float:
    return (otherwise or 0) if value is None else value


def _differs(rates: Floats, before: Floats, after: Floats) -> bool:
    """Whether the two mixes give different rates, beyond what drawing their units would."""
    gap = np.average(rates, weights=after) - np.average(rates, weights=before)
    spread = np.cov(rates, aweights=before + after, ddof=0)
    error = np.sqrt(spread * (1 / before.sum() + 1 / after.sum()))
    return bool(abs(gap) > max(_BEYOND_COUNTING * error, 1e-9 * np.abs(rates).max()))


def _with_a_steady_mix(whole: Series, rates: Floats, units: Floats, usual: float) -> Series:
    """Each day is scaled from the rate that its own mix would give to the `usual` one."""
    from_mix = rates @ units / np.maximum(units.sum(axis=0), 1e-300)
    if (rates < 0).any():  # A ratio means nothing around zero.
        return replace(whole, numerator=whole.numerator + (usual - from_mix) * whole.denominator)
    factor = np.divide(usual, from_mix, out=np.ones_like(from_mix), where=from_mix > 0)
    most = whole.denominator if whole.kind == "share" else np.inf
    squares = None if whole.squares is None else whole.squares * factor**2
    return replace(whole, numerator=np.minimum(whole.numerator * factor, most), squares=squares)


def volume(daily: Daily, method: Method) -> Volume:
    treated = daily.arms.treated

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

    return Volume(numerator=part(treated.numerator), denominator=part(treated.denominator))

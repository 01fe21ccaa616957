"""Segments that moved unlike the rest. Some segment always seems to, so each has to prove it."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import median

from scipy.special import ndtr, ndtri

from impact_review.evidence.findings.mix import DIMENSION, Mix
from impact_review.evidence.findings.verdicts import moved
from impact_review.evidence.inference.fit import Estimate
from impact_review.evidence.inference.methods import Method
from impact_review.evidence.rows.daily import Arms, Daily
from impact_review.evidence.rows.series import Series
from impact_review.review.brief import Change, Segment, Standout

_MOST_NAMED, _MOST_EXAMINED = 3, 6
_LEVEL = 0.05

Scale = Callable[[float], float]


@dataclass(frozen=True)
class _Move:
    reference: float
    change: Change
    plausible: tuple[float, float]

    def on(self, scale: Scale) -> tuple[float, float]:
        """Its size, and half the width of its range."""
        low, high = map(scale, self.plausible)
        size = scale(self.reference + self.change.estimate) - scale(self.reference)
        return size, (high - low) / 2


def standouts(
    daily: Daily,
    parts: Mapping[str, Arms],
    segments: Sequence[Segment],
    method: Method,
    whole: Estimate,
) -> tuple[Standout, ...]:
    moves = {it.segment: move for it in segments if (move := _move(it.reference, it.change))}
    if len(moves) < 2 or (overall := _move(whole.reference, whole.change)) is None:
        return ()
    scales = _scales(daily, [overall, *moves.values()])

    # Not the whole's move, which one large segment decides by itself.
    typical = median(each.on(scales[0])[0] for each in moves.values())

    def how_unusual(name: str) -> float:
        size, reach = moves[name].on(scales[0])
        return abs(size - typical) / max(reach, 1e-300)

    # Of two, each differs from the other. The one to name is the one that itself moved.
    by_own_move = sorted(moves, key=lambda name: moves[name].change.by_chance or 0)
    likeliest = sorted(moves, key=how_unusual, reverse=True) if len(moves) > 2 else by_own_move
    rest = {name: parts[name] for name in moves}
    found: list[str] = []
    for name in likeliest[:_MOST_EXAMINED]:
        # Those already named are left out, or one segment's move would make every other differ.
        others = [arms for other, arms in rest.items() if other != name]
        if not others or len(found) == _MOST_NAMED:
            break
        theirs = method.estimate(_together(others, daily), daily.metric.design, daily.windows)
        other = _move(theirs.reference, theirs.change)
        if other and _chance(moves[name], other, scales) < _LEVEL / (len(moves) - len(found)):
            found.append(name)
            del rest[name]
    adds_up = not (daily.metric.is_ratio or daily.metric.total_segment)
    total = overall.change.estimate if adds_up and moved(overall.change) != "unclear" else None
    return tuple(
        Standout(
            dimension=DIMENSION,
            segment=name,
            reference=moves[name].reference,
            change=moves[name].change,
            share_of_change=moves[name].change.estimate / total if total else None,
        )
        for name in found
    )


def _move(reference: float | None, change: Change | None) -> _Move | None:
    plausible = Estimate(reference, change).plausible
    if reference is None or change is None or plausible is None:
        return None
    return _Move(reference, change, plausible)


def _scales(daily: Daily, moves: Sequence[_Move]) -> list[Scale]:
    """The same change everywhere may be the same in proportion, in amount or in the odds."""
    if any(each.reference <= 0 for each in moves):
        return [float]
    by_kind: dict[str, list[Scale]] = {"share": [_log, float, _log_odds], "mean": [_log, float]}
    return by_kind.get(daily.metric.kind, [_log])


def _log(value: float) -> float:
    return math.log(max(value, 1e-12))


def _log_odds(share: float) -> float:
    return _log(share) - _log(1 - share)


def _chance(one: _Move, other: _Move, scales: Sequence[Scale]) -> float:
    """Of so large a gap between two equal moves, on whichever scale makes it smallest."""
    gaps = []
    for scale in scales:
        (size, reach), (other_size, other_reach) = one.on(scale), other.on(scale)
        gaps.append((size - other_size) / max(math.hypot(reach, other_reach), 1e-300))
    least = max(min(gaps), -max(gaps), 0)
    return 2 * float(ndtr(-least * ndtri(0.975)))


def _together(parts: list[Arms], daily: Daily) -> Arms:
    controls = [each.control for each in parts if each.control and each.control.usable.any()]
    control = Series.sum_of(controls) if controls else None
    treated = Series.sum_of([each.treated for each in parts])
    if daily.metric.is_ratio and control is None:
        # Or a change of mix among the rest would make an unmoved segment stand out.
        treated = Mix.of(treated, parts, daily.windows).held_steady(treated)
    return replace(parts[0], treated=treated, control=control)

"""Segments that moved unlike the rest. Some segment always seems to, so each has to prove it."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import median

from scipy.special import ndtr, ndtri

from impact_review.evidence.findings.mix import Mix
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
    parts: Mapping[str, Mapping[str, Arms]],
    segments: Mapping[str, Sequence[Segment]],
    method: Method,
    whole: Estimate,
) -> tuple[Standout, ...]:
    """Both mappings are by dimension. Every segment of them all counts as one more look."""
    if (overall := _move(whole.reference, whole.change)) is None:
        return ()
    moves = {
        dimension: {it.segment: move for it in own if (move := _move(it.reference, it.change))}
        for dimension, own in segments.items()
    }
    moves = {dimension: own for dimension, own in moves.items() if len(own) > 1}
    looks = sum(map(len, moves.values()))
    found = [
        (chance, dimension, name)
        for dimension, own in moves.items()
        for name, chance in _unlike_the_rest(daily, parts[dimension], own, method, overall, looks)
    ]
    if len(moves) > 1:
        found.sort()
    metric = daily.metric
    adds_up = metric.compiled.adds_up if metric.compiled else not metric.total_segment
    has_a_total = adds_up and not metric.is_ratio and moved(overall.change) != "unclear"
    total = overall.change.estimate if has_a_total else None
    return tuple(
        Standout(
            dimension=dimension,
            segment=name,
            reference=(move := moves[dimension][name]).reference,
            change=move.change,
            share_of_change=move.change.estimate / total if total else None,
        )
        for _, dimension, name in found[:_MOST_NAMED]
    )


def _unlike_the_rest(
    daily: Daily,
    parts: Mapping[str, Arms],
    moves: Mapping[str, _Move],
    method: Method,
    overall: _Move,
    looks: int,
) -> list[tuple[str, float]]:
    """Those of one dimension, each with the chance of so large a gap."""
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
    found: list[tuple[str, float]] = []
    for name in likeliest[:_MOST_EXAMINED]:
        # Those already named are left out, or one segment's move would make every other differ.
        others = [arms for other, arms in rest.items() if other != name]
        if not others or len(found) == _MOST_NAMED:
            break
        theirs = method.estimate(_together(others, daily), daily.metric.design, daily.windows)
        other = _move(theirs.reference, theirs.change)
        chance = _chance(moves[name], other, scales) if other else 1
        if chance < _LEVEL / (looks - len(found)):
            found.append((name, chance))
            del rest[name]
    return found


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

"""A donor with an outage or a campaign of its own moves the reference, and so the result."""

from collections.abc import Mapping
from dataclasses import replace
from statistics import median

from impact_review.evidence.findings.verdicts import moved
from impact_review.evidence.inference.fit import Estimate, Fit
from impact_review.evidence.inference.methods import Method
from impact_review.evidence.rows.daily import Arms, Daily
from impact_review.evidence.rows.series import Series
from impact_review.review.brief import Change
from impact_review.review.calendar import Windows

# Each takes a whole fit, so only the donors that pull the hardest are tried.
_MOST_TRIED = 4


def doubtful_donor(daily: Daily, fit: Fit, method: Method) -> tuple[str, Estimate] | None:
    """One without which the answer is another, and an estimate whose range covers each answer."""
    arms, windows = daily.arms, daily.windows
    if fit.design == "before_after" or not arms.donors:
        return None
    found = fit.estimate(windows)
    if (ours := found.change) is None or ours.low is None:
        return None
    weights = fit.donor_weights or dict.fromkeys(arms.donors, 1.0)
    suspects, names, answers = _by_pull(arms, weights, windows)[:_MOST_TRIED], [], [ours]
    # Two that break together would each hide the other.
    for left_out in (*([name] for name in suspects), suspects[:2]):
        others = {name: it for name, it in arms.donors.items() if name not in left_out}
        theirs = method.estimate(replace(arms, donors=others), daily.metric.design, windows).change
        if theirs and _disagree(ours, theirs):
            names.append(left_out[0])
            answers.append(theirs)
    if not names:
        return None
    covering = Change(
        estimate=ours.estimate,
        low=min(each.low or 0 for each in answers),
        high=max(each.high or 0 for each in answers),
        by_chance=max(each.by_chance or 0 for each in answers),
    )
    return names[0], replace(found, change=covering)


def _disagree(ours: Change, theirs: Change) -> bool:
    """A result at the edge of being clear would be tipped by dropping any donor at all."""

    def leaves_out(one: Change, other: Change) -> bool:
        return not (one.low or 0) <= other.estimate <= (one.high or 0)

    if theirs.low is None or not leaves_out(ours, theirs):
        return False
    return leaves_out(theirs, ours) or moved(theirs) != moved(ours)


def _by_pull(arms: Arms, weights: Mapping[str, float], windows: Windows) -> list[str]:
    """By weight, times how far each one's move was from the typical segment's."""

    def move(series: Series) -> float:
        before, after = (series.value(it) or 0 for it in (windows.baseline, windows.observed))
        return (after - before) / (abs(after) + abs(before) or 1)

    moves = {name: move(arms.donors[name]) for name in weights}
    typical = median([*moves.values(), move(arms.treated)])
    return sorted(moves, key=lambda name: -weights[name] * abs(moves[name] - typical))

"""A donor with an outage or a campaign of its own moves the reference, and so the result."""

from collections.abc import Mapping
from dataclasses import replace

from impact_review.evidence.findings.verdicts import moved
from impact_review.evidence.inference.fit import Estimate, Fit
from impact_review.evidence.inference.methods import Method
from impact_review.evidence.rows.daily import Daily
from impact_review.evidence.rows.series import Series
from impact_review.review.calendar import Windows

# Each takes a whole fit, so only the donors that pull the hardest are tried.
_MOST_TRIED = 4


def doubtful_donor(daily: Daily, fit: Fit, method: Method) -> tuple[str, Estimate] | None:
    """One without which the answer is another, and an estimate whose range covers both."""
    arms, windows = daily.arms, daily.windows
    if fit.design == "before_after" or not arms.donors:
        return None
    found = fit.estimate(windows)
    if (ours := found.change) is None or ours.low is None or ours.high is None:
        return None
    weights = fit.donor_weights or dict.fromkeys(arms.donors, 1.0)
    for name in _by_pull(arms.donors, weights, windows)[:_MOST_TRIED]:
        others = {other: it for other, it in arms.donors.items() if other != name}
        theirs = method.estimate(replace(arms, donors=others), daily.metric.design, windows).change
        if theirs is None or theirs.low is None or theirs.high is None:
            continue
        # A result at the edge of being clear would be tipped by dropping any donor at all.
        far = not ours.low <= theirs.estimate <= ours.high
        if far and moved(theirs) != moved(ours):
            both = {
                "low": min(ours.low, theirs.low),
                "high": max(ours.high, theirs.high),
                "by_chance": max(ours.by_chance or 0, theirs.by_chance or 0),
            }
            return name, replace(found, change=ours.model_copy(update=both))
    return None


def _by_pull(
    donors: Mapping[str, Series], weights: Mapping[str, float], windows: Windows
) -> list[str]:
    """By weight, times how far each one's move was from that of them all."""
    moves = {}
    for name in weights:
        before, after = (donors[name].value(it) for it in (windows.baseline, windows.observed))
        if before is not None and after is not None and (before or after):
            moves[name] = (after - before) / (abs(after) + abs(before))
    together = sum(weights[name] * move for name, move in moves.items()) / sum(weights.values())
    return sorted(moves, key=lambda name: -weights[name] * abs(moves[name] - together))

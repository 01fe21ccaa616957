"""The same estimate for each segment, allowing for how many were looked at."""

from dataclasses import replace

import pandas as pd

from impact_review.evidence.findings.verdicts import moved
from impact_review.evidence.inference.methods import Method
from impact_review.evidence.rows.daily import Arms, Daily
from impact_review.review.brief import Segment
from impact_review.review.measure import ELSEWHERE


def arms_by_segment(daily: Daily) -> dict[str, Arms]:
    if "segment" not in daily.rows or len(daily.metric.launched_in) == 1:
        return {}
    metric = daily.metric
    beside_a_total = metric.total_segment and not metric.launched_in
    parts = daily.rows.drop(daily.frame.index) if beside_a_total else daily.frame
    return _split(daily, parts)


def breakdowns(daily: Daily, *, elsewhere: bool = False) -> dict[str, dict[str, Arms]]:
    """By each of a measure's other dimensions, where the launch went or else where it did not."""
    found = {name: replace(daily, receipt=it).rows for name, it in daily.receipt.breakdowns.items()}
    return {
        name: _split(daily, rows[rows["segment"].str.startswith(ELSEWHERE) == elsewhere])
        for name, rows in found.items()
        if len(rows)
    }


def _split(daily: Daily, parts: pd.DataFrame) -> dict[str, Arms]:
    usable = daily.arms.treated.usable
    return {
        str(name): replace(daily.arms_of(rows, usable), donors=daily.arms.donors)
        for name, rows in parts.groupby("segment")
    }


def weigh_segments(daily: Daily, parts: dict[str, Arms], method: Method) -> tuple[Segment, ...]:
    windows, design = daily.windows, daily.metric.design
    found = {name: method.estimate(arms, design, windows) for name, arms in parts.items()}
    chances = {name: each.change.by_chance for name, each in found.items() if each.change}
    tested = {name: chance for name, chance in chances.items() if chance is not None}
    clear = holm(tested)
    return tuple(
        Segment(
            segment=name,
            reference=each.reference,
            observed=parts[name].treated.value(windows.observed),
            change=each.change,
            moved=moved(each.change) if name in clear or name not in tested else "unclear",
        )
        for name, each in found.items()
    )


def holm(p_values: dict[str, float], level: float = 0.05) -> set[str]:
    """The names that stay significant under Holm's step-down correction."""
    kept: set[str] = set()
    for name in sorted(p_values, key=p_values.__getitem__):
        if p_values[name] >= level / (len(p_values) - len(kept)):
            break
        kept.add(name)
    return kept

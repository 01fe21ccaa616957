"""Doubts about adding up: segments into a day, and days into a window."""

import re

import numpy as np

from impact_review.measurement.doubts.subject import Subject
from impact_review.queries.numbers import quoted
from impact_review.review.brief import Doubt
from impact_review.review.receipts import NO_LABEL
from impact_review.text.english import listed

_SOUNDS_LIKE_A_TOTAL = re.compile(r"(?i)[\W_]*(grand.)?(all|total|overall|everyone)([\W_].*)?|\*")
_SOUNDS_UNADDABLE = re.compile(
    r"(?i)(?<![a-z])(p\d\d+|median|percentile|avg|average|mean|latency|rate|ratio|score|nps|pct"
    r"|percent|max|min)(?![a-z])"
)
_UNADDABLE_UNITS = ("ms", "%")
# Fewer distinct totals than this could match the sum of the rest by coincidence.
_TOO_MANY_FOR_CHANCE = 5
_NEARLY_ALWAYS = 0.9


def unknown_segment(subject: Subject) -> Doubt | None:
    daily, metric = subject.daily, subject.daily.metric
    named = [*metric.launched_in, *filter(None, [metric.total_segment])]
    if not (named and len(daily.rows)):
        return None
    there = {daily.label_key(each): each for each in daily.rows["segment"].unique()}
    if not (unknown := [each for each in named if daily.label_key(each) not in there]):
        return None
    key = "launched_in" if unknown[0] in metric.launched_in else "total_segment"
    return Doubt(
        code="unknown_segment",
        text=f"it has no segment {quoted(unknown[0])}.",
        fix=f"In `{key}`, use {listed(map(quoted, there.values()), 'or')}.",
    )


def total_among_them(subject: Subject) -> Doubt | None:
    daily, parts = subject.daily, subject.segments
    if daily.metric.launched_in and not daily.metric.total_segment:
        parts = subject.amounts_by("segment", daily.rows)
    if len(parts) < 2:
        return None
    table = np.abs(np.array(list(parts.values())))
    table = table[:, table.any(axis=0)]
    whole, rolled_up = table.sum(axis=0), subject.shape.has_subtotals
    # On every day, a total is the largest.
    for at in np.flatnonzero((table == table.max(axis=0)).mean(axis=1) >= _NEARLY_ALWAYS):
        name, rest = list(parts)[at], whole - table[at]
        adds_up = np.isclose(table[at], rest, rtol=1e-3, atol=0).mean() >= _NEARLY_ALWAYS
        several = len(parts) > 2 and (name == NO_LABEL or len(set(rest)) >= _TOO_MANY_FOR_CHANCE)
        is_null_of_a_rollup = rolled_up and name == NO_LABEL
        # Users counted once in the total may be counted in several segments, so it can be less.
        named = _SOUNDS_LIKE_A_TOTAL.fullmatch(name) and (table[at] <= rest * 1.001).all()
        if is_null_of_a_rollup or named or (adds_up and (several or rolled_up)):
            return Doubt(
                code="total_in_segments",
                text=f"the segment {quoted(name)} is the total of the others, so adding them up "
                "counts everything twice.",
                fix=f"Set `total_segment: {quoted(name)}`.",
            )
    return None


def cannot_be_added(subject: Subject) -> Doubt | None:
    metric, shape = subject.daily.metric, subject.shape
    if metric.is_ratio or len(subject.segments) < 2 or shape.value_is_a_sum:
        return None
    # Where the SQL reads a ready-made figure, only its names say what it is.
    names = f"{metric.name} {metric.title} {shape.value_names}"
    sounds_so = _SOUNDS_UNADDABLE.search(names) or metric.unit in _UNADDABLE_UNITS
    if shape.value_is_a_sum is None and not (metric.kind == "level" and sounds_so):
        return None
    return Doubt(
        code="cannot_be_added",
        text="its segments would be added up, which is wrong for a percentile, an average or a "
        "ratio.",
        fix="Return the overall figure as one more segment, and name it in `total_segment`. If "
        "they do add up, write the value with sum().",
    )


def averaged_numerator(subject: Subject) -> Doubt | None:
    if not (subject.daily.metric.is_ratio and subject.shape.numerator_is_an_average):
        return None
    return Doubt(
        code="averaged_numerator",
        text="the numerator is an average, which is then divided by the denominator again.",
        fix="Return the day's sum, as in `sum(amount) AS numerator`.",
    )

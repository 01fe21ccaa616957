"""Doubts about who got the launch and who did not."""

import numpy as np

from impact_review.evidence.inference import holdout
from impact_review.measurement.doubts.subject import Subject
from impact_review.queries.numbers import quoted
from impact_review.review.brief import Doubt
from impact_review.review.receipts import NO_LABEL
from impact_review.review.wording.figures import percent
from impact_review.text.english import counted, listed


def unknown_variant(subject: Subject) -> Doubt | None:
    daily, control = subject.daily, subject.daily.metric.control
    if control is None or control.treated:
        return None
    span = daily.span
    if control.randomized:
        span = daily.windows.baseline if subject.before_launch else daily.windows.observed
    seen = {
        daily.label_key(name): name
        for name, amounts in subject.amounts_by("variant", daily.frame).items()
        if amounts[daily.loaded.cut(span)].any() and not (control.randomized and name == NO_LABEL)
    }
    if seen.pop(daily.label_key(control.variant), None) is None or len(seen) < 2:
        return None
    names = listed(map(quoted, sorted(seen.values())))
    return Doubt(
        code="unknown_variant",
        text=f"the variants {names} would all count as having got the launch.",
        fix="List those that did in `control.treated`.",
    )


def split_is_off(subject: Subject) -> Doubt | None:
    daily, control = subject.daily, subject.daily.metric.control
    if not (control and control.fixed_share and daily.arms.control):
        return None
    window, stated = daily.windows.observed, control.fixed_share
    treated, held_out = daily.arms.treated.totals(window)[1], daily.arms.control.totals(window)[1]
    if not holdout.split_is_off(treated, held_out, stated):
        return None
    if control.treated:
        # The stated share may be of all units, including those in neither arm.
        counts = daily.arms.treated.usable & daily.loaded.within(window)
        units = subject.amounts_by("variant", daily.frame)
        everyone = sum(each[counts].sum() for name, each in units.items() if name != NO_LABEL)
        if not holdout.split_is_off(everyone - held_out, held_out, stated):
            return None
    total = treated + held_out
    return Doubt(
        code="split_mismatch",
        text=f"the holdout has {percent(held_out / total, 1)} of {counted(total, 'case')}, not the "
        f"{percent(stated, 1)} stated, so the groups cannot be compared.",
        fix="Look for cases that were lost or counted twice. For a gradual rollout, set "
        "`share: varies`.",
    )


def split_moves(subject: Subject) -> Doubt | None:
    daily, control = subject.daily, subject.daily.metric.control
    if not (control and control.fixed_share and daily.arms.control):
        return None
    cut = daily.loaded.cut(daily.windows.observed)
    treated, held_out = daily.arms.treated.denominator[cut], daily.arms.control.denominator[cut]
    if not holdout.split_differs(treated, held_out):
        return None
    shares = (held_out / np.maximum(treated + held_out, 1e-300))[treated + held_out > 0]
    return Doubt(
        code="split_varies",
        text=f"the holdout's share moves between {percent(shares.min())} and "
        f"{percent(shares.max())} from day to day, so the groups cover different days.",
        fix="For a gradual rollout, set `share: varies` under `control`.",
    )


def split_differs_by_segment(subject: Subject) -> Doubt | None:
    daily, control = subject.daily, subject.daily.metric.control
    if not (control and control.fixed_share) or len(subject.segments) < 2:
        return None
    cut = daily.loaded.cut(daily.windows.observed)
    arms = [subject.amounts_by("segment", rows) for rows in daily.rows_by_arm(daily.frame)]
    units = [
        np.array([arm[name][cut].sum() if name in arm else 0 for name in subject.segments])
        for arm in arms
    ]
    if not holdout.split_differs(*units) or split_moves(subject):
        return None
    return Doubt(
        code="split_mismatch",
        text="the holdout's share differs between segments, so the groups hold different people.",
        fix="Make a metric of each segment, with its own `share`.",
    )

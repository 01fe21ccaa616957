"""Doubts about who got the launch and who did not."""

import numpy as np

from impact_review.evidence.inference import holdout
from impact_review.evidence.rows.series import MIN_EVENTS
from impact_review.measurement.doubts.subject import Subject
from impact_review.queries.numbers import quoted
from impact_review.review.brief import Doubt
from impact_review.review.receipts import NO_LABEL
from impact_review.review.wording.figures import percent
from impact_review.text.english import counted, listed

# A third may be written as 33% or as 34%.
_ROUNDING = 0.007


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


def absent_variant(subject: Subject) -> Doubt | None:
    daily, control = subject.daily, subject.daily.metric.control
    if not (daily.support.explains and control and control.treated):
        return None
    span = daily.windows.live if control.randomized else daily.span
    units = {
        name: np.abs(amounts[daily.loaded.cut(span)]).sum()
        for name, amounts in subject.amounts_by("variant", daily.frame).items()
        if name != NO_LABEL
    }
    seen = {daily.label_key(name): name for name, count in units.items() if count}
    absent = [each for each in control.treated if daily.label_key(each) not in seen]
    # Among a test's first few units, an arm may have none by chance.
    if not absent or sum(units.values()) < MIN_EVENTS * (len(control.treated) + 1):
        return None
    return Doubt(
        code="unknown_variant",
        text=f"it has no rows for {listed(map(quoted, absent), 'or')}, only for "
        f"{listed(map(quoted, sorted(seen.values())))}.",
        fix="Correct `control.treated`, or look for what keeps those rows out of the query.",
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
    if _equal_arms(subject) and not holdout.split_is_off(
        treated, held_out, 1 / (len(control.treated) + 1)
    ):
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


def treated_arms_differ(subject: Subject) -> Doubt | None:
    """The checks above pool the treated arms, which hides units that went from one to another."""
    daily, control = subject.daily, subject.daily.metric.control
    if not (daily.support.explains and control and control.fixed_share and control.treated[1:]):
        return None
    counts = daily.arms.treated.usable & daily.loaded.within(daily.windows.observed)
    amounts = subject.amounts_by("variant", daily.frame)
    units = {daily.label_key(name): each[counts] for name, each in amounts.items()}
    arms = {name: units[key] for name in control.treated if (key := daily.label_key(name)) in units}
    if len(arms) < 2 or split_moves(subject) or split_is_off(subject):
        return None
    treated = np.sum(list(arms.values()), axis=0)
    if any(holdout.split_differs(treated - own, own) for own in arms.values()):
        return Doubt(
            code="split_varies",
            text=f"the split between {listed(map(quoted, arms))} moves from day to day, so they "
            "cover different days.",
            fix="If an arm was added, stopped or resized, set `share: varies` under `control`.",
        )
    sizes = {name: float(own.sum()) for name, own in arms.items()}
    uneven = (holdout.split_is_off(treated.sum() - it, it, 1 / len(arms)) for it in sizes.values())
    if not (_equal_arms(subject) and any(uneven)):
        return None
    each_has = listed(f"{quoted(name)} has {counted(size, 'case')}" for name, size in sizes.items())
    return Doubt(
        code="split_mismatch",
        text=f"{each_has}, although a holdout of {percent(control.fixed_share)} implies equal "
        "groups, so they cannot be compared.",
        fix="Look for cases that were lost or counted twice. If the groups are meant to differ, "
        "set `share: varies`.",
    )


def _equal_arms(subject: Subject) -> bool:
    """Whether the stated share is one of several equal parts, as 33% is of three."""
    daily, control = subject.daily, subject.daily.metric.control
    if not (daily.support.explains and control and control.fixed_share and control.treated[1:]):
        return False
    in_the_rows = subject.amounts_by("variant", daily.frame).keys() - {NO_LABEL}
    counts = (len(control.treated) + 1, len(in_the_rows) or 1)
    return any(abs(control.fixed_share - 1 / count) < _ROUNDING for count in counts)

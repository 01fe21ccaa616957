"""Doubts about a measure's rows. Its SQL is sound, but its tables may not hold what was meant."""

import numpy as np

from impact_review.evidence.inference import holdout
from impact_review.evidence.rows.series import MIN_EVENTS, Floats
from impact_review.measurement.doubts.subject import Subject
from impact_review.queries.numbers import quoted
from impact_review.review.brief import Doubt
from impact_review.review.measure import SEVERAL_VARIANTS
from impact_review.review.wording.figures import percent
from impact_review.text.english import listed

_IF_IT_VARIES = "For a gradual rollout, set `split: varies` under `experiment`."
# With a split that varies, nothing else would show that one arm has lost its most active units.
_TOO_MANY_MOVED = 0.05


def never_occurs(subject: Subject) -> Doubt | None:
    """A misspelt event would otherwise read as a feature that nobody wants, or as no harm."""
    daily, measure = subject.daily, subject.daily.metric.measure
    goal, limit = daily.metric.expect, daily.metric.guardrail
    # Under a ceiling, as on errors, to have had none is ordinary.
    is_wanted = goal or (limit and limit.good_direction(None) == "up")
    if not (measure and is_wanted and daily.arms.treated.days_in(daily.windows.observed)):
        return None
    rows, amount = daily.rows, "numerator" if daily.metric.is_ratio else "value"
    if amount in rows and rows[amount].any():
        return None
    if daily.metric.is_ratio and not daily.arms.treated.totals(daily.windows.observed)[1]:
        return None
    return Doubt(
        code="never_occurs",
        text=f"no {quoted(measure.counted[-1].label)} was counted, before the launch or since.",
        fix="Either nobody has done it, or it is recorded under another name.",
    )


def arm_is_absent(subject: Subject) -> Doubt | None:
    daily, control = subject.daily, subject.daily.metric.control
    if not (control and daily.metric.is_in_an_experiment):
        return None
    units = {name: each.sum() for name, each in subject.amounts_by("variant", daily.rows).items()}
    seen, expected = {daily.label_key(name) for name in units}, (control.variant, *control.treated)
    absent = [each for each in expected if daily.label_key(each) not in seen]
    # Among a test's first few units, an arm may have none by chance.
    if sum(units.values()) < MIN_EVENTS * len(expected) or (control.treated and not absent):
        return None
    lacks = listed(map(quoted, absent), "or") or "another variant"
    return Doubt(
        code="unknown_variant",
        text=f"the flag has no units in {lacks}, only in {listed(map(quoted, sorted(units)))}.",
        fix="Correct `experiment`, or look for what keeps those exposures from being recorded.",
    )


def split_is_off(subject: Subject) -> Doubt | None:
    daily, experiment = subject.daily, subject.daily.plan.experiment
    if not (experiment and daily.metric.is_in_an_experiment) or arm_is_absent(subject):
        return None
    arms = _units_by_arm(subject)
    everyone = sum(arms.values(), np.zeros(len(daily.windows.live)))
    if experiment.split == "varies":
        return _too_many_moved(daily.units_labelled(SEVERAL_VARIANTS), everyone.sum())
    if len(arms) < 2:
        return None
    if any(holdout.split_differs(everyone - own, own) for own in arms.values()):
        text = "the split between its variants moves from day to day, so they cover different days."
        return Doubt(code="split_varies", text=text, fix=_IF_IT_VARIES)
    stated = experiment.split if isinstance(experiment.split, dict) else dict.fromkeys(arms, 1.0)
    total, whole = everyone.sum(), sum(stated.values())
    sizes = {name: own.sum() for name, own in arms.items()}
    if not any(
        holdout.split_is_off(total - it, it, stated[name] / whole) for name, it in sizes.items()
    ):
        return None
    each_has = listed(f"{quoted(name)} has {percent(it / total)}" for name, it in sizes.items())
    meant = "as stated" if isinstance(experiment.split, dict) else "equal"
    return Doubt(
        code="split_mismatch",
        text=f"its variants are not {meant} ({each_has}), so they cannot be compared.",
        fix="Look for exposures that were lost. If the split is meant to be so, give each "
        "variant's share in `split` under `experiment`.",
    )


def _units_by_arm(subject: Subject) -> dict[str, Floats]:
    """On each day since the launch, but for a ramp. A unit's variant is known before it matures."""
    daily, control = subject.daily, subject.daily.metric.control
    assert control
    counts = np.arange(len(daily.span)) >= daily.loaded.index(daily.windows.observed.start)
    live, amounts = daily.loaded.cut(daily.windows.live), subject.amounts_by("variant", daily.rows)
    units = {
        daily.label_key(name): (it * (counts & ~daily.excluded))[live]
        for name, it in amounts.items()
    }
    named = (control.variant, *control.treated)
    return {name: units[key] for name in named if (key := daily.label_key(name)) in units}


def _too_many_moved(moved: float, stayed: float) -> Doubt | None:
    if moved < max(_TOO_MANY_MOVED * (moved + stayed), MIN_EVENTS):
        return None
    return Doubt(
        code="split_mismatch",
        text=f"{percent(moved / (moved + stayed))} of its units were moved to another variant, and "
        "those who remain may not be alike.",
        fix="Let each unit keep its first variant as the rollout grows.",
    )

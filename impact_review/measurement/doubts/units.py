"""Whether a holdout counts each unit once. Its range is far too narrow if the same ones recur."""

import numpy as np
from scipy.special import chdtr

from impact_review.evidence.inference import holdout
from impact_review.evidence.rows.series import MIN_EVENTS, Floats
from impact_review.measurement.doubts.subject import Subject
from impact_review.review.brief import Doubt

# A split is too steady if fresh draws would be as steady only this often. A week can show no more.
_RARELY_IN_A_WEEK, _RARELY = 0.05, 0.001
_WEEK = 7
_ROUND = (10, 25)


def units_recur(subject: Subject) -> Doubt | None:
    daily, control = subject.daily, subject.daily.metric.control
    if not (daily.support.knows_cohorts and control and control.randomized):
        return None
    if control.counted_once or not (sign := _sign(subject, control.fixed_share)):
        return None
    return Doubt(
        code="units_recur",
        text=f"{sign}, so the same units seem to be counted again each day, and chance would pass "
        "for an effect.",
        fix="Count each unit once, on the day that it entered its group. If the query does, set "
        "`counted_once: true` under `control`.",
    )


def _sign(subject: Subject, share: float | None) -> str | None:
    units = subject.daily.units_each_day
    # One day's rows cannot repeat a unit, however the SQL looks.
    if subject.shape.counts_everyone_each_day and not subject.daily.one_cohort:
        return "its denominator counts everyone in the group on every day"
    if units is None or units[:, -1].min() < MIN_EVENTS:
        return None
    (treated, control), steps = units, np.diff(units)
    if (steps < 0).any() or not _split_is_too_steady(treated + control, control):
        return None
    # A split that is off even for one day's units has a doubt of its own.
    is_off = share and holdout.split_is_off(treated[-1], control[-1], share)
    # A quota may have been raised once.
    is_fixed = steps.any(axis=0).sum() <= 1
    if is_fixed and (is_off or _could_be_a_quota(treated[-1], control[-1], share)):
        return None
    return "its denominator only ever grows" if steps.any() else "its denominator never changes"


def _could_be_a_quota(treated: float, control: float, share: float | None) -> bool:
    """One draw, repeated, leaves groups such as 5,012 and 4,988. A quota has 500 and 500."""
    as_stated = share is not None and abs(control - share * (treated + control)) <= 1
    is_round = any(treated % step == 0 and control % step == 0 for step in _ROUND)
    return as_stated or is_round or treated % control == 0


def _split_is_too_steady(everyone: Floats, control: Floats) -> bool:
    """New units are split afresh each day. Those who stay keep yesterday's imbalance."""
    share = control.sum() / everyone.sum()
    steps = np.diff(control - share * everyone)
    variances = share * (1 - share) * (everyone[1:] + everyone[:-1])
    chance = chdtr(len(steps), (steps**2 / variances).sum())
    return bool(chance < (_RARELY_IN_A_WEEK if len(steps) <= _WEEK else _RARELY))

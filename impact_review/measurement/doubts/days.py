"""Doubts about the days: whether each row is one, and whether they are all there."""

import math
from dataclasses import replace
from datetime import timedelta
from itertools import pairwise

import numpy as np

from impact_review.evidence.rows.daily import Daily
from impact_review.evidence.rows.gaps import implausible_zeros_at_the_end
from impact_review.evidence.rows.series import MIN_EVENTS, Flags, Floats
from impact_review.measurement.doubts.subject import Subject
from impact_review.queries.numbers import quoted
from impact_review.queries.run import MAX_ROWS
from impact_review.review.brief import Doubt
from impact_review.review.calendar import Span
from impact_review.text.english import date_ranges, long_date

# `max(day)` may give today, which is read as loaded until midnight, in some other zone.
_FRESHNESS_MAY_LEAD_BY = timedelta(days=2)
_TOO_MANY_FOR_CHANCE = 6
_TOO_MANY_RISES_FOR_CHANCE = 14
_LARGE_SEGMENT = 0.1
_USE_FRESHNESS = "such as `SELECT max(loaded_at) FROM events`."


def rows_cut_short(subject: Subject) -> Doubt | None:
    """Before launch any limit on the result is a fault, as the rows will only grow."""
    outer, inner = subject.shape.limits[True], subject.shape.limits[False]
    returned = subject.daily.receipt.returned
    could_cut = [each for each in outer if each is None or each <= MAX_ROWS]
    reached = returned in outer or (returned in inner and returned > len(subject.daily.span))
    if not (reached or None in could_cut or (could_cut and subject.before_launch)):
        return None
    return Doubt(
        code="rows_cut_short",
        text="the query has a LIMIT, which drops rows once there are more days.",
        fix="Remove it: :start and :end already bound the rows.",
    )


def not_daily(subject: Subject) -> Doubt | None:
    daily = subject.daily
    period = subject.shape.period
    if not period and daily.metric.absent_days != "zero":
        amounts = daily.loaded.denominator if daily.metric.is_ratio else daily.loaded.numerator
        period = _period(amounts) or _period(amounts[daily.loaded.cut(daily.windows.live)])
    if not period:
        return None
    return Doubt(
        code="not_daily",
        text=f"it has one row a {period}, and each would be read as a single day.",
        fix="Group by day; for a weekly figure, give each day the sum of its trailing 7 days, as a "
        "`level`. If nothing really happens in between, set `absent_days: zero`. For a survey, "
        "use `manual: true`.",
    )


def _period(amounts: Floats) -> str | None:
    if 2 * np.count_nonzero(amounts) > len(amounts) + 1:
        return None
    days = np.flatnonzero(amounts).tolist()
    gaps = [later - earlier for earlier, later in pairwise(days)]
    # The first period may start before the range does, and be dated from the range's first day.
    if days[:1] == [0] and len(gaps) > 3:
        del gaps[0]
    is_rare = len(gaps) < _TOO_MANY_FOR_CHANCE and (np.abs(amounts[days]) < MIN_EVENTS).any()
    if len(gaps) < 2 or is_rare:
        return None
    if 28 <= min(gaps) <= 31 and all(abs(math.remainder(gap, 30.5)) <= 2.5 for gap in gaps):
        return "month"
    step = math.gcd(*gaps)
    if step == 1 or gaps.count(step) < 3:
        return None
    return "week" if step == 7 else f"{step} days"


def running_total(subject: Subject) -> Doubt | None:
    daily = subject.daily
    # A level that also falls is a balance, such as subscriptions started less those ended.
    piles_up = daily.support.knows_cohorts and only_rises(daily)
    if not ((daily.metric.kind == "count" or piles_up) and subject.shape.value_is_a_running_total):
        return None
    return Doubt(
        code="not_daily",
        text="its value is a running total, which rises whatever the launch does.",
        fix="Return each day's own count.",
    )


def only_rises(daily: Daily) -> bool:
    if daily.metric.kind != "level" or daily.metric.ramp_days == "all":
        return False
    steps = np.diff(daily.loaded.numerator[daily.loaded.usable])
    return bool((steps >= 0).all() and (steps > 0).sum() >= _TOO_MANY_RISES_FOR_CHANCE)


def false_freshness(subject: Subject) -> Doubt | None:
    receipt, sql = subject.daily.receipt, subject.daily.metric.freshness
    if not sql:
        return None
    if (shape := subject.shape_of(sql)).reads_no_data and not shape.has_a_lag:
        cause = "reads no table, so it cannot know what is loaded"
    elif receipt.loaded_until and receipt.loaded_until > receipt.ran_at + _FRESHNESS_MAY_LEAD_BY:
        cause = f"gives {long_date(receipt.loaded_until)}, which is still to come"
    else:
        return None
    return Doubt(
        code="false_freshness",
        text=f"its `freshness` {cause}.",
        fix=f"Have it return the time of the last load, {_USE_FRESHNESS}",
    )


def zero_tail(subject: Subject) -> Doubt | None:
    """A join to a calendar, or to a table that loads sooner, turns late days into zeros."""
    daily, sql = subject.daily, subject.daily.metric.freshness
    vouched = sql and not subject.shape_of(sql).reads_no_data and not false_freshness(subject)
    if vouched or daily.one_cohort:
        return None
    loaded, segment = daily.loaded, None
    # A day that is still maturing has every right to be zero so far.
    mature = loaded.within(
        daily.while_enrolling(
            Span(daily.span.start, daily.span.end - timedelta(daily.metric.matures_after))
        )
    )
    tail = _zeros(subject, loaded.numerator, mature, counts=False)
    if daily.metric.is_ratio and not tail.any():
        tail = _zeros(subject, loaded.denominator, mature)
    # With no units at all there is no figure, and so nothing to doubt.
    if daily.metric.is_ratio and not (
        subject.before_launch or loaded.totals(daily.windows.live)[1]
    ):
        return None
    if not tail.any() and (stopped := _stopped_segment(subject, mature)):
        segment, tail = stopped
    if not tail.any():
        return None
    what = "it reads" if segment is None else f"the segment {quoted(segment)} reads"
    return Doubt(
        code="zero_tail",
        segment=segment,
        first_day=loaded.dates(tail)[0],
        text=f"{what} zero for {date_ranges(loaded.dates(tail))}. Those days are either not loaded "
        "or truly zero, so nothing is confirmed.",
        fix=f"To tell which, give it a `freshness` query, {_USE_FRESHNESS}",
    )


def _zeros(subject: Subject, amounts: Floats, days: Flags, *, counts: bool = True) -> Flags:
    loaded = subject.daily.loaded
    counted = days & loaded.usable & ~subject.daily.excluded
    if amounts[counted][-1:].all():
        return np.zeros_like(counted)
    like = replace(loaded, kind="count") if counts else loaded
    return implausible_zeros_at_the_end(amounts, counted, like, subject.daily.windows)


def _stopped_segment(subject: Subject, days: Flags) -> tuple[str, Flags] | None:
    """A large one whose units did not turn up in the others, as those of a renamed one do."""
    if len(parts := subject.segments) < 2 or subject.daily.metric.kind == "level":
        return None
    loaded, whole = subject.daily.loaded, sum(parts.values(), np.zeros(len(days)))
    before = loaded.usable & loaded.within(subject.daily.windows.baseline)
    last = np.flatnonzero(days & loaded.usable)[-1:]
    for name, amounts in parts.items():
        if amounts[last].all() or amounts[before].sum() <= _LARGE_SEGMENT * whole[before].sum():
            continue
        if (tail := _zeros(subject, amounts, days)).any():
            alike = before & np.isin(loaded.weekdays, loaded.weekdays[tail])
            if alike.any() and whole[tail].mean() < (whole - amounts / 2)[alike].mean():
                return name, tail
    return None

"""The one place that doubts a query's rows, before any statistics see them.

To add a check, write one function, list it here, and give its code a section in the guide to
query traps.
"""

from collections.abc import Callable

from impact_review.evidence.rows.daily import Daily
from impact_review.measurement.doubts import arms, days, measures, segments, units
from impact_review.measurement.doubts.subject import Subject
from impact_review.review.brief import Doubt

_CHECKS: tuple[Callable[[Subject], Doubt | None], ...] = (
    days.rows_cut_short,
    days.not_daily,
    days.running_total,
    segments.unknown_segment,
    segments.total_among_them,
    segments.cannot_be_added,
    segments.averaged_numerator,
    arms.unknown_variant,
    arms.absent_variant,
    units.units_recur,
    arms.split_is_off,
    arms.split_moves,
    arms.split_differs_by_segment,
    arms.treated_arms_differ,
    days.false_freshness,
    days.zero_tail,
)
# The rest look for mistakes in SQL, which a measure's cannot have.
_FOR_A_MEASURE: tuple[Callable[[Subject], Doubt | None], ...] = (
    segments.unknown_segment,
    measures.never_occurs,
    measures.arm_is_absent,
    measures.split_is_off,
)


def doubts_about(daily: Daily) -> tuple[Doubt, ...]:
    """With no rows, as in an offline check, those that the SQL alone gives."""
    if daily.receipt.failure:
        return ()
    subject = Subject(daily)
    if daily.metric.compiled:
        return tuple(doubt for check in _FOR_A_MEASURE if (doubt := check(subject)))
    doubts = [doubt for check in _CHECKS if (doubt := check(subject))]
    # A missing arm, or units counted many times over, also upsets the split. Name the cause alone.
    if units.units_recur(subject) or arms.absent_variant(subject):
        return tuple(each for each in doubts if not each.code.startswith("split_"))
    return tuple(doubts)

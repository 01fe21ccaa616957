"""A metric's days before launch, as `check` and `metrics --check` read them."""

from dataclasses import replace
from datetime import date

from impact_review.evidence.rows.daily import USUAL_DELAY_DAYS, Daily
from impact_review.measurement.doubts.days import zero_tail
from impact_review.measurement.doubts.subject import Subject
from impact_review.review.calendar import days, instant, local_date
from impact_review.text.english import counted, long_date


def ends_today(history: Daily) -> bool:
    """Zeros before a launch that is long past are not waiting to be loaded."""
    return history.span.end >= local_date(history.receipt.ran_at, history.plan.zone)


def without_unloaded_days(history: Daily) -> Daily:
    """Zeros that stand for days not loaded must not pass for a baseline."""
    if not (ends_today(history) and (first := _zero_from(history))):
        return history
    loaded_until = instant(first, history.plan.zone)
    return replace(
        history, receipt=history.receipt.model_copy(update={"loaded_until": loaded_until})
    )


def last_day_of_data(history: Daily) -> date | None:
    """If that is longer ago than a late load explains."""
    end = min(history.complete_until, _zero_from(history) or date.max)
    if not history.baseline:
        # However rare its events are, or whatever `freshness` says of another table.
        dates = history.loaded.dates(history.loaded.numerator != 0)
        end = min(end, dates[-1] + days(1)) if dates else end
    is_behind = (history.span.end - end).days > USUAL_DELAY_DAYS
    return end - days(1) if is_behind and history.metric.design != "holdout" else None


def _zero_from(history: Daily) -> date | None:
    doubt = None if history.metric.compiled else zero_tail(Subject(history))
    return doubt.first_day if doubt and doubt.segment is None else None


def where_the_data_ends(history: Daily) -> str | None:
    if (last := last_day_of_data(history)) is None:
        return None
    gap = counted((history.span.end - last).days, "day")
    when = f"{gap} ago" if ends_today(history) else f"{gap} before the launch"
    return f"its data ends on {long_date(last)}, {when}. Check that its tables are still loading."

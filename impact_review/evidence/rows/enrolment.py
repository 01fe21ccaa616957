"""When a test's rows stop: did enrolment end, or did the data stop loading?"""

import math

import numpy as np
from scipy.special import stdtrit

from impact_review.evidence.rows.series import Series
from impact_review.review.calendar import Span, days

_LAST_DAYS = (1, 3, 7)
_MOST_DAYS_COMPARED, _FEWEST_DAYS_COMPARED = 14, 3
# Late entrants often differ a little from early ones, and the watch asks again every day.
_ALIKE, _CONFIDENCE = 0.75, 0.999


def follow_up_was_cut(arms: list[Series], entered: Span, due: Span, matures_after: int) -> bool:
    """If loading stopped, the last units to enter lack their follow-up, and so read differently.

    `due` holds the days whose follow-up should be complete by now. A difference in one arm alone
    may be the launch's doing.
    """
    # Had loading stopped, the days before this one would still be whole, or the most nearly so.
    whole_until = max(entered.end - days(matures_after), entered.start + days(len(entered) // 2))
    earlier = Span(max(entered.start, whole_until - days(_MOST_DAYS_COMPARED)), whole_until)
    end, everyone = min(entered.end, due.end), Series.sum_of(arms)
    latest = (Span(max(end - days(count), whole_until), end) for count in _LAST_DAYS)
    return any(
        all(_is_far_from(arm, last, earlier) for arm in arms)
        and _is_beyond_chance(everyone, last, earlier)
        for last in latest
    )


def _is_far_from(series: Series, last: Span, earlier: Span) -> bool:
    now, then = series.value(last), series.value(earlier)
    if now is None or then is None:
        return False
    return min(abs(now), abs(then)) < _ALIKE * max(abs(now), abs(then))


def _is_beyond_chance(series: Series, last: Span, earlier: Span) -> bool:
    """By how much the earlier days differ among themselves, which covers weekends too."""
    compared = series.within(earlier) & (series.denominator > 0)
    if (count := int(compared.sum())) < _FEWEST_DAYS_COMPARED:
        return False
    (amount, units), (earlier_amount, earlier_units) = series.totals(last), series.totals(earlier)
    usual = earlier_amount / earlier_units
    squares = np.dot(series.denominator[compared], (series.daily_values[compared] - usual) ** 2)
    error = math.sqrt(squares / (count - 1) * (1 / units + 1 / earlier_units))
    return bool(abs(amount / units - usual) > stdtrit(count - 1, _CONFIDENCE) * error)

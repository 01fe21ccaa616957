from datetime import UTC, date, datetime

import pytest

from impact_review.review.calendar import Occasion, Span, instant
from impact_review.review.clock import RehearsalClock
from impact_review.text.parsing import parse_moment
from tests.support.plans import INVITES, a_plan


def checkpoint(launch, day, **changes):
    plan = a_plan(**changes)
    occasion = Occasion.checkpoint(plan, instant(parse_moment(launch), plan.zone), day)
    return occasion, occasion.windows(plan, plan.primary)


def test_day_seven_covers_seven_whole_days_and_is_due_the_morning_after():
    occasion, windows = checkpoint("2026-03-05", 7, timezone="Europe/Madrid")
    assert windows.observed == Span(date(2026, 3, 5), date(2026, 3, 12))
    assert windows.baseline == Span(date(2026, 2, 5), date(2026, 3, 5))
    assert occasion.due == datetime(2026, 3, 12, 8, tzinfo=UTC)


def test_the_due_instant_follows_a_clock_change():
    occasion, _ = checkpoint("2026-10-20", 30, timezone="America/Chicago")
    assert occasion.due == datetime(2026, 11, 19, 15, tzinfo=UTC)


@pytest.mark.parametrize(
    ("launch", "first"),
    [
        ("2026-06-01T00:00", 1),
        ("2026-05-31T22:00:00Z", 1),
        ("2026-06-01T00:01", 2),
        ("1 June 2026 15:00 UTC+2", 2),
    ],
)
def test_a_mixed_day_is_in_neither_window(launch, first):
    _, windows = checkpoint(launch, 7, timezone="Europe/Berlin")
    assert (windows.baseline.end, windows.observed.start) == (
        date(2026, 6, 1),
        date(2026, 6, first),
    )


def test_a_date_is_day_one_even_where_clocks_skip_midnight():
    _, windows = checkpoint("2026-09-06", 7, timezone="America/Santiago")
    assert windows.observed.start == date(2026, 9, 6)


def test_maturing_days_are_left_out_on_both_sides_of_the_launch():
    _, windows = checkpoint("2026-03-05", 30, metrics=[INVITES | {"matures_after": 6}])
    assert windows.baseline == Span(date(2026, 1, 30), date(2026, 2, 27))
    assert windows.observed == Span(date(2026, 3, 5), date(2026, 3, 29))
    assert (len(windows.history), windows.history.end) == (182, date(2026, 2, 27))


def test_a_rehearsals_clock_runs_fast_and_stops_at_the_present():
    started, launch = datetime(2026, 12, 1, tzinfo=UTC), datetime(2026, 3, 5, tzinfo=UTC)
    clock = RehearsalClock(started=started, starts_from=launch, seconds_per_day=2)
    assert clock.real_time(launch.replace(day=12)) == started.replace(second=14)
    assert clock.review_time(started.replace(second=14)) == launch.replace(day=12)
    assert clock.review_time(started.replace(year=2027)).date() == date(2027, 12, 1)

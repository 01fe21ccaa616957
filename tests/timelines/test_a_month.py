"""Whole weeks on the real calendar. The launch is on Thursday 5 March 2026."""

from datetime import UTC, date, datetime, time

from impact_review.review import events
from tests.support.plans import HEAD, OWNER, day
from tests.support.slack import pinged


def at_nine(on):
    return datetime.combine(on, time(9), UTC)


def minutes_of(happenings):
    return [each.at.replace(second=0, microsecond=0) for each in happenings]


async def test_a_watched_month_has_one_reading_a_day_and_its_briefs_on_time(driver):
    await driver.start(on=day(-3))
    review = await driver.play_to(day(33))
    assert minutes_of(review.frozen) == [at_nine(day(1))]
    assert minutes_of(review.briefs) == [at_nine(day(8)), at_nine(day(31))]
    readings = sorted(minutes_of([*review.all(events.Tried), *review.briefs]))
    assert readings == [at_nine(day(number)) for number in range(2, 32)]
    assert [(each.day, each.decision_needed) for each in driver.briefs] == [(7, False), (30, True)]
    # Tickets are over their limit on every one of those days.
    assert [each.alert.metric for each in review.all(events.Alerted)] == ["tickets"]


async def test_reminders_keep_to_working_days_escalate_after_a_week_and_end_with_the_decision(
    posting, slack
):
    await posting.start(on=day(0), watch=False)
    review = await posting.play_to(date(2026, 4, 21))
    reminders = review.all(events.Reminded)
    # The brief came on Saturday 4 April, so those for 7 and 14 days wait for a Monday.
    assert minutes_of(reminders) == [at_nine(date(2026, 4, it)) for it in (6, 8, 13, 14, 20)]
    assert [each.escalated for each in reminders] == [False, False, True, True, True]
    owner, head = slack.member_id(OWNER), slack.member_id(HEAD)
    assert [pinged(each) for each in slack.messages[3:]] == [{owner}] * 2 + [{owner, head}] * 3

    await posting.reviews.decide(posting.id, "iterate", "Explain roles.", by=HEAD)
    assert (await posting.play_to(date(2026, 6, 1))).all(events.Reminded) == reminders

"""Asking again, for a decision or for a launch."""

from datetime import timedelta

from impact_review.review import events
from tests.support.plans import HEAD, OWNER
from tests.support.slack import pinged


async def test_a_rehearsal_is_reminded_until_it_has_escalated(driver, slack):
    driver.use_slack(slack, slack_app_token=None)
    await driver.start(rehearse=0.05, launch="2026-03-07", watch=False)
    await driver.until(lambda review: any(each.escalated for each in review.all(events.Reminded)))
    await driver.until_asked()
    await driver.play_to(driver.now + timedelta(days=30))
    reminders = slack.messages[3:]
    assert [each.days_waiting for each in driver.review.all(events.Reminded)] == [2, 4, 7]
    owner, head = slack.member_id(OWNER), slack.member_id(HEAD)
    assert [pinged(each) for each in reminders] == [{owner}, {owner}, {owner, head}]
    assert all(driver.briefs[-1].headline in each["text"] for each in reminders)


async def test_a_review_left_unlaunched_asks_its_owner(driver, slack):
    driver.use_slack(slack, slack_app_token=None)
    await driver.start(launch=None)
    # No worker ran on the day that the question fell due.
    driver.now += timedelta(days=35)
    await driver.settle()
    (nudge,) = slack.messages[1:]
    assert "Pinned 35 days ago and not launched" in nudge["text"]
    assert pinged(nudge) == {slack.member_id(OWNER)}

import asyncio
from datetime import UTC, datetime, timedelta

from impact_review.review import events
from tests.support.plans import HEAD, OWNER, pinning
from tests.support.slack import pinged
from tests.support.team import eventually


async def test_a_rehearsal_is_reminded_until_it_has_escalated(team, slack):
    team.use_slack(slack, slack_app_token=None)
    async with team.working():
        await team.start(rehearse=0.05, launch="2026-03-07", watch=False)
        await team.until(lambda review: any(each.escalated for each in review.all(events.Reminded)))
        await team.until_asked()
        await asyncio.sleep(1)
    reminders = slack.messages[3:]
    assert [each.days_waiting for each in team.review.all(events.Reminded)] == [2, 4, 7]
    owner, head = slack.member_id(OWNER), slack.member_id(HEAD)
    assert [pinged(each) for each in reminders] == [{owner}, {owner}, {owner, head}]
    assert all(team.briefs[-1].headline in each["text"] for each in reminders)


async def test_a_review_left_unlaunched_asks_its_owner(team, slack):
    team.use_slack(slack, slack_app_token=None)
    plan = team.plan(launch=None)
    team.ledger.apply(team.id, pinning(plan, pinned_at=datetime.now(UTC) - timedelta(days=35)))
    async with team.working():
        await team.reviews.start(plan)
        (nudge,) = await eventually(lambda: slack.messages[1:])
    assert "Pinned 35 days ago and not launched" in nudge["text"]
    assert pinged(nudge) == {slack.member_id(OWNER)}


async def test_a_long_history_continues_as_new_and_loses_no_signal(working):
    await working.start(launch=None)
    first_run = (await working.handle.describe()).run_id
    for number in range(170):
        await working.handle.signal(
            "launch" if number % 10 else "note", {"by": OWNER, "text": f"{number}"}
        )
    await working.until(lambda review: len(review.all(events.Refused)) == 153)
    await working.reviews.launch(working.id, "2026-03-05")
    await working.until_asked()
    assert (await working.handle.describe()).run_id != first_run
    assert [each.text for each in working.review.all(events.Noted)] == [
        f"{n}" for n in range(0, 170, 10)
    ]
    assert (await working.reviews.decide(working.id, "keep", "Fine.")).changed
    assert working.review.all(events.Resumed) == []

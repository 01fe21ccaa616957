"""Messages reach Slack, through the real SDK and a local stand-in."""

from impact_review.review.outbox import Outbox


async def test_a_review_is_one_thread_with_its_briefs_shown_in_the_channel(team, slack):
    team.use_slack(slack)
    async with team.working():
        await team.start()
        await team.until_asked()
        await team.reviews.decide(team.id, "iterate", "Explain roles.")
        await team.until(lambda review: review.ending and not Outbox(review).pending)
    pin, week, month, decision = slack.messages
    assert team.review.sealed.seal[:8] in str(pin["blocks"])
    assert {each["thread_ts"] for each in (week, month, decision)} == {pin["ts"]}
    assert [week["reply_broadcast"], month["reply_broadcast"]] == [True, True]
    assert "23.9% (20.0% before), short of the 25% expected" in month["text"]
    assert "decided to iterate: Explain roles." in decision["text"]

"""The driver repeats the workflow's loop, and must not drift from it."""

from impact_review.review import events
from impact_review.review.agenda.outbox import Outbox
from tests.support.driver import Driver
from tests.support.plans import INVITES, OUTSIDER


async def play(team):
    """Each command waits until the review is at rest, so that only one order is right."""

    def at_rest(review):
        escalated = any(each.escalated for each in review.all(events.Reminded))
        return escalated and not review.unread and not Outbox(review).pending

    # A rehearsal, so that the server has real timers to fire.
    await team.start(rehearse=0.02, watch=False)
    reviews, outcomes = team.reviews, []
    for command in (
        lambda: reviews.decide(team.id, "keep", "Mine.", by=OUTSIDER),
        lambda: reviews.amend(team.plan(watch=False, metrics=[INVITES]), "Fewer."),
        lambda: reviews.reread(team.id, "Use the new plan."),
        lambda: reviews.decide(team.id, "iterate", "Explain roles."),
    ):
        await team.until(at_rest)
        outcomes.append((await command()).status)
    return outcomes


def story_of(team):
    """Without what differs between any two reviews: ids, seals and the time of day."""
    shared = {"type", "due", "message", "days_waiting", "to", "baselines", "decision"}
    told = [each.model_dump_json(include=shared) for each in team.review.events]
    return [each.replace(team.id, "ID") for each in told]


async def test_the_driver_and_temporal_record_the_same_events(team, tmp_path):
    (tmp_path / "driven").mkdir()
    driver = Driver(tmp_path / "driven")
    outcomes, driven = await play(driver), await driver.result()
    async with team.working():
        assert await play(team) == outcomes == ["refused", *["recorded"] * 3]
        assert (await team.handle.result())["status"] == driven["status"] == "decided"
    assert story_of(driver) == story_of(team)
    assert [each.label for each in driver.briefs] == ["Day 7", "Day 30", "Day 30, revision 2"]

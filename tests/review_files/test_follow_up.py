"""A debrief gets a Temporal run of its own."""

from datetime import UTC, datetime, time, timedelta

from impact_review.client.healing import recover
from impact_review.review import events
from impact_review.review.reports.timeline import story
from tests.support.ledgers import close
from tests.support.plans import OUTSIDER, OWNER

DEBRIEF = {
    "surprise": "Support was swamped.",
    "assumption": "Roles explain themselves.",
    "change": "Support sees each design first.",
    "signal": "No launch doubles contacts.",
}


async def test_a_debrief_sleeps_until_its_review_date(working, cli):
    await working.start()
    await working.reviews.decide(working.id, "reconsider", "Wrong idea.")
    await working.handle.result()
    parent, on = working.id, datetime.now(UTC).date() + timedelta(days=40)
    options = [f"--{name}={text}" for name, text in DEBRIEF.items()]
    assert (await cli("debrief", parent, *options, "--review-on", on, "--by", OUTSIDER)).status == 1
    assert "Check it" in (await cli("debrief", parent, *options, "--review-on", "2020-01-01")).err
    assert (await cli("debrief", parent, *options, "--review-on", on)).status == 0
    working.id = f"{parent}-debrief-1"
    review = await working.until(lambda review: review.all(events.Delivered))
    assert (review.unread[0].due, review.briefs) == (datetime.combine(on, time(9), UTC), [])
    assert (await working.reviews.status(working.id))["next_step"] == "Bring the debrief back"
    assert {each["id"] for each in (await cli("recall", "swamp", "--json")).json} == {
        parent,
        working.id,
    }
    assert (await cli("verify")).status == 0


async def test_a_debrief_takes_a_free_id_and_is_recovered_if_its_run_never_starts(working):
    close(working.ledger, working.id)
    taken = close(working.ledger, f"{working.id}-debrief-1")
    asked = events.Debriefed(by=OWNER, review_on=datetime.now(UTC).date() + timedelta(9), **DEBRIEF)
    debriefed = working.ledger.apply(working.id, asked).event
    assert debriefed.debrief_id == f"{working.id}-debrief-2"
    assert working.ledger.apply(working.id, asked).event == debriefed
    assert working.ledger.load(taken.id) == taken

    working.id = debriefed.debrief_id
    assert working.id in [each.name for each in await recover(working.client, working.settings)]
    review = await working.until(lambda review: review.all(events.Delivered))
    assert review.debrief.change == DEBRIEF["change"]
    assert (await working.reviews.status(working.id))["next_step"] == "Bring the debrief back"
    assert not any("took the review over" in text for _, text in story(review))

"""From one decision to the next, and a debrief's way back."""

import asyncio
from datetime import UTC, datetime, time, timedelta
from pathlib import Path

from impact_review import Settings, load_review
from impact_review.client.healing import recover
from impact_review.review import events
from impact_review.review.agenda.outbox import Outbox
from impact_review.review.reports.timeline import story
from tests.support.board import served
from tests.support.ledgers import close
from tests.support.plans import OUTSIDER, OWNER, TICKETS
from tests.support.team import eventually

REASON = "People skipped the last step."
DEBRIEF = {
    "surprise": "Support was swamped.",
    "assumption": "Roles explain themselves.",
    "change": "Support sees each design first.",
    "signal": "No launch doubles contacts.",
}


async def test_the_whole_circle(team, cli, slack):
    team.use_slack(slack, slack_app_token=None, board_url="https://board.example.com/")
    async with team.working():
        first = (await team.start()).id
        await team.until_asked()
        assert "Decide it first" in (await cli("next", first)).err
        decided = await cli(
            "decide", first, "iterate", "--reason", REASON, "--next", "Drop it: #1."
        )
        assert f"impact-review next {first}" in decided.out
        assert f"Nobody has followed up {first}" in (await cli("list")).out

        assert (await cli("next", first, "--out", "next.yaml")).status == 0
        assert (await cli("next", first, "--out", "next.yaml")).status == 1
        assert "Fill in `to`" in (await cli("check", "next.yaml")).err
        draft = Path("next.yaml").read_text()
        Path("next.yaml").write_text(draft.replace("      to:\n", "      to: 30%\n"))
        plan, earlier = load_review("next.yaml"), team.review.plan
        assert (plan.id, plan.follows, plan.primary.expect.start) == (f"{first}-v2", first, 0.2387)
        assert (plan.metrics[1], plan.primary.sql) == (earlier.metrics[1], earlier.primary.sql)
        assert plan.hypothesis.startswith("Drop it: #1.")
        assert plan.metrics[1].sql == TICKETS["sql"]

        assert f"Earlier: {first} was iterated" in (await cli("check", "next.yaml")).out
        assert REASON in (await cli("start", "next.yaml", "--launch", "2026-06-01")).out
        team.id = plan.id
        await team.until_asked()
        assert REASON in team.briefs[-1].related[0].text
        pin = next(each for each in reversed(slack.messages) if "Pinned" in each["text"])
        assert f"Earlier: {first} was iterated" in str(pin["blocks"])
        assert f"<https://board.example.com/reviews/{plan.id}|" in str(pin["blocks"])
        assert "Nobody" not in (await cli("list")).out
        await cli("decide", plan.id, "keep", "--reason", "The shorter list works.")

    hits = {
        each["id"]: each["superseded"] for each in (await cli("recall", "skipping", "--json")).json
    }
    assert (hits[first]["follow_up"], hits[plan.id]) == (plan.id, None)
    await cli("export", "decisions")
    assert f"Superseded by {plan.id}" in Path(f"decisions/{first}.md").read_text()
    digest = Path("decisions/_digest.md").read_text()
    assert (f"({plan.id}.md)" in digest, f"({first}.md)" in digest) == (True, False)
    with served(Settings()) as board:
        page = board.get(f"/reviews/{first}").text
    assert "superseded" in page.lower()
    assert f'/reviews/{plan.id}"' in page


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


async def test_a_debrief_comes_back_with_the_same_buttons_and_reminders(team, slack, cli):
    team.use_slack(slack)
    async with team.working():
        await team.start(rehearse=0.02)
        await team.until_asked()
        await team.reviews.debrief(team.id, **DEBRIEF, review_on="2026-05-01")
        team.id = f"{team.id}-debrief-1"
        await team.until(lambda review: review.all(events.Reminded) and not Outbox(review).pending)
        message = await eventually(
            lambda: next((m for m in slack.messages if "· Debrief ·" in m["text"]), None)
        )
        assert all(text in str(message["blocks"]) for text in DEBRIEF.values())
        await asyncio.to_thread(slack.wait_connected)
        form = await asyncio.to_thread(slack.click, message, "keep", OWNER)
        await asyncio.to_thread(slack.submit, form, OWNER, {"reason": "It caught two."})
        assert (await team.handle.result())["decision"]["decision"] == "keep"
    assert DEBRIEF["assumption"] in (await cli("brief", team.id)).words
    assert "It comes back on 1 May 2026" in (await cli("show", team.id)).words
    assert team.id + ".md" in (await cli("export", "out", "--rehearsals", "--json")).json["written"]

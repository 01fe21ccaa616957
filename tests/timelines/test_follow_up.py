"""From one decision to the next, and a debrief's way back."""

import asyncio
from pathlib import Path

import pytest

from impact_review import Settings, load_review
from impact_review.frontends.slack.socket import listening
from impact_review.review import events
from impact_review.review.agenda.outbox import Outbox
from tests.support.board import served
from tests.support.plans import OWNER, TICKETS, day
from tests.support.team import eventually

REASON = "People skipped the last step."
DEBRIEF = {
    "surprise": "Support was swamped.",
    "assumption": "Roles explain themselves.",
    "change": "Support sees each design first.",
    "signal": "No launch doubles contacts.",
}


async def test_the_whole_circle(driver, driver_cli, slack):
    driver.use_slack(slack, slack_app_token=None, board_url="https://board.example.com/")
    first = (await driver.start()).id
    await driver.until_asked()
    assert "Decide it first" in (await driver_cli("next", first)).err
    decided = await driver_cli(
        "decide", first, "iterate", "--reason", REASON, "--next", "Drop it: #1."
    )
    assert f"impact-review next {first}" in decided.out
    assert f"Nobody has followed up {first}" in (await driver_cli("list")).out

    assert (await driver_cli("next", first, "--out", "next.yaml")).status == 0
    assert (await driver_cli("next", first, "--out", "next.yaml")).status == 1
    assert "Fill in `to`" in (await driver_cli("check", "next.yaml")).err
    draft = Path("next.yaml").read_text()
    Path("next.yaml").write_text(draft.replace("      to:\n", "      to: 30%\n"))
    plan, earlier = load_review("next.yaml"), driver.review.plan
    assert (plan.id, plan.follows, plan.primary.expect.start) == (f"{first}-v2", first, 0.2387)
    assert (plan.metrics[1], plan.primary.sql) == (earlier.metrics[1], earlier.primary.sql)
    assert plan.hypothesis.startswith("Drop it: #1.")
    assert plan.metrics[1].sql == TICKETS["sql"]

    assert f"Earlier: {first} · Improved, by less" in (await driver_cli("check", "next.yaml")).out
    assert REASON in (await driver_cli("start", "next.yaml", "--launch", "2026-06-01")).out
    driver.id = plan.id
    await driver.until_asked()
    assert REASON in driver.briefs[-1].related[0].text
    pin = next(each for each in reversed(slack.messages) if "Pinned" in each["text"])
    assert f"Earlier: {first} · Improved, by less" in str(pin["blocks"])
    assert f"<https://board.example.com/reviews/{plan.id}|" in str(pin["blocks"])
    assert "Nobody" not in (await driver_cli("list")).out
    await driver_cli("decide", plan.id, "keep", "--reason", "The shorter list works.")

    hits = {
        each["id"]: each["superseded"]
        for each in (await driver_cli("recall", "skipping", "--json")).json
    }
    assert (hits[first]["follow_up"], hits[plan.id]) == (plan.id, None)
    await driver_cli("export", "decisions")
    assert f"Superseded by {plan.id}" in Path(f"decisions/{first}.md").read_text()
    digest = Path("decisions/_digest.md").read_text()
    assert (f"({plan.id}.md)" in digest, f"({first}.md)" in digest) == (True, False)
    with served(Settings()) as board:
        page = board.get(f"/reviews/{first}").text
    assert "superseded" in page.lower()
    assert f'/reviews/{plan.id}"' in page


@pytest.mark.parametrize("when", [{"on": day(31)}, {"rehearse": 0.02}], ids=["real", "rehearsed"])
async def test_a_debrief_comes_back_with_the_same_buttons_and_reminders(
    driver, slack, driver_cli, when
):
    driver.use_slack(slack)
    await driver.start(watch=False, **when)
    await driver.until_asked()
    await driver.reviews.debrief(driver.id, **DEBRIEF, review_on="2026-05-01")
    driver.id = f"{driver.id}-debrief-1"
    await driver.until(lambda review: review.all(events.Reminded) and not Outbox(review).pending)
    heading = "Rehearsal · Debrief ·" if "rehearse" in when else "Debrief ·"
    (message,) = (each for each in slack.messages if each["text"].startswith(heading))
    assert all(text in str(message["blocks"]) for text in DEBRIEF.values())
    async with listening(driver.client, driver.settings):
        await asyncio.to_thread(slack.wait_connected)
        form = await asyncio.to_thread(slack.click, message, "keep", OWNER)
        await asyncio.to_thread(slack.submit, form, OWNER, {"reason": "It caught two."})
        await eventually(lambda: driver.run.step.closed)
    assert (await driver.result())["decision"]["decision"] == "keep"
    assert DEBRIEF["assumption"] in (await driver_cli("brief", driver.id)).words
    assert "It comes back on 1 May 2026" in (await driver_cli("show", driver.id)).words
    assert (
        driver.id + ".md"
        in (await driver_cli("export", "out", "--rehearsals", "--json")).json["written"]
    )

"""Figures that a person types."""

import asyncio

import pytest

from impact_review.frontends.board.review_page import chart_png
from impact_review.frontends.slack.socket import listening
from impact_review.operations.verify import verify
from impact_review.review.wording.view import BriefView
from tests.support.plans import INVITES, OWNER, a_plan
from tests.support.team import eventually

NPS = {"name": "nps", "title": "NPS", "kind": "level", "manual": True}
GOAL = NPS | {"expect": {"from": 31, "to": 40}}
RESEARCH = "research@example.com"


async def test_the_brief_asks_for_a_figure_and_entering_it_makes_a_revision(driver):
    await driver.start(metrics=[GOAL, INVITES])
    await driver.until_asked()
    asking = driver.briefs[-1]
    assert (asking.metrics[0].verdict, asking.metrics[0].no_data_reason) == (
        "no_data",
        "not entered yet",
    )
    assert f"impact-review enter {driver.id} nps VALUE" in str(asking.caveats)

    await driver.reviews.enter(driver.id, "nps", "31", before=True, by=RESEARCH)
    await driver.reviews.enter(driver.id, "NPS", 99, by=RESEARCH)
    review = await driver.until_asked()
    brief = review.current_brief.brief
    nps = brief.metrics[0]
    assert (brief.day, brief.revision > 1, brief.decision_needed) == (30, True, True)
    assert (nps.baseline.value, nps.observed.value, nps.change.estimate) == (31, 99, 68)
    assert (nps.verdict, nps.change.low) == ("met_unconfirmed", None)
    assert "types has no range to narrow" in str(BriefView(brief).sections)
    assert f"{RESEARCH} entered the figure on" in str(brief.caveats)
    assert [each.day for each in driver.briefs].count(7) == 1
    assert all(each.ok for each in verify(driver.ledger, None))
    charts = [chart_png(driver.ledger, review, review.current_brief.sequence, it) for it in (0, 1)]
    assert [bool(each) for each in charts] == [False, True]


async def test_a_review_may_have_nothing_but_manual_figures_and_no_source(driver):
    driver.configure(sources={})
    await driver.start(metrics=[GOAL], source=None, checkpoints=[7])
    await driver.until_asked()
    await driver.reviews.enter(driver.id, "nps", -5)
    await driver.until_asked()
    assert driver.briefs[-1].metrics[0].verdict == "missed_unconfirmed"


async def test_a_figure_that_cannot_be_taken_is_refused_with_the_fix(driver, driver_cli):
    liked = NPS | {"name": "liked", "kind": "share"}
    await driver.start(metrics=[INVITES, NPS, liked], launch=None)
    for arguments, says in [
        (["invites", "3"], "Use nps or liked"),
        (["liked", "40", "--before"], "Write 40%"),
        (["nps", "lots", "--before"], "lots"),
        (["nps", "3"], "add --before"),
    ]:
        result = await driver_cli("enter", driver.id, *arguments)
        assert (result.status, says in result.err) == (1, True), result
    result = await driver_cli("enter", driver.id, "nps", "-12", "--before")
    assert (result.status, "12" in result.out) == (0, True)


@pytest.mark.usefixtures("driver_cli")
async def test_a_figure_is_entered_from_slack(driver, slack):
    driver.use_slack(slack)
    await driver.start(metrics=[GOAL], checkpoints=[7])
    await driver.until_asked()
    async with listening(driver.client, driver.settings):
        await asyncio.to_thread(slack.wait_connected)
        await asyncio.to_thread(slack.command, f"enter {driver.id} nps 38", OWNER)
        await eventually(lambda: "record" in driver.run.actions)
    await driver.until(lambda _: "revision 2" in slack.messages[-1]["text"])
    (entry,) = driver.briefs[-1].metrics[0].entries
    assert (entry.value, entry.by) == (38, OWNER)


async def test_a_target_that_was_amended_is_still_judged_as_first_pinned(driver):
    await driver.start(metrics=[GOAL], checkpoints=[7])
    await driver.until_asked()
    easier = NPS | {"expect": {"from": 31, "to": 33}}
    await driver.reviews.amend(driver.plan(metrics=[easier], checkpoints=[7]), "Too bold.")
    await driver.reviews.enter(driver.id, "nps", 35)
    await driver.until_asked()
    assert "first pinned at 40" in driver.briefs[-1].headline


def test_a_manual_metric_has_no_sql():
    with pytest.raises(ValueError, match="manual, so it has no rows"):
        a_plan(metrics=[GOAL | {"sql": "SELECT 1"}])

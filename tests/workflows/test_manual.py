"""Figures that a person types."""

import asyncio

import pytest

from impact_review.frontends.board.review_page import chart_png
from impact_review.operations.verify import verify
from impact_review.review.wording.view import BriefView
from tests.support.cli import run
from tests.support.plans import INVITES, OWNER, a_plan
from tests.support.team import eventually

NPS = {"name": "nps", "title": "NPS", "kind": "level", "manual": True}
GOAL = NPS | {"expect": {"from": 31, "to": 40}}
RESEARCH = "research@example.com"


async def test_the_brief_asks_for_a_figure_and_entering_it_makes_a_revision(working):
    await working.start(metrics=[GOAL, INVITES])
    await working.until_asked()
    asking = working.briefs[-1]
    assert (asking.metrics[0].verdict, asking.metrics[0].no_data_reason) == (
        "no_data",
        "not entered yet",
    )
    assert f"impact-review enter {working.id} nps VALUE" in str(asking.caveats)

    await working.reviews.enter(working.id, "nps", "31", before=True, by=RESEARCH)
    await working.reviews.enter(working.id, "NPS", 99, by=RESEARCH)
    review = await working.until_asked()
    brief = review.current_brief.brief
    nps = brief.metrics[0]
    assert (brief.day, brief.revision > 1, brief.decision_needed) == (30, True, True)
    assert (nps.baseline.value, nps.observed.value, nps.change.estimate) == (31, 99, 68)
    assert (nps.verdict, nps.change.low) == ("met_unconfirmed", None)
    assert "types has no range to narrow" in str(BriefView(brief).sections)
    assert f"{RESEARCH} entered the figure on" in str(brief.caveats)
    assert [each.day for each in working.briefs].count(7) == 1
    assert all(each.ok for each in verify(working.ledger, None))
    charts = [chart_png(working.ledger, review, review.current_brief.sequence, it) for it in (0, 1)]
    assert [bool(each) for each in charts] == [False, True]


async def test_a_review_may_have_nothing_but_manual_figures_and_no_source(team):
    team.configure(sources={})
    async with team.working():
        await team.start(metrics=[GOAL], source=None, checkpoints=[7])
        await team.until_asked()
        await team.reviews.enter(team.id, "nps", -5)
        await team.until_asked()
    assert team.briefs[-1].metrics[0].verdict == "missed_unconfirmed"


async def test_a_figure_that_cannot_be_taken_is_refused_with_the_fix(working, monkeypatch):
    for name, value in working.env.items():
        monkeypatch.setenv(name, value)
    liked = NPS | {"name": "liked", "kind": "share"}
    await working.start(metrics=[INVITES, NPS, liked], launch=None)
    for arguments, says in [
        (["invites", "3"], "Use nps or liked"),
        (["liked", "40", "--before"], "Write 40%"),
        (["nps", "lots", "--before"], "lots"),
        (["nps", "3"], "add --before"),
    ]:
        result = await asyncio.to_thread(run, "enter", working.id, *arguments)
        assert (result.status, says in result.err) == (1, True), result
    result = await asyncio.to_thread(run, "enter", working.id, "nps", "-12", "--before")
    assert (result.status, "12" in result.out) == (0, True)


async def test_a_figure_is_entered_from_slack(team, slack):
    team.use_slack(slack)
    async with team.working():
        await team.start(metrics=[GOAL], checkpoints=[7])
        await team.until_asked()
        await asyncio.to_thread(slack.wait_connected)
        await asyncio.to_thread(slack.command, f"enter {team.id} nps 38", OWNER)
        await eventually(lambda: "revision 2" in slack.messages[-1]["text"])
    (entry,) = team.briefs[-1].metrics[0].entries
    assert (entry.value, entry.by) == (38, OWNER)


async def test_a_target_that_was_amended_is_still_judged_as_first_pinned(working):
    await working.start(metrics=[GOAL], checkpoints=[7])
    await working.until_asked()
    easier = NPS | {"expect": {"from": 31, "to": 33}}
    await working.reviews.amend(working.plan(metrics=[easier], checkpoints=[7]), "Too bold.")
    await working.reviews.enter(working.id, "nps", 35)
    await working.until_asked()
    assert "first pinned at 40" in working.briefs[-1].headline


def test_a_manual_metric_has_no_sql():
    with pytest.raises(ValueError, match="manual, so it has no rows"):
        a_plan(metrics=[GOAL | {"sql": "SELECT 1"}])

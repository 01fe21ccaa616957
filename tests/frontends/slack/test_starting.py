"""`/impact new`, and the buttons that follow it."""

import asyncio
import threading

import pytest

from impact_review.frontends.new_review import preview as previewing
from tests.frontends.slack.conftest import text_of
from tests.support.library import answers_for, write_library
from tests.support.plans import INVITES, OWNER
from tests.support.team import eventually


@pytest.fixture
def team(team):
    team.configure(library=write_library(team.folder / "metrics"))
    return team


@pytest.fixture
async def form(listening, slack):
    await asyncio.to_thread(slack.command, "new", OWNER)
    return await eventually(lambda: slack.views and slack.views[-1]["submit"] and slack.views[-1])


async def send(slack, form, **answers):
    """What the form says once the slow work is done."""
    await asyncio.to_thread(slack.submit, form, OWNER, answers)
    await eventually(lambda: "Reading the data" not in text_of(form))
    return text_of(form)


async def test_from_a_form_to_a_decision_in_slack_alone(team, slack, person, form):
    owner = person(OWNER)
    preview = await send(slack, form, **answers_for(team, launch=None))
    # Since 12 March, 220 in 1,000 invite.
    assert "22.0%" in preview
    assert "large enough for day" in preview
    assert team.ledger.find(team.id) is None
    assert f"/impact file {team.id}" in await send(slack, form)
    pin = await eventually(lambda: slack.messages and slack.messages[0])
    marking = await owner.open(pin, "launch")
    assert "will be read at once" in await owner.submit(marking, at="2026-03-05")
    await owner.submit(marking)
    await team.until_asked()
    await owner.fill(slack.messages[-1], "keep", reason="It worked.")
    review = team.review
    assert (review.decision.decision, review.decision.via, review.owner) == ("keep", "slack", OWNER)
    assert [each.use for each in review.plan.metrics] == ["invites", "tickets"]
    assert "use: invites" in await owner.type(f"file {team.id}")

    await asyncio.to_thread(slack.command, "new", OWNER)
    second = await eventually(lambda: slack.views[-1]["submit"] and slack.views[-1])
    assert "It worked." in await send(slack, second, **answers_for(team))


async def test_a_mistake_keeps_what_was_typed(team, slack, form):
    assert "⚠ How much?" in await send(slack, form, **answers_for(team, amount="lots"))
    await send(slack, form, amount="4pp")
    await send(slack, form)
    plan = (await team.until(lambda review: True)).plan
    assert (plan.hypothesis, len(plan.metrics)) == ("More workspaces invite a teammate.", 2)


async def test_slack_is_answered_before_the_data_is_read(team, slack, form, monkeypatch):
    answered, check = threading.Event(), previewing.check_plan

    def slow_check(*given, **options):
        assert answered.wait(30)
        return check(*given, **options)

    monkeypatch.setattr(previewing, "check_plan", slow_check)
    # The stand-in raises if an acknowledgement takes three seconds.
    await asyncio.to_thread(slack.submit, form, OWNER, answers_for(team))
    answered.set()
    await eventually(lambda: "Nothing is pinned yet" in text_of(form))


async def test_a_figure_is_entered_from_the_brief(listening, slack, person):
    await listening.start(metrics=[INVITES, {"name": "nps", "kind": "level", "manual": True}])
    await listening.until_asked()
    await person(OWNER).fill(slack.messages[-1], "enter", metric="nps", value="41", before="30")
    await listening.until(lambda review: review.briefs[-1].brief.metrics[1].observed.value == 41)


async def opened_in(slack, channel):
    before = len(slack.views)
    await asyncio.to_thread(slack.command, "new", OWNER, channel=channel)
    (view,) = await eventually(lambda: slack.views[before:])
    await eventually(lambda: "Opening" not in text_of(view))
    return view


async def test_no_review_is_started_where_the_bot_could_not_post(team, slack):
    team.use_slack(slack, channel=None)
    slack.add_channel("#secret", private=True)
    async with team.working():
        await asyncio.to_thread(slack.wait_connected)
        view = await opened_in(slack, "#elsewhere")
        assert ("not in this channel" in text_of(view), view["submit"]) == (True, None)
        for scope in ("groups:history", "groups:read"):
            slack.scopes.remove(scope)
            view = await opened_in(slack, "#secret")
            assert (scope in text_of(view), view["submit"]) == (True, None)

        slack.invite("#elsewhere")
        form = await opened_in(slack, "#elsewhere")
        assert "Nothing is pinned yet" in await send(slack, form, **answers_for(team))
        slack.channel("#elsewhere")["is_member"] = False
        assert "not in this channel" in await send(slack, form)
    assert team.ledger.find(team.id) is None


@pytest.mark.parametrize(("notify", "opens"), [(None, False), (("email",), True)])
async def test_the_teams_channel_is_checked_if_briefs_go_to_slack(team, slack, notify, opens):
    team.use_slack(slack, channel="#elsewhere", notify=notify)
    async with team.working():
        await asyncio.to_thread(slack.wait_connected)
        view = await opened_in(slack, "#growth")
    assert (bool(view["submit"]), "not in #elsewhere" in text_of(view)) == (opens, not opens)

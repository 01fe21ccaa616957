"""Runs that were ended from outside, and workers that were set up wrongly."""

import asyncio
from datetime import timedelta

import pytest
from temporalio.client import Client, WorkflowFailureError

from impact_review import Reviews
from impact_review.review import events
from impact_review.worker import build_worker
from tests.support.team import eventually


async def test_a_decision_queued_on_a_run_that_is_then_terminated_is_recorded(team):
    async with team.working():
        await team.start(checkpoints=[7])
        await team.until_asked()
    assert (await team.impatient.decide(team.id, "keep", "It worked.")).status == "queued"
    await team.handle.terminate()
    async with team.working():
        review = await team.until(lambda review: review.decision)
    assert (review.decision.reason, review.last(events.Resumed).after) == (
        "It worked.",
        "terminated",
    )


@pytest.mark.slow
async def test_two_workers_restart_a_cancelled_run_once_and_leave_other_queues_alone(team):
    async with team.working():
        await team.start(launch=None, id=f"{team.id}-other")
        await team.handle.terminate()
    other = team.handle
    team.configure(task_queue=f"{team.settings.task_queue}-ours")
    async with team.working():
        await team.start(launch=None, id=f"{team.id}-ours")
        await team.handle.cancel()
        with pytest.raises(WorkflowFailureError):
            await team.handle.result()
    second = build_worker(await Client.connect(team.env["TEMPORAL_ADDRESS"]), team.settings)
    async with team.working(), second:
        await team.until(lambda review: review.all(events.Resumed))
        await team.reviews.launch(team.id, "2026-03-05")
        review = await team.until_asked()
    assert [each.after for each in review.all(events.Resumed)] == ["cancelled"]
    assert (await other.describe()).status.name == "TERMINATED"


async def test_a_worker_with_another_ledger_is_named(team, cli):
    team.configure(home=team.folder / "another")
    async with team.working(), asyncio.timeout(60):
        while "Nobody polls" in (found := await cli("doctor")).words:
            await asyncio.sleep(0.1)
    assert (found.status, "it uses another ledger" in found.words) == (1, True)


@pytest.mark.slow
async def test_a_command_that_a_worker_with_another_ledger_cannot_take_says_so(team):
    async with team.working():
        await team.start(launch=None)
        await team.until(lambda review: review.all(events.Delivered))
    ours = Reviews(team.client, team.settings, patience=timedelta(seconds=2))
    team.configure(home=team.folder / "another")
    async with team.working(), asyncio.timeout(60):
        # Until the new worker has tried, all that is known is that none has answered.
        while "no worker has answered" in (outcome := await ours.note(team.id, "Hello.")).message:
            assert outcome.status == "queued"
    assert (outcome.status, "IMPACT_REVIEW_LEDGER" in outcome.message) == ("queued", True)


async def test_a_refused_websocket_is_named_by_the_log_and_by_doctor(
    team, slack, cli, caplog, monkeypatch
):
    slack.refuses_websockets = True
    team.use_slack(slack)
    for name, value in slack.env.items():
        monkeypatch.setenv(name, value)
    caplog.set_level("INFO", "impact_review")
    async with team.working():
        await eventually(lambda: "WebSocket" in caplog.text)
        found = {each["name"]: each for each in (await cli("doctor", "--json")).json}
    assert "Listening" not in caplog.text
    assert (found["Slack buttons"]["ok"], "WebSocket" in found["Slack buttons"]["detail"]) == (
        False,
        True,
    )

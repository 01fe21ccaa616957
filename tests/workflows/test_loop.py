"""Timers, restarts and cancellation, on a real Temporal server."""

import asyncio
from datetime import UTC, datetime, time, timedelta

import pytest
from temporalio.client import WorkflowExecutionStatus

from impact_review import ImpactReviewError
from impact_review.review import events
from tests.support.plans import INVITES, TICKETS
from tests.support.postgres import sleeping_queries
from tests.support.team import eventually

DAY_30_SHARE = (7 * 300 + 23 * 220) / 30_000


async def timers(team):
    history = await team.handle.fetch_history()
    return [each for each in history.events if each.HasField("timer_started_event_attributes")]


@pytest.mark.parametrize(
    ("days_ago", "day", "step"),
    [(1, 7, "Measure: Day 7"), (10, 14, "Try the pinned SQL"), (29, 30, "Measure: Day 30")],
)
async def test_an_ordinary_reviews_timer_has_its_true_length(working, days_ago, day, step):
    launch = datetime.now(UTC).date() - timedelta(days=days_ago)
    await working.start(launch=launch, watch=False)
    due = datetime.combine(launch + timedelta(days=day), time(9), UTC)
    while not (started := await timers(working)):
        await asyncio.sleep(0.1)
    length = started[-1].timer_started_event_attributes.start_to_fire_timeout.ToTimedelta()
    fires = started[-1].event_time.ToDatetime(UTC) + length
    assert abs(fires - due) < timedelta(seconds=5)
    assert step.encode() in started[-1].user_metadata.summary.data


async def test_a_worker_restarted_between_checkpoints_gives_each_brief_once(team):
    async with team.working():
        await team.start(rehearse=0.2, watch=False)
        await team.until(lambda review: review.briefs)
    assert [brief.day for brief in team.briefs] == [7]
    async with team.working():
        review = await team.until_asked()
    assert [brief.day for brief in team.briefs] == [7, 30]
    delivered = [each.to for each in review.all(events.Delivered) if each.to.endswith(".md")]
    assert delivered == [f"briefs/{team.id}/day-7.md", f"briefs/{team.id}/day-30.md"]


@pytest.mark.slow
async def test_a_worker_down_past_both_checkpoints_reads_each_on_its_own_window(team):
    async with team.working():
        await team.start(rehearse=0.15, watch=False, checkpoints=[20, 30])
    assert team.briefs == []
    last_due = team.review.real_time(team.review.unread[-1].due)
    await eventually(lambda: datetime.now(UTC) > last_due)
    async with team.working():
        await team.until_asked()
    observed = [brief.metrics[0].observed for brief in team.briefs]
    assert [(each.days, each.value) for each in observed] == [(20, 0.248), (30, DAY_30_SHARE)]


async def test_a_run_that_waits_for_a_decision_has_no_time_limit(working):
    await working.start(checkpoints=[7])
    await working.until_asked()
    await working.reviews.note(working.id, "keep")
    assert (await working.reviews.status(working.id))["status"] == "awaiting_decision"
    run = await working.handle.describe()
    assert run.status == WorkflowExecutionStatus.RUNNING
    assert not run.raw_description.execution_config.workflow_execution_timeout.seconds

    await working.reviews.cancel(working.id, "The feature was dropped.")
    assert (await working.handle.result())["status"] == "cancelled"


async def test_cancelling_a_review_stops_its_query_on_the_server(team, postgres_url):
    sleeps_after_launch = """SELECT DATE '2026-03-01' AS day, 1 AS value
        FROM pg_sleep(CASE WHEN :end > DATE '2026-03-06' THEN 170 ELSE 0 END)"""
    team.configure(sources={"warehouse": postgres_url})
    metric = {"name": "slow", "kind": "count", "sql": sleeps_after_launch, "expect": {"rise": 1}}
    async with team.working():
        await team.start(metrics=[metric])
        await eventually(lambda: sleeping_queries(postgres_url))
        assert (await team.reviews.cancel(team.id, "Too slow.")).changed
        await eventually(lambda: not sleeping_queries(postgres_url))
    assert team.briefs == []


async def test_the_worker_does_the_dry_run_for_a_sender_with_no_source(working):
    working.configure(sources={}, home=working.folder / "pipeline")
    wrong_shape = TICKETS | {"sql": "SELECT day, 0.5 AS rate FROM tickets"}
    with pytest.raises(ImpactReviewError, match=r"(?s)tickets.*day.*value"):
        await working.start(metrics=[INVITES, wrong_shape])
    assert (await working.start()).status == "recorded"
    assert not (working.folder / "pipeline").exists()

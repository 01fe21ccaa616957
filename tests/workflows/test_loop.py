"""The review's life, on a real Temporal server."""

import asyncio
from datetime import UTC, datetime, time, timedelta
from pathlib import Path

import pytest
from ruamel.yaml import YAML
from temporalio.client import WorkflowExecutionStatus

from impact_review import ImpactReviewError, load_review
from impact_review.review import events
from tests.support.plans import INVITES, OWNER, TICKETS, plan_fields, run_sql
from tests.support.postgres import sleeping_queries
from tests.support.team import eventually

DAY_30_SHARE = (7 * 300 + 23 * 220) / 30_000


async def timers(team):
    history = await team.handle.fetch_history()
    return [each for each in history.events if each.HasField("timer_started_event_attributes")]


async def test_a_rehearsal_runs_from_pin_to_decision(working):
    await working.start(rehearse=0.3)
    await working.until(lambda review: review.briefs)
    assert (await working.reviews.early_read(working.id, "Promising.")).status == "recorded"
    await working.until_asked()
    week, month = working.briefs
    assert [week.metrics[0].observed.value, month.metrics[0].observed.value] == [0.3, DAY_30_SHARE]
    assert month.since_last.changes[0] == "Invites went from 30.0% to 23.9%."
    assert [each.text for each in month.early_reads] == ["Promising."]
    assert (week.decision_needed, month.decision_needed, month.rehearsal) == (False, True, True)
    assert "23.9%" in (working.settings.home / f"briefs/{working.id}/day-30.md").read_text()

    await working.reviews.decide(working.id, "iterate", "Explain roles.", consulted=["Support"])
    result = await working.handle.result()
    assert result["status"] == "decided"
    assert result["decision"].items() >= {"by": OWNER, "consulted": ["Support"]}.items()


@pytest.mark.parametrize("spoil", [Path.unlink, lambda path: path.write_text("SELECT 1")])
async def test_the_sql_file_stops_mattering_at_start(team, spoil):
    Path("invites.sql").write_text(INVITES["sql"])
    metric = {key: value for key, value in INVITES.items() if key != "sql"}
    fields = plan_fields(id=team.id, metrics=[metric | {"query": "invites.sql"}])
    YAML().dump(fields, Path("review.yaml"))
    await team.reviews.start(load_review("review.yaml"))
    spoil(Path("invites.sql"))
    async with team.working():
        await team.until_asked()
    assert team.briefs[-1].metrics[0].observed.value == DAY_30_SHARE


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
        await team.start(rehearse=0.3)
        await team.until(lambda review: review.briefs)
    assert [brief.day for brief in team.briefs] == [7]
    async with team.working():
        review = await team.until_asked()
    assert [brief.day for brief in team.briefs] == [7, 30]
    delivered = [each.to for each in review.all(events.Delivered) if each.to.endswith(".md")]
    assert delivered == [f"briefs/{team.id}/day-7.md", f"briefs/{team.id}/day-30.md"]


async def test_a_worker_down_past_both_checkpoints_reads_each_on_its_own_window(team):
    async with team.working():
        await team.start(rehearse=0.15, checkpoints=[20, 30])
    assert team.briefs == []
    await asyncio.sleep(0.15 * 33)
    async with team.working():
        await team.until_asked()
    observed = [brief.metrics[0].observed for brief in team.briefs]
    assert [(each.days, each.value) for each in observed] == [(20, 0.248), (30, DAY_30_SHARE)]


async def test_day_30_needs_no_early_read_and_then_only_a_person_closes_the_review(working):
    await working.start(rehearse=0.005)
    await working.until_asked()
    assert working.briefs[-1].early_reads == ()
    await asyncio.sleep(2)  # Over a year, on the rehearsal's clock.
    await working.reviews.note(working.id, "keep")
    assert (await working.reviews.status(working.id))["status"] == "awaiting_decision"
    run = await working.handle.describe()
    assert run.status == WorkflowExecutionStatus.RUNNING
    assert not run.raw_description.execution_config.workflow_execution_timeout.seconds

    await working.reviews.cancel(working.id, "The feature was dropped.")
    assert (await working.handle.result())["status"] == "cancelled"


async def test_it_waits_for_the_launch_and_the_first_launch_stands(working):
    await working.start(launch=None)
    assert (await working.reviews.status(working.id))["next_due"] is None
    assert working.review.status(datetime.now(UTC)) == "pinned"
    assert (await working.reviews.launch(working.id, "5 March 2026", by="deploy")).changed
    await working.until_asked()
    await working.reviews.decide(working.id, "keep", "Good enough.")
    await working.handle.result()
    again = await working.reviews.launch(working.id, by="deploy")
    assert (again.status, again.changed) == ("recorded", False)
    assert working.review.launch == datetime(2026, 3, 5, tzinfo=UTC)


async def test_a_launch_replaces_the_planned_date(working):
    await working.start(launch="2036-06-01")
    await working.reviews.launch(working.id, "2036-06-05")
    assert (await working.reviews.status(working.id))["next_due"] == "2036-06-12T09:00:00+00:00"


async def test_launching_now_is_not_pinning_late(working):
    await working.reviews.start(working.plan(launch=None), launch="now")
    assert working.review.launch == working.review.pin.pinned_at


async def test_a_failed_query_costs_its_own_row(working):
    await working.start(launch=None)
    run_sql(working.warehouse, "ALTER TABLE tickets RENAME TO cases")
    await working.reviews.launch(working.id, "2026-03-05")
    await working.until_asked()
    brief = working.briefs[-1]
    assert [each.verdict for each in brief.metrics] == ["missed", "no_data"]
    assert brief.caveats[0].code == "query_failed"
    assert "no such table: tickets" in brief.caveats[0].text


async def test_a_warehouse_that_is_down_delays_the_brief_and_holds_up_no_command(working):
    await working.start(launch=None)
    away = working.warehouse.rename("elsewhere.db")
    await working.reviews.launch(working.id, "2026-03-05")
    await working.until(lambda review: review.all(events.Postponed))
    assert (await working.reviews.note(working.id, "The warehouse is down.")).changed
    assert working.briefs == []
    away.rename(working.warehouse)
    await working.until_asked()
    assert working.briefs[-1].metrics[0].observed.value == DAY_30_SHARE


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


async def test_the_same_plan_again_changes_nothing_and_another_is_refused(working):
    first, again = await working.start(launch=None), await working.start(launch=None)
    assert (first.changed, again.changed, again.seal) == (True, False, first.seal)
    with pytest.raises(ImpactReviewError, match="already pinned with a different plan"):
        await working.start(hypothesis="Something else.")


async def test_the_worker_does_the_dry_run_for_a_sender_with_no_source(working):
    working.configure(sources={}, home=working.folder / "pipeline")
    wrong_shape = TICKETS | {"sql": "SELECT day, 0.5 AS rate FROM tickets"}
    with pytest.raises(ImpactReviewError, match=r"(?s)tickets.*day.*value"):
        await working.start(metrics=[INVITES, wrong_shape])
    assert (await working.start()).status == "recorded"
    assert not (working.folder / "pipeline").exists()

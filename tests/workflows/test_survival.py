"""Lost runs, edited ledgers, slow sources, secrets and a worker's own process."""

import asyncio
import os
import signal
import subprocess
import sys
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path
from urllib.error import URLError
from urllib.request import urlopen

import pytest
from temporalio.api.common.v1 import WorkflowExecution
from temporalio.api.workflowservice.v1 import DeleteWorkflowExecutionRequest
from temporalio.client import Client
from temporalio.worker import Replayer, Worker

from impact_review import ImpactReviewError, ImpactReviewPlugin
from impact_review.activities import limiter
from impact_review.client import healing
from impact_review.client.healing import recover
from impact_review.review import events
from impact_review.review.agenda.outbox import Outbox
from impact_review.temporal.process import free_port
from tests.support.cli import run
from tests.support.plans import HEAD, INVITES, OWNER, TICKETS, run_sql, write_table
from tests.support.postgres import sleeping_queries
from tests.support.team import eventually
from tests.support.temporal import TemporalServer
from tests.upgrades.record import history_at_rest


@pytest.mark.slow
async def test_recover_carries_on_with_an_empty_temporal_and_the_old_run_exits(team, slack):
    team.use_slack(slack, slack_app_token=None)
    async with team.working():
        await team.start(rehearse=0.2, watch=False)
        await eventually(lambda: len(slack.messages) == 2)
    old_client, old_run = team.client, team.handle
    with TemporalServer(team.folder / "empty") as empty:
        team.client = await Client.connect(empty.address)
        team.configure()
        assert [each.name for each in await recover(team.client, team.settings)] == [team.id]
        assert await recover(team.client, team.settings) == []
        async with team.working():
            await team.until_asked()
    assert [each["text"].split(" · ")[1] for each in slack.messages[:3]] == [
        "Pinned",
        "Day 7",
        "Day 30",
    ]
    assert len({each["text"] for each in slack.messages}) == len(slack.messages)

    team.client, recorded = old_client, len(team.review.events)
    async with team.working():
        await old_run.result()
    assert (len(team.review.events), team.review.ending) == (recorded, None)


async def test_a_run_that_queues_for_a_worker_is_not_woken(team, monkeypatch):
    monkeypatch.setattr(healing, "_OVERSLEPT", timedelta())
    async with team.working():
        await team.start(rehearse=0.6, watch=False, checkpoints=[7])
        await team.until(lambda review: review.all(events.BaselineFrozen))
        await history_at_rest(team.handle)
    async with asyncio.timeout(40):  # Until day 7 falls due, with no worker to take it.
        while not (await team.handle.describe()).raw_description.HasField("pending_workflow_task"):
            await asyncio.sleep(0.1)
    assert await recover(team.client, team.settings) == []
    history = await team.handle.fetch_history()
    assert "WORKFLOW_EXECUTION_SIGNALED" not in history.to_json()


async def test_after_temporal_deletes_a_closed_run_its_id_is_not_reused(working):
    await working.start(launch=None)
    await working.reviews.cancel(working.id, "Dropped.")
    await working.handle.result()
    run_id = WorkflowExecution(workflow_id=working.handle.id)
    request = DeleteWorkflowExecutionRequest(namespace="default", workflow_execution=run_id)
    await working.client.workflow_service.delete_workflow_execution(request)
    assert not (await working.start(launch=None)).changed
    assert (await working.reviews.note(working.id, "Still here.")).changed
    for home in (working.settings.home, working.folder / "pipeline"):
        working.configure(home=home)
        with pytest.raises(ImpactReviewError, match="never used twice"):
            await working.start(hypothesis="Another idea.")


async def test_a_plan_edited_in_the_ledger_is_not_measured_or_recovered(working):
    await working.start(launch=None)
    await working.until(lambda review: review.all(events.Delivered))
    edit = "UPDATE impact_review_events SET body = replace(body, '0.25', '0.21') WHERE sequence = 1"
    run_sql(working.settings.home / "ledger.db", edit)
    await working.reviews.launch(working.id, "2026-03-05")
    review = await working.until(lambda review: len(review.all(events.Postponed)) >= 2)
    assert ("no amendment explains it" in review.last(events.Postponed).why, review.briefs) == (
        True,
        [],
    )
    await working.handle.terminate()
    (finding,) = await recover(working.client, working.settings)
    assert (finding.ok, "Event 1 (pinned) was edited" in finding.detail) == (False, True)


async def test_two_decisions_race_a_reminder_across_a_restart_and_the_history_replays(team):
    async with team.working():
        await team.start(rehearse=0.1, checkpoints=[7])
        await team.until_asked()
    await asyncio.sleep(0.5)
    decisions = [
        asyncio.create_task(team.reviews.decide(team.id, "keep", "Fine.", by=by))
        for by in (OWNER, HEAD)
    ]
    await asyncio.sleep(0.3)
    async with team.working():
        won, lost = sorted(await asyncio.gather(*decisions), key=lambda each: each.status)
        await team.handle.result()
    (decided,) = team.review.all(events.Decided)
    assert (won.status, lost.status) == ("recorded", "refused")
    assert f"{decided.by} decided keep" in lost.message
    replayer = Replayer(workflows=[], plugins=[ImpactReviewPlugin(team.settings)])
    await replayer.replay_workflow(await team.handle.fetch_history())


@pytest.mark.slow
async def test_a_slow_source_is_not_swamped_and_starves_no_other(team, postgres_url, monkeypatch):
    monkeypatch.setattr(limiter, "_LONGEST_WAIT_SECONDS", 1)
    sql = """SELECT DATE '2026-03-01' AS day, 1 AS value
        FROM pg_sleep(CASE WHEN :end = DATE '2026-03-12' THEN 170 ELSE 0 END)"""
    slow = {"name": "slow", "kind": "count", "source": "slow", "sql": sql, "expect": {"rise": 1}}
    team.configure(sources=team.settings.source_urls | {"slow": postgres_url}, queries_per_source=2)
    plugins = [ImpactReviewPlugin(team.settings)]
    async with Worker(
        team.client, task_queue=team.id, plugins=plugins, max_concurrent_activities=5
    ):
        for number in range(6):
            await team.reviews.start(
                team.plan(id=f"{team.id}-{number}", metrics=[slow], launch=None)
            )
        for number in range(6):
            await team.client.get_workflow_handle(f"{team.handle.id}-{number}").signal(
                "launch", {"by": OWNER, "at": "2026-03-05"}
            )
        await eventually(lambda: sleeping_queries(postgres_url) == 2)
        await team.start(checkpoints=[7])
        await team.until_asked()
        assert sleeping_queries(postgres_url) == 2


@pytest.mark.slow
async def test_a_broken_guardrail_alerts_once_across_a_crash(in_slack, slack):
    today = datetime.now(UTC).date()
    rows = [(today - timedelta(n), 400 if n < 3 else 100) for n in range(1, 200)]
    write_table(in_slack.warehouse, "tickets", ["day", "value"], rows)
    launched = {"launch": today - timedelta(3), "read_at": "00:00"}

    def watched(review):
        return review.all(events.Tried) and not Outbox(review).pending

    await in_slack.start(**launched)
    env = os.environ | in_slack.env | slack.env
    with subprocess.Popen([sys.executable, "-m", "impact_review", "worker"], env=env) as worker:
        try:
            await in_slack.until(watched)
        finally:
            worker.kill()
    assert len(in_slack.review.all(events.Tried)) == 1
    async with in_slack.working():
        # A new version of the plan is read again at once, and finds the same guardrail broken.
        await in_slack.reviews.amend(in_slack.plan(**launched, history_days=100), "Less history.")
        await in_slack.until(lambda review: watched(review) and review.all(events.Tried)[1:])
    assert sum("Guardrail alert" in each["text"] for each in slack.messages) == 1


@pytest.mark.slow
async def test_a_workers_process_reports_metrics_keeps_secrets_and_stops_cleanly(
    team, slack, monkeypatch
):
    port, token = free_port(), "xoxb-planted-token"
    env = (
        team.env
        | slack.env
        | {
            "IMPACT_REVIEW_METRICS_ADDRESS": f"127.0.0.1:{port}",
            "IMPACT_REVIEW_OUTAGE_WAIT": "1s",
            "IMPACT_REVIEW_CHARTS": "false",
            "IMPACT_REVIEW_SOURCES__DOWN": "postgresql://me:planted%3Apass@127.0.0.1:9/db",
            "IMPACT_REVIEW_SOURCES__MANGLED": "postgresql://me:planted@planted:planted@127.0.0.1:9/db",
            "IMPACT_REVIEW_SOURCES__TOKEN": "postgresql://me@127.0.0.1:9/db?access_token=planted",
            "SLACK_BOT_TOKEN": token,
            "SLACK_APP_TOKEN": "xapp-planted",
        }
    )
    names = ("down", "mangled", "token")
    team.configure(
        sources=dict.fromkeys(("warehouse", *names), team.settings.source_urls["warehouse"])
    )
    await team.start(
        checkpoints=[7], metrics=[INVITES, *(TICKETS | {"name": n, "source": n} for n in names)]
    )

    def metrics():
        with suppress(URLError), urlopen(f"http://127.0.0.1:{port}/metrics") as page:
            return page.read().decode()
        return ""

    def shows(name, value):
        return any(
            each.startswith(name) and each.endswith(f" {value}") for each in metrics().splitlines()
        )

    with Path("worker.log").open("w") as log:
        command = [sys.executable, "-m", "impact_review", "worker"]
        worker = subprocess.Popen(command, env=os.environ | env, stdout=log, stderr=log)
    try:
        await team.until(lambda review: review.briefs)
        await eventually(lambda: shows("impact_review_undelivered_messages", 2))
        for name, value in env.items():
            monkeypatch.setenv(name, value)
        printed = [
            await asyncio.to_thread(run, *each)
            for each in (
                ["doctor"],
                ["list"],
                ["show", team.id, "--json"],
                ["brief", team.id, "--format", "receipts"],
            )
        ]
        slack.bot_token = token
        await team.reviews.note(team.id, "The token is fixed.")
        await eventually(lambda: shows("impact_review_brief_lateness_seconds_count", 1))
        worker.send_signal(signal.SIGTERM)
        assert await asyncio.to_thread(worker.wait, 30) == 0
    finally:
        worker.kill()

    assert [each.code for each in team.briefs[0].caveats[:3]] == ["query_failed"] * 3
    assert f"{team.id} briefed: Day 7" in Path("worker.log").read_text()
    history = [each.SerializeToString() for each in (await team.handle.fetch_history()).events]
    stored = [
        path.read_bytes() for path in (Path("worker.log"), *team.settings.home.glob("ledger*"))
    ]
    shown = [f"{each}".encode() for each in (*printed, slack.messages)]
    assert [each for each in (*history, *stored, *shown) if b"planted" in each] == []

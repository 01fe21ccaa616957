"""What nobody foresaw costs the smallest thing that it can, and is named."""

import asyncio
import resource
import subprocess
import sys
from datetime import timedelta

import pytest
from temporalio.client import Client, WorkflowFailureError

from impact_review import Reviews
from impact_review.measurement import compose
from impact_review.measurement.jobs import Briefing
from impact_review.review import events
from impact_review.review.agenda.outbox import Outbox
from impact_review.worker import build_worker
from tests.support.plans import HEAD, INVITES, OWNER, REVIEWER, TICKETS
from tests.support.team import eventually

POST = "chat.postMessage"
ADMIN = "outsider@example.com"


def headings(slack, channel="#growth"):
    posted = (each for each in slack.messages if each["channel"] == slack.channel_id(channel))
    return [each["text"].split(" · ")[0] for each in posted]


def briefs_in(slack):
    return [each for each in headings(slack) if each.startswith("Day")]


async def test_an_absurd_number_in_one_metric_costs_no_other(working):
    sql = """SELECT day, CASE WHEN day = '2026-02-01' THEN -1.797e308 ELSE value END AS value
        FROM ({})""".format(TICKETS["sql"])
    await working.start(metrics=[INVITES, {"name": "odd", "kind": "level", "sql": sql}])
    await working.until_asked()
    assert [each.metrics[0].observed.value for each in working.briefs] == [0.3, 7160 / 30000]


async def test_a_metric_whose_analysis_raises_costs_only_its_row(working, monkeypatch):
    real = compose.doubts_about

    def doubts_about(daily):
        return 1 / 0 if daily.metric.name == TICKETS["name"] and daily.receipt.rows else real(daily)

    monkeypatch.setattr(compose, "doubts_about", doubts_about)
    await working.start(metrics=[INVITES, TICKETS])
    await working.until_asked()
    invites, tickets = working.briefs[-1].metrics
    assert (invites.observed.value, tickets.observed.value) == (7160 / 30000, None)
    assert "ZeroDivisionError" in working.briefs[-1].model_dump_json()


async def test_a_reading_that_keeps_failing_is_shown_and_comes_once_it_can(
    in_slack, slack, cli, monkeypatch
):
    async with in_slack.working():
        with monkeypatch.context() as patch:
            patch.setattr(Briefing, "queries", lambda job: 1 / 0)
            await in_slack.start(checkpoints=[7])
            await eventually(lambda: "ZeroDivisionError" in str(slack.messages))
            for command in (["show", in_slack.id], ["list"], ["doctor"]):
                assert "ZeroDivisionError" in str(await cli(*command)), command
        await in_slack.until_asked()
    assert briefs_in(slack) == ["Day 7"]


async def test_a_reply_with_nothing_in_it_leaves_messages_undelivered_and_checkpoints_going(
    in_slack, slack, cli
):
    slack.fail_next(POST, "bare_ok", times=1000)
    async with in_slack.working():
        await in_slack.start()
        await in_slack.until(lambda it: len(it.briefs) == 2 and it.all(events.Undelivered))
        assert Outbox(in_slack.review).fault in " ".join(
            (await cli("show", in_slack.id)).out.split()
        )
        slack.faults.clear()
        await in_slack.until_asked()
    assert headings(slack) == ["Pinned", "Day 7", "Day 30"]


async def test_a_worker_with_no_token_leaves_the_brief_for_one_that_has(in_slack, slack):
    async with in_slack.working():
        await in_slack.start(launch=None)
        await in_slack.until(lambda review: review.all(events.Delivered))
    in_slack.configure(slack_bot_token=None)
    async with in_slack.working():
        await in_slack.reviews.launch(in_slack.id, "2026-03-05")
        review = await in_slack.until(lambda it: len(it.briefs) == 2 and Outbox(it).fault)
    assert ("SLACK_BOT_TOKEN" in Outbox(review).fault, briefs_in(slack)) == (True, [])
    in_slack.configure(slack_bot_token=slack.bot_token)
    async with in_slack.working():
        await in_slack.until_asked()
    assert briefs_in(slack) == ["Day 7", "Day 30"]


async def test_messages_follow_an_amendment_out_of_an_archived_channel(in_slack, slack):
    slack.add_channel("#new")
    async with in_slack.working():
        await in_slack.start(launch=None)
        await in_slack.until(lambda review: review.all(events.Delivered))
        slack.channel("#growth")["is_archived"] = True
        await in_slack.reviews.launch(in_slack.id, "2026-03-05")
        await in_slack.until(lambda review: "archived" in (Outbox(review).fault or ""))
        await in_slack.reviews.amend(in_slack.plan(launch=None, channel="#new"), "It was archived.")
        await in_slack.until_asked()
    moved = headings(slack, "#new")
    assert (headings(slack), moved[0]) == (["Pinned"], "Pinned")
    assert [each for each in moved if each.startswith("Day")] == ["Day 7", "Day 30"]


async def test_neither_a_refused_chart_nor_a_failed_edit_holds_up_a_post(in_slack, slack):
    in_slack.configure(charts=True)
    slack.refusal_of_images = "a_code_that_no_list_has"
    async with in_slack.working():
        await in_slack.start(checkpoints=[7])
        await in_slack.until_asked()
        slack.fail_next("chat.update", "file_deleted", times=100)
        await in_slack.reviews.decide(in_slack.id, "keep", "It worked.")
        await in_slack.handle.result()
    (brief,) = (each for each in slack.messages if each["text"].startswith("Day 7"))
    assert slack.files
    assert "image" not in [block["type"] for block in brief["blocks"]]
    assert "It worked." in slack.messages[-1]["text"]


async def test_the_brief_that_asks_for_a_decision_is_top_level_and_links_to_its_pin(
    in_slack, slack
):
    async with in_slack.working():
        await in_slack.start()
        await in_slack.until_asked()
    pin, early, last = slack.messages
    assert (early.get("thread_ts"), last.get("thread_ts")) == (pin["ts"], None)
    assert pin["ts"].replace(".", "") in str(last["blocks"])


async def test_long_notes_do_not_grow_what_a_run_carries_on_with(working):
    await working.start(launch=None)
    for number in range(130):
        await working.reviews.note(working.id, f"{number} " + "я" * 9_800)
    history = await working.handle.fetch_history()
    started = history.events[0].workflow_execution_started_event_attributes
    assert started.continued_execution_run_id
    assert started.input.ByteSize() < 200_000
    await working.reviews.launch(working.id, "2026-03-05")
    assert len((await working.until_asked()).all(events.Noted)) == 130


async def test_a_decision_queued_on_a_run_that_is_then_terminated_is_recorded(team):
    async with team.working():
        await team.start()
        await team.until_asked()
    assert (await team.impatient.decide(team.id, "keep", "It worked.")).status == "queued"
    await team.handle.terminate()
    async with team.working():
        review = await team.until(lambda review: review.decision)
    assert (review.decision.reason, review.last(events.Resumed).after) == (
        "It worked.",
        "terminated",
    )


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


async def test_a_command_that_a_worker_with_another_ledger_cannot_take_says_so(team):
    async with team.working():
        await team.start(launch=None)
        await team.until(lambda review: review.all(events.Delivered))
    ours = Reviews(team.client, team.settings, patience=timedelta(seconds=5))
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


async def test_when_the_only_decider_has_left_an_admin_is_told_and_hands_over(in_slack, slack):
    in_slack.configure(admins=[ADMIN])
    reviews = in_slack.reviews
    async with in_slack.working():
        await in_slack.start(launch=None, reviewers=[], escalate_to=None, checkpoints=[7])
        await in_slack.until(lambda review: review.all(events.Delivered))
        slack.members[slack.member_id(OWNER)]["deleted"] = True
        await reviews.launch(in_slack.id, "2026-03-05")
        await in_slack.until_asked()
        (notice,) = (each for each in slack.messages if "has left" in each["text"])
        assert f"<@{slack.member_id(ADMIN)}>" in str(notice)
        (by_a_stranger,) = await reviews.handover(OWNER, HEAD, "They left.", by=HEAD)
        by_the_admin = await reviews.decide(in_slack.id, "keep", "Fine.", by=ADMIN)
        assert (by_a_stranger.status, by_the_admin.status) == ("refused", "refused")
        await reviews.handover(OWNER, REVIEWER, "They left.", by=ADMIN)
        assert (await reviews.decide(in_slack.id, "keep", "Fine.", by=REVIEWER)).changed
    assert in_slack.review.last(events.HandedOver).by == ADMIN


async def test_an_admin_may_cancel(team):
    team.configure(admins=[ADMIN])
    async with team.working():
        await team.start(launch=None)
        assert (await team.reviews.cancel(team.id, "Nobody owns it.", by=ADMIN)).changed


async def test_an_export_that_runs_out_of_room_leaves_whole_files_or_none(working, cli):
    await working.start()
    await working.until_asked()
    await working.reviews.decide(working.id, "keep", "It worked.")
    folder = working.folder / "export"
    command = [sys.executable, "-m", "impact_review", "export", str(folder)]

    def little_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (300, 300))

    full = subprocess.run(command, preexec_fn=little_room, capture_output=True, text=True)
    assert (full.returncode, f"{folder}" in full.stderr, "Make room" in full.stderr) == (
        1,
        True,
        True,
    )
    assert [
        each for each in folder.rglob("*") if each.is_file() and each.stat().st_size in (0, 300)
    ] == []
    assert (await cli("export", str(folder))).status == 0


async def test_a_brief_that_cannot_be_made_from_its_rows_still_asks_for_the_decision(
    working, monkeypatch
):
    real = Briefing.conclude
    monkeypatch.setattr(
        Briefing,
        "conclude",
        lambda job, receipts: 1 / 0 if receipts[0].rows else real(job, receipts),
    )
    await working.start(checkpoints=[7])
    (briefed,) = (await working.until_asked()).briefs
    assert briefed.brief.metrics[0].observed.value is None
    assert "ZeroDivisionError" in briefed.brief.model_dump_json()

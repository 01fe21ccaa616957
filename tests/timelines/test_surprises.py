"""What nobody foresaw costs the smallest thing that it can, and is named."""

import resource
import subprocess
import sys

from impact_review.measurement import compose
from impact_review.measurement.jobs import Briefing
from impact_review.review import events
from impact_review.review.agenda.outbox import Outbox
from tests.support.plans import HEAD, INVITES, OWNER, REVIEWER, TICKETS

POST = "chat.postMessage"
ADMIN = "outsider@example.com"


def headings(slack, channel="#growth"):
    posted = (each for each in slack.messages if each["channel"] == slack.channel_id(channel))
    return [each["text"].split(" · ")[0] for each in posted]


def briefs_in(slack):
    return [each for each in headings(slack) if each.startswith("Day")]


async def test_an_absurd_number_in_one_metric_costs_no_other(driver):
    sql = """SELECT day, CASE WHEN day = '2026-02-01' THEN -1.797e308 ELSE value END AS value
        FROM ({})""".format(TICKETS["sql"])
    await driver.start(metrics=[INVITES, {"name": "odd", "kind": "level", "sql": sql}])
    await driver.until_asked()
    assert [each.metrics[0].observed.value for each in driver.briefs] == [0.3, 7160 / 30000]


async def test_a_metric_whose_analysis_raises_costs_only_its_row(driver, monkeypatch):
    real = compose.doubts_about

    def doubts_about(daily):
        return 1 / 0 if daily.metric.name == TICKETS["name"] and daily.receipt.rows else real(daily)

    monkeypatch.setattr(compose, "doubts_about", doubts_about)
    await driver.start(metrics=[INVITES, TICKETS])
    await driver.until_asked()
    invites, tickets = driver.briefs[-1].metrics
    assert (invites.observed.value, tickets.observed.value) == (7160 / 30000, None)
    assert "ZeroDivisionError" in driver.briefs[-1].model_dump_json()


async def test_a_reading_that_keeps_failing_is_shown_and_comes_once_it_can(
    posting, slack, driver_cli, monkeypatch
):
    with monkeypatch.context() as patch:
        patch.setattr(Briefing, "queries", lambda job: 1 / 0)
        await posting.start(checkpoints=[7])
        await posting.until(lambda _: "ZeroDivisionError" in str(slack.messages))
        for command in (["show", posting.id], ["list"], ["doctor"]):
            assert "ZeroDivisionError" in str(await driver_cli(*command)), command
    await posting.until_asked()
    assert briefs_in(slack) == ["Day 7"]


async def test_a_reply_with_nothing_in_it_leaves_messages_undelivered_and_checkpoints_going(
    posting, slack, driver_cli
):
    slack.fail_next(POST, "bare_ok", times=1000)
    await posting.start()
    await posting.until(lambda it: len(it.briefs) == 2 and it.all(events.Undelivered))
    assert Outbox(posting.review).fault in " ".join(
        (await driver_cli("show", posting.id)).out.split()
    )
    slack.faults.clear()
    await posting.until_asked()
    assert headings(slack) == ["Pinned", "Day 7", "Day 30"]


async def test_a_worker_with_no_token_leaves_the_brief_for_one_that_has(posting, slack):
    await posting.start(launch=None)
    await posting.until(lambda review: review.all(events.Delivered))
    posting.configure(slack_bot_token=None)
    await posting.reviews.launch(posting.id, "2026-03-05")
    review = await posting.until(lambda it: len(it.briefs) == 2 and Outbox(it).fault)
    assert ("SLACK_BOT_TOKEN" in Outbox(review).fault, briefs_in(slack)) == (True, [])
    posting.configure(slack_bot_token=slack.bot_token)
    await posting.until_asked()
    assert briefs_in(slack) == ["Day 7", "Day 30"]


async def test_messages_follow_an_amendment_out_of_an_archived_channel(posting, slack):
    slack.add_channel("#new")
    await posting.start(launch=None)
    await posting.until(lambda review: review.all(events.Delivered))
    slack.channel("#growth")["is_archived"] = True
    await posting.reviews.launch(posting.id, "2026-03-05")
    await posting.until(lambda review: "archived" in (Outbox(review).fault or ""))
    await posting.reviews.amend(posting.plan(launch=None, channel="#new"), "It was archived.")
    await posting.until_asked()
    moved = headings(slack, "#new")
    assert (headings(slack), moved[0]) == (["Pinned"], "Pinned")
    assert [each for each in moved if each.startswith("Day")] == ["Day 7", "Day 30"]


async def test_neither_a_refused_chart_nor_a_failed_edit_holds_up_a_post(posting, slack):
    posting.configure(charts=True)
    slack.refusal_of_images = "a_code_that_no_list_has"
    await posting.start(checkpoints=[7])
    await posting.until_asked()
    slack.fail_next("chat.update", "file_deleted", times=100)
    await posting.reviews.decide(posting.id, "keep", "It worked.")
    await posting.result()
    (brief,) = (each for each in slack.messages if each["text"].startswith("Day 7"))
    assert slack.files
    assert "image" not in [block["type"] for block in brief["blocks"]]
    assert "It worked." in slack.messages[-1]["text"]


async def test_the_brief_that_asks_for_a_decision_is_top_level_and_links_to_its_pin(posting, slack):
    await posting.start()
    await posting.until_asked()
    pin, early, last = slack.messages
    assert (early.get("thread_ts"), last.get("thread_ts")) == (pin["ts"], None)
    assert pin["ts"].replace(".", "") in str(last["blocks"])


async def test_when_the_only_decider_has_left_an_admin_is_told_and_hands_over(posting, slack):
    posting.configure(admins=[ADMIN])
    reviews = posting.reviews
    await posting.start(launch=None, reviewers=[], escalate_to=None, checkpoints=[7])
    await posting.until(lambda review: review.all(events.Delivered))
    slack.members[slack.member_id(OWNER)]["deleted"] = True
    await reviews.launch(posting.id, "2026-03-05")
    await posting.until_asked()
    (notice,) = (each for each in slack.messages if "has left" in each["text"])
    assert f"<@{slack.member_id(ADMIN)}>" in str(notice)
    (by_a_stranger,) = await reviews.handover(OWNER, HEAD, "They left.", by=HEAD)
    by_the_admin = await reviews.decide(posting.id, "keep", "Fine.", by=ADMIN)
    assert (by_a_stranger.status, by_the_admin.status) == ("refused", "refused")
    await reviews.handover(OWNER, REVIEWER, "They left.", by=ADMIN)
    assert (await reviews.decide(posting.id, "keep", "Fine.", by=REVIEWER)).changed
    assert posting.review.last(events.HandedOver).by == ADMIN


async def test_an_admin_may_cancel(driver):
    driver.configure(admins=[ADMIN])
    await driver.start(launch=None)
    assert (await driver.reviews.cancel(driver.id, "Nobody owns it.", by=ADMIN)).changed


async def test_an_export_that_runs_out_of_room_leaves_whole_files_or_none(driver, driver_cli):
    await driver.start()
    await driver.until_asked()
    await driver.reviews.decide(driver.id, "keep", "It worked.")
    folder = driver.folder / "export"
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
    assert (await driver_cli("export", str(folder))).status == 0


async def test_a_brief_that_cannot_be_made_from_its_rows_still_asks_for_the_decision(
    driver, monkeypatch
):
    real = Briefing.conclude
    monkeypatch.setattr(
        Briefing,
        "conclude",
        lambda job, receipts: 1 / 0 if receipts[0].rows else real(job, receipts),
    )
    await driver.start(checkpoints=[7])
    (briefed,) = (await driver.until_asked()).briefs
    assert briefed.brief.metrics[0].observed.value is None
    assert "ZeroDivisionError" in briefed.brief.model_dump_json()

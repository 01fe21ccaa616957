"""Messages reach Slack, through the real SDK and a local stand-in."""

import asyncio
import os
import subprocess
import sys
from datetime import UTC, datetime, timedelta

import pytest

from impact_review.review import events
from impact_review.review.agenda.outbox import Outbox
from tests.support.cli import run
from tests.support.team import eventually

pytestmark = pytest.mark.slow


async def test_a_review_is_one_thread_with_its_briefs_shown_in_the_channel(driver, slack):
    driver.use_slack(slack)
    await driver.start()
    await driver.until_asked()
    await driver.reviews.decide(driver.id, "iterate", "Explain roles.")
    await driver.until(lambda review: review.ending and not Outbox(review).pending)
    pin, week, month, decision = slack.messages
    assert driver.review.sealed.seal[:8] in str(pin["blocks"])
    assert {each["thread_ts"] for each in (week, decision)} == {pin["ts"]}
    assert [week["reply_broadcast"], month["thread_ts"]] == [True, None]
    assert "Invites rose 3.9 pt" in month["text"]
    assert "That is short of the target of 25%." in month["text"]
    assert "decided to iterate: Explain roles." in decision["text"]


def is_brief(message):
    return message["text"].startswith("Day ")


@pytest.mark.parametrize(
    "fault", ["drop_reply", "slow_reply", "internal_error_after_post", "http_503", "http_429"]
)
async def test_whatever_happens_to_a_post_there_is_one_message(team, slack, fault):
    team.use_slack(slack, slack_app_token=None)
    slack.reply_delay, slack.history_lag = 1.5, 0.5
    slack.fail_next("chat.postMessage", fault)
    async with team.working():
        await team.start(checkpoints=[7])
        await team.until_asked()
        slack.fail_next("chat.postMessage", fault)
        await team.reviews.reread(team.id, "So that a brief meets the fault too.")
        review = await team.until_asked()
    _, _, brief = slack.messages
    assert (is_brief(brief), len(review.all(events.Undelivered))) == (True, 2)


async def test_a_crash_after_posting_gives_one_message(team, slack):
    team.use_slack(slack, slack_app_token=None)
    slack.reply_delay = 30
    slack.fail_next("chat.postMessage", "slow_reply")
    await team.start(launch=None)
    env = os.environ | team.env | slack.env | {"IMPACT_REVIEW_SLACK_TIMEOUT": "3s"}
    with subprocess.Popen([sys.executable, "-m", "impact_review", "worker"], env=env) as worker:
        try:
            await eventually(lambda: slack.messages)
        finally:
            worker.kill()
    assert [each.type for each in team.review.events] == ["pinned", "delivery_claimed"]
    async with team.working():
        review = await team.until(lambda review: review.all(events.Delivered))
    assert [each["ts"] for each in slack.messages] == [review.last(events.Delivered).ts]


async def test_fifty_briefs_due_in_one_channel_all_arrive(team, slack):
    team.use_slack(slack, slack_app_token=None)
    slack.post_interval, slack.retry_after = 0.05, 0.2
    plans = [team.plan(id=f"{team.id}-{n}", title=f"No. {n}", checkpoints=[7]) for n in range(50)]
    async with team.working():
        await asyncio.gather(*(team.reviews.start(plan) for plan in plans))
        await eventually(lambda: sum(map(is_brief, slack.messages)) >= 50, seconds=150)
    assert len({each["text"] for each in slack.messages}) == len(slack.messages) == 100


async def test_nothing_is_sent_to_a_channel_until_a_rate_limit_has_passed(team, slack):
    team.use_slack(slack, slack_app_token=None)
    slack.retry_after = 3
    slack.fail_next("chat.postMessage", "http_429")
    async with team.working():
        await team.start(launch=None)
        limited = (await team.until(lambda review: review.all(events.Undelivered))).events[-1].at
        await team.reviews.start(team.plan(id=f"{team.id}-other", launch=None))
        await eventually(lambda: slack.messages)
    assert datetime.now(UTC) - limited > timedelta(seconds=2.9)


async def test_a_bot_outside_the_channel_holds_up_nothing_and_catches_up(team, slack, monkeypatch):
    team.use_slack(slack, slack_app_token=None)
    for name, value in (team.env | slack.env).items():
        monkeypatch.setenv(name, value)
    async with team.working():
        await team.start(channel="#elsewhere")
        await team.until(lambda review: review.decision_asked)
        assert (await team.reviews.decide(team.id, "keep", "Fine.")).changed
        for command in ("list", "doctor"):
            said = (await asyncio.to_thread(run, command)).words
            assert "4 messages undelivered" in said
            assert "invite the bot to #elsewhere" in said
        slack.invite("#elsewhere")
        await team.handle.result()
    assert [is_brief(each) for each in slack.messages] == [False, True, True, False]


@pytest.mark.parametrize(
    ("trouble", "charts"),
    [
        (lambda slack: setattr(slack, "scan_delay", 0.7), 2),
        (lambda slack: setattr(slack, "scan_delay", 600), 0),
        (lambda slack: slack.scopes.remove("files:write"), 0),
    ],
)
async def test_a_brief_waits_a_moment_for_its_charts_and_then_goes_without(
    driver, slack, trouble, charts
):
    driver.use_slack(slack, slack_app_token=None, charts=True)
    trouble(slack)
    await driver.start(checkpoints=[7])
    await driver.until_asked()
    await driver.reviews.decide(driver.id, "keep", "Fine.")
    await driver.settle()
    (brief,) = filter(is_brief, slack.messages)
    assert (sum(block["type"] == "image" for block in brief["blocks"]), len(brief["edits"])) == (
        charts,
        1,
    )


@pytest.mark.parametrize(
    ("step", "fault", "times", "retry_after", "waits", "charts"),
    [
        ("files.getUploadURLExternal", "http_429", 2, 0.01, 2, 2),
        ("files.completeUploadExternal", "http_429", 1, 0.01, 1, 2),
        ("upload", "http_503", 1, 0.01, 1, 2),
        ("files.getUploadURLExternal", "http_429", 99, 0.01, 5, 0),
        ("files.getUploadURLExternal", "http_429", 1, 3600, 0, 0),
    ],
)
async def test_a_brief_waits_out_a_limit_on_uploads_but_not_for_ever(
    driver, slack, step, fault, times, retry_after, waits, charts
):
    driver.use_slack(slack, slack_app_token=None, charts=True)
    slack.retry_after = retry_after
    slack.fail_next(step, fault, times)
    await driver.start(checkpoints=[7])
    await driver.until(lambda review: review.briefs and not Outbox(review).pending)
    (brief,) = filter(is_brief, slack.messages)
    assert sum(block["type"] == "image" for block in brief["blocks"]) == charts
    assert len(driver.review.all(events.Undelivered)) == waits


async def test_a_message_that_slack_rejects_goes_plainly_with_its_buttons(driver, slack):
    driver.use_slack(slack, slack_app_token=None)
    await driver.start(checkpoints=[7])
    await driver.until_asked()
    slack.fail_next("chat.postMessage", "msg_blocks_too_long")
    await driver.reviews.reread(driver.id, "So that the next message is a brief.")
    await driver.until_asked()
    assert [block["type"] for block in slack.messages[-1]["blocks"]] == ["section", "actions"]


async def test_a_brief_loses_its_buttons_though_slack_rejects_the_whole_edit(driver, slack):
    driver.use_slack(slack, slack_app_token=None)
    await driver.start(checkpoints=[7])
    await driver.until_asked()
    slack.fail_next("chat.update", "msg_blocks_too_long")
    await driver.reviews.decide(driver.id, "keep", "It works.")
    await driver.settle()
    (brief,) = filter(is_brief, slack.messages)
    assert [block["type"] for block in brief["blocks"]] == ["section"]

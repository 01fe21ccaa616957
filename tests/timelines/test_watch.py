"""The daily watch."""

from datetime import UTC, datetime, timedelta

import pytest

from impact_review.review import events
from impact_review.review.agenda.outbox import Outbox
from impact_review.review.agenda.tasks import next_task
from impact_review.review.seal import SealedPlan
from impact_review.review.state import Review
from tests.support.history import played
from tests.support.plans import INVITES, OWNER, a_plan, pinning, write_table
from tests.support.slack import pinged

TODAY = datetime.now(UTC).date()


def launched_three_days_ago(driver, tickets_since_day_two):
    rows = [(TODAY - timedelta(n), tickets_since_day_two if n < 3 else 100) for n in range(1, 200)]
    write_table(driver.warehouse, "tickets", ["day", "value"], rows)
    return {"launch": TODAY - timedelta(3), "read_at": "00:00"}


def alerts_in(slack):
    return [each for each in slack.messages if "Guardrail alert" in each["text"]]


def watched(review):
    return review.all(events.Tried) and not Outbox(review).pending


async def test_a_broken_guardrail_alerts_once_across_a_restart(driver, slack, driver_cli):
    driver.use_slack(slack, slack_app_token=None)
    await driver.start(**launched_three_days_ago(driver, 400))
    await driver.until(watched)
    driver.configure()
    assert len(driver.review.all(events.Tried)) == 1
    # A new version of the plan is read again at once, and finds the same guardrail broken.
    plan = driver.plan(**launched_three_days_ago(driver, 400), history_days=100)
    await driver.reviews.amend(plan, "Less history.")
    await driver.until(lambda review: watched(review) and review.all(events.Tried)[1:])
    (alert,) = alerts_in(slack)
    assert (pinged(alert), alert["reply_broadcast"]) == ({slack.member_id(OWNER)}, True)
    shown = (await driver_cli("show", driver.id, "--json")).json
    assert [(it["metric"], it["date"], it["value"], it["limit"]) for it in shown["alerts"]] == [
        ("tickets", str(TODAY - timedelta(2)), 400, 125)
    ]
    goal, guardrail = shown["so_far"]["metrics"]
    assert (shown["status"], shown["so_far"]["day"], guardrail["observed"]["value"]) == (
        "measuring",
        3,
        300,
    )
    assert (goal["observed"]["value"], goal["verdict"], goal["change"]["low"]) == (0.22, None, None)
    assert "Invites: 22.0% (660 of 3,000)" in (await driver_cli("show", driver.id)).words


async def test_a_quiet_review_posts_no_alert(driver, slack):
    driver.use_slack(slack, slack_app_token=None)
    await driver.start(**launched_three_days_ago(driver, 100))
    review = await driver.until(watched)
    assert (alerts_in(slack), review.alerts) == ([], [])
    assert next_task(review).due.date() == TODAY + timedelta(1)
    assert len(review.last(events.Tried).model_dump_json()) < 300


@pytest.mark.parametrize(
    ("method", "watch", "kind", "day"),
    [
        ("donors-1", True, "watch", 1),
        ("donors-1", False, "trial", 7),
        ("replay-2", True, "trial", 7),
    ],
)
def test_only_a_new_review_that_wants_it_is_watched(method, watch, kind, day):
    plan = a_plan(watch=watch, checkpoints=[30])
    review = Review(
        plan.id,
        (pinning(plan, sequence=1).model_copy(update={"plan": SealedPlan.of(plan, method)}),),
    )
    review = played(review, events.Delivered(message=1, to="the log"))
    frozen = events.BaselineFrozen(seal=review.sealed.seal, launch=review.launch, baselines={})
    task = next_task(played(review, frozen, at=review.launch))
    assert (task.kind, task.occasion.day) == (kind, day)


async def test_the_pin_says_when_a_goal_is_too_small_to_confirm(driver, slack):
    driver.use_slack(slack, slack_app_token=None)
    started = await driver.start(launch=None, metrics=[INVITES | {"expect": {"rise": "0.1pp"}}])
    await driver.until(lambda review: review.all(events.Delivered))
    for text in (started.warnings[0], str(slack.messages[0]["blocks"])):
        assert ("too small for day 30 to see" in text, "in some segments first" in text) == (
            True,
            True,
        )

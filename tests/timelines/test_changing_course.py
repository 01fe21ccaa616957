"""Amendments, second readings, moved launches, rollbacks and the weekly trial."""

from datetime import UTC, datetime, timedelta
from pathlib import Path

from ruamel.yaml import YAML

from impact_review.operations.verify import verify
from impact_review.review import events
from tests.support.plans import (
    INVITES,
    OUTSIDER,
    OWNER,
    REVIEWER,
    TICKETS,
    day,
    plan_fields,
    run_sql,
    write_table,
)
from tests.support.slack import pinged

FRIENDLIER = INVITES | {
    "sql": "SELECT day, numerator, 800 AS denominator FROM invites",
    "expect": {"from": "25%", "to": "27%"},
}


def said(brief, code):
    return " ".join(each.text for each in brief.caveats if each.code == code)


async def test_amend_shows_the_difference_and_later_briefs_show_both_results(driver, driver_cli):
    await driver.start()
    await driver.until_asked()
    YAML().dump(plan_fields(id=driver.id, metrics=[FRIENDLIER]), Path("review.yaml"))
    shown = await driver_cli("amend", "review.yaml", "--reason", "Leave out trials.")
    assert shown.status == 0
    assert f"+{FRIENDLIER['sql']}" in shown.out
    assert 'baseline was 20.0% and is now 25.0%; the target was "from 20% to 25%"' in shown.words

    await driver_cli("reread", driver.id, "--reason", "Use the new query.")
    await driver.until(lambda review: len(review.briefs) == 3)
    _, first, second = driver.briefs
    assert (first.revision, second.revision, second.decision_needed) == (1, 2, True)
    assert second.seal != first.seal
    assert second.metrics[0].observed.value == (7 * 300 + 23 * 220) / (30 * 800)
    for words in (
        f"By {OWNER}: Leave out trials.",
        "Tickets was removed",
        "for Invites, the SQL changed",
        "Invites, as first pinned, is 23.9% (about 20.0% without the launch) against 25%: missed.",
        "Tickets, as first pinned, is 40.0 a day",
    ):
        assert words in said(second, "amended")
    assert "unchanged" not in second.provenance
    assert (await driver_cli("brief", driver.id, "--revision", 1, "--json")).json[
        "seal"
    ] == first.seal
    assert [each.ok for each in verify(driver.ledger, None)] == [True]


async def test_a_renamed_table_is_reported_once_and_an_amendment_mends_it(driver, slack):
    driver.use_slack(slack, slack_app_token=None)
    await driver.start(on=day(0), checkpoints=[7])
    await driver.until(lambda review: review.frozen)
    run_sql(driver.warehouse, "ALTER TABLE tickets RENAME TO cases")
    await driver.until(
        lambda review: sum(bool(each.faults) for each in review.all(events.Tried)) >= 2
    )
    renamed = TICKETS | {"sql": TICKETS["sql"].replace("tickets", "cases")}
    assert (
        await driver.reviews.amend(
            driver.plan(checkpoints=[7], metrics=[INVITES, renamed]), "Renamed."
        )
    ).changed
    await driver.until_asked()
    (warning,) = [each for each in slack.messages if "no longer runs" in each["text"]]
    assert ("no such table: tickets" in warning["text"], pinged(warning)) == (
        True,
        {slack.member_id(OWNER)},
    )
    assert driver.briefs[0].metrics[1].observed.value == 40
    assert "as first pinned, has no figure: the query failed" in said(driver.briefs[0], "amended")


async def test_an_amendment_needs_a_decider_and_does_not_undo_a_hand_over(driver):
    await driver.start(launch=None)
    grab = await driver.reviews.amend(driver.plan(owner=OUTSIDER), "Mine.", by=OUTSIDER)
    assert grab.status == "refused"
    assert not (await driver.reviews.amend(driver.plan(launch=None), "Nothing new.")).changed
    await driver.reviews.reassign(driver.id, REVIEWER, "Away.")
    await driver.reviews.amend(driver.plan(launch=None, title="Renamed"), "Clearer.", by=REVIEWER)
    assert (driver.review.owner, driver.review.plan.title) == (REVIEWER, "Renamed")


async def test_reading_day_7_again_does_not_replace_day_30(driver):
    await driver.start()
    await driver.until_asked()
    await driver.reviews.reread(driver.id, "Backfilled.", day=7)
    review = await driver.until(lambda review: len(review.briefs) == 3 and not review.unread)
    assert (driver.briefs[-1].label, review.current_brief.brief.label) == (
        "Day 7, revision 2",
        "Day 30",
    )
    assert "Ask for day 7 or 30" in (await driver.reviews.reread(driver.id, "Hm.", day=8)).message


async def test_moving_a_launch_takes_a_reason_and_shows_on_the_briefs(driver):
    await driver.start()
    await driver.until_asked()
    assert not (await driver.reviews.launch(driver.id, day(8))).changed
    assert (await driver.reviews.launch(driver.id, day(8), reason="The flag was off.")).changed
    await driver.until(lambda review: len(review.briefs) == 4)
    brief = driver.briefs[-1]
    assert (brief.metrics[0].observed.start, brief.metrics[0].observed.value) == (day(8), 0.22)
    assert "moved from 5 March 2026, 00:00 UTC to 12 March 2026" in said(brief, "amended")
    assert said(brief, "baseline_restated") == ""


async def test_a_rollback_briefs_at_once_on_the_days_it_was_live(driver):
    launch = datetime.now(UTC).date() - timedelta(days=5)
    rows = [(launch + timedelta(days=n), 455 if 0 <= n < 3 else 792) for n in range(-100, 5)]
    write_table(driver.warehouse, "latency", ["day", "value"], rows)
    metric = {
        "name": "p95",
        "kind": "level",
        "sql": "SELECT * FROM latency",
        "expect": {"fall": "30%"},
    }
    await driver.start(launch=launch, metrics=[metric])
    for wrong in (launch - timedelta(days=1), launch + timedelta(days=9)):
        assert (await driver.reviews.rollback(driver.id, "Hm.", at=wrong)).status == "refused"
    await driver.reviews.rollback(driver.id, "Errors.", at=f"{launch + timedelta(days=3)} 10:00")
    await driver.until_asked()
    (brief,) = driver.briefs
    assert (brief.occasion, brief.day, brief.metrics[0].observed.value) == ("rollback", 3, 455)
    assert "only the 3 whole days it was live" in said(brief, "rolled_back")
    assert "rolled back" in (await driver.reviews.extend(driver.id, 60, "More.")).message
    assert (await driver.reviews.decide(driver.id, "iterate", "Fix the errors.")).changed


async def test_a_rollback_on_launch_day_still_asks_for_the_decision(driver):
    await driver.reviews.start(driver.plan(launch=None), launch="now")
    await driver.reviews.rollback(driver.id, "It crashed.")
    await driver.until_asked()
    assert [each.observed.value for each in driver.briefs[0].metrics] == [None, None]
    assert "not live for long enough" in said(driver.briefs[0], "immature")

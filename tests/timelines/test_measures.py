"""Reviews of measures, from the pin to the last brief."""

import random
from dataclasses import replace
from pathlib import Path

import pytest

from impact_review import ImpactReviewError, load_review
from impact_review.client.amending import propose
from impact_review.client.checking import check
from impact_review.client.records import Records
from impact_review.operations.verify import verify
from impact_review.queries.measures.spellings import SPELLINGS
from impact_review.review import events
from impact_review.review.seal import SealedPlan
from impact_review.review_files.follow_up import draft_follow_up
from impact_review.review_files.writing import review_file
from tests.support.driver import noon
from tests.support.plans import day, run_sql
from tests.support.raw_tables import ACTIVATION, TABLES, library

GOAL = ACTIVATION | {"expect": {"rise": "10pp"}}
TEST = {"flag": "prompt", "control": "A"}
ADOPTION = {
    "name": "adoption",
    "measure": {"adoption": "events.exported", "among": "events"},
    "expect": {"to": "20%"},
}


@pytest.fixture
def steady(product):
    for number in range(-40, 40):
        for place in range(6):
            user = product.join(number, platform=("web", "ios")[place % 2])
            product.does(user, "built" if place < 3 else "visit", number)
            product.sees(user, "AB"[place % 2], number)
    return product.save()


async def start(driver, plan, on=None):
    if on:
        driver.now = noon(on)
    driver.id = (await driver.reviews.start(plan)).id


def drift(driver, plan):
    found = check(Records(driver.settings), plan, offline=True, rehearsals=False)
    return [each for each in found["warnings"] if "differs from the pinned" in each]


async def test_a_better_compiler_is_no_drift_and_an_edited_table_is(driver, steady, monkeypatch):
    await start(driver, pinned := steady.plan(GOAL))
    better = replace(
        SPELLINGS["sqlite"], as_text="CAST({} AS VARCHAR)", plus_days="DATE({}, '{n:+} days')"
    )
    monkeypatch.setitem(SPELLINGS, "sqlite", better)
    plan = steady.plan(GOAL)
    assert plan.metrics[0].sql != pinned.metrics[0].sql
    assert drift(driver, plan) == []
    assert not (await driver.reviews.start(plan)).changed
    raised = propose(
        driver.review, steady.plan(GOAL | {"expect": {"rise": "5pp"}}), driver.settings
    )
    assert (len(raised.changes), raised.sql_diff) == (1, [])

    Path("tables.yaml").write_text(TABLES.replace("  where: NOT internal\n", ""))
    (warning,) = drift(driver, steady.plan(GOAL))
    assert "for Activation, the SQL changed" in warning
    assert "-  WHERE (NOT internal)" in warning
    with pytest.raises(ImpactReviewError, match="already pinned with a different plan"):
        await driver.reviews.start(steady.plan(GOAL))


@pytest.mark.parametrize("keys", [{}, {"experiment": TEST}])
async def test_the_pinned_plan_is_a_file_again_whatever_became_of_the_tables(driver, steady, keys):
    library(weekly="measure: {active: events, days: 7}\nguardrail: {falls_at_most: 2%}\n")
    await start(driver, steady.plan(GOAL, {"use": "weekly"}, **keys))

    def written_again():
        Path("again.yaml").write_text(text := review_file(driver.review, driver.settings))
        again = load_review("again.yaml", settings=driver.settings)
        assert SealedPlan.of(again).seal == driver.review.sealed.seal
        return text

    assert "SELECT" not in written_again()
    Path("tables.yaml").write_text(TABLES.replace("channel, ", ""))
    written_again()
    Path("tables.yaml").unlink()
    assert "measure" not in written_again()


@pytest.mark.slow
async def test_the_watch_reads_no_breakdown_and_each_brief_keeps_its_own(driver, steady):
    await start(driver, steady.plan(GOAL, history_days=28), on=day(-1))
    await driver.play_to(day(12))
    (briefed,) = driver.review.briefs
    (receipt,) = driver.ledger.receipts(driver.id, briefed)
    assert list(receipt.breakdowns) == ["channel", "platform"]

    run_sql(steady.path, "ALTER TABLE users RENAME COLUMN platform TO device")
    await driver.until_asked()
    assert driver.review.all(events.Broke) == []
    assert driver.briefs[-1].metrics[0].observed.value == 0.5
    (failed,) = (each for each in driver.briefs[-1].caveats if each.code == "breakdown_failed")
    assert "a change of platform was not looked for" in failed.text
    assert [each.ok for each in verify(driver.ledger, None)] == [True]

    await driver.reviews.decide(driver.id, "iterate", "Try again.")
    _, draft = draft_follow_up(driver.ledger, driver.review)
    assert "within: 7" in draft
    assert "SELECT" not in draft


@pytest.mark.slow
async def test_adoption_grows_with_no_restatement(driver, steady):
    for user in range(41 * 6, 80 * 6, 3):
        steady.does(user, "exported", user // 6 - 40)
    await start(driver, steady.save().plan(ADOPTION), on=day(-1))
    await driver.until_asked()
    assert [it.metrics[0].observed.denominator for it in driver.briefs] == [7 * 6, 30 * 6]
    assert [it.metrics[0].observed.numerator for it in driver.briefs] == [7 * 2, 30 * 2]
    assert [it.caveats for it in driver.briefs] == [(), ()]
    assert [each.ok for each in verify(driver.ledger, None)] == [True]


async def test_a_new_event_that_came_under_another_name_is_no_failure(driver, steady):
    await start(driver, steady.plan(ADOPTION, launch=None), on=day(-1))
    await driver.play_to(day(2))
    await driver.reviews.launch(driver.id, str(day(1)))
    await driver.until_asked()
    brief = driver.briefs[-1]
    assert brief.metrics[0].effect == "cannot_tell"
    assert (
        "Either nobody has done it, or it is recorded under another name" in brief.caveats[0].text
    )


@pytest.mark.slow
async def test_a_flag_marks_its_own_launch_and_harm_is_told_before_anyone_matures(driver, product):
    chance = random.Random(3)
    for number in range(1, 40):
        for _ in range(100):
            user, variant = product.join(-50), chance.choice("AB")
            product.sees(user, variant, number)
            product.does(user, "built" if chance.random() < 0.5 else "visit", number)
            if chance.random() < (0.5 if variant == "B" else 0.1):
                product.does(user, "ticket", number)
    library(tickets="measure: {count: events.ticket}\nguardrail: {rises_at_most: 25%}\n")
    plan = product.save().plan(GOAL, {"use": "tickets"}, experiment=TEST, launch=None)
    await start(driver, plan, on=day(-2))

    await driver.play_to(day(4))
    assert driver.review.launch.date() == day(1)
    assert [each.metric for each in driver.review.alerts] == ["tickets"]

    await driver.until_asked()
    assert [it.metrics[1].effect for it in driver.briefs] == ["worsened", "worsened"]
    assert len(driver.review.all(events.Alerted)) == 1
    assert driver.review.all(events.AlertEnded) == driver.review.all(events.Unseen) == []
    assert [each.ok for each in verify(driver.ledger, None)] == [True]

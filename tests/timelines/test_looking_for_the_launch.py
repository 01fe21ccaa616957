"""`launch_when`, over the days in which it finds nothing, or fails."""

from datetime import timedelta

import pytest

from impact_review.measurement import launch
from impact_review.queries.errors import QueryError
from impact_review.review import events
from tests.support.plans import INVITES, OWNER, day, run_sql

LOOKING = {"launch_when": "SELECT min(at) FROM exposures", "metrics": [INVITES], "history_days": 28}


@pytest.fixture(autouse=True)
def exposures(driver):
    run_sql(driver.warehouse, "CREATE TABLE exposures (at)")


async def test_a_brief_on_a_planned_date_says_that_the_data_shows_no_launch(driver):
    await driver.start(on=day(8), **LOOKING)
    await driver.settle()
    (brief,) = driver.briefs
    assert brief.headline_lines[0].startswith("The data shows no launch yet")
    assert brief.caveats[0].code == "not_launched"

    run_sql(driver.warehouse, f"INSERT INTO exposures VALUES ('{day(9)}')")
    review = await driver.play_to(day(16))
    assert (review.launch.date(), driver.briefs[-1].day_one) == (day(9), day(9))
    assert "no launch" not in driver.briefs[-1].headline


async def test_a_person_can_confirm_the_planned_date_after_a_brief(driver):
    await driver.start(on=day(8), **LOOKING)
    await driver.settle()
    assert (await driver.reviews.launch(driver.id, day(1))).changed
    assert not driver.review.looks_for_its_launch


async def test_a_failure_is_told_once_with_todays_reason_and_an_all_clear(driver, mailbox):
    driver.configure(notify=["email"], **mailbox.settings)
    await driver.start(on=day(1), **LOOKING)
    run_sql(driver.warehouse, "DROP TABLE exposures")
    run_sql(driver.warehouse, "ALTER TABLE invites RENAME TO gone")
    assert "no such table" in (await driver.play_to(day(4))).broken_queries["launch_when"]
    run_sql(driver.warehouse, "CREATE TABLE exposures (other)")
    review = await driver.play_to(driver.now + timedelta(hours=1))
    assert "no such column" in review.broken_queries["launch_when"]
    run_sql(driver.warehouse, "ALTER TABLE exposures ADD COLUMN at")
    review = await driver.play_to(driver.now + timedelta(hours=2))

    assert list(review.broken_queries) == ["invites"]
    occasions = ["Pinned", "Needs attention", "Needs attention", "Running again"]
    assert mailbox.subjects(OWNER) == [f"{each} · New checklist" for each in occasions]


async def test_a_look_that_times_out_runs_once_and_its_id_is_no_news(driver, monkeypatch):
    await driver.start(on=day(-9), **LOOKING)
    looks = []

    def run_query(*arguments, **options):
        looks.append(driver.now)
        raise QueryError(f"Query 7f{len(looks)}a-{len(looks)} was stopped after 10 minutes.")

    monkeypatch.setattr(launch, "run_query", run_query)
    review = await driver.play_to(driver.now + timedelta(hours=3, minutes=30))
    assert (len(looks), len(review.all(events.Looked))) == (4, 1)

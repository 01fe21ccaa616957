"""A review that starts counting when the data says that it launched."""

from datetime import UTC, datetime, timedelta

import pytest

from impact_review import ImpactReviewError
from impact_review.review import events
from impact_review.review.reports.summarising import summarise
from impact_review.review.wording.status import troubles
from tests.support.plans import run_sql

EXPOSURES = "SELECT min(at) FROM exposures WHERE flag = 'checkout'"
DEPLOYS = "SELECT min(at) FROM deploys WHERE service = 'shop' AND status = 'succeeded'"


@pytest.fixture(autouse=True)
def tables(driver):
    run_sql(driver.warehouse, "CREATE TABLE exposures (flag, at)")
    run_sql(driver.warehouse, "CREATE TABLE deploys (service, status, at)")


def expose(driver, at):
    run_sql(driver.warehouse, f"INSERT INTO exposures VALUES ('checkout', '{at}')")


async def waiting(driver, sql=EXPOSURES):
    await driver.start(launch=None, launch_when=sql)
    return await driver.until(lambda review: review.last_look)


async def test_a_flags_first_exposure_is_the_launch_and_waiting_records_nothing(driver):
    await waiting(driver)
    await driver.play_to(driver.now + timedelta(hours=6))
    looks = driver.run.actions.count("measure")
    assert (looks > 4, len(driver.review.all(events.Looked))) == (True, 1)
    expose(driver, "2026-03-05 14:30:00")
    review = await driver.until_asked()
    assert review.launch == datetime(2026, 3, 5, 14, 30, tzinfo=UTC)
    assert driver.briefs[-1].pinned == "after_launch"


async def test_a_deploy_that_is_still_to_come_is_waited_for(driver):
    await waiting(driver, DEPLOYS)
    soon = driver.now + timedelta(minutes=90)
    rows = f"('shop', 'failed', '2026-03-01'), ('shop', 'succeeded', '{soon.isoformat()}')"
    run_sql(driver.warehouse, f"INSERT INTO deploys VALUES {rows}")
    review = await driver.until(lambda review: review.launch)
    assert (review.launch, review.last(events.LaunchNoticed).at >= soon) == (soon, True)


async def test_a_persons_launch_wins_whether_it_comes_first_or_second(driver):
    today = driver.now.replace(microsecond=0)
    await waiting(driver)
    expose(driver, today - timedelta(hours=2))
    await driver.until(lambda review: review.launch)
    assert not (await driver.reviews.launch(driver.id)).changed
    await driver.reviews.launch(driver.id, today - timedelta(hours=1))
    await driver.play_to(driver.now + timedelta(hours=5))
    assert driver.review.launch == today - timedelta(hours=1)


async def test_a_query_that_starts_to_fail_is_reported_once_and_recovers(driver):
    await waiting(driver)
    run_sql(driver.warehouse, "ALTER TABLE exposures RENAME TO gone")
    await driver.until(lambda review: review.broken_queries)
    await driver.play_to(driver.now + timedelta(hours=5))
    (trouble,) = troubles(summarise(driver.review, driver.now))
    assert trouble.startswith("launch_when: ")
    assert sum(each.is_announced for each in driver.review.all(events.Looked)) == 1
    run_sql(driver.warehouse, "ALTER TABLE gone RENAME TO exposures")
    await driver.until(lambda review: not review.broken_queries)


@pytest.mark.parametrize(
    ("sql", "says"),
    [("DELETE FROM exposures", "launch_when"), ("SELECT 1, 2", "2 column"), ("SELECT 7", "7")],
)
async def test_a_query_that_cannot_give_an_instant_is_not_pinned(driver, sql, says):
    with pytest.raises(ImpactReviewError, match=says):
        await driver.start(launch=None, launch_when=sql)


async def test_a_rehearsal_never_looks(driver):
    expose(driver, "2026-01-01")
    await driver.start(rehearse=0.01, launch_when=EXPOSURES, watch=False)
    assert not (await driver.until_asked()).all(events.Looked)

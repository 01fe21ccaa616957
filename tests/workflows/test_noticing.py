"""A review that starts counting when the data says that it launched."""

import asyncio
from datetime import UTC, datetime, timedelta

import pytest

from impact_review import ImpactReviewError
from impact_review.review import events
from impact_review.review.agenda import tasks
from impact_review.review.reports.summarising import summarise
from impact_review.review.wording.status import troubles
from tests.support.plans import run_sql

EXPOSURES = "SELECT min(at) FROM exposures WHERE flag = 'checkout'"
DEPLOYS = "SELECT min(at) FROM deploys WHERE service = 'shop' AND status = 'succeeded'"


@pytest.fixture(autouse=True)
def tables(team, monkeypatch):
    monkeypatch.setattr(tasks, "BETWEEN_LOOKS", timedelta(seconds=0.1))
    run_sql(team.warehouse, "CREATE TABLE exposures (flag, at)")
    run_sql(team.warehouse, "CREATE TABLE deploys (service, status, at)")


def expose(team, at):
    run_sql(team.warehouse, f"INSERT INTO exposures VALUES ('checkout', '{at}')")


async def waiting(team, sql=EXPOSURES):
    await team.start(launch=None, launch_when=sql)
    return await team.until(lambda review: review.last_look)


async def test_a_flags_first_exposure_is_the_launch_and_waiting_records_nothing(working):
    await waiting(working)
    await asyncio.sleep(1.5)
    history = await working.handle.fetch_history()
    looks = sum(
        each.HasField("activity_task_completed_event_attributes") for each in history.events
    )
    assert (looks > 4, len(working.review.all(events.Looked))) == (True, 1)
    expose(working, "2026-03-05 14:30:00")
    review = await working.until_asked()
    assert review.launch == datetime(2026, 3, 5, 14, 30, tzinfo=UTC)
    assert working.briefs[-1].pinned == "after_launch"


async def test_a_deploy_that_is_still_to_come_is_waited_for(working):
    await waiting(working, DEPLOYS)
    soon = datetime.now(UTC) + timedelta(seconds=3)
    rows = f"('shop', 'failed', '2026-03-01'), ('shop', 'succeeded', '{soon.isoformat()}')"
    run_sql(working.warehouse, f"INSERT INTO deploys VALUES {rows}")
    review = await working.until(lambda review: review.launch)
    assert (review.launch, review.last(events.LaunchNoticed).at >= soon) == (soon, True)


async def test_a_persons_launch_wins_whether_it_comes_first_or_second(working):
    today = datetime.now(UTC).replace(microsecond=0)
    await waiting(working)
    expose(working, today - timedelta(hours=2))
    await working.until(lambda review: review.launch)
    assert not (await working.reviews.launch(working.id)).changed
    await working.reviews.launch(working.id, today - timedelta(hours=1))
    await asyncio.sleep(0.5)
    assert working.review.launch == today - timedelta(hours=1)


async def test_a_query_that_starts_to_fail_is_reported_once_and_recovers(working):
    await waiting(working)
    run_sql(working.warehouse, "ALTER TABLE exposures RENAME TO gone")
    await working.until(lambda review: review.broken_queries)
    await asyncio.sleep(0.5)
    (trouble,) = troubles(summarise(working.review, datetime.now(UTC)))
    assert trouble.startswith("launch_when: ")
    assert sum(each.is_announced for each in working.review.all(events.Looked)) == 1
    run_sql(working.warehouse, "ALTER TABLE gone RENAME TO exposures")
    await working.until(lambda review: not review.broken_queries)


async def test_a_long_wait_carries_on_in_a_new_run(working, monkeypatch):
    monkeypatch.setattr(tasks, "BETWEEN_LOOKS", timedelta(milliseconds=1))
    await waiting(working)
    first = (await working.handle.describe()).run_id
    while (await working.handle.describe()).run_id == first:
        await asyncio.sleep(0.2)
    assert len(working.review.all(events.Looked)) == 1


@pytest.mark.parametrize(
    ("sql", "says"),
    [("DELETE FROM exposures", "launch_when"), ("SELECT 1, 2", "2 column"), ("SELECT 7", "7")],
)
async def test_a_query_that_cannot_give_an_instant_is_not_pinned(working, sql, says):
    with pytest.raises(ImpactReviewError, match=says):
        await working.start(launch=None, launch_when=sql)


async def test_a_rehearsal_never_looks(working):
    expose(working, "2026-01-01")
    await working.start(rehearse=0.01, launch_when=EXPOSURES, watch=False)
    assert not (await working.until_asked()).all(events.Looked)

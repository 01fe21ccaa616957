"""A start from a pipeline that has no source, which a worker has to check."""

import asyncio
from datetime import timedelta

import pytest
from temporalio.client import WorkflowFailureError

from impact_review import ImpactReviewError, Reviews
from impact_review.client.runs import Runs
from impact_review.client.strays import stuck_starts
from impact_review.measurement.check import check_plan
from impact_review.measurement.fetch import Fetcher
from impact_review.operations.doctor import examine
from impact_review.queries.errors import SourceUnreachable
from tests.support.plans import INVITES, TICKETS, write_warehouse

BAD_SQL = INVITES | {"sql": INVITES["sql"].replace("invites", "nowhere")}


def pipeline(team, seconds=15):
    settings = team.settings.model_copy(update={"sources": {}, "home": team.folder / "pipeline"})
    return Reviews(team.client, settings, patience=timedelta(seconds=seconds))


async def test_it_waits_for_its_source_in_the_open_and_holds_up_no_other(team):
    sources = {**team.settings.source_urls, "other": write_warehouse(team.folder / "other.db")}
    team.configure(sources=sources, queries_per_source=1)
    away = team.warehouse.rename(team.folder / "away.db")
    plan = team.plan(launch=None, metrics=[INVITES, TICKETS | {"source": "other"}])
    async with team.working():
        for _ in range(2):
            started = await pipeline(team).start(plan)
            assert (started.status, 'source "warehouse"' in started.message) == ("queued", True)
        assert 'source "warehouse"' in (await team.reviews.status(team.id))["problem"]
        assert list(await stuck_starts(Runs(team.client, team.settings))) == [team.id]
        another = team.plan(id=f"{team.id}-b", source="other", launch=None)
        assert (await pipeline(team).start(another)).status == "recorded"
        await pipeline(team, 0.1).launch(team.id, "2099-03-05")
        away.rename(team.warehouse)
        await team.until(lambda review: review.confirmed_launch)
        assert await stuck_starts(Runs(team.client, team.settings)) == {}


async def test_a_refusal_after_queued_is_found_until_the_review_is_pinned(team, monkeypatch):
    assert (await pipeline(team, 0.1).start(team.plan(metrics=[BAD_SQL]))).status == "queued"
    monkeypatch.setenv("TEMPORAL_ADDRESS", team.env["TEMPORAL_ADDRESS"])
    runs = Runs(team.client, team.settings)
    async with team.working():
        with pytest.raises(WorkflowFailureError):
            await team.handle.result()
        async with asyncio.timeout(20):  # Temporal's list of runs can lag.
            while not await stuck_starts(runs):
                await asyncio.sleep(0.1)
        launched = await pipeline(team).launch(team.id)
        assert (launched.status, "no such table: nowhere" in launched.message) == ("refused", True)
        findings = await asyncio.to_thread(examine, team.settings, False, None)
        (finding,) = [each for each in findings if each.name == f"Review {team.id}"]
        assert (finding.ok, "no such table: nowhere" in finding.detail) == (False, True)
        await team.start(launch=None)
        assert await stuck_starts(runs) == {}


@pytest.mark.parametrize(
    ("changes", "may_pass"),
    [({}, True), ({"launch_when": "SELECT NULL"}, True), ({"checkpoints": [1]}, False)],
)
def test_only_an_outage_alone_is_worth_waiting_for(driver, changes, may_pass):
    driver.warehouse.unlink()
    with pytest.raises(ImpactReviewError) as raised:
        check_plan(driver.plan(**changes), Fetcher.of(driver.settings), dry_run=True)
    assert isinstance(raised.value, SourceUnreachable) == may_pass

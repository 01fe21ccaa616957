"""Reviews that a restored ledger knows nothing of, and Temporal still does."""

from datetime import UTC, datetime, timedelta

import pytest

from impact_review.client import healing, strays
from impact_review.ledger.workers import identity_of
from impact_review.review import events
from tests.support.team import eventually
from tests.timelines.test_naming_losses import copy_database
from tests.upgrades.record import history_at_rest


@pytest.fixture
def restore(team):
    ledger, backup = team.settings.home / "ledger.db", team.folder / "backup.db"
    identity_of(team.ledger.database)
    copy_database(ledger, backup)
    return lambda: copy_database(backup, ledger)


async def begin_and_end(team):
    await team.start(launch=None)
    await team.reviews.note(team.id, "Hm.")
    await team.reviews.cancel(team.id, "Dropped.")
    await team.handle.result()


async def test_recover_brings_back_a_review_that_began_and_ended(team, restore):
    async with team.working():
        await begin_and_end(team)
    seal, home = team.review.sealed.seal, team.settings.home
    team.configure(home=team.folder / "another")
    identity_of(team.ledger.database)
    assert await healing.recover(team.client, team.settings) == []
    team.configure(home=home)
    restore()
    lost, restarted = await healing.recover(team.client, team.settings)
    assert (lost.name, "noted and cancelled" in lost.detail) == (team.id, True)
    assert "Restarted" in restarted.detail
    assert await healing.recover(team.client, team.settings) == []
    async with team.working():
        assert (await team.reviews.cancel(team.id, "Dropped.")).changed
    assert (team.review.sealed.seal, len(team.review.all(events.Lost))) == (seal, 1)


async def test_a_worker_lists_closed_runs_only_at_first_and_after_a_restore(
    team, restore, monkeypatch
):
    rounds, heal = [], healing.heal

    async def counted(runs, maybe_restored):
        found = await heal(runs, maybe_restored)
        rounds.append(maybe_restored)
        return found

    listings, runs_where = [], strays.runs_where
    monkeypatch.setattr(
        strays, "runs_where", lambda *it, **by: listings.append(by) or runs_where(*it, **by)
    )
    monkeypatch.setattr(healing, "heal", counted)
    monkeypatch.setattr(healing, "SECONDS_BETWEEN_ROUNDS", 0.5)
    async with team.working():
        await begin_and_end(team)
        seen = len(rounds)
        await eventually(lambda: len(rounds) > max(seen, 2))
        assert len(listings) == 1
        restore()
        review = await team.until(lambda review: review.all(events.Resumed))
    assert [each.kinds for each in review.all(events.Lost)] == [("pinned", "noted", "cancelled")]


async def test_a_run_that_sleeps_is_woken_to_pin_its_review_again(team, restore):
    async with team.working():
        await team.start(launch=None)
        await team.until(lambda review: review.all(events.Delivered))
        await history_at_rest(team.handle)
    restore()
    async with team.working():
        review = await team.until(lambda review: review.all(events.Lost))
    assert review.last(events.Lost).kinds == ("pinned",)


async def test_a_debrief_that_is_brought_back_keeps_its_date(team, restore):
    parts = dict.fromkeys(("surprise", "assumption", "change", "signal"), "Something.")
    in_a_month = datetime.now(UTC).date() + timedelta(days=30)
    async with team.working():
        await team.start(launch=None)
        await team.reviews.debrief(team.id, review_on=in_a_month, **parts)
        team.id = team.review.last(events.Debriefed).debrief_id
        before = await team.until(lambda review: review.all(events.Resumed))
        await team.reviews.cancel(team.id, "Dropped.")
        await team.handle.result()
    restore()
    await healing.recover(team.client, team.settings)
    assert (team.review.occasions, team.review.pin.by) == (before.occasions, before.pin.by)

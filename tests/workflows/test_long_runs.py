"""A run with a long history continues as new: soon if told to, and at its real limit."""

import asyncio
from datetime import timedelta

import pytest

from impact_review.review import events
from impact_review.review.agenda import tasks
from tests.support.plans import OWNER, run_sql


@pytest.mark.parametrize("limit", [60, pytest.param(None, marks=pytest.mark.slow)])
async def test_a_long_wait_carries_on_in_a_new_run(team, shorten_runs, monkeypatch, limit):
    shorten_runs(limit)
    monkeypatch.setattr(tasks, "BETWEEN_LOOKS", timedelta(milliseconds=1))
    run_sql(team.warehouse, "CREATE TABLE exposures (at)")
    async with team.working():
        await team.start(launch=None, launch_when="SELECT min(at) FROM exposures")
        await team.until(lambda review: review.last_look)
        first = (await team.handle.describe()).run_id
        while (await team.handle.describe()).run_id == first:
            await asyncio.sleep(0.2)
    assert len(team.review.all(events.Looked)) == 1


@pytest.mark.parametrize(
    ("limit", "signals", "refused"),
    [(60, 20, 18), pytest.param(None, 170, 153, marks=pytest.mark.slow)],
)
async def test_a_long_history_continues_as_new_and_loses_no_signal(
    team, shorten_runs, limit, signals, refused
):
    shorten_runs(limit)
    async with team.working():
        await team.start(launch=None, checkpoints=[7])
        first_run = (await team.handle.describe()).run_id
        for number in range(signals):
            await team.handle.signal(
                "launch" if number % 10 else "note", {"by": OWNER, "text": f"{number}"}
            )
        await team.until(lambda review: len(review.all(events.Refused)) == refused)
        await team.reviews.launch(team.id, "2026-03-05")
        await team.until_asked()
        assert (await team.handle.describe()).run_id != first_run
        notes = [each.text for each in team.review.all(events.Noted)]
        assert notes == [f"{n}" for n in range(0, signals, 10)]
        assert (await team.reviews.decide(team.id, "keep", "Fine.")).changed
    assert team.review.all(events.Resumed) == []


@pytest.mark.slow
async def test_long_notes_do_not_grow_what_a_run_carries_on_with(working):
    await working.start(launch=None)
    for number in range(130):
        await working.reviews.note(working.id, f"{number} " + "я" * 9_800)
    history = await working.handle.fetch_history()
    started = history.events[0].workflow_execution_started_event_attributes
    assert started.continued_execution_run_id
    assert started.input.ByteSize() < 200_000
    await working.reviews.launch(working.id, "2026-03-05")
    assert len((await working.until_asked()).all(events.Noted)) == 130

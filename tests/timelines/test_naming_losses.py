"""What a review says when an older ledger is restored under its run."""

import json
import sqlite3
from contextlib import closing

import pytest

from impact_review.review import events
from impact_review.review.reports.timeline import describe
from tests.support.plans import OWNER, REVIEWER


def copy_database(source, target):
    with closing(sqlite3.connect(source)) as old, closing(sqlite3.connect(target)) as new:
        old.backup(new)


@pytest.fixture
async def restore(driver):
    """To a backup that holds the pin and one note."""
    ledger, backup = driver.settings.home / "ledger.db", driver.folder / "backup.db"
    await driver.start(launch=None)
    await driver.reviews.note(driver.id, "Kept.")
    copy_database(ledger, backup)
    return lambda: copy_database(backup, ledger)


async def amend_and_note(driver, notes):
    await driver.reviews.amend(driver.plan(launch=None, hypothesis="More."), "Sharper.")
    for number in range(notes):
        await driver.reviews.note(driver.id, f"Note {number}.")


async def loss_told(driver):
    await driver.reviews.note(driver.id, "After the restore.")
    (lost,) = driver.review.all(events.Lost)
    return describe(lost, driver.review)


async def test_an_amendment_is_named_however_many_notes_followed_it(driver, restore):
    await amend_and_note(driver, 11)
    restore()
    driver.ledger.apply(driver.id, events.Noted(by=OWNER, text="Before the run noticed."))
    told = await loss_told(driver)
    assert "amended and noted (11 times)" in told
    assert "under the earlier plan" in told


async def test_no_kind_is_left_out_of_a_long_list(driver, restore):
    await driver.reviews.launch(driver.id, "2099-03-05")
    await driver.reviews.extend(driver.id, 60, "Longer.")
    await driver.reviews.early_read(driver.id, "Fine.")
    await driver.reviews.snooze(driver.id, "Too soon.")
    await driver.reviews.reassign(driver.id, REVIEWER, "Away.")
    await driver.reviews.send(driver.id, "extend", day=90, reason="More.", by=REVIEWER)
    await driver.reviews.note(driver.id, "Hm.")
    await driver.reviews.launch(driver.id, "2099-03-06", reason="Slipped.")
    restore()
    named = "launched, extended (2 times), early read, refused, reassigned, noted and launch moved"
    assert named in await loss_told(driver)


async def test_a_run_from_an_earlier_release_says_how_much_it_cannot_name(driver, restore):
    await amend_and_note(driver, 13)
    seen = driver.client.runs[driver.id].step.seen
    assert len(json.dumps(seen)) < 1000
    del seen["counts"]
    restore()
    assert "amended, noted (11 times) and up to 3 earlier events" in await loss_told(driver)


async def test_a_second_restore_does_not_hide_what_the_first_one_lost(driver, restore):
    await amend_and_note(driver, 2)
    restore()
    await loss_told(driver)
    restore()
    assert "a backup: noted (3 times) and amended, up to" in await loss_told(driver)

"""A ledger restored from a backup, under runs that may know more than it does."""

import pytest
from temporalio.client import Client

from impact_review.client import healing
from impact_review.delivery.slack.posting import Posting
from impact_review.errors import LedgerError
from impact_review.review import events
from impact_review.review.agenda.outbox import Outbox
from tests.support.backups import Backup
from tests.support.team import eventually
from tests.support.temporal import TemporalServer
from tests.upgrades.record import history_at_rest


@pytest.fixture
def backup(in_slack, monkeypatch):
    # A worker's first comparison with Temporal is what notices most restores.
    monkeypatch.setattr(healing, "_SECONDS_BEFORE_THE_FIRST", 0.5)
    return Backup(in_slack)


def briefs_in(slack):
    titles = (
        each["text"].removeprefix("Rehearsal · ").partition(" · ")[0] for each in slack.messages
    )
    return [each for each in titles if each.startswith("Day ")]


@pytest.mark.slow
@pytest.mark.parametrize("terminated", [False, True])
async def test_a_decision_queued_during_a_restore_is_recorded_after_its_lost_brief(
    in_slack, backup, slack, terminated
):
    async with in_slack.working():
        await backup.take_after_starting(rehearse=0.1, watch=False)
        await in_slack.until_asked()
    assert (await in_slack.impatient.decide(in_slack.id, "keep", "Fine.")).status == "queued"
    if terminated:
        await in_slack.handle.terminate()
    backup.restore()
    async with in_slack.working():
        await in_slack.until(lambda review: review.decision and not Outbox(review).pending)
    assert "briefed" in in_slack.review.last(events.Lost).kinds
    assert [each.day for each in in_slack.briefs] == [7, 30]
    assert (
        sum("Day 30 · " in each["text"] for each in slack.messages if "needed" in each["text"]) == 1
    )


async def test_a_post_that_only_slack_remembers_is_not_repeated(
    in_slack, backup, slack, monkeypatch
):
    prepare, send = Posting.prepare, Posting.send

    def after_a_backup(posting):
        backup.take()
        return prepare(posting)

    def with_no_word_to_the_run(posting):
        sent = send(posting)
        if isinstance(posting.event, events.Briefed):
            raise LedgerError("The ledger is down.")
        return sent

    with monkeypatch.context() as patch:
        patch.setattr(Posting, "prepare", after_a_backup)
        patch.setattr(Posting, "send", with_no_word_to_the_run)
        async with in_slack.working():
            await in_slack.start(checkpoints=[7])
            await eventually(lambda: briefs_in(slack))
    backup.restore()
    async with in_slack.working():
        review = await in_slack.until_asked()
    assert (briefs_in(slack), review.all(events.Lost)) == (["Day 7"], [])


@pytest.mark.slow
async def test_no_brief_is_repeated_when_temporal_has_lost_the_run_too(
    in_slack, backup, slack, tmp_path
):
    async with in_slack.working():
        await backup.take_after_starting(rehearse=0.3, watch=False, checkpoints=[7])
        await in_slack.until_asked()
    backup.restore()
    with TemporalServer(tmp_path / "another") as server:
        in_slack.client = await Client.connect(server.address)
        async with in_slack.working():
            review = await in_slack.until_asked()
    assert review.all(events.Lost) == []
    assert briefs_in(slack) == ["Day 7"]


async def test_a_run_that_waits_for_a_person_says_what_was_lost_unprompted(in_slack, backup):
    async with in_slack.working():
        await backup.take_after_starting(launch=None)
        await in_slack.reviews.launch(in_slack.id, "2099-03-05")
        await in_slack.until(lambda review: not Outbox(review).pending)
        await history_at_rest(in_slack.handle)
    backup.restore()
    async with in_slack.working():
        review = await in_slack.until(lambda review: review.all(events.Lost))
    assert [each.kinds for each in review.all(events.Lost)] == [("launched",)]


@pytest.mark.slow
async def test_a_second_restore_does_not_silence_what_the_first_lost(in_slack, backup, monkeypatch):
    monkeypatch.setattr(healing, "SECONDS_BETWEEN_ROUNDS", 1)
    async with in_slack.working():
        await backup.take_after_starting(launch=None)
        await in_slack.reviews.cancel(in_slack.id, "Dropped.")
        await in_slack.handle.result()
    for _ in range(2):
        backup.restore()
        async with in_slack.working():
            await in_slack.until(
                lambda review: any(each.kinds == ("cancelled",) for each in review.all(events.Lost))
            )
            await history_at_rest(in_slack.handle)
    assert in_slack.review.ending is None


async def test_a_lost_refusal_is_reported_though_it_was_not_the_last_event(in_slack, backup):
    async with in_slack.working():
        await backup.take_after_starting(launch=None)
        await in_slack.handle.signal("decide", {"decision": "perhaps"})
        await in_slack.until(lambda review: review.all(events.Refused))
        await in_slack.reviews.note(in_slack.id, "Something later.")
        await history_at_rest(in_slack.handle)
    backup.restore()
    async with in_slack.working():
        review = await in_slack.until(lambda review: review.all(events.Lost))
    assert [each.kinds for each in review.all(events.Lost)] == [("refused", "noted")]

"""A ledger restored from a backup, under a run that knows more than it does."""

from impact_review.review import events
from impact_review.review.agenda.outbox import Outbox
from tests.support.backups import Backup


async def test_after_a_restore_the_review_carries_on_and_says_what_was_lost(posting, slack):
    backup = Backup(posting)
    await backup.take_after_starting(launch=None)
    await posting.reviews.amend(posting.plan(launch=None, hypothesis="More."), "Sharper.")
    await posting.until(lambda review: not Outbox(review).pending)
    backup.restore()
    posting.configure()
    await posting.reviews.launch(posting.id, "2026-03-05")
    review = await posting.until_asked()
    assert [each.kinds for each in review.all(events.Lost)] == [("amended",)]
    assert "restoring a backup: amended" in str(slack.messages)
    titles = (each["text"].partition(" · ")[0] for each in slack.messages)
    assert [each for each in titles if each.startswith("Day ")] == ["Day 7", "Day 30"]

"""A team that has only mail is told all that a team in Slack is."""

import re
from datetime import UTC, datetime, timedelta
from html import unescape

import pytest

from impact_review.review import events
from impact_review.review.agenda.outbox import Outbox
from tests.support.board import asked
from tests.support.history import played
from tests.support.ledgers import close
from tests.support.mail import part
from tests.support.plans import HEAD, INVITES, OUTSIDER, OWNER, REVIEWER, TICKETS, day, run_sql

# The others are announced always or never.
# So is `undelivered`, but not to everyone: see test_lasting_faults.py.
SOMETIMES_ANNOUNCED = {
    *("launched", "launch_noticed", "looked_for_launch", "postponed", "lost"),
    *("alerted", "alert_ended", "unseen", "seen_again"),
}
ASKS = {"reminded", "nudged"}


@pytest.fixture
def driver(driver, mailbox, slack):
    driver.use_slack(slack, slack_app_token=None, notify=["slack", "email"], **mailbox.settings)
    return driver


def sent(review, destination):
    return list(filter(Outbox(review, destination).deliveries_of, review.events))


def words(text):
    return " ".join(re.findall(r"[\w%]+", unescape(text))).lower()


def both_parts(message):
    return words(part(message, "plain")), words(re.sub("<[^>]*>", " ", part(message, "html")))


def lines_of(message):
    """Without Slack's mentions, links, emoji and buttons."""
    for block in message["blocks"]:
        if block["type"] != "actions":
            for each in block.get("elements") or [block["text"]]:
                text = re.sub("<[^>]*>|:warning:", "", each["text"])
                yield from filter(words, text.splitlines())


def assert_says_as_much(mail, message, but=()):
    lines = [each for each in lines_of(message) if not each.startswith(but)]
    assert lines
    # The two lay a line's phrases out differently.
    phrases = [words(it) for line in lines for it in re.split(r"[*·]|[:.,] ", line)]
    for text in both_parts(mail):
        assert [each for each in phrases if each not in text] == []


async def every_command(driver):
    reviews, name = driver.reviews, driver.id
    await driver.start(launch=None, on=day(-40), watch=False)
    await driver.play_to(day(1))
    for when, command in [
        (1, lambda: reviews.launch(name, day(-1))),
        (1, lambda: reviews.undo_launch(name, "Not yet.")),
        (1, lambda: reviews.launch(name, day(0))),
        (1, lambda: reviews.launch(name, day(1), reason="Wrong day.")),
        (9, lambda: reviews.early_read(name, "Promising.")),
        (9, lambda: reviews.note(name, "Support is quiet.")),
        (9, lambda: reviews.amend(driver.plan(launch=None, watch=False, title="New"), "Renamed.")),
        (34, lambda: reviews.snooze(name, "Away.", days=2)),
        (34, lambda: reviews.extend(name, 45, "Too soon.")),
        (35, lambda: reviews.rollback(name, "It broke.", at=day(35))),
        (37, lambda: reviews.decide(name, "reconsider", "It did not last.")),
    ]:
        await driver.play_to(day(when))
        assert (await command()).changed


async def changing_hands(driver):
    await driver.start(launch=None, reviewers=[REVIEWER, OWNER])
    await driver.reviews.reassign(driver.id, OUTSIDER, "Moved teams.")
    driver.ledger.apply(
        driver.id, events.HandedOver(by=OWNER, old=HEAD, to="new@example.com", reason="Left.")
    )
    await driver.reviews.cancel(driver.id, "Dropped.")


async def troubles(driver):
    run_sql(driver.warehouse, "CREATE TABLE flags (at)")
    await driver.start(launch=None, launch_when="SELECT min(at) FROM flags", on=day(-1))
    run_sql(driver.warehouse, "DROP TABLE flags")
    await driver.until(lambda review: review.broken_queries)
    seal = driver.review.sealed.seal
    for event in (
        events.LaunchNoticed(by="impact-review", when=day(1)),
        events.Deactivated(person=HEAD, admins=()),
        events.Lost(kinds=("noted",), seal=seal, until=driver.now),
    ):
        driver.ledger.apply(driver.id, event)
    # So that the run hears of them.
    await driver.reviews.note(driver.id, "Watch this one.")
    review = await driver.until(lambda review: review.alerts)
    (alert,), watched = review.alerts, {"seal": seal, "launch": review.launch}
    sight = watched | {"metric": alert.metric, "since": day(2)}
    for event in (
        events.AlertEnded(**watched, alert=alert, how="recovered", text="It has recovered."),
        events.Unseen(**sight, text="It cannot be seen."),
        events.SeenAgain(**sight, text="It can be seen again."),
    ):
        driver.ledger.apply(driver.id, event)
    run_sql(driver.warehouse, "ALTER TABLE invites RENAME TO gone")
    await driver.until(lambda review: review.all(events.Broke))
    run_sql(driver.warehouse, "ALTER TABLE gone RENAME TO invites")
    await driver.until(lambda review: review.all(events.Mended))
    run_sql(driver.warehouse, f"DELETE FROM invites WHERE day >= '{day(5)}'")
    await driver.until(lambda review: any(it.announce for it in review.all(events.Postponed)))


STORIES = {
    every_command: {
        *("pinned", "nudged", "launched", "launch_moved", "briefed", "early_read", "noted"),
        *("amended", "reminded", "snoozed", "extended", "rolled_back", "decided", "launch_undone"),
    },
    changing_hands: {"reassigned", "handed_over", "cancelled"},
    troubles: {
        *("looked_for_launch", "launch_noticed", "deactivated", "lost", "alerted"),
        *("alert_ended", "unseen", "seen_again", "query_broke", "query_mended", "postponed"),
    },
}


def test_the_stories_hold_every_kind_of_event_that_is_announced():
    always = {name for name, kind in events.BY_STORED_NAME.items() if kind.announced}
    assert set().union(*STORIES.values()) == always | SOMETIMES_ANNOUNCED


@pytest.mark.parametrize("story", STORIES)
async def test_the_owner_and_reviewers_are_mailed_every_event(driver, mailbox, slack, story):
    # So that both have forms to point to.
    driver.configure(board_url="https://reviews.example.com", board_actions=True)
    await story(driver)
    review = await driver.settle()
    posted = sent(review, "slack")
    assert {each.type for each in posted} >= STORIES[story]
    assert sent(review, f"mailto:{OWNER}") == posted
    # A reminder goes only to those whom it asks.
    news = [each for each in posted if each.type not in ASKS]
    assert sent(review, f"mailto:{REVIEWER}") == news
    assert len(mailbox.of(REVIEWER)) == len(news)
    for event, message, mail in zip(posted, slack.messages, mailbox.of(OWNER), strict=True):
        if event.type not in ("pinned", "briefed", "reminded"):
            assert_says_as_much(mail, message)


async def test_the_pin_says_all_that_it_does_in_slack(driver, mailbox, slack):
    close(driver.ledger, "earlier", reason="Nobody saw the checklist.")
    run_sql(driver.warehouse, "UPDATE invites SET numerator = 200 + 60 * (rowid / 20 % 2)")
    small = INVITES | {"expect": {"rise": "0.1pp"}}
    await driver.start(launch=None, metrics=[small, TICKETS], questions=["Do admins mind?"])
    await driver.settle()
    (message,), (mail,) = slack.messages, mailbox.of(OWNER)
    for said in (":warning:", "Do admins mind?", "Nobody saw the checklist.", "Guardrail", "seal"):
        assert said in str(message["blocks"])
    assert_says_as_much(mail, message)


async def test_a_reminder_says_all_that_it_does_in_slack(driver, mailbox, slack):
    await driver.start()
    await driver.until(lambda review: review.all(events.Reminded))
    await driver.settle()
    message, mail = slack.messages[-1], mailbox.of(OWNER)[-1]
    for said in ("has waited", "expected 25%", "Cannot tell"):
        assert said in str(message["blocks"])
    assert_says_as_much(mail, message, but="The whole brief is earlier in this channel")


@pytest.mark.parametrize("days_waiting", [3, 12])
async def test_escalate_to_hears_only_its_reminders_and_then_the_ending(
    driver, mailbox, days_waiting
):
    await driver.start(checkpoints=[7])
    await driver.play_to(datetime.now(UTC) + timedelta(days=days_waiting))
    await driver.reviews.note(driver.id, "Still thinking.")
    await driver.reviews.snooze(driver.id, "Away.", days=1)
    await driver.reviews.decide(driver.id, "keep", "It worked.")
    review = await driver.settle()
    theirs = [each for each in review.all(events.Reminded) if HEAD in each.to]
    assert bool(theirs) == (days_waiting > 7)
    expected = ["Reminder"] * len(theirs) + ["Decided"] * bool(theirs)
    assert mailbox.subjects(HEAD) == [f"{each} · New checklist" for each in expected]


async def test_escalate_to_who_becomes_the_owner_gets_the_pin_and_brief_but_no_old_talk(
    driver, mailbox
):
    await driver.start()
    await driver.settle()
    await driver.reviews.note(driver.id, "Old talk.")
    await driver.reviews.reassign(driver.id, HEAD, "Yours now.")
    await driver.reviews.note(driver.id, "New talk.")
    await driver.settle()
    expected = ("Pinned", "Day 30", "Reassigned", "Noted")
    assert mailbox.subjects(HEAD) == [f"{each} · New checklist" for each in expected]
    assert "New talk." in part(mailbox.of(HEAD)[-1], "plain")


def test_a_note_that_an_earlier_release_stored_is_not_mailed_now():
    review = played(
        asked(notify=["slack", "email"]), events.Noted(by=OWNER, text="Old."), edition=1
    )
    review = played(review, events.Noted(by=OWNER, text="New."))
    review = played(review, events.Decided(by=OWNER, decision="keep", reason="Fine."), edition=1)

    def notes(destination):
        return [it.text for it in Outbox(review, destination).pending if it.type == "noted"]

    assert notes("slack") == ["Old.", "New."]
    for person in (OWNER, REVIEWER):
        assert notes(f"mailto:{person}") == ["New."]
        # That release mailed decisions, so one that it left unsent is still owed.
        assert review.decision in Outbox(review, f"mailto:{person}").pending

"""Days of a mail server that misbehaves."""

from datetime import timedelta

import pytest

from impact_review.delivery.mail import server
from impact_review.delivery.mail.mailing import Mailing
from impact_review.ledger.listing import backlog, needing_care
from impact_review.review import events
from impact_review.review.reports.timeline import story
from tests.support.mail import part
from tests.support.plans import HEAD, OWNER, REVIEWER

PINNED, NOTED, NOTICE = (f"{it} · New checklist" for it in ("Pinned", "Noted", "Needs attention"))


@pytest.fixture
def driver(driver, mailbox):
    driver.configure(notify="email", **mailbox.settings)
    return driver


async def wait(driver, **time):
    return await driver.play_to(driver.now + timedelta(**time))


@pytest.mark.parametrize("fault", ["drops", "garbles", "stalls"])
async def test_an_unconfirmed_message_goes_three_times_and_later_mail_follows(
    driver, mailbox, monkeypatch, fault
):
    if fault == "stalls":
        monkeypatch.setattr(server, "TIMEOUT", timedelta(seconds=1))
    setattr(mailbox, fault, 4)
    await driver.start(launch=None, reviewers=[])
    await driver.reviews.note(driver.id, "Later.")
    review = await wait(driver, days=3)
    assert mailbox.subjects(OWNER) == [PINNED] * 3 + [NOTED] * 2
    assert sum("never confirmed" in line for _, line in story(review)) == 1
    assert backlog(driver.ledger.database)[0] == 0


@pytest.mark.parametrize(
    ("fault", "how"),
    [("hangs_up_at", "MAIL"), ("hangs_up_at", "DATA"), ("data_refusal", "451 Try later")],
)
async def test_a_server_that_took_nothing_uses_up_no_copies(driver, mailbox, fault, how):
    setattr(mailbox, fault, how)
    await driver.start(launch=None, reviewers=[])
    assert len((await wait(driver, seconds=30)).all(events.Undelivered)) > 3
    setattr(mailbox, fault, None)
    mailbox.drops = 100
    await wait(driver, hours=2)
    assert mailbox.subjects(OWNER) == [PINNED] * 3


async def test_our_own_error_uses_up_no_copies(driver, mailbox, monkeypatch):
    await driver.start(launch=None, reviewers=[])
    with monkeypatch.context() as broken:
        broken.setattr(Mailing, "_message", None)
        assert len((await wait(driver, seconds=30)).all(events.Undelivered)) > 3
    await wait(driver, minutes=5)
    assert mailbox.subjects(OWNER) == [PINNED]


async def test_the_others_are_told_once_of_a_refused_address(driver, mailbox, slack):
    def posted():
        return sum(f"not reaching {OWNER}" in each["text"] for each in slack.messages)

    mailbox.refusals[OWNER] = "550 No such user"
    driver.use_slack(slack, notify=["slack", "email"])
    await driver.start(launch=None)
    await driver.reviews.note(driver.id, "Later.")
    first_day = await wait(driver, days=1)
    assert len(first_day.all(events.Undelivered)) <= 8
    assert len((await wait(driver, days=2)).events) - len(first_day.events) <= 16
    assert mailbox.subjects(REVIEWER) == [PINNED, NOTED, NOTICE]
    (notice,) = mailbox.of(HEAD)
    for said in ("550 No such user", f"impact-review handover {OWNER} NEW"):
        assert said in part(notice, "plain")
    assert posted() == 1

    mailbox.refusals.clear()
    await wait(driver, hours=6)
    assert mailbox.subjects(OWNER) == [PINNED, NOTED]

    mailbox.refusals[OWNER] = "550 No such user"
    await driver.reviews.note(driver.id, "Later still.")
    await wait(driver, hours=2)
    assert (posted(), len(mailbox.of(HEAD))) == (2, 2)


async def test_a_refusal_of_the_whole_message_is_told_too(driver, mailbox, slack):
    mailbox.data_refusal = "550 Unverified sender"
    driver.use_slack(slack, notify=["slack", "email"])
    await driver.start(launch=None, reviewers=[], escalate_to=None)
    await wait(driver, days=1)
    assert sum("550 Unverified sender" in each["text"] for each in slack.messages) == 1


async def test_a_full_mailbox_is_waited_for_quietly(driver, mailbox):
    mailbox.refusals[OWNER] = "452 Over quota"
    await driver.start(launch=None)
    await wait(driver, minutes=1)
    assert mailbox.subjects(REVIEWER) == [PINNED]


@pytest.mark.parametrize("channel", ["email", "slack"])
async def test_a_closed_review_that_gave_up_needs_no_more_care(driver, mailbox, slack, channel):
    mailbox.refusals[OWNER] = "550 No such user"
    driver.use_slack(slack, notify=[channel])
    await driver.start(launch=None, reviewers=[], channel="#nowhere")
    await driver.reviews.cancel(driver.id, "Dropped.")
    second_day = await wait(driver, days=2)
    assert len((await wait(driver, days=4)).events) - len(second_day.events) <= 32
    database = driver.ledger.database
    assert (len(needing_care(database)), backlog(database)[0]) == (1, 2)
    review = await wait(driver, days=2)
    assert (needing_care(database), backlog(database)[0]) == ([], 0)
    assert story(review)[-1][1].startswith("Not delivered")

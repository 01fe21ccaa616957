import re
from datetime import UTC, datetime, timedelta

import pytest

from impact_review.charts import layout as chart_layout
from impact_review.delivery.mail import server
from impact_review.review.agenda.outbox import Outbox, outboxes
from tests.support.mail import in_classic_outlook, part
from tests.support.plans import HEAD, INVITES, OUTSIDER, OWNER, REVIEWER, write_table
from tests.support.team import eventually

THREAD = [f"{each} · New checklist" for each in ("Pinned", "Day 7", "Day 30")]
MARKUP = "<img src=x id=planted> =?utf-8?q?Bcc?= é"


@pytest.fixture
def team(team, mailbox):
    team.configure(notify="email", board_url="https://board.example.com", **mailbox.settings)
    return team


@pytest.fixture
def driver(driver, mailbox):
    driver.configure(notify="email", board_url="https://board.example.com", **mailbox.settings)
    return driver


def all_sent(review):
    return review.decision_asked and not any(each.pending for each in outboxes(review))


async def test_each_person_gets_one_thread_with_charts_drawn_once(driver, mailbox, monkeypatch):
    drawn, lay_out = [], chart_layout.lay_out
    monkeypatch.setattr(chart_layout, "lay_out", lambda it: drawn.append(it) or lay_out(it))
    driver.configure(charts=True)
    await driver.start(metrics=[INVITES])
    await driver.until(all_sent)
    await driver.reviews.note(driver.id, "Support is quiet.")
    await driver.reviews.decide(driver.id, "keep", "It worked.")
    await driver.until(lambda review: review.ending and all_sent(review))
    for person in (OWNER, REVIEWER):
        assert mailbox.subjects(person) == [
            *THREAD,
            "Noted · New checklist",
            "Decided · New checklist",
        ]
        pin, *replies = mailbox.of(person)
        assert {each["In-Reply-To"] for each in replies} == {pin["Message-ID"]}
    assert mailbox.of(HEAD) == []
    assert len({message["Message-ID"] for _, message in mailbox.received}) == 10
    assert len(drawn) == 2
    assert not (driver.settings.home / "briefs").exists()
    brief = mailbox.of(OWNER)[2]
    (chart,) = (each for each in brief.walk() if each.get_content_type() == "image/png")
    assert chart.get_content_disposition() == "inline"
    assert f'src="cid:{chart["Content-ID"].strip("<>")}"' in part(brief, "html")
    for text in (part(brief, "plain"), part(brief, "html")):
        # 300 in 1,000 for 7 days, and 220 for 23.
        assert "23.9%" in text
        assert f"https://board.example.com/reviews/{driver.id}" in text
        assert "Decision needed" in text


async def test_markup_stays_text_in_headers_and_both_parts(driver, mailbox):
    await driver.start(title=MARKUP, hypothesis=MARKUP, metrics=[INVITES | {"title": MARKUP}])
    await driver.until(all_sent)
    await driver.reviews.decide(driver.id, "keep", f"{MARKUP}\nBcc: {OUTSIDER}\n.\nQUIT")
    await driver.settle()
    assert len(mailbox.of(OWNER)) == 4
    for message in mailbox.of(OWNER):
        assert str(message["Subject"]).replace("\u200b", "").endswith(f" · {MARKUP}")
        assert "Bcc" not in message
        assert "<img" not in part(message, "html")
        assert MARKUP in part(message, "plain")
    assert "QUIT" in part(mailbox.of(OWNER)[-1], "plain")


async def test_a_stalled_reply_is_sent_again_under_the_same_id(driver, mailbox, monkeypatch):
    monkeypatch.setattr(server, "TIMEOUT", timedelta(seconds=1))
    mailbox.stalls = 1
    await driver.start(reviewers=[])
    await driver.until(all_sent)
    first, again, *_ = mailbox.of(OWNER)
    assert first["Message-ID"] == again["Message-ID"]
    assert list(dict.fromkeys(mailbox.subjects(OWNER))) == THREAD


async def test_a_refused_person_holds_up_neither_others_nor_slack(
    driver, mailbox, slack, ledger_cli
):
    mailbox.refusals[REVIEWER] = "550 No such user"
    driver.use_slack(slack, notify=["slack", "email"])
    await driver.start()
    await driver.until(lambda review: review.decision_asked and not Outbox(review, "slack").pending)
    await driver.settle()
    assert sorted(mailbox.subjects(OWNER)) == sorted([*THREAD, "Needs attention · New checklist"])
    assert "decision needed" in slack.messages[-1]["text"]
    assert f"refused {REVIEWER} (550 No such user)" in (await ledger_cli("list")).words


async def test_slack_that_fails_does_not_hold_up_mail(driver, mailbox, slack):
    driver.use_slack(slack, notify=["slack", "email"])
    await driver.start(channel="#nowhere")
    await driver.settle()
    assert mailbox.subjects(OWNER) == THREAD
    assert len(Outbox(driver.review, "slack").pending) == 3


async def test_a_new_owner_gets_the_pin_and_the_brief_to_act_on(driver, mailbox):
    await driver.start()
    await driver.until(all_sent)
    await driver.reviews.note(driver.id, "Old talk.")
    await driver.reviews.early_read(driver.id, "More old talk.")
    await driver.reviews.reassign(driver.id, OUTSIDER, "Moved teams.")
    await driver.until(lambda review: review.owner == OUTSIDER and all_sent(review))
    assert mailbox.subjects(OUTSIDER) == [THREAD[0], THREAD[2], "Reassigned · New checklist"]


async def test_a_stalled_server_is_waited_for_only_once(team, mailbox, slack, monkeypatch):
    monkeypatch.setattr(server, "TIMEOUT", timedelta(seconds=5))
    mailbox.stalls = 100
    team.use_slack(slack, notify=["slack", "email"])
    async with team.working():
        await team.start(reviewers=[REVIEWER, OUTSIDER])
        await eventually(lambda: any("decision needed" in it["text"] for it in slack.messages))
        assert len(mailbox.received) == 1


async def test_an_alert_is_mailed(driver, mailbox):
    today = datetime.now(UTC).date()
    rows = [(today - timedelta(n), 400 if n < 3 else 100) for n in range(1, 200)]
    write_table(driver.warehouse, "tickets", ["day", "value"], rows)
    await driver.start(launch=today - timedelta(3), read_at="00:00")
    await driver.settle()
    _, alert = mailbox.of(OWNER)
    assert alert["Subject"] == "Guardrail alert · New checklist"
    assert "400" in part(alert, "plain")


async def test_a_reminder_reaches_those_who_are_asked(driver, mailbox):
    await driver.start(rehearse=0.05, checkpoints=[7], reviewers=[])
    await driver.until(lambda review: mailbox.of(HEAD))
    (reminder,) = mailbox.of(HEAD)
    assert reminder["Subject"] == "Rehearsal · Reminder · New checklist"
    assert f"impact-review decide {driver.id} keep" in part(reminder, "plain")


async def test_doctor_checks_the_server(team, mailbox, cli, monkeypatch):
    monkeypatch.setenv("IMPACT_REVIEW_NOTIFY", "email")
    assert "Mail needs both" in (await cli("doctor")).words
    for name, value in mailbox.settings.items():
        monkeypatch.setenv(f"IMPACT_REVIEW_{name.upper()}", value)
    assert "takes mail from reviews@example.com" in (await cli("doctor")).words
    mailbox.data_refusal = "550 Unverified sender"
    assert "(550 Unverified sender)" in (await cli("doctor", "--mail-to", OWNER)).words


async def test_ids_are_not_encoded_however_long_the_senders_domain(driver, mailbox):
    driver.configure(mail_from=f"reviews@{'long.' * 14}example.com", charts=True)
    await driver.start(metrics=[INVITES], reviewers=[], checkpoints=[7])
    await driver.settle()
    assert mailbox.threads(OWNER) == [THREAD[:2]]


async def test_threads_are_as_the_docs_say_in_gmail_and_through_ses(driver, mailbox):
    mailbox.replaces_ids = True
    await driver.start(reviewers=[])
    await driver.settle()
    assert mailbox.threads(OWNER) == [THREAD[:1], THREAD[1:]]
    assert mailbox.threads(OWNER, as_gmail=True) == [[each] for each in THREAD]


async def test_classic_outlook_keeps_the_width_the_lines_and_the_button(driver, mailbox):
    await driver.start(launch=None, reviewers=[])
    await driver.reviews.note(driver.id, "One.\n<b>Two.")
    await driver.settle()
    html = in_classic_outlook(part(mailbox.of(OWNER)[-1], "html"))
    assert '<table role="presentation" width="640"' in html
    assert "One.<br>&lt;b&gt;Two." in html
    assert re.search(r'<td bgcolor[^>]*padding[^>]*><a href="https://board', html)

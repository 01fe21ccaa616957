"""Putting a mistake right on the board. tests/engines plays the same in a browser."""

import re
from contextlib import nullcontext
from datetime import timedelta
from functools import partial
from html import unescape
from html.parser import HTMLParser

import pytest

from impact_review import Settings
from impact_review.frontends.board import review_page
from impact_review.frontends.flows.plan_questions import Names
from impact_review.frontends.new_review.questions import USE
from tests.frontends.board.conftest import HEADER
from tests.frontends.board.test_actions import Visitor
from tests.frontends.board.test_new_reviews import ACTIONS
from tests.frontends.corrections import CORRECTIONS, NPS
from tests.frontends.launches import LAUNCHES
from tests.support.board import served, words
from tests.support.driver import DrivenRuns
from tests.support.library import answers_for, write_library
from tests.support.plans import INVITES, OUTSIDER, OWNER, REVIEWER, TICKETS, run_sql
from tests.support.product import from_today, write_product


class Fields(HTMLParser):
    """What a browser would post."""

    def __init__(self, page):
        super().__init__()
        self.values, self._textarea = {}, None
        self.feed(page.text)

    def handle_starttag(self, tag, attributes):
        given = dict(attributes)
        self._textarea = given["name"] if tag == "textarea" else None
        if tag == "input" and (
            given.get("type") not in ("radio", "checkbox") or "checked" in given
        ):
            self.values[given["name"]] = given["value"]

    def handle_data(self, data):
        if self._textarea:
            self.values[self._textarea], self._textarea = data.strip(), None


class OnTheBoard(Visitor):
    def __init__(self, team, board, address):
        super().__init__(board, address)
        self.team = team

    async def open(self, label):
        page = await self.get(f"/reviews/{self.team.id}")
        (path,) = re.findall(f'href="\\.\\.([^"]*)">{label}<', page.text)
        self.page = await self.get(path)
        return words(self.page)

    async def send(self, **answers):
        self.page = await self.post(self.page, Fields(self.page).values | answers)
        if self.page.status_code == 303:
            self.page = await self.get(self.page.url.join(self.page.headers["location"]))
        assert "impact-review " not in words(self.page)
        return words(self.page)

    change = confirm = send

    async def typed(self, name):
        return Fields(self.page).values[name]


@pytest.fixture
def user(driver, monkeypatch):
    monkeypatch.setattr(
        "impact_review.frontends.board.actions.connect", lambda settings: nullcontext(driver.client)
    )
    monkeypatch.setattr("impact_review.client.reviews.Runs", DrivenRuns)
    if not driver.settings.library.exists():
        driver.configure(library=write_library(driver.folder / "metrics"))
    driver.configure(**ACTIONS)
    with served(driver.settings) as board:
        board.auth = ("anyone", ACTIONS["board_token"])
        yield partial(OnTheBoard, driver, board)


@pytest.mark.parametrize("correct", CORRECTIONS)
async def test_it_is_put_right(driver, user, correct):
    await correct(driver, user)


async def test_a_launch_that_was_marked_meanwhile_asks_for_a_reason(driver, user):
    await driver.start(launch=None)
    owner = user(OWNER)
    await owner.open("Mark the launch")
    await driver.reviews.launch(driver.id, "2026-03-09")
    shown = await owner.send(at="2026-03-05")
    assert ("The launch stands at 9 March" in shown, "No change" in shown) == (True, False)
    assert (await owner.typed("at"), owner.page.status_code) == ("2026-03-05", 400)
    assert "would change nothing" in await owner.send(at="2026-03-09", reason="Sure.")


async def test_a_mistyped_address_locks_nobody_out(driver, user):
    await driver.start(reviewers=[], escalate_to=None)
    owner = user(OWNER)
    await owner.open("Hand over")
    assert "is not a whole address" in await owner.send(to="sam@exmaple", reason="Moving.")
    assert "address at exmaple.com" in await owner.send(to="sam@exmaple.com")
    await owner.confirm()
    await owner.open("Hand over")
    await owner.send(to="sma@example.com", reason="Still wrong.")
    await owner.open("Hand over")
    await owner.send(to=OUTSIDER, reason="Right.")
    await driver.reviews.note(driver.id, "Mine now.", by=OUTSIDER)
    late = await driver.reviews.reassign(driver.id, OWNER, "Back.", by=OWNER)
    assert (late.status, driver.review.owner) == ("refused", OUTSIDER)


async def test_an_amendment_keeps_a_hand_over_and_says_whose_change_it_undoes(driver, user):
    await driver.start()
    await driver.reviews.reassign(driver.id, OUTSIDER, "Moving.")
    reviewer = user(REVIEWER)
    await reviewer.open("Amend the plan")
    assert "has been replaced since" in await reviewer.send(owner=OWNER, reason="Back.")
    renamed = driver.review.plan.model_copy(update={"title": "Renamed"})
    await driver.reviews.amend(renamed, "Clearer.", by=OUTSIDER)
    assert f"undoes a change by {OUTSIDER}" in await reviewer.send(owner=OUTSIDER, last_day="45")
    await reviewer.change(title="Renamed")
    await reviewer.confirm()
    review = driver.review
    assert (review.owner, review.plan.title, review.checkpoints) == (OUTSIDER, "Renamed", [7, 45])


async def test_an_amendment_cannot_choose_the_better_brief(driver, user):
    await driver.start()
    await driver.until_asked()
    owner = user(OWNER)
    await owner.open("Amend the plan")
    assert "Day 30 has been read" in await owner.send(last_day="7", reason="Better then.")
    await driver.reviews.amend(driver.plan(checkpoints=[7]), "Better then.")
    assert (await driver.settle()).current_brief.brief.day == 30


async def test_a_planned_date_and_the_people_change_while_a_query_is_broken(driver, user):
    await driver.start(launch=str(from_today(5)))
    run_sql(driver.warehouse, "DROP TABLE tickets")
    owner = user(OWNER)
    await owner.open("Amend the plan")
    assert "That has passed" in await owner.send(launch="2026-01-09", reason="It slipped.")
    assert "Write something" in await owner.send(launch="")
    await owner.send(launch=str(from_today(9)), escalate_to="")
    assert "Read again now" not in (await owner.confirm()).partition("Actions")[0]
    assert (driver.review.dated, driver.review.escalate_to) == (from_today(9), None)


async def test_nothing_from_an_undone_launch_counts_for_the_next(driver):
    await driver.start(metrics=[INVITES, TICKETS, NPS])
    await driver.reviews.enter(driver.id, "nps", 44, day=30)
    first = await driver.until_asked()
    await driver.reviews.undo_launch(driver.id, "Another feature.")
    await driver.reviews.launch(driver.id, first.launch)
    assert not driver.review.decision_asked
    again = await driver.until_asked()
    brief = again.current_brief.brief
    assert (brief.revision, brief.metrics[2].observed.value) == (2, None)
    assert [each.metric for each in again.alerts] == ["tickets"]


async def test_the_next_attempt_outlives_the_librarys_metric(driver, user):
    await driver.start(metrics=[INVITES | {"use": "gone"}])
    await driver.reviews.cancel(driver.id, "Later.")
    owner = user(OWNER)
    await owner.open("Start the next attempt")
    assert "Before you pin it" in await owner.send()


async def test_checking_again_confirms_nothing(driver, user):
    await driver.start()
    owner = user(OWNER)
    await owner.open("Cancel the review")
    await owner.send(reason="Dropped.")
    assert "cannot be reopened" in await owner.send(again="1")
    assert driver.review.ending is None


async def test_what_is_withheld_says_why_and_a_snooze_shows_its_end(driver, user):
    await driver.start()
    await driver.until_asked()
    for _ in range(2):
        await driver.reviews.snooze(driver.id, "Away.", days=3)
    owner, end = user(OWNER), driver.now + timedelta(days=3)
    page = words(await owner.get(f"/reviews/{driver.id}"))
    assert f"snoozed until {end.day} {end:%B}" in page
    assert f"Snooze: {driver.id} has had its 2 snoozes" in page
    form = await owner.get(f"/reviews/{driver.id}/snooze")
    assert (form.status_code, "<form" in form.text) == (409, False)


async def test_only_fresh_news_has_a_banner(driver, user, monkeypatch):
    await driver.start()
    owner = user(OWNER)
    await owner.open("Add note")
    await owner.send(text="A webinar.")
    link = owner.page.url
    assert 'role="status"' in owner.page.text
    assert 'role="status"' not in (await user(REVIEWER).get(link)).text
    assert 'role="status"' not in (await owner.get(f"{link}x")).text
    monkeypatch.setattr(review_page, "_NEWS_LASTS", timedelta(seconds=-5))
    assert 'role="status"' not in (await owner.get(link)).text


async def test_links_names_and_searches_as_people_give_them(driver, user):
    await driver.start(owner="josé@example.com")
    await driver.reviews.rollback(driver.id, "It broke.", by=REVIEWER)
    jose = user("josé@example.com".encode())
    page = await jose.get(f"/reviews/{driver.id}.")
    assert (page.status_code, ">Cancel the review<" in page.text) == (200, True)
    missing = await jose.get("/reviews/nope")
    assert (missing.status_code, "impact-review " in words(missing)) == (404, False)
    for text, finds in (("josé", True), (REVIEWER, True), ("rollback", True), ("zebra", False)):
        assert ("New checklist" in words(await jose.get(f"/?q={text}"))) == finds, text


async def test_the_same_answers_twice_are_asked_about(driver, user):
    owner, answers = user(OWNER), answers_for(driver, launch="")
    await owner.post(await owner.fill("/new", **answers), answers)
    second = words(await owner.fill("/new", **answers))
    assert f"{OWNER} already has" in second
    assert "Pin a second review" in second


async def test_what_was_typed_survives_a_form_that_cannot_be_drawn(driver, user):
    owner = user(OWNER)
    form = await owner.get("/new")
    for file in (driver.folder / "metrics").iterdir():
        file.unlink()
    broken = await owner.post(form, {"hypothesis": "A long <thought>."})
    assert (broken.status_code, "A long <thought>." in unescape(broken.text)) == (503, True)


@pytest.fixture
def of_tables(driver):
    driver.configure(**write_product(driver.folder, from_today(-31)))


async def pin(owner, **answers):
    answers |= {"title": owner.team.id, "hypothesis": "It helps."}
    pinned = await owner.post(await owner.fill("/new", **answers), answers)
    assert pinned.status_code == 303, words(pinned)


async def test_a_mistyped_event_is_corrected(driver, of_tables, user):
    owner = user(OWNER)
    await pin(owner, goal=USE, amount="20%", event="exprted")
    await owner.open("Amend the plan")
    question = Names.of(driver.review.plan.primary).event
    await owner.send(**{question: "exported"}, reason="A slip.")
    await owner.confirm()
    await driver.reviews.launch(driver.id, from_today(-31))
    use = (await driver.until_asked()).current_brief.brief.metrics[0]
    assert (use.title, use.observed.value) == ("Use of exported", pytest.approx(0.3))


async def test_a_mistyped_flag_is_corrected_and_the_next_attempts_is_checked(
    driver, of_tables, user
):
    owner, launch = user(OWNER), LAUNCHES["three arms"]
    await pin(owner, **launch.answers | {"flag": "promt"})
    await owner.open("Amend the plan")
    assert "has no variant" in await owner.send(flag="prompt", control="Z", reason="A slip.")
    await owner.send(control="A")
    await owner.confirm()
    launch.is_right((await driver.until_asked()).current_brief.brief)
    await driver.reviews.decide(driver.id, "iterate", "Try more.")
    await owner.open("Start the next attempt")
    assert (await owner.typed("flag"), await owner.typed("control")) == ("", "A")
    await owner.send(flag="prompt_2")
    await owner.confirm()
    assert driver.ledger.load(f"{driver.id}-v2").plan.experiment.flag == "prompt_2"


def test_a_board_with_no_settings_says_to_restart_it(tmp_path):
    with served(Settings(**ACTIONS)) as board:
        board.auth, board.headers[HEADER] = ("anyone", ACTIONS["board_token"]), OWNER
        before = words(board.get("/new"))
        write_library(tmp_path / "metrics")
        assert "restart it" in before
        assert words(board.get("/new")) == before

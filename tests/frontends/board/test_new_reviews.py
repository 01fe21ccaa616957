"""Reviews of raw tables, from the board's form to a decision."""

import re
import sqlite3
import time
from contextlib import closing, nullcontext
from datetime import timedelta
from html import unescape

import pytest
from playwright.async_api import async_playwright, expect

from impact_review.frontends.new_review.questions import USE
from tests.frontends.board.conftest import HEADER, TOKEN
from tests.frontends.board.test_actions import KEEP, Visitor
from tests.frontends.launches import LAUNCHES, answers_to
from tests.support.board import served, words
from tests.support.driver import DrivenRuns, noon
from tests.support.plans import OWNER
from tests.support.product import ODD_EVENT, from_today, write_product
from tests.support.team import eventually

ACTIONS = {"board_actions": True, "board_token": TOKEN, "board_user_header": HEADER}
USING = {"title": "Export", "hypothesis": "It helps.", "goal": USE, "amount": "10%"}


@pytest.fixture
def board_of(driver, monkeypatch, request):
    """Opens the board of a product that launches on a day."""
    monkeypatch.setattr(
        "impact_review.frontends.board.actions.connect", lambda settings: nullcontext(driver.client)
    )
    monkeypatch.setattr("impact_review.client.reviews.Runs", DrivenRuns)

    def open_board(day, **changes):
        driver.configure(**write_product(driver.folder, day, **changes), **ACTIONS)
        serving = served(driver.settings)
        board = serving.__enter__()
        request.addfinalizer(lambda: serving.__exit__(None, None, None))
        board.auth = ("anyone", TOKEN)
        return board

    return open_board


def suggested(page, name):
    (options,) = re.findall(f'(?s)<datalist id="{name}-names">(.*?)</datalist>', page.text) or [""]
    return [unescape(each) for each in re.findall('value="(.*?)"', options)]


@pytest.mark.parametrize("name", LAUNCHES)
async def test_from_the_form_to_a_decision(driver, board_of, name):
    launch, day = LAUNCHES[name], from_today(LAUNCHES[name].in_days)
    owner, answers = Visitor(board_of(day)), answers_to(launch, driver, day)
    preview = await owner.fill("/new", **answers)
    assert [each for each in launch.previewed if each not in words(preview)] == []
    assert ".yaml" not in words(preview)
    assert (await owner.post(preview, answers)).status_code == 303
    # The days between would only repeat the watch.
    driver.now = max(driver.now, noon(day + timedelta(30)))
    await driver.until_asked()
    launch.is_right(driver.briefs[-1])
    assert launch.on_its_page in words(await owner.get(f"/reviews/{driver.id}"))
    assert (await owner.fill(f"/reviews/{driver.id}/decide", **KEEP)).status_code == 303
    assert (driver.review.decision.decision, driver.review.decision.via) == ("keep", "board")


async def test_a_refusal_opens_the_part_that_it_is_about_and_keeps_what_was_typed(board_of):
    owner = Visitor(board_of(from_today(2)))
    form = await owner.get("/new")
    assert suggested(form, "event") == ["opened", "created", "invited", ODD_EVENT]
    assert "<details open" not in form.text
    refused = await owner.post(form, USING | {"flag": "<b>, new", "split": "varies"})
    assert re.findall("<details( open)?>", refused.text) == [" open", "", " open", ""]
    assert re.findall(r'name="(\w+)"[^>]* aria-invalid', refused.text) == ["event", "control"]
    assert 'value="&lt;b&gt;, new"' in refused.text
    assert re.findall('value="([^"]*)"[^>]* checked', refused.text) == [USE, "varies"]


@pytest.mark.slow
async def test_the_form_opens_while_the_warehouse_is_busy_and_lists_its_events_later(
    driver, board_of
):
    owner = Visitor(board_of(from_today(2)))
    with closing(sqlite3.connect(driver.folder / "product.db")) as loading:
        loading.execute("BEGIN EXCLUSIVE")
        began = time.monotonic()
        form = await owner.get("/new")
        assert time.monotonic() - began < 3
        assert (form.status_code, "No names can be listed" in form.text) == (200, True)
    assert await eventually(
        lambda: suggested(owner.board.get("/new", headers=owner.headers), "event")
    )


async def test_the_form_opens_with_no_library_and_the_warehouse_down(driver, board_of):
    owner = Visitor(board_of(from_today(2), library={}))
    (driver.folder / "product.db").unlink()
    form = await owner.get("/new")
    assert re.findall(r'name="(\w+)"[^>]* required', form.text)[2:] == ["event", "amount"]
    refused = await owner.post(form, USING | {"event": "exported"})
    assert (refused.status_code, 'value="exported"' in refused.text) == (400, True)
    assert "Could not connect" in words(refused)


@pytest.mark.slow
async def test_by_keyboard_on_a_phone_with_no_javascript(driver, board_of, chromium):
    board = board_of(from_today(2))
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(**chromium)
        page = await browser.new_page(
            http_credentials={"username": "anyone", "password": TOKEN},
            extra_http_headers={HEADER: OWNER},
            java_script_enabled=False,
            viewport={"width": 360, "height": 640},
        )
        await page.goto(f"{board.base_url}/new")
        await page.get_by_label("What are you launching?").focus()
        keys = ["Export", "Tab", "Helps", "Tab", "ArrowUp", "ArrowUp", "Tab", "Tab", "10%", "Tab"]
        for each in [*keys, "Enter", "Tab", ODD_EVENT, "Enter"]:
            is_a_key = each in ("Tab", "ArrowUp", "Enter")
            await (page.keyboard.press if is_a_key else page.keyboard.type)(each)
        await expect(page.locator(".card")).to_contain_text(f"Use of {ODD_EVENT}: reaches 10%")
        await expect(page.get_by_label("Which event shows")).to_have_value(ODD_EVENT)
        assert await page.evaluate("document.documentElement.scrollWidth") <= 360
        await browser.close()

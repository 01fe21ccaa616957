"""Acting on the board. The client stands where the sign-in proxy would."""

import asyncio
import re
import shlex
import subprocess
import sys
from datetime import UTC, datetime
from html import unescape

import pytest
from playwright.async_api import async_playwright, expect

from impact_review import ImpactReviewError, Settings, load_review
from impact_review.client.records import Records
from impact_review.frontends.board.guard import Guard
from impact_review.review import events
from impact_review.review.reports.summarising import summarise
from impact_review.review.seal import SealedPlan
from impact_review.review.wording.status import troubles
from tests.frontends.board.conftest import HEADER, TOKEN
from tests.support.board import served, words
from tests.support.library import answers_for
from tests.support.mail import part
from tests.support.plans import INVITES, OUTSIDER, OWNER, REVIEWER
from tests.support.team import eventually

KEEP = {"decision": "keep", "reason": "It worked."}


class Visitor:
    def __init__(self, board, email=OWNER):
        self.board, self.headers = board, {HEADER: email, "Origin": str(board.base_url)}

    async def get(self, path):
        return await asyncio.to_thread(self.board.get, path, headers=self.headers)

    async def post(self, form, answers, **request):
        (ticket,) = re.findall('name="ticket" value="(.*?)"', form.text)
        request = {
            "data": {"ticket": unescape(ticket)} | answers,
            "headers": self.headers,
        } | request
        return await asyncio.to_thread(self.board.post, form.url, **request)

    async def fill(self, path, **answers):
        return await self.post(await self.get(path), answers)


@pytest.fixture
async def asked(team, acting):
    """The path of a review that waits for its decision."""
    async with team.working():
        await team.start()
        await team.until_asked()
        yield f"/reviews/{team.id}"


async def test_from_a_form_to_a_decision_by_board_and_mail_alone(team, acting, mailbox, chromium):
    team.configure(notify="email", board_url=str(acting.base_url), **mailbox.settings)
    answers = answers_for(team)
    async with team.working(), async_playwright() as playwright:
        browser = await playwright.chromium.launch(**chromium)
        page = await browser.new_page(
            http_credentials={"username": "anyone", "password": TOKEN},
            extra_http_headers={HEADER: OWNER},
        )
        await page.goto(str(acting.base_url))
        await page.get_by_role("link", name="Start a review").click()
        await page.get_by_label("What are you launching?").fill(answers["title"])
        await page.get_by_label("What will it change, and why?").fill(answers["hypothesis"])
        await page.get_by_role("radio", name="Teams that invite").check()
        await page.get_by_role("radio", name="Rise by").check()
        await page.get_by_label("How much?").fill("3pp")
        await page.get_by_label("When does it launch?").fill(answers["launch"])
        await page.get_by_role("button", name="Check it").click()
        await expect(page.locator("#preview")).to_contain_text("20.0%", timeout=30_000)
        assert team.ledger.find(team.id) is None
        await page.get_by_role("button", name="Pin it").click()

        await eventually(lambda: f"Day 30 · {answers['title']}" in mailbox.subjects(OWNER))
        (link,) = re.findall(r"http://\S+", part(mailbox.of(OWNER)[-1], "plain"))
        await page.goto(link)
        await page.get_by_role("link", name="Decide").click()
        assert await page.locator(":checked").count() == 0
        await page.get_by_role("radio", name="Iterate").check()
        await page.get_by_label("Why?").fill("The first week did not last.")
        await page.get_by_role("button", name="Record").click()
        await expect(page.get_by_role("status")).to_contain_text("iterate", timeout=30_000)
        await eventually(lambda: f"Decided · {answers['title']}" in mailbox.subjects(OWNER))
        await browser.close()
    decision = team.review.decision
    assert (decision.decision, decision.by, decision.via) == ("iterate", OWNER, "board")


async def test_a_refused_request_changes_nothing(team, acting, asked):
    owner, outsider, before = Visitor(acting), Visitor(acting, OUTSIDER), team.review.events
    form = await owner.get(f"{asked}/decide")
    origin = {"Origin": owner.headers["Origin"]}
    for status, request in {
        "401 skips the proxy": {"auth": None},
        "401 guesses its secret": {"auth": (OWNER, "guess")},
        "403 names nobody": {"headers": origin},
        "403 names them in another header": {"headers": origin | {"X-Auth-Request-Email": OWNER}},
        "403 names two": {"headers": [*outsider.headers.items(), (HEADER, OWNER)]},
        "403 names two in one": {"headers": origin | {HEADER: f"{OWNER}, {OUTSIDER}"}},
        "403 another origin": {"headers": owner.headers | {"Origin": "https://example.com"}},
        "403 no origin": {"headers": {HEADER: OWNER}},
        "403 no token": {"data": KEEP},
        "403 another person's token": {"headers": Visitor(acting, REVIEWER).headers},
        "413 too large": {"data": {"reason": "x" * 2_000_000}},
    }.items():
        assert (await owner.post(form, KEEP, **request)).status_code == int(status[:3]), status
    outsider.headers["X-Auth-Request-Email"] = OWNER
    refused = await outsider.get(f"{asked}/decide")
    assert (refused.status_code, "<form" in refused.text) == (403, False)
    assert f"{OUTSIDER} may not decide" in words(refused)
    assert ">Decide<" not in (await outsider.get(asked)).text
    assert (await owner.get(f"{asked}/decide?decision=keep&reason=Scanned")).status_code == 200
    assert team.review.events == before
    assert (await owner.post(form, KEEP)).status_code == 303


async def test_a_double_click_and_a_reload_record_one_action(team, acting, asked):
    owner = Visitor(acting)
    for action, answers in (("note", {"text": "Once."}), ("decide", KEEP)):
        form = await owner.get(f"{asked}/{action}")
        sent = await asyncio.gather(*(owner.post(form, answers) for _ in range(2)))
        sent.append(await owner.post(form, answers))
        assert [each.status_code for each in sent] == [303] * 3
    recorded = team.review.all(events.Command) + team.review.all(events.Refused)
    assert [each.type for each in recorded] == ["noted", "decided"]


async def test_a_decision_is_tied_to_the_brief_that_was_shown(team, acting, asked):
    owner = Visitor(acting)
    old = await owner.get(f"{asked}/decide")
    await Visitor(acting, REVIEWER).fill(f"{asked}/extend", day="45", reason="Too close.")
    await team.until(lambda review: review.briefs[-1].brief.day == 45)
    again = await owner.post(old, KEEP)
    assert (again.status_code, team.review.decision) == (409, None)
    assert "Day 45 result" in words(again)
    assert ">It worked.</textarea>" in again.text
    assert (await owner.post(again, KEEP)).status_code == 303


async def test_a_launch_a_figure_and_an_admins_handover(team, acting):
    owner, path = Visitor(acting), f"/reviews/{team.id}"
    nps = {"name": "nps", "kind": "level", "manual": True}
    async with team.working():
        await team.start(launch=None, metrics=[INVITES, nps])
        mistaken = await owner.fill(f"{path}/launch", at="soonish")
        assert (mistaken.status_code, 'value="soonish"' in mistaken.text) == (400, True)
        surprising = await owner.fill(f"{path}/launch", at="2026-03-05")
        await owner.post(surprising, {"at": "2026-03-05"})
        await team.until_asked()
        await owner.fill(f"{path}/enter", metric="nps", value="41", before="false")
        entered = team.review.up_to(team.review.last(events.Entered).sequence)
        assert troubles(summarise(entered, datetime.now(UTC))) == []
        await team.until(lambda review: review.briefs[-1].brief.metrics[1].observed.value == 41)
        admin = Visitor(acting, "admin@example.com")
        assert ">Hand over<" in (await admin.get(path)).text
        assert (await admin.get(f"{path}/decide")).status_code == 403
        await admin.fill(f"{path}/reassign", to=OUTSIDER, reason="They left.")
    assert team.review.owner == OUTSIDER


async def test_a_review_from_a_form_is_pinned_once_and_its_file_has_its_seal(team, acting):
    owner = Visitor(acting)
    async with team.working():
        mistaken = await owner.fill("/new", **answers_for(team, amount="lots"))
        assert (mistaken.status_code, 'value="lots"' in mistaken.text) == (400, True)
        preview = await owner.post(mistaken, answers_for(team, amount="5pp"))
        # What is pinned must be what was previewed.
        preview = await owner.post(preview, answers_for(team))
        assert (preview.status_code, team.ledger.find(team.id)) == (200, None)
        sent = await asyncio.gather(*(owner.post(preview, answers_for(team)) for _ in range(2)))
        assert [each.status_code for each in sent] == [303, 303]
    assert [each["id"] for each in Records(team.settings).list()] == [team.id]
    file = team.folder / "saved.yaml"
    file.write_text((await owner.get(f"/reviews/{team.id}/review.yaml")).text)
    assert "SELECT" not in file.read_text()
    saved = team.settings.fill_in(load_review(file))
    assert SealedPlan.of(saved).seal == team.review.sealed.seal


async def test_a_read_only_board_shows_commands_that_run_as_typed(working, cli):
    await working.start()
    await working.until_asked()
    with served(working.settings) as board:
        page = board.get(f"/reviews/{working.id}")
        assert board.get(f"/reviews/{working.id}/decide").status_code == 404
    assert "Slack" not in page.text
    commands = re.findall("<code>impact-review (.*?)</code>", page.text)
    assert len(commands) == 3
    assert (await cli(*shlex.split(unescape(commands[1])))).status == 0
    assert working.review.decision.decision == "iterate"


def test_a_read_only_board_loads_no_temporal():
    program = (
        "import sys; from impact_review.settings import Settings;"
        "from impact_review.frontends.board.app import build_app;"
        "build_app(Settings()); print('temporalio' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "False\n"


@pytest.mark.parametrize("half", [{"board_token": TOKEN}, {"board_user_header": HEADER}])
def test_actions_need_both_the_header_and_the_proxys_secret(half):
    with pytest.raises(ImpactReviewError, match="needs a sign-in proxy"):
        Guard.at("127.0.0.1", Settings(board_actions=True, board_behind_proxy=True, **half))

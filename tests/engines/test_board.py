"""The board behind real oauth2-proxy, as the compose file sets it up, and under axe-core."""

import asyncio
import os
import subprocess
from base64 import b64encode
from functools import partial
from hashlib import sha1

import pytest
from playwright.async_api import async_playwright, expect

from impact_review.temporal.process import free_port
from tests.engines.programs import FOLDER, from_conda_forge, listens, running
from tests.frontends.board.keyboard import AtTheKeyboard
from tests.frontends.corrections import CORRECTIONS
from tests.support.board import asked, decided, pulled, served, store
from tests.support.library import answers_for, write_library
from tests.support.plans import OUTSIDER, OWNER
from tests.test_deployment import environment

SECRETS = {"PROXY_SECRET": "only-the-proxy-knows", "PROXY_COOKIE_SECRET": "0" * 32}
PASSWORD = "a person's own"


@pytest.fixture(scope="module")
def oauth2_proxy():
    return from_conda_forge("oauth2-proxy", "7.15") / "bin/oauth2-proxy"


@pytest.fixture(scope="module")
def axe():
    script = FOLDER / "axe/node_modules/axe-core/axe.min.js"
    if not script.exists():
        path = f"{from_conda_forge('nodejs', '22') / 'bin'}{os.pathsep}{os.environ['PATH']}"
        quiet = ["--no-audit", "--no-fund", "--no-update-notifier", "--ignore-scripts"]
        command = ["npm", "install", *quiet, "--prefix", FOLDER / "axe", "axe-core@4.14.1"]
        subprocess.run(command, env=os.environ | {"PATH": path}, check=True)
    return script.read_text()


@pytest.fixture
def board(team, oauth2_proxy, tmp_path, monkeypatch):
    """Its address through the proxy, which takes a password file for an identity provider."""
    port = free_port()
    url, inside = f"http://127.0.0.1:{port}", environment("board-with-actions", **SECRETS)
    monkeypatch.setenv("TEMPORAL_ADDRESS", team.env["TEMPORAL_ADDRESS"])
    names = ("board_actions", "board_user_header", "board_token")
    ours = {name: inside[f"IMPACT_REVIEW_{name.upper()}"] for name in names}
    team.configure(**ours, board_url=url, library=write_library(tmp_path / "metrics"))
    hashed = b64encode(sha1(PASSWORD.encode()).digest()).decode()
    (tmp_path / "people").write_text("".join(f"{it}:{{SHA}}{hashed}\n" for it in (OWNER, OUTSIDER)))
    unused = dict.fromkeys(("OIDC_CLIENT_ID", "OIDC_CLIENT_SECRET"), "unused")
    filled_in = {"IMPACT_REVIEW_BOARD_URL": url, "PROXY_EMAIL_DOMAINS": "example.com"}
    env = environment("proxy", **SECRETS | unused | filled_in)
    nowhere = [f"--{each}-url=http://127.0.0.1:9" for each in ("oidc-issuer", "oidc-jwks", "login")]
    with served(team.settings) as direct:
        command = [oauth2_proxy, "--htpasswd-file=people", "--skip-oidc-discovery", *nowhere]
        command += [f"--http-address=127.0.0.1:{port}", f"--upstream={direct.base_url}"]
        command += ["--cookie-secure=false", "--redeem-url=http://127.0.0.1:9"]
        with running(command, tmp_path / "log", lambda: listens(port), env=env):
            yield url, direct


@pytest.fixture
async def signed_in(board, chromium):
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(**chromium)

        async def page_of(person, headers=(), **options):
            login = {
                "Authorization": f"Basic {b64encode(f'{person}:{PASSWORD}'.encode()).decode()}"
            }
            headers = dict(headers) | login
            page = await browser.new_page(base_url=board[0], extra_http_headers=headers, **options)
            assert (await page.goto("/")).ok
            return page

        yield page_of
        await browser.close()


async def decide(page, review_id):
    await page.goto(f"/reviews/{review_id}/decide")
    await page.get_by_role("radio", name="Keep").check()
    await page.get_by_label("Why?").fill("It worked.")
    await page.get_by_role("button", name="Record").click()


async def test_only_the_person_whom_the_proxy_signed_in_can_decide(team, board, signed_in):
    claims = dict.fromkeys(("X-Forwarded-User", "X-Forwarded-Email", "X-Auth-Request-Email"), OWNER)
    async with team.working():
        await team.start()
        before = (await team.until_asked()).events
        outsider = await signed_in(OUTSIDER, claims)
        await outsider.goto(f"/reviews/{team.id}/decide")
        await expect(outsider.get_by_role("main")).to_contain_text(f"{OUTSIDER} may not decide")
        path, auth = f"/reviews/{team.id}/decide", (OWNER, PASSWORD)
        skipping = await asyncio.to_thread(board[1].post, path, headers=claims, auth=auth)
        assert (skipping.status_code, team.review.events) == (401, before)
        owner = await signed_in(OWNER)
        await decide(owner, team.id)
        await expect(owner.get_by_role("status")).to_contain_text("keep", timeout=30_000)
    assert (team.review.decision.by, team.review.decision.via) == (OWNER, "board")


@pytest.mark.parametrize("correct", CORRECTIONS)
async def test_a_mistake_is_put_right_by_keyboard_on_a_phone(team, signed_in, axe, correct):
    async def look(page):
        await page.evaluate(axe)
        assert [each["id"] for each in (await page.evaluate("axe.run()"))["violations"]] == []

    async with team.working():
        await correct(team, partial(AtTheKeyboard, team, signed_in, look))


@pytest.mark.parametrize(("width", "scheme"), [(320, "light"), (1280, "dark")])
async def test_axe_finds_no_fault(team, signed_in, axe, width, scheme):
    page = await signed_in(OWNER, viewport={"width": width, "height": 800}, color_scheme=scheme)
    faults = {}

    async def check(name):
        await page.wait_for_load_state()
        await page.evaluate(axe)
        found = (await page.evaluate("axe.run()"))["violations"]
        faults.update({(name, it["id"], it["impact"]): it["nodes"][0]["html"] for it in found})
        assert await page.evaluate("document.documentElement.scrollWidth") <= width, name

    await check("empty")
    store(team.ledger, asked(id="waits"), pulled(id="pulled"), decided(asked(260, id="kept")))
    forms = ("launch", "enter", "note", "decide", "snooze", "extend", "reassign")
    for path in (
        *("/", "/?q=worked", "/?show=waiting", "/totals", "/report?from=2026-01-01", "/nowhere"),
        *(f"/reviews/{each}" for each in ("waits", "pulled", "kept")),
        *(f"/reviews/waits/{each}" for each in forms),
        "/new",
    ):
        await page.goto(path)
        await check(path)
    for name in ("title", "hypothesis"):
        await page.fill(f"[name={name}]", answers_for(team)[name])
    await page.get_by_role("radio", name="Teams that invite").check()
    await page.get_by_role("radio", name="Rise by").check()
    for amount, card in (("lots", "Nothing was recorded"), ("3pp", "Before you pin it")):
        await page.fill("[name=amount]", amount)
        await page.get_by_role("button", name="Check it").click()
        await page.get_by_text(card).wait_for()
        await check(card)
    assert faults == {}

    await page.evaluate("document.querySelector('label[for]').remove()")
    await check("a field with no label")
    assert ("a field with no label", "label", "critical") in faults

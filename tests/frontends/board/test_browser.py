import pytest
from playwright.sync_api import sync_playwright

from impact_review import Settings
from impact_review.ledger.store import Ledger
from impact_review.review import events
from impact_review.review.seal import SealedPlan
from tests.support.board import asked, decided, served, store
from tests.support.history import played
from tests.support.plans import INVITES, OWNER

MARKUP = "\"'></title></pre><script>console.error(1)</script><em id=planted>zebra</em>"


@pytest.fixture
def page(chromium):
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(**chromium)
        yield browser.new_page(viewport={"width": 320, "height": 640})
        browser.close()


def full_of_markup():
    metric = INVITES | {"title": MARKUP, "sql": f"{INVITES['sql']} -- {MARKUP}"}
    review = asked(
        **dict.fromkeys(("title", "hypothesis", "questions"), MARKUP),
        metrics=[metric],
        params={"plan": MARKUP},
        links=[MARKUP, "javascript:console.error(2)", 'https://example.com/"id="planted'],
    )
    amended = SealedPlan.of(review.plan.model_copy(update={"hypothesis": f"{MARKUP}!"}))
    for event in (
        events.Noted(by=OWNER, text=MARKUP),
        events.Amended(by=OWNER, plan=amended, reason=MARKUP, comparisons=[MARKUP]),
    ):
        review = played(review, event)
    review = decided(review, reason=MARKUP, next=MARKUP, surprise=MARKUP, consulted=[MARKUP])
    return played(review, events.Superseded(by=OWNER, reason=MARKUP))


def test_markup_stays_text_on_every_page(page):
    complaints = []
    page.on("console", lambda message: complaints.append(message.text))
    page.on("pageerror", complaints.append)

    def check(heading):
        page.get_by_role("heading", name=heading).first.wait_for()
        page.wait_for_load_state()
        assert MARKUP in page.inner_text("main")
        assert page.locator("script, #planted, a[href^=javascript]").count() == 0
        assert page.evaluate("document.documentElement.scrollWidth") <= 320

    store(Ledger(Settings().ledger_url), full_of_markup())
    with served(Settings()) as board:
        page.goto(str(board.base_url))
        check("Decided")
        page.get_by_role("searchbox").fill(MARKUP)
        page.keyboard.press("Enter")
        check("Matches for")
        page.click(".reviews a")
        check("Amendments")
        assert page.locator("#brief img").evaluate("chart => chart.naturalWidth") > 0
        assert page.get_attribute("#brief img", "alt")
        assert page.locator("a[href^='https://example.com/']").count() == 1
        page.get_by_role("link", name="Totals").click()
        check("Expected against observed")
        page.goto(f"{board.base_url}/report?from=2026-01-01")
        check("What the launches did")
    assert complaints == []


def test_on_a_phone_the_result_is_on_the_first_screen_and_nothing_is_cut_off(page):
    store(Ledger(Settings().ledger_url), asked(hypothesis="A long hypothesis. " * 40))
    with served(Settings()) as board:
        page.goto(f"{board.base_url}/reviews/checklist")
        result = page.locator("#result .lead").first.bounding_box()
        assert result["y"] + result["height"] < 640
        menu = [each.bounding_box() for each in page.locator(".top a").all()]
        assert len({(each["y"], each["height"]) for each in menu}) == 1
        page.locator("details:has(pre) summary").first.click()
        assert page.locator("pre").first.evaluate("sql => sql.scrollWidth <= sql.clientWidth")

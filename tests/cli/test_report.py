import csv
import io
from datetime import UTC, datetime

import pytest
from markdown_it import MarkdownIt

from impact_review import Settings
from impact_review.ledger.store import Ledger
from impact_review.review import events
from tests.support.board import asked, decided, pulled, served, store, words
from tests.support.cli import run
from tests.support.history import pinned, played
from tests.support.plans import HEAD, INVITES, OUTSIDER, OWNER, a_plan

MARKUP = "=HYPERLINK(1) <em id=planted> [a](https://example.com) **b** | `c`"
BEFORE = datetime(2026, 3, 1, tzinfo=UTC)
QUARTER = ("--from", "2026-01-01", "--to", "2026-03-31")


@pytest.fixture(autouse=True)
def ledger():
    ledger = Ledger(Settings().ledger_url)
    store(
        ledger,
        decided(asked(260, id="kept", title="Kept launch", tags=["growth"])),
        pulled(id="pulled", title="Pulled launch"),
        asked(id="waits", title="Undecided launch", owner=OUTSIDER, escalate_to=None),
        played(pinned(a_plan(id="dropped")), events.Cancelled(by=OWNER, reason="No time."), BEFORE),
        pinned(a_plan(id="later", launch="2026-04-01", tags=["growth"])),
    )
    yield ledger
    ledger.database.close()


def rows(*options):
    page = run("report", "--format", "csv", *options).out
    return {row["id"]: row for row in csv.DictReader(io.StringIO(page))}


def test_every_launch_of_the_period_is_in_it_however_it_ended():
    found = rows(*QUARTER)
    assert {name: (row["status"], row["decision"]) for name, row in found.items()} == {
        "kept": ("decided", "keep"),
        "pulled": ("decided", "reconsider"),
        "waits": ("awaiting_decision", ""),
        "dropped": ("cancelled", ""),
    }
    figures = ("without_launch", "expected", "observed", "change")
    assert [float(found["kept"][it]) for it in figures] == pytest.approx([0.2, 0.25, 0.26, 0.06])
    assert float(found["pulled"]["change"]) == pytest.approx(-0.05)
    assert (found["pulled"]["checkpoint"], found["dropped"]["reason"]) == ("Day 7", "No time.")


def test_a_period_includes_both_its_ends_and_a_tag_narrows_it():
    assert set(rows("--from", "2026-04-01", "--to", "2026-04-01")) == {"later"}
    assert set(rows("--tag", "Growth")) == {"kept", "later"}
    assert "no such reviews" in run("report", "--tag", "none").out
    swapped = run("report", "--from", "2026-03-31", "--to", "2026-01-01")
    assert (swapped.status, "Swap the dates" in swapped.err) == (1, True)


def test_each_form_tells_the_same_story():
    with served(Settings()) as board:
        page = words(board.get("/report?from=2026-01-01&to=2026-03-31"))
        download = board.get("/report?from=2026-01-01&to=2026-03-31&format=csv").content
        assert board.get("/report?from=soon").status_code == 400
    assert download.decode("utf-8-sig") == run("report", "--format", "csv", *QUARTER).out
    for text in (
        page,
        *(run("report", "--format", it, *QUARTER).out for it in ("markdown", "html")),
    ):
        assert "4 reviews: 1 kept, 1 reconsidered, 1 waiting on a decision and 1 never" in text
        assert "Pulled before its last checkpoint." in text
        assert "Changes are not added up" in text
        # The review that was cancelled never launched.
        assert "No verdict" not in text


def test_markup_and_formulas_stay_text(ledger):
    metrics = [INVITES | {"title": MARKUP}]
    review = asked(id="marked", title=MARKUP, hypothesis=MARKUP, metrics=metrics, tags=["odd"])
    store(ledger, decided(review, reason=f"{MARKUP}\n\n# Planted"))
    row = rows("--tag", "odd")["marked"]
    assert {row[each][:2] for each in ("title", "hypothesis", "goal", "reason")} == {"'="}
    rendered = MarkdownIt("commonmark").render(run("report", "--tag", "odd").out)
    for html in (rendered, run("report", "--tag", "odd", "--format", "html").out):
        assert html.count("&lt;em id=planted&gt; [a](") >= 4
        assert (html.count("<h1"), "<em" in html, "<a " in html) == (1, False, False)


def test_list_takes_a_decider_and_a_tag():
    def listed(*options):
        return {each["id"] for each in run("list", "--json", *options).json}

    assert listed("--decider", OUTSIDER.upper()) == {"waits"}
    assert listed("--decider", HEAD) == {"kept", "pulled", "dropped", "later"}
    assert listed("--decider", HEAD, "--tag", "growth") == {"kept", "later"}


async def test_an_amended_goal_is_given_as_first_pinned_and_as_amended(driver, ledger_cli):
    await driver.start(tags=["amended"])
    await driver.until_asked()
    lowered = driver.plan(tags=["amended"], metrics=[INVITES | {"expect": {"to": "21%"}}])
    await driver.reviews.amend(lowered, "We aimed too high.")
    await driver.reviews.reread(driver.id, reason="Against the new target.")
    await driver.until(lambda review: review.briefs[-1].brief.revision == 2)
    first, amended = (await ledger_cli("report", "--tag", "amended")).out.split("As amended:")
    assert ("Expected 25%" in first, "We aimed too high." in first) == (True, True)
    assert "Expected 21%" in amended

import re
from datetime import date

import pytest

from impact_review import Settings
from impact_review.frontends.board import front
from impact_review.ledger.store import Ledger
from impact_review.ledger.totals import totals
from impact_review.review import debrief, events
from impact_review.review.clock import RehearsalClock
from impact_review.review.state import Review
from tests.support.board import asked, decided, served, store
from tests.support.history import pinned, played
from tests.support.plans import OWNER, a_plan


@pytest.fixture(params=["sqlite", "postgresql"])
def settings(request):
    is_sqlite = request.param == "sqlite"
    return Settings() if is_sqlite else Settings(ledger=request.getfixturevalue("postgres_url"))


@pytest.fixture(scope="module")
def reviews():
    first = decided(asked(210, id="first"), "iterate", 1, "Roles confused people.")
    second = decided(asked(220, id="second", follows="first"), "keep", 2)
    lesson = dict.fromkeys(("surprise", "assumption", "change", "signal"), "Ask support sooner.")
    event = events.Debriefed(
        by=OWNER, at=second.decision.at, review_on=date(2026, 6, 1), debrief_id="lesson", **lesson
    )
    pin = debrief.pinning(second, event).model_copy(update={"sequence": 1})
    rehearsed = decided(asked(300, id="rehearsed"), "keep", 50)
    clock = RehearsalClock(started=pin.pinned_at, starts_from=pin.pinned_at, seconds_per_day=1)
    fast = rehearsed.pin.model_copy(update={"clock": clock})
    return [
        played(first, events.FollowedUp(by=OWNER, review="second", reason="It worked.")),
        second,
        decided(asked(260, id="third"), "keep", 9),
        asked(id="waits"),
        pinned(a_plan(id="runs")),
        played(pinned(a_plan(id="dropped")), events.Cancelled(by=OWNER, reason="No time.")),
        Review("lesson", (pin,)),
        Review("rehearsed", (fast, *rehearsed.events[1:])),
    ]


@pytest.fixture
def ledger(settings, reviews):
    ledger = Ledger(settings.ledger_url)
    store(ledger, *reviews)
    yield ledger
    ledger.database.close()


@pytest.fixture
def board(settings, ledger):
    with served(settings) as client:
        yield client


def listed(response):
    return re.findall(r'reviews/([\w-]+)"', response.raise_for_status().text)


def test_the_front_page_orders_filters_searches_and_pages(board, monkeypatch):
    assert listed(board.get("/")) == ["waits", "runs", "lesson", "third", "second", "first"]
    for query, expected in {
        "show=keep": ["third", "second"],
        "show=iterate": [],
        "show=superseded": ["first"],
        "show=cancelled": ["dropped"],
        "show=debriefs": ["lesson"],
        "q=confusing": ["first"],
        "q=teammate&show=waiting": ["waits"],
        "q=%00%22(*": [],
    }.items():
        assert listed(board.get(f"/?{query}")) == expected, query
    monkeypatch.setattr(front, "PAGE_SIZE", 2)
    assert "?show=decided&amp;page=2" in board.get("/?show=decided").text
    assert listed(board.get("/?show=decided&page=2")) == ["first"]


def test_a_reviews_page_shows_where_it_stands(board):
    first, second = board.get("/reviews/first"), board.get("/reviews/second")
    assert "Superseded decision: iterate" in first.text
    assert "Decision: iterate" not in first.text
    assert (set(listed(first)), listed(second)) == ({"second"}, ["first"])
    assert "badge iterate" not in second.text + board.get("/").text
    assert "day &gt;= :start" in second.text
    assert "Ask support sooner." in board.get("/reviews/lesson").text
    assert "This is a rehearsal" in board.get("/reviews/rehearsed").text
    for path in ("nobody", "%00", "first/charts/1/0.png", "first/charts/3/9.png"):
        assert board.get(f"/reviews/{path}").status_code == 404


def test_totals_match_the_arithmetic(ledger, board):
    found = totals(ledger.database, rehearsals=False)
    assert (found.statuses.total(), found.came_due, found.superseded) == (6, 4, 1)
    assert found.decisions == {"keep": 2, "iterate": 1}
    assert found.seconds_to_decide.value == 2 * 86_400
    assert found.share_of_expected.value == pytest.approx((22 - 20) / (25 - 20))
    with_rehearsal = totals(ledger.database, rehearsals=True)
    assert with_rehearsal.seconds_to_decide.value == (2 + 9) / 2 * 86_400
    assert with_rehearsal.share_of_expected.value == pytest.approx((0.4 + 1.2) / 2)
    page = board.get("/totals").text
    assert re.findall("<b>(.*)</b>", page) == ["75%", "2.0 days", "40%"]
    assert OWNER not in page

import re
from datetime import UTC, date, datetime
from html import unescape

import pytest

from impact_review import Settings
from impact_review.frontends.board import front
from impact_review.ledger.store import Ledger
from impact_review.ledger.totals import totals
from impact_review.review import debrief, events
from impact_review.review.clock import RehearsalClock
from impact_review.review.state import Review
from tests.support.board import asked, decided, pulled, served, store, words
from tests.support.history import pinned, played
from tests.support.plans import HEAD, OUTSIDER, OWNER, REVIEWER, a_plan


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
    # Those long overdue are listed as held up too, and a superseded one links to its follow-up.
    overdue, ended = ["runs", "lesson"], ["third", "second", "first", "second"]
    assert listed(board.get("/")) == ["waits", *reversed(overdue), *overdue, *ended]
    for query, expected in {
        "show=keep": ["third", "second"],
        "show=iterate": [],
        "show=superseded": ["first", "second"],
        "show=cancelled": ["dropped"],
        "show=debriefs": ["lesson"],
        "q=confusing": ["first", "second"],
        "q=teammate&show=waiting": ["waits"],
        "q=%00%22(*": [],
    }.items():
        assert listed(board.get(f"/?{query}")) == expected, query
    monkeypatch.setattr(front, "PAGE_SIZE", 2)
    assert "?show=decided&amp;page=2" in board.get("/?show=decided").text
    assert listed(board.get("/?show=decided&page=2")) == ["first", "second"]


def test_a_reviews_page_shows_where_it_stands(board):
    first, second = board.get("/reviews/first"), board.get("/reviews/second")
    assert "Superseded decision: iterate" in first.text
    assert "Decision: iterate" not in first.text
    assert ("second" in listed(first), "first" in listed(second)) == (True, True)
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
    # With the one that waits on a decision.
    assert found.effects == {"improved": 1, "improved_less": 3}
    assert found.seconds_to_decide.value == 2 * 86_400
    assert found.share_of_expected.value == pytest.approx((22 - 20) / (25 - 20))
    with_rehearsal = totals(ledger.database, rehearsals=True)
    assert with_rehearsal.seconds_to_decide.value == (2 + 9) / 2 * 86_400
    assert with_rehearsal.share_of_expected.value == pytest.approx(0.4)
    page = board.get("/totals").text
    assert re.findall("<b>(.*)</b>", page) == ["4 of 4", "75%", "2.0 days"]
    assert "the middle one achieved 40% of its expected change" in page
    assert OWNER not in page


def test_each_count_in_the_totals_links_to_a_list_of_that_length(ledger, board):
    store(ledger, pulled(id="pulled", title="Pulled on day 8"))
    page = board.get("/totals")
    counts = re.findall(r'href="([^"]+counted=1)">(\d+)<', page.text)
    assert len(counts) >= 12
    for link, count in counts:
        assert board.get(unescape(link)).text.count('<div class="line">') == int(count), link
    # Leaving out the launch that was pulled early would flatter the team.
    assert "4 of 5" in words(page)
    assert "Pulled on day 8" in words(page)


def test_the_first_screen_says_what_waits_on_whom_and_for_how_long(ledger, board):
    others = {"owner": OUTSIDER, "reviewers": [], "escalate_to": None}
    store(
        ledger,
        *(asked(id=f"own-{number}", reviewers=[], escalate_to=None) for number in (1, 2)),
        asked(id="reviews", **others | {"reviewers": [OWNER]}),
        asked(id="escalated", **others | {"escalate_to": OWNER}),
        asked(id="not-theirs", **others),
    )
    days = (datetime.now(UTC) - ledger.load("waits").briefs[-1].at).days
    said = words(board.get("/"))
    assert "6 Waiting on a decision" in said
    assert f"{OWNER} 5 decisions, the longest waiting {days} days" in said
    assert f"{HEAD} 1 decision, waiting {days} days" in said
    assert f"Waiting {days} days on {OWNER}, {REVIEWER} or {HEAD}" in said
    theirs = listed(board.get("/", params={"show": "waiting", "person": OWNER.upper()}))
    assert sorted(theirs) == ["escalated", "own-1", "own-2", "reviews", "waits"]


def test_a_search_within_a_list_names_the_list_and_offers_the_way_out(board):
    page = board.get("/?show=waiting&q=confused")
    assert "Only in: Waiting on a decision. Search everything" in words(page)
    assert "fewer" not in page.text
    (way_out,) = re.findall(r'href="([^"]+)">Search everything', page.text)
    assert "first" in listed(board.get(way_out))


@pytest.mark.parametrize(
    ("search", "marked"),
    [("zebra", "zebra"), ("permiss", "permiss"), ("legal", "legal"), ("it", "it")],
)
def test_a_search_shows_what_it_matched(ledger, board, search, marked):
    reason = f"{'More words come before. ' * 40}The zebra screen asked for permissions."
    review = asked(id="sought", tags=["it"])
    store(ledger, decided(review, reason=reason, consulted=["legal@example.com"]))
    page = board.get("/", params={"q": search})
    (row,) = (each for each in page.text.split("<li>") if "reviews/sought" in each)
    assert f"<mark>{marked}" in row


def test_a_decision_superseded_by_hand_still_links_to_its_follow_up(ledger, board):
    old = played(decided(asked(id="old")), events.Superseded(by=OWNER, reason="Rebuilt."))
    store(ledger, played(old, events.FollowedUp(by=OWNER, review="second", reason="It worked.")))
    for path in ("/?q=rebuilt", "/reviews/old"):
        assert 'reviews/second">Read the follow-up' in board.get(path).text

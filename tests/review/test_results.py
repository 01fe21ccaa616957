"""What a launch did, as lists, totals and records give it."""

import csv
import io
from functools import cache
from pathlib import Path

import pytest

from impact_review import Settings
from impact_review.frontends.mcp.results import Shown
from impact_review.ledger.related import related_to
from impact_review.ledger.store import Ledger
from impact_review.ledger.totals import totals
from impact_review.review.brief import MetricResult
from impact_review.review.reports.summarising import summarise
from impact_review.review.state import Review
from impact_review.review.wording.phrases import reached
from impact_review.templates.report import Launch, Report
from tests.support.board import asked, decided, served, store, words
from tests.support.cli import run
from tests.support.plans import INVITES, TICKETS, a_plan, day, run_sql

_asked = cache(asked)


def change(estimate, low, high):
    return {"estimate": estimate, "low": low, "high": high}


# From 20% of 1,000 a day, against a target of 25%. A point is 300 in 30 days.
GOAL = {"reference": 0.2, "change": change(0.02, 0.01, 0.03), "verdict": "missed", "moved": "up"}
ROSE = (
    "Improved, by less than expected: Invites +2.0 pt (+1.0 to +3.0 pt), "
    "about 600 more a month (300 to 900)."
)
QUIET = {"reference": 20, "change": change(1, -1, 3), "verdict": "met", "moved": "unclear"}
BROKEN = QUIET | {"change": change(10, 8, 12), "verdict": "missed", "moved": "up"}
EMPTY = {"start": day(-27), "end": day(1), "days": 0, "value": None}
MIXED = {
    "change": change(-0.11, -0.13, -0.09),
    "like_for_like": {
        **{"dimension": "channel", "segment": "paid", "share_before": 0.1, "share_after": 0.43},
        **{"mix": -0.12, "change": change(0.01, -0.02, 0.04), "moved": "unclear"},
    },
}


def stated(invites=None, tickets=None, caveats=(), review=None, **brief):
    """A review whose last brief has these figures and, as from an earlier release, no effects."""
    review, given = review or _asked(), {"invites": GOAL | (invites or {})}
    given["tickets"] = QUIET | (tickets or {})
    *earlier, last = review.events
    results = [
        MetricResult.model_validate(
            each.model_dump(exclude={"effect", "per_month", "volume"}) | given[each.name]
        )
        for each in last.brief.metrics
    ]
    found = [{"code": code, "metric": metric, "text": "Why."} for code, metric in caveats]
    fields = last.brief.model_dump() | {"metrics": results, "caveats": found} | brief
    rewritten = last.model_copy(update={"brief": last.brief.model_validate(fields)})
    return Review(review.id, (*earlier, rewritten))


def said(review):
    return summarise(review, review.events[-1].at)["result"]["text"]


def arm(variant, *ends):
    moved = "up" if ends[1] > 0 else "unclear"
    figures = {"observed": 0.2 + ends[0], "units": 3000, "change": change(*ends), "moved": moved}
    return {"variant": variant, **figures}


@pytest.mark.parametrize(
    ("invites", "line"),
    [
        ({}, ROSE),
        (
            {"change": change(0.02, -0.02, 0.06)},
            "Cannot tell: Invites +2.0 pt (-2.0 to +6.0 pt).",
        ),
        (
            {"change": change(0.00001, -0.02, 0.02)},
            "No clear change: Invites about level (-2.0 to +2.0 pt).",
        ),
        (
            MIXED,
            "No clear change: Invites +1.0 pt (-2.0 to +4.0 pt) like for like. "
            "The mix changed: channel paid went from 10% to 43% of the total.",
        ),
        (
            {"arms": [arm("B", 0.0, -0.03, 0.03), arm("C", 0.09, 0.06, 0.12)]},
            "Improved: Invites +9.0 pt (+6.0 to +12.0 pt) in variant C, "
            "about 270 more a month (180 to 360).",
        ),
        (
            {"reference": None, "change": None, "observed_range": (0.21, 0.23), "baseline": EMPTY},
            "Improved, by less than expected: Invites is new, at 22.0% against a target of 25%.",
        ),
    ],
)
def test_the_line_gives_the_change_that_the_effect_speaks_of(invites, line):
    assert said(stated(invites)) == line


def test_two_mature_days_are_not_made_into_a_month():
    observed = _asked().events[-1].brief.metrics[0].observed.model_dump() | {"days": 2}
    line = said(stated({"observed": observed}, caveats=[("immature", "invites")], day=30))
    assert line == "Improved, by less than expected: Invites +2.0 pt (+1.0 to +3.0 pt)."


FEWER = {"reference": 1000, "change": change(-250, -300, -200), "moved": "down"}
UNKNOWN = {"reference": None, "change": None, "moved": "no_data"}


@pytest.mark.parametrize(
    ("given", "reservation"),
    [
        ({"invites": {"volume": {"numerator": UNKNOWN, "denominator": FEWER}}}, "25% fewer cases"),
        ({"invites": {"doubtful_donor": "France"}}, "France"),
        ({"caveats": [("overlap", None)]}, "Other changes on these days"),
        ({"caveats": [("shared_move", "invites")]}, "did not get the launch"),
        ({"caveats": [("trend", "invites")]}, "trend"),
        ({"caveats": [("mix_shift", "invites")]}, "mix"),
        ({"caveats": [("not_launched", None)]}, "had not shown the launch"),
        ({"tickets": BROKEN}, "Tickets worsened, past its limit."),
        ({"tickets": {"change": change(2, 1, 3)}}, "Tickets worsened, but within its limit."),
    ],
)
def test_another_cause_or_a_harm_goes_with_the_effect(given, reservation):
    review = stated(**given)
    (found,) = summarise(review, review.events[-1].at)["result"]["reservations"]
    assert reservation in found


def test_what_cannot_explain_the_goal_is_left_out():
    assert said(stated(caveats=[("trend", "tickets"), ("short_history", "invites")])) == ROSE
    assert said(stated({"design": "holdout"}, caveats=[("overlap", None)])) == ROSE


def test_an_early_result_says_so():
    assert "Invites up to day 7 +2.0 pt" in said(stated(day=7, decision_needed=False))


def test_guardrails_alone_say_whether_it_did_harm():
    review = asked(metrics=[TICKETS])
    assert said(stated(review=review)) == "No sign of harm: Tickets."
    assert said(stated(tickets=BROKEN, review=review)) == (
        "Worsened: Tickets +50% (+40% to +60%), past its limit."
    )
    assert "Tickets was broken at day 7." in said(
        stated(tickets={"broken_at": ["Day 7"]}, review=review)
    )


async def test_an_alert_after_the_last_brief_counts_as_harm(driver):
    run_sql(driver.warehouse, f"UPDATE tickets SET value = 20 WHERE day <= '{day(9)}'")
    await driver.start(metrics=[TICKETS], on=day(-1))
    assert said(await driver.play_to(day(9))) == "No sign of harm: Tickets up to day 7."
    review = await driver.until(lambda review: review.alerts)
    assert len(review.briefs) == 1
    assert said(review).startswith("Worsened: Tickets went past its limit (alert on ")


async def test_a_list_follows_an_amendment_and_the_totals_do_not(driver):
    await driver.start(metrics=[INVITES | {"expect": {"to": "30%"}}])
    await driver.until_asked()
    lowered = driver.plan(metrics=[INVITES | {"expect": {"to": "21%"}}])
    await driver.reviews.amend(lowered, "We aimed too high.")
    await driver.reviews.reread(driver.id, reason="Against the new target.")
    await driver.until(lambda review: review.briefs[-1].brief.revision == 2)
    await driver.reviews.decide(driver.id, "keep", reason="Good enough.")
    listed, reported = said(driver.review), Launch(driver.review).gist.text
    assert listed.startswith("Improved: ")
    assert "As first pinned, improved, by less than expected: " in listed
    assert reported.startswith("Improved, by less than expected: ")
    assert "As amended, improved: " in reported
    assert totals(driver.ledger.database, rehearsals=False).effects == {"improved_less": 1}


def test_a_fault_in_the_words_costs_only_the_result(monkeypatch):
    monkeypatch.setattr("impact_review.review.reports.results.figures_of", lambda *_: 1 / 0)
    review = stated()
    summary = summarise(review, review.events[-1].at)
    assert (summary["status"], summary["result"]) == ("awaiting_decision", None)


def test_every_place_has_the_same_words():
    review, ledger = decided(stated(tickets=BROKEN)), Ledger(Settings().ledger_url)
    line = f"{ROSE} Tickets worsened, past its limit."
    store(ledger, review)
    run("export", "records")
    with served(Settings()) as board:
        paths = ("/", "/reviews/checklist", "/report?from=2026-01-01", "/?show=reservations")
        pages = [words(board.get(path)) for path in (*paths, "/totals")]
    (summary,) = run("list", "--json").json
    shown = Shown.of(review, summary)
    (earlier,) = related_to(ledger.database, a_plan(id="next"))
    files = (Path("records", name).read_text() for name in ("checklist.md", "_digest.md"))
    commands = (("report",), ("show", "checklist"), ("recall", "checklist"))
    printed = (run(*each).out for each in commands)
    for text in (*pages, *files, *printed, shown.review.result, shown.outcome["Effect"]):
        assert line in " ".join(text.replace("\\", "").split())
    assert earlier.text.startswith(f"checklist · {line} Kept on ")
    assert {summary["effect"], shown.review.effect, earlier.effect} == {"improved_less"}
    assert summary["result"]["per_month"] == pytest.approx(change(600, 300, 900))
    ledger.database.close()


def test_the_report_counts_effects_and_keeps_the_plain_change_in_its_old_columns():
    reviews = (stated(MIXED), stated(), stated(caveats=[("overlap", None)]))
    report = Report(None, None, None, [Launch(each) for each in reviews])
    assert [(key, count) for key, _, count in report.effects] == [("improved_less", 2), ("flat", 1)]
    assert report.reservations.startswith("Of the 2 that improved, 1 came with a reservation")
    rows = csv.DictReader(io.StringIO(report.as_csv()))
    row = next(rows)
    assert rows.fieldnames[23:25] == ["remarks", "effect"]
    assert (row["change"], row["effect_change"], row["effect"]) == ("-0.11", "0.01", "flat")
    assert float(row["per_month"]) == pytest.approx(300)


@pytest.mark.parametrize(
    ("share", "text"),
    [
        (0.4, "achieved 40% of its expected change"),
        (-0.12, "went the wrong way, by 12% of its expected change"),
        (0.0, "did not move"),
    ],
)
def test_how_far_a_goal_got(share, text):
    assert reached(share) == text

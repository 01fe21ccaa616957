"""Whether a review launched, and whether it is in a rate, is the same wherever it is shown."""

import csv
import io
import re
from datetime import UTC, date, datetime

import pytest

from impact_review import Settings
from impact_review.client.records import Records
from impact_review.frontends.mcp.results import Shown
from impact_review.ledger.totals import totals
from impact_review.review import events
from tests.support.board import asked, decided, pulled, served, store, words
from tests.support.history import pinned, played
from tests.support.plans import OWNER, day


def on(number):
    return datetime.combine(day(number), datetime.min.time(), UTC).replace(hour=12)


def cancelled(review, at=None):
    return played(review, events.Cancelled(by=OWNER, reason="Dropped."), at)


def called_off():
    return played(pinned(), events.Decided(by=OWNER, decision="reconsider", reason="No."), on(-3))


def undone():
    return cancelled(played(pinned(), events.LaunchUndone(by=OWNER, reason="It slipped."), on(2)))


def superseded(mistaken):
    return played(decided(asked()), events.Superseded(by=OWNER, reason="No.", mistaken=mistaken))


@pytest.mark.parametrize(
    ("history", "outcome", "launched", "counts"),
    [
        (called_off, "Never launched", False, False),
        (lambda: cancelled(pinned(), on(-3)), "Never launched", False, False),
        (undone, "Never launched", False, False),
        (lambda: cancelled(pinned(), on(2)), "Cancelled after launch", True, False),
        (lambda: cancelled(asked()), "Cancelled after launch", True, True),
        (pinned, "Still measuring", True, False),
        (asked, "Waiting on a decision", True, True),
        (pulled, "Reconsidered", True, True),
        (lambda: superseded(mistaken=False), "Superseded", True, True),
        (lambda: superseded(mistaken=True), "Superseded", True, False),
    ],
)
def test_the_page_the_totals_the_report_its_csv_and_mcp_agree(history, outcome, launched, counts):
    records = Records(Settings())
    store(records.ledger, history())
    review, summary = records.show("checklist")
    report, team = records.report(None, None, None), totals(records.database, rehearsals=False)
    (row,) = csv.DictReader(io.StringIO(report.as_csv()))
    shown = Shown.of(review, summary)
    with served(records.settings) as board:
        page = words(board.get("/reviews/checklist"))

    assert (report.launches[0].outcome, row["outcome"]) == (outcome, outcome)
    assert {bool(row["launch"]), shown.review.launched, "Launch 5 March" in page} == {launched}
    assert ("Never launched" in page) is not launched
    in_rates = {bool(report.effects), bool(team.effects), row["in_rates"] == "yes", shown.in_rates}
    assert in_rates == {counts}
    assert team.decisions.total() == (1 if counts and review.decision else 0)


def test_this_quarter_and_the_last_are_one_click_away():
    with served(Settings()) as board:
        links = re.findall(
            r'from=([\d-]+)&amp;to=([\d-]+)">(\w+) quarter', board.get("/report").text
        )
    this, last = ([date.fromisoformat(each) for each in link[:2]] for link in links)
    assert [link[2] for link in links] == ["This", "Last"]
    assert this[0] <= datetime.now(UTC).date() <= this[1]
    assert (this[0] - last[1]).days == 1
    for first, end in (this, last):
        assert (first.day, first.month % 3, end.month - first.month) == (1, 1, 2)
        assert (end - first).days in (89, 90, 91)

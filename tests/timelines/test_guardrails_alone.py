"""A review with no goal, which only asks whether the launch did harm."""

import csv
import io

import pytest

from impact_review import ImpactReviewError
from impact_review.ledger.totals import totals
from impact_review.review.amendments import differences
from impact_review.templates.report import Launch, Report
from tests.support.plans import INVITES, TICKETS, a_plan

WATCHED = {key: value for key, value in INVITES.items() if key != "expect"}


async def test_it_is_pinned_read_and_decided_and_counts_in_no_rate_about_goals(posting, slack):
    await posting.start(metrics=[WATCHED, TICKETS])
    await posting.until_asked()
    assert "Guardrail: Tickets: rises by at most 25%" in slack.messages[0]["text"]
    await posting.reviews.decide(posting.id, "reconsider", reason="Tickets doubled.")
    counted = totals(posting.ledger.database, rehearsals=False)
    assert (counted.decisions, counted.verdicts) == ({"reconsider": 1}, {})
    assert (counted.share_of_expected, counted.newest_goals) == (None, ())
    report = Report(None, None, None, [Launch(posting.review)])
    (row,) = csv.DictReader(io.StringIO(report.as_csv()))
    assert (report.verdicts, row["goal"], row["verdict"]) == ([], "", "")
    assert row["guardrails"].startswith("Tickets: Guardrail broken.")
    assert dict(report.launches[0].lines)["Expected"] == "No harm to Tickets. It has no goal."


async def test_its_last_checkpoint_must_hold_a_week_of_its_first_guardrail(driver):
    with pytest.raises(ImpactReviewError, match="under 7 usable days of tickets"):
        await driver.start(metrics=[WATCHED, TICKETS], checkpoints=[3])


def test_an_amendment_calls_no_guardrail_a_goal():
    alone, with_a_goal = a_plan(metrics=[TICKETS]), a_plan(metrics=[TICKETS, INVITES])
    assert differences(with_a_goal, alone) == ["Invites was removed"]
    assert differences(alone, with_a_goal)[1] == "the primary goal became Invites"

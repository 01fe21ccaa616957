from datetime import timedelta

import pytest
import sqlalchemy as sa

from impact_review.ledger.changes import log_change
from impact_review.ledger.listing import backlog, list_reviews
from impact_review.measurement.fetch import Fetcher
from impact_review.measurement.jobs import Briefing
from impact_review.operations.verify import verify
from impact_review.review import events
from impact_review.review.agenda.tasks import next_reading
from impact_review.review.wording.status import troubles
from impact_review.settings import Settings
from tests.support.plans import OWNER, pinning, write_warehouse


@pytest.fixture
def reading(ledger, tmp_path):
    """Day 7's event and receipts, not yet recorded."""
    review, limit = ledger.apply("checklist", pinning()).review, Settings().query_timeout
    task, fetcher = (
        next_reading(review),
        Fetcher({"warehouse": write_warehouse(tmp_path / "w.db")}, limit),
    )
    job = Briefing(review, task, ledger, Settings().outage_wait)
    receipts = [fetcher.fetch(each) for each in job.queries()]
    *_, briefed = job.conclude(receipts)
    return briefed, receipts


def problems(ledger):
    return " ".join(each.detail for each in verify(ledger, None) if not each.ok)


@pytest.mark.parametrize(
    ("edit", "says"),
    [
        ("UPDATE {events} SET body = replace(body, 'Fine', 'Bad')", "Event 3 (noted) was edited"),
        ("UPDATE {events} SET body = replace(body, 'Sale', 'Sail')", "(change_logged) was edited"),
        (
            "UPDATE {events} SET receipts = replace(receipts, '300', '301')",
            "2 (briefed) was edited",
        ),
        ("UPDATE {events} SET body = '' WHERE sequence = 2", "Event 2 (briefed) was edited"),
        ("DELETE FROM {events} WHERE sequence = 2", "Event 2 is missing"),
        ("DELETE FROM {events} WHERE sequence = 3", "latest events"),
        ("DELETE FROM {events}", "latest events"),
        ("UPDATE {reviews} SET summary = replace(summary, '30.0%', '35.0%')", "Its headline"),
    ],
)
def test_an_edited_row_is_found(ledger, reading, edit, says):
    ledger.apply("checklist", *reading)
    ledger.apply("checklist", events.Noted(by=OWNER, text="Fine."))
    log_change(ledger, "Sale", "2026-03-07", (), OWNER)
    assert problems(ledger) == ""
    with ledger.database.writing("test") as connection:
        connection.execute(
            sa.text(edit.format(events="impact_review_events", reviews="impact_review_reviews"))
        )
    assert says in problems(ledger)


def test_a_figure_that_its_rows_do_not_give_is_found_even_with_a_sound_chain(ledger, reading):
    briefed, receipts = reading
    flattering = briefed.model_dump_json().replace('"value":0.3,', '"value":0.31,')
    ledger.apply("checklist", events.Briefed.model_validate_json(flattering), receipts)
    assert "the observed of invites is not what its stored rows give" in problems(ledger)


@pytest.mark.parametrize(
    "altered",
    [
        lambda alert: (),
        lambda alert: (alert, alert.model_copy(update={"metric": "invites"})),
        lambda alert: (alert.model_copy(update={"value": alert.value - 1}),),
        lambda alert: (alert.model_copy(update={"date": alert.date + timedelta(days=1)}),),
    ],
    ids=["hidden", "invented", "smaller", "later"],
)
def test_alerts_that_its_rows_do_not_give_are_found(ledger, reading, altered):
    briefed, receipts = reading
    (alert,) = briefed.brief.alerts
    brief = briefed.brief.model_copy(update={"alerts": altered(alert)})
    ledger.apply("checklist", briefed.model_copy(update={"brief": brief}), receipts)
    assert "Day 7: its alerts are not what its stored rows give" in problems(ledger)


def test_an_alert_that_was_only_worded_differently_passes(ledger, reading):
    briefed, receipts = reading
    (alert,) = briefed.brief.alerts
    reworded = alert.model_copy(update={"text": "As another release would put it."})
    brief = briefed.brief.model_copy(update={"alerts": (reworded,)})
    ledger.apply("checklist", briefed.model_copy(update={"brief": brief}), receipts)
    assert [(each.ok, "1 brief recomputed" in each.detail) for each in verify(ledger, None)] == [
        (True, True)
    ]


def test_a_reading_that_nobody_has_taken_shows_as_overdue(ledger):
    ledger.apply("checklist", pinning())
    (summary,) = list_reviews(ledger.database)
    assert troubles(summary) == [
        "Overdue since 12 March 2026, 09:00 UTC. No worker has taken it up."
    ]
    assert backlog(ledger.database) == (1, 1)

"""A ledger on each database, and reviews to fill it with."""

from datetime import UTC, datetime

import pytest

from impact_review.ledger.store import Ledger
from impact_review.review import events
from impact_review.review.clock import RehearsalClock
from tests.support.history import briefing
from tests.support.plans import OWNER, a_plan, pinning


@pytest.fixture(params=["sqlite", "postgresql"])
def ledger_url(request, tmp_path):
    if request.param == "sqlite":
        return f"sqlite:///{tmp_path / 'home' / 'ledger.db'}"
    return request.getfixturevalue("postgres_url")


@pytest.fixture
def ledger(ledger_url):
    ledger = Ledger(ledger_url)
    yield ledger
    ledger.database.close()


def close(ledger, review_id, decision="reconsider", reason="It did not work.", clock=None, **plan):
    """Pins a review and takes it to its end. With no decision, it is cancelled."""
    review = ledger.apply(review_id, pinning(a_plan(id=review_id, **plan), clock=clock)).review
    if decision in ("keep", "iterate"):
        while review.unread:
            review = ledger.apply(review_id, briefing(review, review.unread[0])).review
    ending = events.Decided if decision else events.Cancelled
    return ledger.apply(review_id, ending(by=OWNER, decision=decision, reason=reason)).review


def rehearsing():
    now = datetime.now(UTC)
    return RehearsalClock(started=now, starts_from=now, seconds_per_day=1)

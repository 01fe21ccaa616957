from datetime import UTC, datetime

import pytest

from impact_review.review import events
from impact_review.review.requests.signals import read_signal
from impact_review.review.seal import SealedPlan
from tests.support.history import pinned, played
from tests.support.plans import INVITES, OWNER, TICKETS, a_plan

NOW = datetime(2026, 3, 1, tzinfo=UTC)


def signalled(name, **payload):
    review = pinned(a_plan(timezone="Europe/Madrid"))
    return played(review, read_signal(name, {"by": OWNER, **payload}, "one"), at=NOW).events[-1]


@pytest.mark.parametrize(
    ("name", "payload"), [("launch", {"at": "1970-01-01"}), ("note", {"text": "\u095b" * 10_000})]
)
def test_what_could_not_be_read_back_is_refused(name, payload):
    assert signalled(name, **payload).type == "refused"


def test_a_senders_clock_cannot_put_now_outside_the_reviews_life():
    assert signalled("launch", sent_at="9999-12-31T00:00:00Z").when == NOW
    assert signalled("launch", sent_at="0001-01-02T00:00:00Z").when == pinned().pin.pinned_at


def test_an_amendment_keeps_the_first_baseline_of_each_metric_that_it_leaves_alone():
    review = pinned()
    frozen = {"seal": review.sealed.seal, "launch": review.launch}
    review = played(
        review, events.BaselineFrozen(**frozen, baselines={"invites": 0.2, "tickets": 20})
    )
    plan = SealedPlan.of(
        a_plan(hypothesis="Reworded.", metrics=[INVITES, TICKETS | {"sql": "SELECT 1"}])
    )
    review = played(review, events.Amended(by=OWNER, plan=plan, reason="Tidier."))
    frozen["seal"] = plan.seal
    review = played(
        review, events.BaselineFrozen(**frozen, baselines={"invites": 0.17, "tickets": 9})
    )
    assert review.first_baselines == {"invites": 0.2, "tickets": 9}

from datetime import UTC, datetime, timedelta

from impact_review.review import events
from impact_review.review.agenda.outbox import Outbox
from impact_review.review.agenda.reminders import Reminders
from tests.support.history import briefed, briefing, pinned, played
from tests.support.plans import HEAD, OWNER, REVIEWER, a_plan


def waiting(launch="2026-03-03", **changes):
    """Day 30 of a launch on 3 March is due on Thursday 2 April."""
    return briefed(pinned(a_plan(launch=launch, **changes)))


def reminded(review, times):
    for _ in range(times):
        due = Reminders(review).next_due()
        review = played(review, Reminders(review).event(due, due), at=due)
    return review


def asks(review):
    return [(f"{each.due:%a %d %b %H}", each.to) for each in review.all(events.Ask)]


def test_reminders_come_on_working_days_and_escalate_from_day_seven():
    both = (OWNER, HEAD)
    assert asks(reminded(waiting(), 6)) == [
        ("Mon 06 Apr 09", (OWNER,)),  # Day 2 is a Saturday, and day 4 this same Monday.
        ("Thu 09 Apr 09", both),
        ("Mon 13 Apr 09", both),
        ("Thu 16 Apr 09", both),
        ("Thu 23 Apr 09", both),
        ("Thu 30 Apr 09", both),
    ]


def test_reminders_keep_their_local_hour_across_a_clock_change():
    review = reminded(waiting("2026-02-23", timezone="Europe/Madrid"), 2)
    assert [each for each, _ in asks(review)] == ["Fri 27 Mar 08", "Mon 30 Mar 07"]


def test_a_snooze_quiets_the_owner_but_not_the_escalation_and_there_are_two():
    snooze = events.Snoozed(by=OWNER, days=7, reason="Away.")
    review = played(waiting(), snooze, at=datetime(2026, 4, 3, tzinfo=UTC))
    assert asks(reminded(review, 2)) == [
        ("Thu 09 Apr 09", (HEAD,)),
        ("Mon 13 Apr 09", (OWNER, HEAD)),
    ]
    assert "had its 2 snoozes" in played(played(review, snooze), snooze).events[-1].why
    assert "not waiting for a decision" in played(pinned(), snooze).events[-1].why


def test_a_new_owner_is_reminded_even_during_the_last_ones_snooze():
    review = played(waiting(), events.Snoozed(by=OWNER, reason="Away."))
    review = played(review, events.Reassigned(by=OWNER, to=REVIEWER, reason="Away."))
    assert asks(reminded(review, 1)) == [("Mon 06 Apr 09", (REVIEWER,))]


def test_extending_stops_the_reminders_until_the_new_brief():
    assert (
        "later day"
        in played(waiting(), events.Extended(by=OWNER, day=30, reason="Hm.")).events[-1].why
    )
    review = played(waiting(), events.Extended(by=OWNER, day=62, reason="Too soon."))
    assert Reminders(review).next_due() is None
    assert played(review, events.Decided(by=OWNER, decision="keep", reason="Enough.")).decision
    assert asks(reminded(briefed(review), 1)) == [("Wed 06 May 09", (OWNER,))]


def test_after_an_outage_one_reminder_stands_for_all_those_missed():
    review, back = waiting(), datetime(2026, 4, 20, 12, tzinfo=UTC)
    review = played(review, Reminders(review).event(Reminders(review).next_due(), back), at=back)
    assert (review.events[-1].days_waiting, review.events[-1].to) == (18, (OWNER, HEAD))
    assert Reminders(review).next_due() == datetime(2026, 4, 23, 9, tzinfo=UTC)


def test_only_the_latest_undelivered_reminder_is_owed():
    review = reminded(waiting(), 3)
    assert [each.type for each in Outbox(review).pending] == [
        "pinned",
        "briefed",
        "briefed",
        "reminded",
    ]


def test_a_review_that_never_launched_asks_its_owner():
    review = pinned(a_plan(launch=None))
    # Thirty days after 19 February is a Saturday.
    assert asks(reminded(review, 2)) == [("Mon 23 Mar 09", (OWNER,)), ("Mon 20 Apr 09", (OWNER,))]
    launched = played(review, events.Launched(by=OWNER), at=review.pin.pinned_at + timedelta(1))
    assert Reminders(launched).next_due() is None


def test_a_brief_that_came_months_late_is_not_escalated_at_once():
    review = pinned(a_plan(checkpoints=[30]))
    review = played(
        review, briefing(review, review.unread[0]), at=datetime(2026, 6, 2, 15, tzinfo=UTC)
    )
    assert asks(reminded(review, 1)) == [("Thu 04 Jun 09", (OWNER,))]

"""When a reading is put off and tried again, and when the brief goes with what there is."""

from datetime import UTC, datetime, timedelta

from impact_review.reading.compose import Reading
from impact_review.review import events
from impact_review.review.agenda import Task, postponements
from impact_review.review.state import Review
from impact_review.review.wording import short_date

_SHORTEST_PAUSE = timedelta(seconds=1)
_LONGEST_PAUSE = timedelta(hours=1)


def reason_to_wait(
    review: Review, task: Task, reading: Reading, outage_wait: timedelta
) -> events.Postponed | None:
    now = datetime.now(UTC)
    return _outage(review, task, reading, outage_wait, now) or _late_data(
        review, task, reading, now
    )


def _late_data(
    review: Review, task: Task, reading: Reading, now: datetime
) -> events.Postponed | None:
    due = reading.occasion.due
    deadline = review.real_time(due + review.plan.wait_for_data)
    late = [each.daily for each in reading.evidence if each.daily.is_late]
    if not late or now >= deadline:
        return None
    an_hour = review.real_time(due + _LONGEST_PAUSE) - review.real_time(due)
    last = short_date(late[0].complete_until - timedelta(days=1))
    return events.Postponed(
        task=task.key,
        cause="late_data",
        why=f"{late[0].metric.label} has data only up to {last}.",
        until=min(now + max(an_hour, _SHORTEST_PAUSE), deadline),
    )


def _outage(
    review: Review, task: Task, reading: Reading, patience: timedelta, now: datetime
) -> events.Postponed | None:
    failure = next((each.failure for each in reading.receipts if each.unreachable), None)
    earlier = [each for each in postponements(review, task) if each.cause == "outage"]
    deadline = (earlier[0].at if earlier else now) + patience
    if failure is None or now >= deadline:
        return None
    pause = min(_SHORTEST_PAUSE * (1 << min(len(earlier), 20)), _LONGEST_PAUSE)
    return events.Postponed(
        task=task.key, cause="outage", why=failure, until=min(now + pause, deadline)
    )


def seal_mismatch(
    review: Review, task: Task, workflows_seal: str, now: datetime
) -> events.Postponed:
    why = (
        f"the ledger's plan (seal {review.sealed.seal[:8]}) is not the one that was pinned "
        f"(seal {workflows_seal[:8]}), and no amendment explains it. Restore the ledger from a "
        "backup."
    )
    return events.Postponed(task=task.key, cause="seal", why=why, until=now + _LONGEST_PAUSE)

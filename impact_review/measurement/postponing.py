"""When a reading is put off and tried again, and when the brief goes with what there is."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from impact_review.evidence.rows.daily import Daily
from impact_review.measurement.compose import Reading
from impact_review.review.agenda.tasks import Task, postponements
from impact_review.review.clock import LONGEST_PAUSE, SHORTEST_PAUSE, pause_after
from impact_review.review.events import Postponed
from impact_review.review.receipts import Receipt
from impact_review.review.state import Review
from impact_review.text.english import short_date


def outage(
    review: Review, task: Task, receipts: Sequence[Receipt], patience: timedelta, now: datetime
) -> Postponed | None:
    failed = [each for each in receipts if each.unreachable and not each.original]
    earlier = [each for each in postponements(review, task) if each.cause == "outage"]
    deadline = (earlier[0].at if earlier else now) + patience
    if not failed or now >= deadline:
        return None
    until, names = min(now + pause_after(len(earlier)), deadline), tuple(it.metric for it in failed)
    return Postponed(
        task=task.key, cause="outage", why=str(failed[0].failure), until=until, metrics=names
    )


def late_data(review: Review, task: Task, reading: Reading, now: datetime) -> Postponed | None:
    due = reading.occasion.due
    deadline = review.real_time(due + review.plan.wait_for_data)
    late = [each.daily for each in reading.evidence if each.is_late]
    if not late or now >= deadline or reading.occasion.kind == "rollback":
        return None
    on_its_first_day = now < review.real_time(due + timedelta(days=1))
    between = timedelta(hours=1 if on_its_first_day else 6)
    pause = review.real_time(due + between) - review.real_time(due)
    until = min(now + max(pause, SHORTEST_PAUSE), deadline)
    why, names = f"{late[0].metric.label} {_gap_in(late[0])}.", tuple(it.metric.name for it in late)
    return Postponed(task=task.key, cause="late_data", why=why, until=until, metrics=names)


def _gap_in(daily: Daily) -> str:
    if daily.complete_until < daily.span.end:
        return f"has data only up to {short_date(daily.complete_until - timedelta(days=1))}"
    if daily.is_late and daily.enrolled_until:
        return f"has data only up to {short_date(daily.enrolled_until - timedelta(days=1))}"
    if daily.is_late:
        return "lacks the last days of its comparison series"
    return "reads zero for its last days, which may not be loaded yet"


def seal_mismatch(review: Review, task: Task, workflows_seal: str, now: datetime) -> Postponed:
    why = (
        f"the ledger's plan (seal {review.sealed.seal[:8]}) is not the one that was pinned "
        f"(seal {workflows_seal[:8]}), and no amendment explains it. Restore the ledger from a "
        "backup."
    )
    return Postponed(task=task.key, cause="seal", why=why, until=now + LONGEST_PAUSE)

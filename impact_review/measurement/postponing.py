"""When a reading is put off and tried again, and when the brief goes with what there is."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta

from impact_review.measurement.compose import Reading
from impact_review.review.agenda.backoff import LONGEST_PAUSE, SHORTEST_PAUSE, pause_after
from impact_review.review.agenda.tasks import Task, postponements
from impact_review.review.events import Postponed
from impact_review.review.receipts import Receipt
from impact_review.review.state import Review
from impact_review.review.text.wording import short_date

_BETWEEN_LOOKS_FOR_DATA = timedelta(hours=1)


def outage(
    review: Review, task: Task, receipts: Sequence[Receipt], patience: timedelta
) -> Postponed | None:
    now = datetime.now(UTC)
    failures = [each.failure for each in receipts if each.unreachable and not each.original]
    earlier = [each for each in postponements(review, task) if each.cause == "outage"]
    deadline = (earlier[0].at if earlier else now) + patience
    if not failures or now >= deadline:
        return None
    until = min(now + pause_after(len(earlier)), deadline)
    return Postponed(task=task.key, cause="outage", why=str(failures[0]), until=until)


def late_data(review: Review, task: Task, reading: Reading) -> Postponed | None:
    now, due = datetime.now(UTC), reading.occasion.due
    deadline = review.real_time(due + review.plan.wait_for_data)
    late = [each.daily for each in reading.evidence if each.is_late]
    if not late or now >= deadline or reading.occasion.kind == "rollback":
        return None
    pause = review.real_time(due + _BETWEEN_LOOKS_FOR_DATA) - review.real_time(due)
    last = short_date(late[0].complete_until - timedelta(days=1))
    own_rows = late[0].complete_until < late[0].span.end
    gap = (
        f"has data only up to {last}"
        if own_rows
        else "lacks the last days of its comparison series"
        if late[0].is_late
        else "reads zero for its last days, which may not be loaded yet"
    )
    return Postponed(
        task=task.key,
        cause="late_data",
        why=f"{late[0].metric.label} {gap}.",
        until=min(now + max(pause, SHORTEST_PAUSE), deadline),
    )


def seal_mismatch(review: Review, task: Task, workflows_seal: str) -> Postponed:
    why = (
        f"the ledger's plan (seal {review.sealed.seal[:8]}) is not the one that was pinned "
        f"(seal {workflows_seal[:8]}), and no amendment explains it. Restore the ledger from a "
        "backup."
    )
    return Postponed(task=task.key, cause="seal", why=why, until=datetime.now(UTC) + LONGEST_PAUSE)

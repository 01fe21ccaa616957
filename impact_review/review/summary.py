"""A review at a glance: the JSON of `list`, `recall` and the `status` query. Only add keys."""

from datetime import datetime, timedelta
from typing import Any, Literal, NotRequired, TypedDict

Status = Literal["pinned", "measuring", "awaiting_decision", "decided", "cancelled"]
# Time enough for the queries to run.
GRACE = timedelta(minutes=30)


class Result(TypedDict):
    """What stands behind a summary's `effect`."""

    metric: str
    role: str
    change: dict[str, float | None] | None
    per_month: dict[str, float | None] | None
    figures: str
    reservations: list[str]
    # The effect, the figures and the reservations, as one line.
    text: str


class Summary(TypedDict):
    """Dates and instants are in ISO form."""

    id: str
    title: str
    status: Status
    seal: str
    owner: str
    deciders: list[str]
    channel: str | None
    launch: str | None
    launched: bool
    timezone: str
    follows: str | None
    rehearsal: bool
    next_due: str | None
    overdue: bool
    changed_at: str
    waiting_since: str | None
    effect: str | None
    result: Result | None
    headline: str | None
    decision: dict[str, Any] | None
    cancelled: dict[str, Any] | None
    superseded: dict[str, Any] | None
    date: str
    tags: list[str]
    debrief_of: str | None
    waiting_for: str | None
    broken_queries: dict[str, str]
    alerts: list[dict[str, Any]]
    unseen: list[dict[str, Any]]
    undelivered: int
    delivery_fault: str | None
    deactivated: list[str]
    queue: str | None
    needs_follow_up: NotRequired[bool]
    excerpt: NotRequired[str]


def as_of(summary: Summary, now: datetime) -> Summary:
    """What changes with time alone: a planned launch comes, and a reading falls overdue."""
    status, launch, due = summary["status"], summary["launch"], summary["next_due"]
    if status == "pinned" and launch and datetime.fromisoformat(launch) <= now:
        status = "measuring"
    is_late = due is not None and now > datetime.fromisoformat(due) + GRACE
    # A reading of days long past is not late when it has only just been asked for.
    just_asked = now <= datetime.fromisoformat(summary["changed_at"]) + GRACE
    overdue = is_late and (bool(summary["waiting_for"]) or not just_asked)
    launched = summary["launched"] or status == "measuring"
    return summary | {"status": status, "launched": launched, "overdue": overdue}

"""What the workflow sends an activity, and the next step that it gets back."""

from datetime import UTC, datetime
from typing import Any

from impact_review.review.agenda.tasks import AT_ONCE, Task, next_task
from impact_review.review.reports.summary import summarise
from impact_review.review.state import Review
from impact_review.review.text.fields import Model
from impact_review.review.text.wording import at_time

Json = dict[str, Any]

_WAITING_FOR = {
    "pinned": "Waiting for the launch",
    "awaiting_decision": "Blocked until a person decides",
}


class Call(Model):
    review: str
    # The seal in the workflow's own history.
    seal: str
    epoch: str
    due: datetime | None = None

    def task_in(self, review: Review, activity: str) -> Task | None:
        """Worked out afresh, so an activity that runs twice, or too late, does nothing."""
        task = next_task(review)
        if task is None or self.due is None or review.epoch != self.epoch:
            return None
        return task if task.activity == activity and task.due <= self.due else None


def next_step(review: Review, epoch: str, not_before: datetime = AT_ONCE) -> Json:
    task, status = next_task(review), summarise(review, datetime.now(UTC))
    step = {"status": status, "closed": bool(review.ending)}
    if review.epoch != epoch:
        return step | {"summary": "Replaced by a newer run", "closed": True, "finished": True}
    if task is None:
        summary = _WAITING_FOR.get(status["status"], "Closed")
        return step | {"summary": summary, "waiting": summary, "finished": bool(review.ending)}
    due = max(task.due, not_before)
    waiting = f"Sleep until {at_time(due, review.plan.zone)}. {task.summary}"
    if status["status"] == "awaiting_decision":
        waiting = f"{_WAITING_FOR['awaiting_decision']}. {waiting}"
    return step | {
        "action": task.activity,
        "summary": task.summary,
        "waiting": waiting,
        "due": due.isoformat(),
    }

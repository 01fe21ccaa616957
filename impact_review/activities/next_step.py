"""What the workflow sends an activity, and the next step that it gets back."""

from datetime import UTC, datetime
from typing import Any

from impact_review.review.agenda.tasks import AT_ONCE, Task, next_look, next_task
from impact_review.review.events import Command, Lost, Refused
from impact_review.review.reports.summary import summarise
from impact_review.review.state import Review
from impact_review.review.text.fields import Model
from impact_review.review.text.wording import at_time

Json = dict[str, Any]

_EVENTS_REMEMBERED = 10
_BOOKKEEPING = ("delivered", "delivery_claimed", "undelivered", "tried", "postponed", "resumed")
_WAITING_FOR = {
    "pinned": "Waiting for the launch",
    "awaiting_decision": "Blocked until a person decides",
}


class Seen(Model):
    """Enough of a review's events to notice, and to say, that some have gone."""

    ledger: str
    pinned_at: datetime
    # The sequence number, type and time of the last event, and of the last few that people saw.
    events: tuple[tuple[int, str, datetime], ...]
    asked: bool = False

    @classmethod
    def of(cls, review: Review, ledger: str) -> "Seen":
        notable = [
            it for it in review.events[:-1] if it.is_announced or isinstance(it, Command | Refused)
        ]
        latest = (*notable[-_EVENTS_REMEMBERED:], review.events[-1])
        events = tuple((each.sequence, each.type, each.at) for each in latest)
        return cls(
            ledger=ledger,
            pinned_at=review.pin.pinned_at,
            events=events,
            asked=review.decision_asked,
        )

    def loss_in(self, review: Review, seal: str) -> Lost | None:
        held = {(each.sequence, each.type, each.at) for each in review.events}
        if not (gone := [each for each in self.events if each not in held]):
            return None
        kinds = (kind for _, kind, _ in gone if kind not in _BOOKKEEPING)
        return Lost(
            request_id=f"lost/{gone[-1][2]}",
            kinds=tuple(dict.fromkeys(kinds)),
            seal=seal,
            until=gone[-1][2],
            asked=self.asked,
        )


class Call(Model):
    review: str
    # The seal in the workflow's own history.
    seal: str
    epoch: str
    due: datetime | None = None
    seen: Seen | None = None

    def task_in(self, review: Review, activity: str) -> Task | None:
        """Worked out afresh, so an activity that runs twice, or too late, does nothing."""
        task = next_task(review)
        if self.due is None or review.epoch != self.epoch:
            return None
        if task and task.activity == activity and task.due <= self.due:
            return task
        # One look too many does no harm.
        return next_look(review, self.due) if activity == "measure" else None


def next_step(review: Review, epoch: str, ledger: str, not_before: datetime = AT_ONCE) -> Json:
    now = datetime.now(UTC)
    tasks = filter(None, (next_task(review), next_look(review, now)))
    task, status = min(tasks, key=lambda each: each.due, default=None), summarise(review, now)
    status["own_seal"] = review.sealed.own_seal
    step: Json = {"status": status, "closed": bool(review.ending)}
    step["seen"] = Seen.of(review, ledger).model_dump(mode="json")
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

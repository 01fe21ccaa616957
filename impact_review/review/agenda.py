"""What a review does next, and when."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Literal

from impact_review.review import events
from impact_review.review.brief import occasion_label
from impact_review.review.calendar import Occasion
from impact_review.review.outbox import Outbox
from impact_review.review.state import Review

AT_ONCE = datetime(1970, 1, 1, tzinfo=UTC)


@dataclass(frozen=True)
class Task:
    kind: Literal["read", "deliver"]
    summary: str
    # In real time, even in a rehearsal.
    due: datetime
    occasion: Occasion | None = None

    @property
    def key(self) -> str:
        """The same for every attempt at one piece of work."""
        return f"{self.summary} from {self.occasion.live.start}" if self.occasion else self.summary


def next_task(review: Review) -> Task | None:
    return min(_tasks(review), key=lambda task: task.due, default=None)


def next_reading(review: Review) -> Task | None:
    """Only the earliest is ever on offer, so overdue checkpoints are read in order."""
    if review.ending or not (unread := review.unread):
        return None
    summary = f"Measure: {occasion_label(unread[0].kind, unread[0].day)}"
    return Task("read", summary, review.real_time(unread[0].due), unread[0])


def postponements(review: Review, task: Task) -> list[events.Postponed]:
    """Since the last brief, which settles whatever came before it."""
    since = review.briefs[-1].sequence if review.briefs else 0
    return [
        each
        for each in review.all(events.Postponed)
        if each.task == task.key and each.sequence > since
    ]


def _tasks(review: Review) -> Iterator[Task]:
    outbox = Outbox(review)
    if outbox.pending and not outbox.abandoned:
        message = outbox.pending[0]
        what = message.brief.label if isinstance(message, events.Briefed) else message.type
        yield Task("deliver", f"Deliver: {what.replace('_', ' ')}", outbox.not_before or AT_ONCE)
    if reading := next_reading(review):
        delays = postponements(review, reading)
        yield replace(reading, due=delays[-1].until) if delays else reading

"""Everything that a review has to do, and which is due first."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from itertools import count
from typing import Literal

from impact_review.review import events
from impact_review.review.agenda.outbox import outboxes
from impact_review.review.agenda.reminders import Reminders
from impact_review.review.brief import occasion_label
from impact_review.review.calendar import Occasion, days_over, local_date, reading_time
from impact_review.review.state import Review

AT_ONCE = datetime(1970, 1, 1, tzinfo=UTC)
BETWEEN_LOOKS = timedelta(hours=1)


@dataclass(frozen=True)
class Task:
    kind: Literal["freeze", "trial", "watch", "read", "look", "deliver", "remind"]
    summary: str
    # In real time, even in a rehearsal.
    due: datetime
    occasion: Occasion | None = None
    destination: str | None = None

    @property
    def activity(self) -> str:
        """Whatever reads the metrics is a job of the one activity that does."""
        return "measure" if self.occasion or self.kind == "look" else self.kind

    @property
    def key(self) -> str:
        """The same for every attempt at one piece of work."""
        return f"{self.summary} from {self.occasion.live.start}" if self.occasion else self.summary


def next_task(review: Review) -> Task | None:
    return min(_tasks(review), key=lambda task: task.due, default=None)


def next_look(review: Review, now: datetime) -> Task | None:
    """For the launch. Most looks leave no event, so this alone is due by the clock."""
    if not review.looks_for_its_launch:
        return None
    due = now
    if last := review.last_look:
        due += BETWEEN_LOOKS - (now - last.at) % BETWEEN_LOOKS
        due = min(due, last.expected) if last.expected and last.expected > now else due
    look = Task("look", "Look for the launch", due)
    return replace(look, due=max([due, *(it.until for it in postponements(review, look)[-1:])]))


def next_reading(review: Review) -> Task | None:
    """Only the earliest is ever on offer, so overdue checkpoints are read in order."""
    if review.ending or not (unread := review.unread):
        return None
    label = occasion_label(unread[0].kind, unread[0].day)
    summary = "Bring the debrief back" if review.debrief else f"Measure: {label}"
    return Task("read", summary, review.real_time(unread[0].due), unread[0])


def next_trial(review: Review) -> Task | None:
    """Each day, or each week, between readings, so that a renamed table is noticed early."""
    if review.ending or review.launch is None or not review.unread:
        return None
    if review.is_watched:
        return _next_watch(review, review.launch) if watched_since(review) else None
    if not review.frozen:
        return None
    readings: list[events.Briefed | events.Tried] = [*review.briefs, *review.all(events.Tried)]
    last = max(
        review.caught_up(review.launch, review.frozen[0].at),
        review.launch,
        *(review.caught_up(each.due, each.at) for each in readings),
    )
    weeks = (Occasion.checkpoint(review.plan, review.launch, day) for day in count(7, 7))
    trial = next(each for each in weeks if each.due > last)
    if trial.due >= review.unread[0].due:
        return None
    return Task("trial", f"Try the pinned SQL: day {trial.day}", review.real_time(trial.due), trial)


def _next_watch(review: Review, launch: datetime) -> Task | None:
    """After a gap, one reading stands for all the days that were missed."""
    plan, since = review.plan, watched_since(review)
    readings: list[events.Briefed | events.Tried] = [*review.briefs, *review.all(events.Tried)]
    # Those from before the plan or the launch changed say nothing about it now.
    dues = [each.due for each in readings if each.sequence > since]
    last = max([0, *(days_over(plan, launch, due) for due in dues)])
    day = max(last + 1, days_over(plan, launch, review.review_time(review.events[-1].at)))
    occasion = Occasion.checkpoint(plan, launch, day)
    if day > last_day_to_watch(review):
        return None
    return Task("watch", "Watch the guardrails", review.real_time(occasion.due), occasion)


def watched_since(review: Review) -> int:
    """The sequence number of the first reading of the baseline under this plan and launch, or 0."""
    first = review.frozen or _waits_for_data(review, _freezing(review))
    return first[0].sequence if first else 0


def last_day_to_watch(review: Review) -> int:
    """The day before the next checkpoint, unless that is waiting for data: the watch never does."""
    assert review.launch
    last = review.occasions[-1]
    if last.kind == "rollback":
        return 0
    if not review.briefs_on(last) and _waits_for_data(review, next_reading(review)):
        return last.day
    return days_over(review.plan, review.launch, review.unread[0].due - timedelta(seconds=1))


def _waits_for_data(review: Review, task: Task | None) -> list[events.Postponed]:
    delays = postponements(review, task) if task else []
    return [each for each in delays if each.cause in ("late_data", "outage")]


def postponements(review: Review, task: Task) -> list[events.Postponed]:
    """Since the last brief, which settles whatever came before it."""
    # Each day's watch has the same key, and so has each reminder.
    repeating = {"watch": events.Tried, "remind": events.Ask}
    settling = (events.Briefed, repeating.get(task.kind, events.Briefed))
    since = max((each.sequence for each in review.events if isinstance(each, settling)), default=0)
    return [
        each
        for each in review.all(events.Postponed)
        if each.task == task.key and each.sequence > since
    ]


def _tasks(review: Review) -> Iterator[Task]:
    for outbox in outboxes(review):
        if (message := outbox.next) and not outbox.abandoned:
            what = message.brief.label if isinstance(message, events.Briefed) else message.type
            summary, when = f"Deliver: {what.replace('_', ' ')}", outbox.not_before or AT_ONCE
            yield Task("deliver", summary, when, destination=outbox.destination)
    others = (_reminding(review), _freezing(review), next_trial(review), next_reading(review))
    for task in filter(None, others):
        delays = postponements(review, task)
        yield replace(task, due=max(task.due, delays[-1].until)) if delays else task


def held_up(review: Review) -> list[events.Postponed]:
    """The latest cause, for each task that is being put off."""
    return [each for task in _tasks(review) for each in postponements(review, task)[-1:]]


def _reminding(review: Review) -> Task | None:
    about, due = "the decision" if review.launch else "the launch", Reminders(review).next_due()
    return Task("remind", f"Remind: {about}", review.real_time(due)) if due else None


def _freezing(review: Review) -> Task | None:
    is_measuring = review.unread and not (review.ending or review.debrief)
    if review.launch is None or review.frozen or not is_measuring:
        return None
    plan, launch = review.plan, review.launch
    # Not before the usual hour, by when the last baseline day should have been loaded.
    due = max(launch, reading_time(plan, local_date(launch, plan.zone)))
    before_day_one = Occasion.checkpoint(plan, launch, 0)
    return Task("freeze", "Freeze the baseline", review.real_time(due), before_day_one)

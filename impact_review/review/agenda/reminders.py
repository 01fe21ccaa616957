"""When to ask again for a decision, or for a launch that never came, and whom to ask."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, datetime
from itertools import chain, count

from impact_review.review import events
from impact_review.review.calendar import days, local_date, reading_time
from impact_review.review.state import Review

ESCALATE_AFTER_DAYS = 7
NUDGE_AFTER_DAYS = 30
MOST_SNOOZES = 2

_FIRST_REMINDERS = (2, 4, 7, 10)
_WEEKLY_FROM = 14
_SATURDAY = 5


@dataclass(frozen=True)
class Reminders:
    """All times here are on the review's own clock."""

    review: Review

    def next_due(self) -> datetime | None:
        review = self.review
        if review.ending:
            return None
        if review.launch is None:
            return self._next(count(NUDGE_AFTER_DAYS, NUDGE_AFTER_DAYS), review.pin.pinned_at)
        if review.unread:
            return None
        # A rehearsal would otherwise remind its channel every few seconds, for ever.
        if review.rehearsal and any(each.escalated for each in self._reminders):
            return None
        return self._next(chain(_FIRST_REMINDERS, count(_WEEKLY_FROM, 7)), self._asked)

    def event(self, due: datetime, now: datetime) -> events.Reminded | events.Nudged:
        review, when = self.review, self.review.caught_up(due, now)
        if review.launch is None:
            waited = self._days_between(review.pin.pinned_at, when)
            return events.Nudged(due=due, days_waiting=waited, to=(review.owner,))
        waited = self._days_between(self._asked, when)
        return events.Reminded(
            due=due,
            days_waiting=waited,
            escalated=waited >= ESCALATE_AFTER_DAYS,
            to=self._recipients(when),
            brief=review.briefs_on(review.occasions[-1])[-1].sequence,
        )

    def snoozed_until(self, now: datetime) -> datetime | None:
        review = self.review
        # A snooze does not pass to the next owner.
        changes = (events.Reassigned, events.HandedOver)
        handed = (it for it in review.events if isinstance(it, changes) and it.to == review.owner)
        since = max((each.sequence for each in handed), default=0)
        ends = (each.until for each in review.all(events.Snoozed) if each.sequence > since)
        return max((end for end in ends if end and now < end), default=None)

    @property
    def _asked(self) -> datetime:
        """A brief that came late is not held against its owner."""
        asking = [
            each
            for each in self.review.briefs_on(self.review.occasions[-1])
            if each.brief.decision_needed
        ]
        first = asking[0] if asking else self.review.briefs[-1]
        return self.review.caught_up(first.due, first.at)

    @property
    def _reminders(self) -> list[events.Reminded]:
        return [each for each in self.review.all(events.Reminded) if each.due > self._asked]

    def _next(self, waits: Iterator[int], since: datetime) -> datetime:
        plan = self.review.plan
        asks: list[events.Briefed | events.Ask] = [
            *self.review.briefs[-1:],
            *self.review.all(events.Ask),
        ]
        last = max((self.review.caught_up(each.due, each.at) for each in asks), default=since)
        first = local_date(since, plan.zone)
        slots = (reading_time(plan, _working_day(first + days(wait))) for wait in waits)
        return next(slot for slot in slots if slot > last and self._recipients(slot))

    def _recipients(self, when: datetime) -> tuple[str, ...]:
        review, people = self.review, []
        if not self.snoozed_until(when):
            people.append(review.owner)
        overdue = review.launch and self._days_between(self._asked, when) >= ESCALATE_AFTER_DAYS
        if overdue and review.escalate_to:
            people.append(review.escalate_to)
        return tuple(dict.fromkeys(people))

    def _days_between(self, earlier: datetime, later: datetime) -> int:
        zone = self.review.plan.zone
        return (local_date(later, zone) - local_date(earlier, zone)).days


def _working_day(day: date) -> date:
    return day if day.weekday() < _SATURDAY else day + days(7 - day.weekday())

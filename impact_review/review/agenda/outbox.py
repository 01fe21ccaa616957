"""Which announcements a review still owes, and when to try the next one."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property

from impact_review.review import events
from impact_review.review.agenda.backoff import pause_after
from impact_review.review.events import Event
from impact_review.review.state import Review

# A closed review's run stays only to deliver; it does not stay for ever.
KEEP_TRYING_AFTER_CLOSING = timedelta(days=7)


@dataclass(frozen=True)
class Outbox:
    review: Review

    @cached_property
    def pending(self) -> list[Event]:
        """Oldest first, which is the order they go out in: the pin opens the thread."""
        news = (events.Ask, events.Briefed, events.Launched, events.Decided, events.Cancelled)
        latest = max((each.sequence for kind in news for each in self.review.all(kind)), default=0)
        return [
            event
            for event in self.undelivered
            if event.sequence >= latest or not isinstance(event, events.Ask)
        ]

    @property
    def undelivered(self) -> list[Event]:
        delivered = {each.message for each in self.review.all(events.Delivered)}
        # What is added to a closed review is for the record alone.
        last = self.review.ending.sequence if self.review.ending else None
        return [
            event
            for event in self.review.events[:last]
            if event.is_announced and event.sequence not in delivered
        ]

    @cached_property
    def attempts(self) -> list[events.Claimed | events.Undelivered]:
        """On the oldest pending message."""
        heads = [event.sequence for event in self.pending[:1]]
        return [
            each
            for each in self.review.all(events.Delivery)
            if each.message in heads and isinstance(each, events.Claimed | events.Undelivered)
        ]

    @property
    def failures(self) -> list[events.Undelivered]:
        return [each for each in self.attempts if isinstance(each, events.Undelivered)]

    @property
    def not_before(self) -> datetime | None:
        if not (attempts := self.attempts):
            return None
        last = attempts[-1]
        # Somebody may have fixed it since, so a new message is worth a try straight away.
        needed_person = isinstance(last, events.Undelivered) and last.needs_person
        return None if needed_person and self.pending[-1].sequence > last.sequence else last.until

    @property
    def abandoned(self) -> bool:
        ending, retry = self.review.ending, self.not_before
        return bool(ending and retry and retry > ending.at + KEEP_TRYING_AFTER_CLOSING)

    @property
    def next_pause(self) -> timedelta:
        return pause_after(len(self.failures))

    @property
    def open_claims(self) -> list[events.Claimed]:
        """Attempts that may have posted."""
        claims: list[events.Claimed] = []
        for attempt in self.attempts:
            if isinstance(attempt, events.Claimed):
                claims.append(attempt)
            elif attempt.releases_claim:
                claims = claims[:-1]
        return claims

    @property
    def thread(self) -> events.Delivered | None:
        """The first message to reach Slack, which is the pin unless Slack was set up later."""
        return next((each for each in self.review.all(events.Delivered) if each.ts), None)

    def delivery_of(self, event: Event) -> events.Delivered | None:
        deliveries = self.review.all(events.Delivered)
        return next((each for each in deliveries if each.message == event.sequence), None)

"""Which announcements a review still owes, and when to try the next one."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from impact_review.review import events
from impact_review.review.events import Event
from impact_review.review.state import Review

# A closed review's run stays only to deliver; it does not stay for ever.
KEEP_TRYING_AFTER_CLOSING = timedelta(days=7)

_FIRST_PAUSE = timedelta(seconds=1)
_LONGEST_PAUSE = timedelta(hours=1)


@dataclass(frozen=True)
class Outbox:
    review: Review

    @property
    def pending(self) -> list[Event]:
        """Oldest first, which is the order they go out in: the pin opens the thread."""
        delivered = {each.message for each in self.review.all(events.Delivered)}
        # What is added to a closed review is for the record alone.
        last = self.review.ending.sequence if self.review.ending else None
        return [
            event
            for event in self.review.events[:last]
            if event.announced and event.sequence not in delivered
        ]

    @property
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
        return self.attempts[-1].until if self.attempts else None

    @property
    def abandoned(self) -> bool:
        ending, retry = self.review.ending, self.not_before
        return bool(ending and retry and retry > ending.at + KEEP_TRYING_AFTER_CLOSING)

    @property
    def next_pause(self) -> timedelta:
        return min(_FIRST_PAUSE * (1 << min(len(self.failures), 20)), _LONGEST_PAUSE)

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

    def delivery_of(self, event: Event) -> events.Delivered | None:
        deliveries = self.review.all(events.Delivered)
        return next((each for each in deliveries if each.message == event.sequence), None)

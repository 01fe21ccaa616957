"""Which announcements a review still owes to a destination, and when to try the next one."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property
from itertools import pairwise

from impact_review.review import events
from impact_review.review.agenda.channels import CHANNELS, FILES, SLACK, Channel, named_by
from impact_review.review.clock import pause_after
from impact_review.review.events import Event
from impact_review.review.state import Review

# A closed review's run stays only to deliver; it does not stay for ever.
KEEP_TRYING_AFTER_CLOSING = timedelta(days=7)
_FAILURES_BEFORE_PASSING_IT = 3
# Every attempt adds to the ledger, so a fault that will not pass by itself is tried seldom.
_SELDOM = timedelta(hours=6)
_PAUSES_AFTER_REFUSALS = (timedelta(minutes=1), timedelta(hours=1))
_TIME_TO_FIX_THE_SET_UP = timedelta(days=1)


def destinations(review: Review) -> list[str]:
    if named := named_by(review):
        return named
    # Once a review has used Slack, a file is no substitute.
    in_slack = any(_went_to(each) == SLACK for each in review.all(events.Delivery))
    return [SLACK if in_slack else FILES]


def outboxes(review: Review) -> list["Outbox"]:
    return [Outbox(review, each) for each in destinations(review)]


def _went_to(delivery: events.Delivery) -> str:
    in_slack = isinstance(delivery, events.Claimed) or getattr(delivery, "ts", None)
    return delivery.destination or (SLACK if in_slack else FILES)


@dataclass(frozen=True)
class Outbox:
    review: Review
    # By default the one where the team reads it.
    name: str | None = None

    @cached_property
    def destination(self) -> str:
        return self.name or destinations(self.review)[0]

    @cached_property
    def pending(self) -> list[Event]:
        """Oldest first: the pin opens the thread. A reminder that was overtaken is dropped."""
        endings = (events.Decided, events.Cancelled)
        news = (events.Ask, events.Briefed, events.Launched, events.LaunchUndone, *endings)
        latest = max((each.sequence for kind in news for each in self.review.all(kind)), default=0)
        return [
            event
            for event in self.undelivered
            if event.sequence >= latest or not isinstance(event, events.Ask)
        ]

    @cached_property
    def undelivered(self) -> list[Event]:
        review = self.review
        # What went to files before Slack was set up is not posted now.
        places = (SLACK, FILES) if self.destination == SLACK else (self.destination,)
        done = {each.message for each in review.all(events.Delivered) if _went_to(each) in places}
        # What is added to a closed review is for the record alone.
        last = review.ending.sequence if review.ending else None
        news = (it for it in review.events[:last] if it.is_announced and it.sequence not in done)
        owed = [each for each in news if self._is_for_here(each)]
        # A channel that the review has just moved to needs the pin too.
        moved = self.destination == SLACK and not self.thread and (owed or not review.ending)
        return [review.pin, *owed] if moved and review.pin.sequence in done else owed

    @cached_property
    def channel(self) -> Channel:
        return next(each for each in CHANNELS.values() if self.destination.startswith(each.prefix))

    @property
    def address(self) -> str:
        return self.destination.removeprefix(self.channel.prefix)

    def _is_for_here(self, event: Event) -> bool:
        review, joined = self.review, self._joined
        # A newcomer gets the pin and the brief to act on, and not all that went before.
        if event.sequence < joined and event not in (
            review.pin,
            review.up_to(joined).current_brief,
        ):
            return False
        return self.channel.hears(review, self.address, event)

    @cached_property
    def _joined(self) -> int:
        """The sequence number of the change since which this has had all the news, or 0."""
        review = self.review
        for change in reversed(review.all(events.Command) if review.plan.notify else []):
            if isinstance(change, events.Amended | events.Reassigned | events.HandedOver):
                before = review.up_to(change.sequence - 1)
                if not self._has_all_the_news(before) and self._has_all_the_news(review):
                    return change.sequence
        return 0

    def _has_all_the_news(self, review: Review) -> bool:
        is_named = self.destination in (named_by(review) or [SLACK])
        return is_named and self.channel.follows(review, self.address)

    @cached_property
    def next(self) -> Event | None:
        """The oldest, except that one which keeps failing by itself lets the others pass."""
        stuck = [
            event
            for event in self.pending
            if sum(each.own_fault for each in self.failures_of(event))
            >= _FAILURES_BEFORE_PASSING_IT
        ]
        free = (event for event in self.pending if event not in stuck)
        soonest = min(stuck, key=lambda it: self.attempts_on(it.sequence)[-1].until, default=None)
        return next(free, soonest)

    def attempts_on(self, message: int) -> list[events.Claimed | events.Undelivered]:
        """Since it was last delivered, as the pin can be more than once."""
        attempts: list[events.Claimed | events.Undelivered] = []
        for each in self.review.all(events.Delivery):
            if each.message == message and each.destination in (None, self.destination):
                attempts = (
                    [*attempts, each]
                    if isinstance(each, events.Claimed | events.Undelivered)
                    else []
                )
        return attempts

    def failures_of(self, event: Event) -> list[events.Undelivered]:
        return [it for it in self.attempts_on(event.sequence) if isinstance(it, events.Undelivered)]

    @property
    def attempts(self) -> list[events.Claimed | events.Undelivered]:
        return self.attempts_on(self.next.sequence) if self.next else []

    @property
    def fault(self) -> str | None:
        failures = (each for event in self.pending for each in self.failures_of(event)[-1:])
        return next((each.why for each in failures), None)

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
        failures = self.failures_of(self.next) if self.next else []
        if failures and failures[-1].refused:
            earlier = sum(each.refused is not None for each in failures[:-1])
            return next(iter(_PAUSES_AFTER_REFUSALS[earlier:]), _SELDOM)
        lasting = [each for each in failures if each.needs_person or each.own_fault]
        still_fails_so = bool(lasting) and lasting[-1] is failures[-1]
        if still_fails_so and lasting[-1].at - lasting[0].at > _TIME_TO_FIX_THE_SET_UP:
            return _SELDOM
        return pause_after(len(failures))

    def is_news(self, failure: events.Undelivered) -> bool:
        """A refusal is told once, and again only if mail has got through since."""
        review = self.review
        if review.ending or not failure.refused:
            return False
        here = [
            each for each in review.all(events.Delivery) if each.destination == self.destination
        ]
        told = [each for each in here if each.is_announced]
        if any(each.message == failure.message for each in told):
            return False
        arrivals = (each for each in here if isinstance(each, events.Delivered))
        return not told or any(each.sequence > told[-1].sequence for each in arrivals)

    @property
    def possible_copies(self) -> int:
        """Of the next message. A claim with no outcome counts, as its worker may have sent it."""
        copies = 0
        for attempt, outcome in pairwise([*self.attempts, None]):
            unsent = isinstance(outcome, events.Undelivered) and (
                outcome.releases_claim or outcome.own_fault
            )
            if isinstance(attempt, events.Claimed) and not unsent:
                copies += 1
        return copies

    @property
    def open_claims(self) -> list[events.Claimed]:
        """Attempts that may have been sent."""
        claims: list[events.Claimed] = []
        for attempt in self.attempts:
            if isinstance(attempt, events.Claimed):
                claims.append(attempt)
            elif attempt.releases_claim:
                claims = claims[:-1]
        return claims

    @cached_property
    def thread(self) -> events.Delivered | None:
        """The first message in the plan's Slack channel, which is normally the pin."""
        review = self.review
        for each in (each for each in review.all(events.Delivered) if each.ts):
            then = (
                review.up_to(each.sequence).plan.channel if each.channel is None else each.channel
            )
            if (then or None) == review.plan.channel:
                return each
        return None

    def deliveries_of(self, event: Event) -> list[events.Delivered]:
        return [
            each
            for each in self.review.all(events.Delivered)
            if each.message == event.sequence and _went_to(each) == self.destination
        ]

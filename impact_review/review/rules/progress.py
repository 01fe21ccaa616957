"""Which of a worker's events still stand. It may have run twice, or been overtaken."""

import re
from functools import singledispatch

from impact_review.review import events
from impact_review.review.agenda.outbox import Outbox
from impact_review.review.agenda.reminders import Reminders
from impact_review.review.agenda.tasks import next_reading, next_trial, postponements, watched_since
from impact_review.review.events import Event
from impact_review.review.state import Review
from impact_review.review.summary import GRACE


@singledispatch
def accept(event: Event, review: Review) -> Event | None:
    """None when it is a repeat, or out of date."""
    return event


@accept.register
def _pin(event: events.Pinned, review: Review) -> Event | None:
    return None if review.events else event


@accept.register
def _resume(event: events.Resumed, review: Review) -> Event | None:
    known = [review.pin.epoch, *(each.epoch for each in review.all(events.Resumed))]
    return None if event.epoch in known else event


@accept.register
def _freeze(event: events.BaselineFrozen, review: Review) -> Event | None:
    current = (event.seal, event.launch) == (review.sealed.seal, review.launch)
    return event if current and not review.frozen and not review.ending else None


@accept.register
def _trial(event: events.Tried, review: Review) -> Event | None:
    trial = next_trial(review)
    if not (trial and trial.occasion and event.seal == review.sealed.seal):
        return None
    if not review.is_watched:
        return event if trial.occasion.due == event.due else None
    # The watch may have read further than it was due to, or a day may have passed since it began.
    earlier = (it for it in review.all(events.Tried) if it.sequence > watched_since(review))
    return event if all(each.due < event.due for each in earlier) else None


@accept.register
def _look(event: events.Looked, review: Review) -> Event | None:
    last = review.last_look
    if not review.looks_for_its_launch or (last and _gist(last) == _gist(event)):
        return None
    was_failing = last is not None and last.fault is not None
    return event.model_copy(update={"announce": (event.fault is not None) != was_failing})


def _gist(look: events.Looked) -> tuple[str, bool]:
    """A fault's ids and times may differ at each look, and so may an instant to come."""
    return re.sub(r"[\w-]*\d[\w-]*", "", look.fault or ""), look.expected is not None


@accept.register
def _guardrail_news(event: events.GuardrailNews, review: Review) -> Event | None:
    if review.ending or (event.seal, event.launch) != (review.sealed.seal, review.launch):
        return None
    match event:
        case events.Alerted():
            is_news = event.alert.metric not in review.standing_alerts
        case events.AlertEnded():
            is_news = event.alert.metric in review.standing_alerts
        case events.Unseen():
            known = review.unseen.get((event.metric, event.segment))
            is_news = known is None or (known.quiet and not event.quiet)
        case events.SeenAgain():
            is_news = (event.metric, event.segment) in review.unseen
    return event if is_news else None


@accept.register
def _brief(event: events.Briefed, review: Review) -> Event | None:
    """Dropped if the plan or the launch changed while the queries ran, or if it is a repeat."""
    brief = event.brief
    if review.ending or brief.seal != review.sealed.seal or event.launch != review.launch:
        return None
    wanted = [
        (each.kind, each.day, review.next_revision(each), review.asks_for_decision(each))
        for each in review.unread[:1]
    ]
    made = (brief.occasion, brief.day, brief.revision, brief.decision_needed)
    return event if made in wanted else None


@accept.register
def _postpone(event: events.Postponed, review: Review) -> Event | None:
    if (reading := next_reading(review)) is None or reading.key != event.task:
        return event
    earlier = postponements(review, reading)
    # A fault that has come three times will not pass by itself.
    lasting = event.cause == "seal" or [each.cause for each in earlier].count("fault") >= 3
    long = lasting or (earlier and event.at - earlier[0].at > GRACE)
    told = any(each.announce for each in earlier)
    return event.model_copy(update={"announce": bool(long) and not told})


@accept.register
def _deactivate(event: events.Deactivated, review: Review) -> Event | None:
    return None if review.ending or event.person in review.deactivated else event


@accept.register
def _ask(event: events.Ask, review: Review) -> Event | None:
    return event if event.due == Reminders(review).next_due() else None


@accept.register
def _delivery(event: events.Delivery, review: Review) -> Event | None:
    outbox = Outbox(review, event.destination)
    # A reminder that was posted and then overtaken is still recorded, so it can be edited.
    owed = outbox.undelivered if isinstance(event, events.Delivered) else outbox.pending
    if event.message not in [each.sequence for each in owed]:
        return None
    attempts = outbox.attempts_on(event.message)
    latest = attempts[-1] if attempts else None
    someone_is_posting = isinstance(latest, events.Claimed) and latest.until > event.at
    if isinstance(event, events.Claimed) and (someone_is_posting or event.follows != len(attempts)):
        return None
    if isinstance(event, events.Undelivered):
        return event.model_copy(update={"announce": outbox.is_news(event)})
    return event


@accept.register
def _log_change(event: events.ChangeLogged, review: Review) -> Event | None:
    said = [(each.text, each.tags) for each in review.all(events.ChangeLogged)]
    return None if (event.text, event.tags) in said else event

"""The rules: given a review and a proposed event, what, if anything, happens."""

from datetime import datetime, timedelta
from functools import singledispatch

from pydantic import ValidationError

from impact_review.review import events
from impact_review.review.agenda import next_trial
from impact_review.review.amendments import differences, next_version
from impact_review.review.calendar import days, instant
from impact_review.review.chasing import MOST_SNOOZES, Chase
from impact_review.review.debrief import today_in
from impact_review.review.errors import ImpactReviewError
from impact_review.review.events import Command, Event
from impact_review.review.fields import explain
from impact_review.review.outbox import Outbox
from impact_review.review.plan import LAST_POSSIBLE_DAY
from impact_review.review.state import Review
from impact_review.review.wording import listed, on_date

_CLOCKS_MAY_DIFFER = timedelta(minutes=5)


class RefusalError(Exception):
    """Its message tells the sender why, and what to do instead."""


def judge(review: Review, proposed: Event) -> Event | None:
    """The event to record: the one proposed, its refusal, or None when it changes nothing."""
    if not isinstance(proposed, Command):
        return _accept(proposed, review)
    try:
        _require_standing(proposed, review)
        return _readable(_accept(proposed, review))
    except RefusalError as refusal:
        return events.Refused(
            at=proposed.at,
            request_id=proposed.request_id,
            command=proposed.signal_name,
            by=proposed.by,
            why=str(refusal),
            sent=proposed.model_dump_json(
                exclude={"plan", *Command.model_fields}, exclude_none=True
            ),
        )


def supersession_of(earlier: Review, follow_up: Review) -> events.FollowedUp | None:
    """A decided follow-up supersedes the decision it follows, unless it is only a rehearsal."""
    decided = follow_up.decision
    if not (decided and earlier.decision) or (follow_up.rehearsal and not earlier.rehearsal):
        return None
    return events.FollowedUp(by=decided.by, review=follow_up.id, reason=decided.reason)


@singledispatch
def _accept(event: Event, review: Review) -> Event | None:
    return event


def _readable(event: Event | None) -> Event | None:
    """One event that could not be read back would make the whole review unreadable."""
    try:
        return event and type(event).model_validate_json(event.model_dump_json())
    except ValidationError as invalid:
        raise RefusalError(" ".join(explain(error) for error in invalid.errors())) from None


def _require_standing(command: Command, review: Review) -> None:
    if not command.open_to_anyone and not {command.by, command.slack_member} & {*review.deciders}:
        hint = " If that is you, say so with --by." if command.via == "cli" else ""
        raise RefusalError(
            f"{command.by} may not {command.signal_name.replace('-', ' ')} on {review.id}. "
            f"Ask {listed(review.deciders, 'or')}.{hint}"
        )
    latest = review.current_brief
    if command.brief and latest and command.brief != latest.sequence and not review.ending:
        raise RefusalError(
            f"That brief has been replaced. Use the newest in the thread: {latest.brief.label}, "
            f"recorded {on_date(latest.at, review.plan.zone)}."
        )


def _require_open(review: Review) -> None:
    if ending := review.ending:
        how = ending.decision if isinstance(ending, events.Decided) else "to cancel it"
        raise RefusalError(
            f"{review.id} is closed: {ending.by} decided {how} "
            f"{on_date(ending.at, review.plan.zone)}, and that stands. You can still add a note."
        )


def _require_live(review: Review) -> None:
    _require_open(review)
    if rollback := review.last(events.RolledBack):
        when = on_date(rollback.instant(review.plan.zone), review.plan.zone)
        raise RefusalError(
            f"{review.id} was rolled back {when}, which ended its window. Decide on it, and start "
            "a new review for another launch."
        )


def _require_metrics(review: Review) -> None:
    if review.debrief:
        raise RefusalError(f"{review.id} is a debrief. Decide it, or cancel it and write another.")


def _moment(command: events.Timed, review: Review) -> datetime:
    return instant(command.when or _sent(command, review), review.plan.zone)


def _sent(command: Command, review: Review) -> datetime:
    """Whatever the sender's clock says, it was sent after the pin and before this moment."""
    return review.review_time(
        min(max(command.sent_at or command.at, review.pin.pinned_at), command.at)
    )


@_accept.register
def _while_open(
    command: events.EarlyRead | events.Cancelled | events.Reassigned, review: Review
) -> Event:
    _require_open(review)
    return command


@_accept.register
def _launch(command: events.Launched, review: Review) -> Event | None:
    when, was = _moment(command, review), review.launch
    briefed = any(each.brief.occasion != "pilot" for each in review.briefs)
    if not (review.confirmed_launch or briefed or review.ending or review.last(events.RolledBack)):
        return command.model_copy(update={"when": when})
    # A deploy pipeline sends this on every deploy.
    if not command.reason or when == was:
        return None
    _require_metrics(review)
    _require_live(review)
    return events.LaunchMoved(**dict(command) | {"when": when, "was": was or when})


@_accept.register
def _roll_back(command: events.RolledBack, review: Review) -> Event:
    _require_metrics(review)
    _require_live(review)
    when = _moment(command, review)
    if review.launch is None or when < review.launch:
        raise RefusalError(f"{review.id} had not launched by then. Check the time, or cancel it.")
    if when > review.review_time(command.at) + _CLOCKS_MAY_DIFFER:
        raise RefusalError("That time is still to come. Record a rollback once it has happened.")
    return command.model_copy(update={"when": when})


@_accept.register
def _amend(command: events.Amended, review: Review) -> Event | None:
    _require_metrics(review)
    _require_open(review)
    try:
        command.plan.require_readable()
        if not command.plan.plan.metrics:
            raise ImpactReviewError("The amended plan has no metrics. Give it a goal.")
        version = next_version(review, command.plan.plan)
    except ImpactReviewError as error:
        raise RefusalError(str(error)) from None
    changed = version.seal != review.sealed.seal or differences(review.plan, version.plan)
    return command.model_copy(update={"plan": version}) if changed else None


@_accept.register
def _reread(command: events.RereadAsked, review: Review) -> Event:
    _require_open(review)
    read = [each for each in review.occasions if review.briefs_on(each)]
    if not (chosen := [each for each in read if command.day in (None, each.day)]):
        known = listed((str(each.day) for each in read), "or")
        hint = f"Ask for day {known}." if known else "Wait for its first."
        raise RefusalError(f"{review.id} has no such brief to read again. {hint}")
    return command.model_copy(update={"occasion": chosen[-1].kind, "day": chosen[-1].day})


@_accept.register
def _decide(command: events.Decided, review: Review) -> Event:
    _require_open(review)
    if command.decision != "reconsider" and not review.decision_asked:
        last = review.occasions[-1] if review.launch else None
        when = on_date(last.due, review.plan.zone) if last else "once it has launched"
        raise RefusalError(
            f"It is too early to {command.decision}: the last brief of {review.id} comes {when}. "
            "Until then you can reconsider, or record an early read."
        )
    return command


@_accept.register
def _snooze(command: events.Snoozed, review: Review) -> Event:
    _require_open(review)
    if review.unread or not review.decision_asked:
        raise RefusalError(f"{review.id} is not waiting for a decision, so it sends no reminders.")
    if len(review.all(events.Snoozed)) >= MOST_SNOOZES:
        raise RefusalError(
            f"{review.id} has had its {MOST_SNOOZES} snoozes. Decide, hand it over, or book a "
            "later reading."
        )
    return command.model_copy(update={"until": _sent(command, review) + days(command.days)})


@_accept.register
def _extend(command: events.Extended, review: Review) -> Event:
    _require_live(review)
    if command.day <= (last := review.checkpoints[-1]):
        raise RefusalError(f"{review.id} already reads day {last}. Give a later day.")
    return command


@_accept.register
def _supersede(command: events.Superseded, review: Review) -> Event:
    if review.decision is None:
        raise RefusalError(
            f"{review.id} has no decision to supersede. Decide or cancel it instead."
        )
    return command


@_accept.register
def _pin(event: events.Pinned, review: Review) -> Event | None:
    return None if review.events else event


@_accept.register
def _log_change(event: events.ChangeLogged, review: Review) -> Event | None:
    said = [(each.text, each.tags) for each in review.all(events.ChangeLogged)]
    return None if (event.text, event.tags) in said else event


@_accept.register
def _debrief(command: events.Debriefed, review: Review) -> Event:
    today = today_in(review, command)
    if not today <= command.review_on <= today + days(LAST_POSSIBLE_DAY):
        raise RefusalError(
            f"The review date {command.review_on} is not in the two years from {today}. Check it."
        )
    number = len(review.all(events.Debriefed)) + 1
    return command.model_copy(update={"debrief_id": f"{review.id[:85]}-debrief-{number}"})


@_accept.register
def _ask(event: events.Ask, review: Review) -> Event | None:
    return event if event.due == Chase(review).next_due() else None


@_accept.register
def _brief(event: events.Briefed, review: Review) -> Event | None:
    """Dropped if the plan or the launch changed while the queries ran, or if it is a repeat."""
    brief = event.brief
    if review.ending or brief.seal != review.sealed.seal or event.launch != review.launch:
        return None
    wanted = [
        (each.kind, each.day, review.next_revision(each), review.asks_for_decision(each))
        for each in review.unread[:1]
    ]
    return (
        event
        if (brief.occasion, brief.day, brief.revision, brief.decision_needed) in wanted
        else None
    )


@_accept.register
def _trial(event: events.Tried, review: Review) -> Event | None:
    trial = next_trial(review)
    current = trial and trial.occasion and trial.occasion.due == event.due
    return event if current and event.seal == review.sealed.seal else None


@_accept.register
def _freeze(event: events.BaselineFrozen, review: Review) -> Event | None:
    current = (event.seal, event.launch) == (review.sealed.seal, review.launch)
    return event if current and not review.frozen and not review.ending else None


@_accept.register
def _resume(event: events.Resumed, review: Review) -> Event | None:
    known = [review.pin.epoch, *(each.epoch for each in review.all(events.Resumed))]
    return None if event.epoch in known else event


@_accept.register
def _delivery(event: events.Delivery, review: Review) -> Event | None:
    outbox = Outbox(review)
    # A reminder that was posted and then overtaken is still recorded, so it can be edited.
    owed = outbox.undelivered if isinstance(event, events.Delivered) else outbox.pending
    if event.message not in [each.sequence for each in owed]:
        return None
    latest = outbox.attempts[-1] if outbox.attempts else None
    someone_is_posting = isinstance(latest, events.Claimed) and latest.until > event.at
    if isinstance(event, events.Claimed) and (
        someone_is_posting or event.follows != len(outbox.attempts)
    ):
        return None
    return event

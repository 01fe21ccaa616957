"""When a person's command is taken, and why not."""

from datetime import datetime, timedelta
from functools import singledispatch

from impact_review.review import events
from impact_review.review.agenda.reminders import MOST_SNOOZES
from impact_review.review.amendments import differences, next_version
from impact_review.review.calendar import days, instant
from impact_review.review.debrief import today_in
from impact_review.review.errors import ImpactReviewError
from impact_review.review.events import Command, Event
from impact_review.review.plan import LAST_POSSIBLE_DAY
from impact_review.review.state import Review
from impact_review.review.targets import parse_share
from impact_review.review.text.parsing import parse_number
from impact_review.review.text.wording import listed, on_date

_CLOCKS_MAY_DIFFER = timedelta(minutes=5)


class RefusalError(Exception):
    """Its message tells the sender why, and what to do instead."""


@singledispatch
def accept(command: Command, review: Review) -> Event | None:
    """The event to record, or None when the command changes nothing. Raises RefusalError."""
    return command


@accept.register
def _while_open(
    command: events.EarlyRead | events.Cancelled | events.Reassigned, review: Review
) -> Event:
    _require_open(review)
    return command


@accept.register
def _hand_over(command: events.HandedOver, review: Review) -> Event | None:
    _require_open(review)
    return command if command.old in review.deciders and command.old != command.to else None


@accept.register
def _launch(command: events.Launched, review: Review) -> Event | None:
    when, was = _moment(command, review), review.launch
    # A time that a person gives wins over one that a query found.
    noticed = [
        isinstance(it, events.LaunchNoticed) for it in (review.last(events.Launched), command)
    ]
    corrects = noticed == [True, False] and command.when is not None
    if not review.launch_is_fixed and (corrects or not review.confirmed_launch):
        return command.model_copy(update={"when": when, "announce": True})
    # A deploy pipeline sends this on every deploy.
    if not command.reason or when == was:
        return None
    _require_metrics(review)
    _require_live(review)
    return events.LaunchMoved(**dict(command) | {"when": when, "was": was or when})


@accept.register
def _roll_back(command: events.RolledBack, review: Review) -> Event:
    _require_metrics(review)
    _require_live(review)
    when = _moment(command, review)
    if review.launch is None or when < review.launch:
        raise RefusalError(f"{review.id} had not launched by then. Check the time, or cancel it.")
    if when > review.review_time(command.at) + _CLOCKS_MAY_DIFFER:
        raise RefusalError("That time is still to come. Record a rollback once it has happened.")
    return command.model_copy(update={"when": when})


@accept.register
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


@accept.register
def _reread(command: events.RereadAsked, review: Review) -> Event:
    _require_open(review)
    read = [each for each in review.occasions if review.briefs_on(each)]
    if not (chosen := [each for each in read if command.day in (None, each.day)]):
        known = listed((str(each.day) for each in read), "or")
        hint = f"Ask for day {known}." if known else "Wait for its first."
        raise RefusalError(f"{review.id} has no such brief to read again. {hint}")
    return command.model_copy(update={"occasion": chosen[-1].kind, "day": chosen[-1].day})


@accept.register
def _enter(command: events.Entered, review: Review) -> Event | None:
    _require_open(review)
    manual = {each.name.casefold(): each for each in review.plan.metrics if each.manual}
    if (metric := manual.get(command.metric.casefold())) is None:
        fix = f"Use {listed(manual, 'or')}." if manual else "To add one, `amend` it."
        raise RefusalError(f"{review.id} has no manual metric named {command.metric}. {fix}")
    try:
        value = float((parse_share if metric.kind == "share" else parse_number)(command.value))
    except ValueError as error:
        raise RefusalError(f"{metric.name}: {error}") from None
    due = [each for each in review.occasions if each.due <= _sent(command, review)]
    latest = next(iter(due[-1:] or review.occasions), None)
    if latest is None and not command.before:
        raise RefusalError(
            f"{review.id} has not launched. For the figure from before, add --before."
        )
    where = {"occasion": latest and latest.kind, "day": latest and latest.day}
    return command.model_copy(update={"metric": metric.name, "value": value, **where})


@accept.register
def _decide(command: events.Decided, review: Review) -> Event:
    _require_open(review)
    asked = review.decision_asked or review.lost_its_asking_brief
    if command.decision != "reconsider" and not asked:
        last = review.occasions[-1] if review.launch else None
        when = on_date(last.due, review.plan.zone) if last else "once it has launched"
        raise RefusalError(
            f"It is too early to {command.decision}: the last brief of {review.id} comes {when}. "
            "Until then you can reconsider, or record an early read."
        )
    return command


@accept.register
def _snooze(command: events.Snoozed, review: Review) -> Event:
    _require_open(review)
    if review.unread or not review.decision_asked:
        raise RefusalError(
            f"{review.id} is not waiting for a decision, so it sends no reminders. Snooze it once "
            "its last brief has come."
        )
    if len(review.all(events.Snoozed)) >= MOST_SNOOZES:
        raise RefusalError(
            f"{review.id} has had its {MOST_SNOOZES} snoozes. Decide, hand it over, or book a "
            "later reading."
        )
    return command.model_copy(update={"until": _sent(command, review) + days(command.days)})


@accept.register
def _extend(command: events.Extended, review: Review) -> Event:
    _require_live(review)
    if command.day <= (last := review.checkpoints[-1]):
        raise RefusalError(f"{review.id} already reads day {last}. Give a later day.")
    return command


@accept.register
def _supersede(command: events.Superseded, review: Review) -> Event:
    if review.decision is None:
        raise RefusalError(
            f"{review.id} has no decision to supersede. Decide or cancel it instead."
        )
    return command


@accept.register
def _debrief(command: events.Debriefed, review: Review) -> Event:
    today = today_in(review, command)
    if not today <= command.review_on <= today + days(LAST_POSSIBLE_DAY):
        raise RefusalError(
            f"The review date {command.review_on} is not in the two years from {today}. Check it."
        )
    return command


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

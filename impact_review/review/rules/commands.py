"""When a person's command is taken."""

from datetime import datetime, timedelta

from impact_review.errors import ImpactReviewError
from impact_review.review import events
from impact_review.review.agenda.reminders import MOST_SNOOZES
from impact_review.review.amendments import differences, next_version, undone_by, version_of
from impact_review.review.calendar import Occasion, days, instant
from impact_review.review.debrief import today_in
from impact_review.review.events import Command, Event
from impact_review.review.plan import LAST_POSSIBLE_DAY
from impact_review.review.rules.rule import RefusalError, Rule
from impact_review.review.state import Review
from impact_review.review.targets import parse_amount, parse_share
from impact_review.text.english import listed, on_date

_CLOCKS_MAY_DIFFER = timedelta(minutes=5)


def _hand_over(command: events.HandedOver, review: Review) -> Event | None:
    return command if command.old in review.deciders and command.old != command.to else None


def _launch(command: events.Launched, review: Review) -> Event | None:
    when, was = _moment(command, review), review.launch
    # A time that a person gives wins over one that a query found.
    was_noticed = isinstance(review.last(events.Launched), events.LaunchNoticed)
    from_a_person = command.when is not None and not isinstance(command, events.LaunchNoticed)
    corrects = was_noticed and from_a_person
    if not review.launch_is_fixed and (corrects or not review.confirmed_launch):
        return command.model_copy(update={"when": when, "announce": True})
    if review.looks_for_its_launch and when == was:
        return command.model_copy(update={"when": when, "announce": True})
    if review.looks_for_its_launch and isinstance(command, events.LaunchNoticed):
        command = command.model_copy(update={"reason": "The data shows that it launched then."})
    # A deploy pipeline sends this on every deploy.
    if not command.reason or when == was:
        return None
    if why := launch_is_final(review):
        raise RefusalError(why)
    return events.LaunchMoved(**dict(command) | {"when": when, "was": was or when})


def launch_is_final(review: Review) -> str | None:
    return _is_a_debrief(review) or _closed(review) or _rolled_back(review)


def _cannot_be_undone(review: Review) -> str | None:
    if review.launch is None:
        return f"{review.id} has not launched, so there is nothing to undo."
    if review.rehearsal:
        return f"{review.id} is a rehearsal, which needs its launch. Cancel it instead."
    if isinstance(review.last(events.Launched), events.LaunchNoticed):
        return f"The data shows that {review.id} launched. Correct the date, or cancel it."
    return None


def has_a_launch_to_undo(review: Review, now: datetime) -> bool:
    """One that was marked, even for a later day, or a planned date that has come."""
    return bool(review.confirmed_launch) or review.has_launched(now)


def _undo_launch(command: events.LaunchUndone, review: Review) -> Event | None:
    return command if has_a_launch_to_undo(review, command.at) else None


def _roll_back(command: events.RolledBack, review: Review) -> Event:
    when = _moment(command, review)
    if review.launch is None or when < review.launch:
        raise RefusalError(f"{review.id} had not launched by then. Check the time, or cancel it.")
    if when > review.review_time(command.at) + _CLOCKS_MAY_DIFFER:
        raise RefusalError("That time is still to come. Record a rollback once it has happened.")
    return command.model_copy(update={"when": when})


def _amend(command: events.Amended, review: Review) -> Event | None:
    try:
        command.plan.require_readable()
        if not command.plan.plan.metrics:
            raise ImpactReviewError("The amended plan has no metrics. Give it a goal.")
        version = next_version(review, command.plan.plan)
    except ImpactReviewError as error:
        raise RefusalError(str(error)) from None
    if version.seal == review.sealed.seal and not differences(review.plan, version.plan):
        return None
    if command.base not in (None, version_of(review.sealed)):
        raise RefusalError(_out_of_date(command, review))
    undoes = sorted({each.by for each in undone_by(review, version.plan).values()})
    return command.model_copy(update={"plan": version, "undoes": tuple(undoes)})


def _out_of_date(command: events.Amended, review: Review) -> str:
    versions = review.versions
    if matching := [at for at, each in enumerate(versions) if version_of(each) == command.base]:
        authors = dict.fromkeys(each.by for each in review.all(events.Amended)[matching[-1] :])
        changes = differences(versions[matching[-1]].plan, review.plan)
        why = f"It was made from an earlier plan, which {listed(authors)} amended since"
    else:
        changes = differences(review.plan, next_version(review, command.plan.plan).plan)
        why = f"{review.id} has no version {command.base}. From its plan to yours"
    said = f"{why}: {listed(changes, most=12)}. Make your change to the plan as it stands"
    if command.is_from_a_form:
        return f"{said}."
    return (
        f"{said}, which `impact-review show {review.id} --yaml` prints. To replace that plan on "
        f"purpose, amend with `--base {version_of(review.sealed)}`."
    )


def _reread(command: events.RereadAsked, review: Review) -> Event:
    read = [each for each in review.occasions if review.briefs_on(each)]
    if not (chosen := [each for each in read if command.day in (None, each.day)]):
        known = listed((str(each.day) for each in read), "or")
        raise RefusalError(f"{review.id} has no such brief to read again. Ask for day {known}.")
    return command.model_copy(update={"occasion": chosen[-1].kind, "day": chosen[-1].day})


def _enter(command: events.Entered, review: Review) -> Event | None:
    manual = {each.name.casefold(): each for each in review.plan.manual}
    if (metric := manual.get(command.metric.casefold())) is None:
        fix = f"Use {listed(manual, 'or')}." if manual else "To add one, `amend` it."
        raise RefusalError(f"{review.id} has no manual metric named {command.metric}. {fix}")
    try:
        is_share = metric.kind == "share"
        value = parse_share(command.value) if is_share else parse_amount(command.value, metric.unit)
    except ValueError as error:
        raise RefusalError(f"{metric.name}: {error}") from None
    occasion = _occasion_of(command, review)
    if occasion is None and not command.before:
        how = "choose that" if command.via == "board" else "add --before"
        raise RefusalError(f"{review.id} has not launched. For the figure from before, {how}.")
    where = {"occasion": occasion and occasion.kind, "day": occasion and occasion.day}
    return command.model_copy(update={"metric": metric.name, "value": float(value), **where})


def _occasion_of(command: events.Entered, review: Review) -> Occasion | None:
    occasions = review.occasions
    if command.day is None or command.before or not occasions:
        due = [each for each in occasions if each.due <= _sent(command, review)]
        return next(iter(due[-1:] or occasions), None)
    if not (named := [each for each in occasions if each.day == command.day]):
        known = listed((str(each.day) for each in occasions), "or")
        raise RefusalError(f"{review.id} has no checkpoint on day {command.day}. Give day {known}.")
    return named[-1]


def _decide(command: events.Decided, review: Review) -> Event:
    if command.decision != "reconsider" and (why := too_early_to(command.decision, review)):
        raise RefusalError(why)
    return command


def too_early_to(decide: str, review: Review) -> str | None:
    if review.decision_asked or review.lost_its_asking_brief:
        return None
    last = review.occasions[-1] if review.launch else None
    when = on_date(last.due, review.plan.zone) if last else "once it has launched"
    return (
        f"It is too early to {decide}: the last brief of {review.id} comes {when}. "
        "Until then you can reconsider, or record an early read."
    )


def _snooze(command: events.Snoozed, review: Review) -> Event:
    return command.model_copy(update={"until": _sent(command, review) + days(command.days)})


def _extend(command: events.Extended, review: Review) -> Event:
    if command.day <= (last := review.checkpoints[-1]):
        raise RefusalError(f"{review.id} already reads day {last}. Give a later day.")
    return command


def _debrief(command: events.Debriefed, review: Review) -> Event:
    today = today_in(review, command)
    if not today <= command.review_on <= today + days(LAST_POSSIBLE_DAY):
        raise RefusalError(
            f"The review date {command.review_on} is not in the two years from {today}. Check it."
        )
    return command


def _closed(review: Review) -> str | None:
    if not (ending := review.ending):
        return None
    how = ending.decision if isinstance(ending, events.Decided) else "to cancel it"
    return (
        f"{review.id} is closed: {ending.by} decided {how} "
        f"{on_date(ending.at, review.plan.zone)}, and that stands. You can still add a note."
    )


def _rolled_back(review: Review) -> str | None:
    if not (rollback := review.last(events.RolledBack)):
        return None
    when = on_date(rollback.instant(review.plan.zone), review.plan.zone)
    return (
        f"{review.id} was rolled back {when}, which ended its window. Decide on it, and start "
        "a new review for another launch."
    )


def _is_a_debrief(review: Review) -> str | None:
    if review.debrief:
        return f"{review.id} is a debrief. Decide it, or cancel it and write another."
    return None


def _never_read(review: Review) -> str | None:
    if any(review.briefs_on(each) for each in review.occasions):
        return None
    return f"{review.id} has no such brief to read again. Wait for its first."


def _cannot_be_snoozed(review: Review) -> str | None:
    if review.unread or not review.decision_asked:
        return (
            f"{review.id} is not waiting for a decision, so it sends no reminders. Snooze it once "
            "its last brief has come."
        )
    if len(review.all(events.Snoozed)) >= MOST_SNOOZES:
        return (
            f"{review.id} has had its {MOST_SNOOZES} snoozes. Decide, hand it over, or book a "
            "later reading."
        )
    return None


def _undecided(review: Review) -> str | None:
    if review.decision:
        return None
    return f"{review.id} has no decision to supersede. Decide or cancel it instead."


def _moment(command: events.Timed, review: Review) -> datetime:
    return instant(command.when or _sent(command, review), review.plan.zone)


def _sent(command: Command, review: Review) -> datetime:
    """Whatever the sender's clock says, it was sent after the pin and before this moment."""
    return review.review_time(
        min(max(command.sent_at or command.at, review.pin.pinned_at), command.at)
    )


RULES = {
    rule.command.signal_name: rule
    for rule in (
        Rule(events.Launched, (), _launch),
        Rule(events.LaunchUndone, (launch_is_final, _cannot_be_undone), _undo_launch),
        Rule(events.RolledBack, (launch_is_final,), _roll_back),
        Rule(events.Amended, (_is_a_debrief, _closed), _amend),
        Rule(events.RereadAsked, (_closed, _never_read), _reread),
        Rule(events.Entered, (_closed,), _enter),
        Rule(events.EarlyRead, (_closed,)),
        Rule(events.Noted),
        Rule(events.Decided, (_closed,), _decide),
        Rule(events.Cancelled, (_closed,)),
        Rule(events.Snoozed, (_closed, _cannot_be_snoozed), _snooze),
        Rule(events.Extended, (_closed, _rolled_back), _extend),
        Rule(events.Reassigned, (_closed,)),
        Rule(events.HandedOver, (_closed,), _hand_over),
        Rule(events.Superseded, (_undecided,)),
        Rule(events.Debriefed, (), _debrief),
    )
}

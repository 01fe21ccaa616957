"""A review's past and future in sentences, for `show`, the log and Slack."""

from datetime import datetime
from itertools import groupby

from impact_review.review import events
from impact_review.review.amendments import differences
from impact_review.review.brief import occasion_label
from impact_review.review.events import Event
from impact_review.review.figures import Scale
from impact_review.review.state import Review
from impact_review.review.text.wording import at_time, counted, listed, long_date, on_date, sentence


def describe(event: Event, review: Review) -> str | None:
    """None for the bookkeeping that nobody needs to read."""
    return _change_of_course(event, review) or _judgement(event) or _progress(event, review)


def _change_of_course(event: Event, review: Review) -> str | None:
    zone = review.plan.zone
    match event:
        case events.LaunchMoved():
            when = at_time(event.instant(zone), zone)
            return f"{event.by} moved the launch to {when}: {event.reason}"
        case events.LaunchNoticed():
            return f"The data shows that it launched: {at_time(event.instant(zone), zone)}."
        case events.Looked(fault=str(fault)):
            return f"The launch cannot be noticed, as `launch_when` fails. {fault}"
        case events.Looked(expected=datetime() as expected):
            return f"The data shows a launch still to come: {at_time(expected, zone)}."
        case events.Entered():
            metric = next(
                it for it in review.up_to(event.sequence).plan.metrics if it.name == event.metric
            )
            figure = Scale.fitting(metric, [event.entry.value]).level(event.entry.value)
            when = "before the launch" if event.before else f"on day {event.day}"
            return f"{event.by} entered {figure} for {metric.label} {when}."
        case events.Launched():
            return f"{event.by} recorded the launch: {at_time(event.instant(zone), zone)}."
        case events.RolledBack():
            when = on_date(event.instant(zone), zone)
            return f"{event.by} recorded a rollback {when}: {event.reason}"
        case events.Amended():
            changes = differences(review.up_to(event.sequence - 1).plan, event.plan.plan)
            return f"{event.by} amended the plan ({listed(changes, most=12)}): {event.reason}"
        case events.RereadAsked():
            return f"{event.by} asked for day {event.day} to be read again: {event.reason}"
        case events.Snoozed():
            return (
                f"{event.by} snoozed the reminders for {counted(event.days, 'day')}: {event.reason}"
            )
        case events.Extended():
            return f"{event.by} booked another reading, of day {event.day}: {event.reason}"
        case events.Reassigned():
            return f"{_who(event)} handed the review to {event.to}: {event.reason}"
        case events.HandedOver():
            return f"{_who(event)} put {event.to} in the place of {event.old}: {event.reason}"
    return None


def _who(command: events.Command) -> str:
    return f"{command.by}, as an admin," if command.as_admin else command.by


def _judgement(event: Event) -> str | None:
    match event:
        case events.EarlyRead():
            return f"Early read from {event.by}: {event.text}"
        case events.Noted():
            return f"Note from {event.by}: {event.text}"
        case events.Decided():
            return f"{event.by} decided to {event.decision}: {event.reason}"
        case events.Cancelled():
            return f"{_who(event)} cancelled the review: {event.reason}"
        case events.Superseded():
            how = "mistaken" if event.mistaken else "replaced"
            return f"{event.by} marked the decision as {how}: {event.reason}"
        case events.Debriefed():
            return (
                f"Debrief from {event.by}. Surprise: {sentence(event.surprise)} Assumption: "
                f"{sentence(event.assumption)} Change: {sentence(event.change)} Signal: "
                f"{sentence(event.signal)} It comes back on {long_date(event.review_on)} as "
                f"{event.debrief_id}."
            )
    return None


def _progress(event: Event, review: Review) -> str | None:
    match event:
        case events.Pinned():
            return f"{event.by} pinned the plan under seal {event.plan.seal[:8]}, its fingerprint."
        case events.Broke():
            faults = " ".join(f"{name}: {fault}" for name, fault in event.faults.items())
            return f"The pinned SQL no longer runs. {faults} Fix the source, or `amend` the review."
        case events.Alerted():
            return f"Guardrail alert: {event.alert.text} Nothing is decided or rolled back by this."
        case events.BaselineFrozen():
            return f"The baseline was frozen for {counted(len(event.baselines), 'metric')}."
        case events.Briefed():
            return f"{event.brief.label}: {event.brief.headline}"
        case events.FollowedUp():
            return f"Superseded by the decision on {event.review}: {event.reason}"
        case events.Reminded():
            return f"Reminded {listed(event.to)} after {counted(event.days_waiting, 'day')}."
        case events.Nudged():
            return (
                f"Pinned {counted(event.days_waiting, 'day')} ago and not launched. Will it still "
                f"be? Run `impact-review launch {review.id}` once it has, or `cancel` if not."
            )
        case events.Refused():
            return f"Refused {event.command} from {event.by or 'a signal'}: {event.why}"
        case events.Postponed():
            opening = (
                "The brief is held up, and will be tried again"
                if event.announce
                else "Waiting to measure"
            )
            return f"{opening}: {event.why}"
        case events.Lost():
            lost = listed(each.replace("_", " ") for each in event.kinds) or "only bookkeeping"
            lost += f", up to {event.until.astimezone(review.plan.zone):%H:%M:%S}"
            lost += f" {on_date(event.until, review.plan.zone)}"
            return (
                f"The ledger has lost part of this review, as after restoring a backup: {lost}. "
                "It carries on from what is left. Briefs come again; repeat any lost command."
            )
        case events.Deactivated():
            return (
                f"Slack says that {event.person}, who may decide this review, has left. An admin "
                f'can replace them: impact-review handover {event.person} NEW --reason "They left."'
            )
        case events.Undelivered():
            return f"Not delivered: {event.why}"
        case events.Resumed() if review.up_to(event.sequence - 1).epoch:
            ended = f" The one before was {event.after}." if event.after else ""
            return f"A new Temporal run took the review over.{ended}"
    return None


def advice_after(event: Event, review: Review) -> str:
    """What the person who caused this event may want to do next."""
    match event:
        case events.Pinned() | events.Launched():
            return schedule(review)
        case events.Amended() if not review.unread:
            return f'For a new brief: impact-review reread {review.id} --reason "Amended."'
        case events.Decided(decision="iterate") if not review.debrief:
            return f"To draft the follow-up: impact-review next {review.id}"
    return ""


def schedule(review: Review) -> str:
    if review.debrief:
        return f"It comes back on {long_date(review.occasions[-1].live.end)}."
    if review.launch is None:
        days = listed(str(day) for day in review.checkpoints)
        looking = " The launch is looked for every hour." * review.looks_for_its_launch
        return f"It has not launched yet.{looking} It will be read on day {days}."
    readings = (
        f"{long_date(each.live.end)} ({occasion_label(each.kind, each.day).lower()})"
        for each in review.occasions
    )
    return f"Launch {on_date(review.launch, review.plan.zone)}; briefs on {listed(readings)}."


def story(review: Review, *, people_only: bool = False) -> list[tuple[datetime, str]]:
    """Everything worth reading, with a retry's repeated sentence given once."""
    kinds = (
        (events.Pinned, events.Command, events.Briefed, events.Alerted, events.FollowedUp)
        if people_only
        else Event
    )
    chosen = [each for each in review.events if isinstance(each, kinds)]
    told = [(each.at, text) for each in chosen if (text := describe(each, review))]
    return [next(repeats) for _, repeats in groupby(told, key=lambda line: line[1])]

"""A review's past and future in sentences, for `show`, the log and Slack."""

from datetime import datetime
from itertools import groupby

from impact_review.review import events
from impact_review.review.amendments import differences
from impact_review.review.brief import occasion_label
from impact_review.review.events import Event
from impact_review.review.state import Review
from impact_review.review.wording.figures import Scale
from impact_review.text.english import at_time, counted, listed, long_date, on_date


def describe(event: Event, review: Review) -> str | None:
    """None for the bookkeeping that nobody needs to read."""
    zone = review.plan.zone
    match event:
        case events.Entered():
            plan = review.up_to(event.sequence).plan
            metric = next(each for each in plan.metrics if each.name == event.metric)
            figure = Scale.fitting(metric, [event.entry.value]).level(event.entry.value)
            when = "before the launch" if event.before else f"on day {event.day}"
            return f"{event.by} entered {figure} for {metric.label} {when}."
        case events.Amended():
            changes = differences(review.up_to(event.sequence - 1).plan, event.plan.plan)
            undoing = f", undoing a change by {listed(event.undoes)}" if event.undoes else ""
            what = f"amended the plan ({listed(changes, most=12)}){undoing}"
            return f"{event.by} {what}: {event.reason}"
        case events.Command():
            return event.in_words(zone)
        case events.Looked(fault=str(fault)):
            return f"The launch cannot be noticed, as `launch_when` fails. {fault}"
        case events.Looked(announce=True):
            return "`launch_when` runs again, and the data shows no launch yet."
        case events.Looked(expected=datetime() as expected):
            return f"The data shows a launch still to come: {at_time(expected, zone)}."
        case events.Pinned():
            return f"{event.by} pinned the plan under seal {event.plan.seal[:8]}, its fingerprint."
        case events.Broke():
            faults = " ".join(f"{name}: {fault}" for name, fault in event.faults.items())
            return (
                f"The pinned SQL no longer runs. {faults} What it reads is not being watched. "
                "Fix the source, or amend the plan."
            )
        case events.Mended():
            return f"The pinned SQL runs again for {listed(event.metrics)}."
        case events.AlertEnded() | events.Sight():
            return event.text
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
            waited = counted(event.days_waiting, "day")
            return f"Pinned {waited} ago and not launched. Will it still be?"
        case events.Refused():
            return f"Refused {event.command} from {event.by or 'a signal'}: {event.why}"
        case events.Postponed(announce=True):
            return f"The brief is held up, and will be tried again: {event.why}"
        case events.Postponed():
            return f"Waiting to measure: {event.why}"
        case events.Lost():
            lost = losses(event)
            lost += f", up to {event.until.astimezone(zone):%H:%M:%S} {on_date(event.until, zone)}"
            plan_note = ", under the earlier plan" if "amended" in event.kinds else ""
            return (
                f"The ledger has lost part of this review, as after restoring a backup: {lost}. "
                f"It carries on from what is left{plan_note}. Briefs come again; repeat any lost "
                "command."
            )
        case events.Deactivated():
            return f"Slack says that {event.person}, who may decide this review, has left."
        case events.Undelivered(announce=True):
            return f"Mail about this review is not reaching {event.refused}. {event.why}"
        case events.Undelivered():
            return f"Not delivered: {event.why}"
        case events.Delivered(unconfirmed=True):
            return (
                f"The mail server never confirmed a message to {event.to}, which may have arrived "
                "more than once, or not at all. It is not sent again."
            )
        case events.Resumed() if review.up_to(event.sequence - 1).epoch:
            ended = f" The one before was {event.after}." if event.after else ""
            return f"A new Temporal run took the review over.{ended}"
    return None


def losses(lost: events.Lost) -> str:
    named = []
    for kind in lost.kinds:
        words, count = kind.replace("_", " "), lost.counts.get(kind, 1)
        named.append(f"{words} ({count} times)" if count > 1 else words)
    if lost.unnamed:
        named.append(f"up to {counted(lost.unnamed, 'earlier event')}")
    return listed(named, most=len(named)) or "only bookkeeping"


def advice_after(event: Event, review: Review, *, has_forms: bool) -> str:
    """What a person may want to do next, by a form or else by a command."""

    def how(form: str, command: str) -> str:
        return f'choose "{form}".' if has_forms else f"impact-review {command}"

    def replacing(person: str | None, reason: str) -> str:
        return how("Replace a person", f'handover {person} NEW --reason "{reason}"')

    match event:
        case events.Pinned() | events.Launched() | events.LaunchUndone():
            return schedule(review)
        case events.Amended() if review.current_brief and not review.unread:
            command = f'reread {review.id} --reason "Amended."'
            return f"For a new brief: {how('Read again now', command)}"
        case events.Decided(decision="iterate") if not review.debrief:
            return f"To draft the follow-up: {how('Start the next attempt', f'next {review.id}')}"
        case events.Nudged() if has_forms:
            return "Mark the launch once it has, or cancel the review if not."
        case events.Nudged():
            return f"Run `impact-review launch {review.id}` once it has, or `cancel` if not."
        case events.Deactivated():
            return f"An admin can replace them: {replacing(event.person, 'They left.')}"
        case events.Undelivered(announce=True):
            return f"If the address is wrong: {replacing(event.refused, 'Bounced.')}"
    return ""


def schedule(review: Review) -> str:
    if review.debrief:
        return f"It comes back on {long_date(review.occasions[-1].live.end)}."
    if review.launch is None:
        days = listed(str(day) for day in review.checkpoints)
        looking = " The launch is looked for every hour." if review.looks_for_its_launch else ""
        return f"It has not launched yet.{looking} It will be read on day {days}."
    readings = (
        f"{long_date(each.live.end)} ({occasion_label(each.kind, each.day).lower()})"
        for each in review.occasions
    )
    return f"Launch {on_date(review.launch, review.plan.zone)}; briefs on {listed(readings)}."


def story(review: Review, *, people_only: bool = False) -> list[tuple[datetime, str]]:
    """Everything worth reading, with a retry's repeated sentence given once."""
    for_people = (
        events.Pinned,
        events.Command,
        events.Briefed,
        events.GuardrailNews,
        events.FollowedUp,
    )
    chosen = [each for each in review.events if isinstance(each, for_people) or not people_only]
    told = [(each.at, text) for each in chosen if (text := describe(each, review))]
    return [next(repeats) for _, repeats in groupby(told, key=lambda line: line[1])]

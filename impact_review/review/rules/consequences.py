"""What will follow from a command that is surprising or hard to undo, for a person to confirm."""

from datetime import datetime

from impact_review.review import events
from impact_review.review.brief import occasion_label
from impact_review.review.calendar import local_date
from impact_review.review.reports.timeline import describe, schedule
from impact_review.review.state import Review
from impact_review.text.english import capitalised, counted, listed, on_date

_FINAL = "This cannot be undone."
_STOPS = "No more briefs, alerts or reminders will come, and the review cannot be reopened."


def consequences(event: events.Event, review: Review) -> list[str]:
    """`event` is as the rules would record it. Nothing is said of an ordinary one."""
    after = review.after(event.model_copy(update={"sequence": len(review.events) + 1}))
    match event:
        case events.Launched():
            return _of_a_launch(review, after, review.review_time(event.at))
        case events.LaunchUndone():
            return [f"The review goes back to before its launch. {schedule(after)}", *_old(review)]
        case events.RolledBack():
            when, last = on_date(event.instant(review.plan.zone), review.plan.zone), after.occasions
            return [
                f"The window ends {when}, after {counted(last[-1].day, 'whole day')}. A last brief "
                "on those days comes now, and asks for the decision. No later checkpoint is read.",
                f"It only records the rollback, and does not switch the feature off. {_FINAL}",
            ]
        case events.Cancelled():
            return [f"It closes with no decision. {_STOPS}", _in_the_report(after, event.at)]
        case events.Decided() if not review.decision_asked:
            early = f"It closes now, before its last brief. {_STOPS}"
            return [early, _in_the_report(after, event.at)]
        case events.Superseded():
            said = ["The decision stays on the record, marked as no longer standing."]
            if event.mistaken:
                said.append("The totals and the report leave this review out of every rate.")
            return [*said, f"The review stays closed. {_FINAL}"]
        case events.Reassigned() | events.HandedOver():
            return unfamiliar([event.to], [*review.deciders, event.by])
        case events.Entered():
            return _of_a_figure(event, review)
    return []


def unfamiliar(people: list[str], known: list[str]) -> list[str]:
    """A mistyped address usually has a domain that nobody else has."""
    domains = {each.partition("@")[2] for each in known if "@" in each}
    return [
        f"Nobody else on this review has an address at {domain}. Check the spelling of {person}."
        for person in people
        if domains and (domain := person.partition("@")[2]) and domain not in domains
    ]


def _of_a_launch(review: Review, after: Review, now: datetime) -> list[str]:
    assert after.launch
    zone = review.plan.zone
    ago = (local_date(now, zone) - local_date(after.launch, zone)).days
    overdue = [occasion_label(it.kind, it.day).lower() for it in after.unread if it.due <= now]
    before_the_pin = local_date(after.launch, zone) < local_date(review.pin.pinned_at, zone)
    if not (overdue or ago < 0 or before_the_pin or review.current_brief):
        return []
    distance = f"{counted(abs(ago), 'day')} {'ago' if ago > 0 else 'from now'}" if ago else "today"
    said = [f"That is a launch {on_date(after.launch, zone)}, {distance}."]
    if before_the_pin and not review.rehearsal:
        said.append("Each brief will say that the expectation was written down after the launch.")
    if overdue:
        asks = ", and a decision will be asked for" if after.occasions[-1].due <= now else ""
        said.append(capitalised(f"{listed(overdue)} will be read at once{asks}."))
    return [*said, *_old(review), "The launch can be corrected or undone until the review closes."]


def _old(review: Review) -> list[str]:
    if review.current_brief is None:
        return []
    return ["The briefs so far stay on the record, but no longer count. Later ones will say so."]


def _in_the_report(after: Review, now: datetime) -> str:
    if not (after.launch and after.has_launched(now)):
        return "The report will say that it never launched. If it did, mark the launch first."
    when = on_date(after.launch, after.plan.zone)
    return f"The report will say that it launched {when}. If it never did, undo the launch first."


def _of_a_figure(event: events.Entered, review: Review) -> list[str]:
    def place(entered: events.Entered) -> object:
        return entered.metric, entered.before or (entered.occasion, entered.day)

    # A figure from before the launch outlasts an undone launch.
    standing = review.all if event.before else review.since_the_launch_was_undone
    earlier = [each for each in standing(events.Entered) if place(each) == place(event)]
    return [f"It replaces a figure: {describe(each, review)}" for each in earlier[-1:]]

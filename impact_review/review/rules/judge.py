"""The way in to the rules, and who may ask for what."""

from pydantic import ValidationError

from impact_review.review import events
from impact_review.review.events import Command, Event
from impact_review.review.rules import commands, progress
from impact_review.review.rules.commands import RefusalError
from impact_review.review.state import Review
from impact_review.review.text.fields import explain
from impact_review.review.text.wording import listed, on_date


def judge(review: Review, proposed: Event) -> Event | None:
    """The event to record: the one proposed, its refusal, or None when it changes nothing."""
    if not isinstance(proposed, Command):
        return progress.accept(proposed, review)
    try:
        _require_decider(proposed, review)
        return _readable(commands.accept(proposed, review))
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


def _require_decider(command: Command, review: Review) -> None:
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


def _readable(event: Event | None) -> Event | None:
    """One event that could not be read back would make the whole review unreadable."""
    try:
        return event and type(event).model_validate_json(event.model_dump_json())
    except ValidationError as invalid:
        raise RefusalError(" ".join(explain(error) for error in invalid.errors())) from None

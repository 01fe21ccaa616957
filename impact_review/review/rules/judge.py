"""The way in to the rules, and who may ask for what."""

from collections.abc import Collection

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


def with_admins(command: Command, review: Review, admins: Collection[str]) -> Command:
    only_an_admin = _is_from(command, admins) and not _is_from(command, review.deciders)
    return command.model_copy(update={"as_admin": command.open_to_admins and only_an_admin})


def _is_from(command: Command, people: Collection[str]) -> bool:
    return command.by in people or command.slack_member in people


def supersession_of(earlier: Review, follow_up: Review) -> events.FollowedUp | None:
    """A decided follow-up supersedes the decision it follows, unless it is only a rehearsal."""
    decided = follow_up.decision
    if not (decided and earlier.decision) or (follow_up.rehearsal and not earlier.rehearsal):
        return None
    return events.FollowedUp(by=decided.by, review=follow_up.id, reason=decided.reason)


def _require_decider(command: Command, review: Review) -> None:
    if command.as_admin and getattr(command, "to", None) in (
        command.by,
        command.slack_member or "",
    ):
        raise RefusalError(
            "An admin may not decide, and so may not take a review. Name another person."
        )
    if not (command.open_to_anyone or command.as_admin or _is_from(command, review.deciders)):
        hint = " If that is you, say so with --by." if command.via == "cli" else ""
        raise RefusalError(
            f"{command.by} may not {command.signal_name.replace('-', ' ')} on {review.id}. "
            f"Ask {listed(review.deciders, 'or')}.{hint}"
        )
    latest = review.current_brief
    if command.brief and latest and command.brief != latest.sequence and not review.ending:
        raise RefusalError(
            f"That brief has been replaced. Use the newest: {latest.brief.label}, "
            f"recorded {on_date(latest.at, review.plan.zone)}."
        )


def _readable(event: Event | None) -> Event | None:
    """One event that could not be read back would make the whole review unreadable."""
    try:
        return event and type(event).model_validate_json(event.model_dump_json())
    except ValidationError as invalid:
        raise RefusalError(" ".join(explain(error) for error in invalid.errors())) from None

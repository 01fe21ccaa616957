"""The way in to the rules, and who may ask for what."""

from collections.abc import Collection

from pydantic import ValidationError

from impact_review.review import events
from impact_review.review.events import Command, Event
from impact_review.review.rules import progress
from impact_review.review.rules.commands import RULES
from impact_review.review.rules.rule import RefusalError, Rule
from impact_review.review.state import Review
from impact_review.text.english import on_date
from impact_review.text.fields import explain


def judge(review: Review, proposed: Event) -> Event | None:
    """The event to record: the one proposed, its refusal, or None when it changes nothing."""
    if not isinstance(proposed, Command):
        return progress.accept(proposed, review)
    try:
        rule = RULES[proposed.signal_name]
        if why := _objection_to_the_sender(proposed, rule, review) or rule.objection(review):
            raise RefusalError(why)
        return _readable(rule.accept(proposed, review))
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
    rule, names = RULES[command.signal_name], _names_of(command)
    is_admin = command.open_to_admins and any(name in admins for name in names)
    needs_to_be = not any(rule.is_open_to(name, review) for name in names)
    return command.model_copy(update={"as_admin": is_admin and needs_to_be})


def _names_of(command: Command) -> list[str]:
    return [name for name in (command.by, command.slack_member) if name]


def supersession_of(earlier: Review, follow_up: Review) -> events.FollowedUp | None:
    """A decided follow-up supersedes the decision it follows, unless it is only a rehearsal."""
    decided = follow_up.decision
    if not (decided and earlier.decision) or (follow_up.rehearsal and not earlier.rehearsal):
        return None
    return events.FollowedUp(by=decided.by, review=follow_up.id, reason=decided.reason)


def _objection_to_the_sender(command: Command, rule: Rule, review: Review) -> str | None:
    names = _names_of(command)
    if command.as_admin and getattr(command, "to", None) in names:
        return "An admin may not decide, and so may not take a review. Name another person."
    if not (command.as_admin or any(rule.is_open_to(name, review) for name in names)):
        hint = " If that is you, say so with --by." if command.via == "cli" else ""
        return rule.not_for(command.by, review) + hint
    return replaced(review, command.brief) if command.brief else None


def replaced(review: Review, brief: int) -> str | None:
    if not (review.is_replaced(brief) and (latest := review.current_brief)):
        return None
    return (
        f"That brief has been replaced. Use the newest: {latest.brief.label}, "
        f"recorded {on_date(latest.at, review.plan.zone)}."
    )


def _readable(event: Event | None) -> Event | None:
    """One event that could not be read back would make the whole review unreadable."""
    try:
        return event and type(event).model_validate_json(event.model_dump_json())
    except ValidationError as invalid:
        raise RefusalError(" ".join(explain(error) for error in invalid.errors())) from None

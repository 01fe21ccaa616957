"""Commands that tell a review something. All but `change` become a signal."""

from enum import StrEnum
from typing import Annotated, Any

import typer

from impact_review.cli.options import AsJson, By, Day, OptionalDay, Reason, ReviewId, parsed

commands = typer.Typer()

Words = Annotated[str, typer.Argument(metavar="TEXT")]


class Decision(StrEnum):
    keep = "keep"
    iterate = "iterate"
    reconsider = "reconsider"


def send(review_id: str, signal: str, as_json: bool, /, **fields: Any) -> None:
    from impact_review.cli.output import finish
    from impact_review.cli.sending import with_temporal
    from impact_review.client.records import Records
    from impact_review.client.runs import CommandRequest, Runs

    records = Records()
    request = CommandRequest.of(review_id, signal, fields, records.settings, via="cli")
    outcome = request.apply_if_closed(records) or with_temporal(
        f"Waiting for a worker to record it for {review_id}",
        lambda client, _: request.send(Runs(client, records.settings)),
    )
    finish(outcome, as_json)


@commands.command()
def launch(
    review_id: ReviewId,
    at: Annotated[str, typer.Option(metavar="WHEN", help="now, a date or an instant.")] = "now",
    reason: Annotated[
        str | None, typer.Option(metavar="TEXT", help="Needed to move a recorded launch.")
    ] = None,
    by: By = None,
    as_json: AsJson = False,
) -> None:
    """Record that the feature is live.

    The first launch stands, so a pipeline can run this on every deploy.

    Example: impact-review launch onboarding-checklist --at 2026-03-05
    """
    send(review_id, "launch", as_json, at=at, reason=reason, by=by)


@commands.command()
def undo_launch(
    review_id: ReviewId, reason: Reason, by: By = None, as_json: AsJson = False
) -> None:
    """Record that it has not launched after all. The review waits for its launch again.

    Example: impact-review undo-launch onboarding-checklist --reason "That was another feature."
    """
    send(review_id, "undo-launch", as_json, reason=reason, by=by)


@commands.command()
def early_read(review_id: ReviewId, text: Words, by: By = None, as_json: AsJson = False) -> None:
    """Record what you make of an early brief.

    Example: impact-review early-read onboarding-checklist "Promising; watch support."
    """
    send(review_id, "early-read", as_json, text=text, by=by)


@commands.command()
def note(review_id: ReviewId, text: Words, by: By = None, as_json: AsJson = False) -> None:
    """Record context that no database holds.

    Example: impact-review note onboarding-checklist "Sales ran a webinar on day 3."
    """
    send(review_id, "note", as_json, text=text, by=by)


@commands.command()
def decide(
    review_id: ReviewId,
    decision: Annotated[Decision, typer.Argument(case_sensitive=False)],
    reason: Reason,
    consulted: Annotated[
        list[str] | None, typer.Option(metavar="WHO", help="Who was asked. May be repeated.")
    ] = None,
    surprise: Annotated[str | None, typer.Option(metavar="TEXT", help="What surprised.")] = None,
    next: Annotated[str | None, typer.Option(metavar="TEXT", help="What comes next.")] = None,
    by: By = None,
    as_json: AsJson = False,
) -> None:
    """Record keep, iterate or reconsider, which closes the review.

    Until the last brief has asked for a decision, only reconsider is accepted.

    Example: impact-review decide onboarding-checklist iterate --reason "Explain roles first."
    """
    extras = {"consulted": consulted, "surprise": surprise, "next": next}
    send(review_id, "decide", as_json, decision=decision.value, reason=reason, by=by, **extras)


@commands.command()
def cancel(review_id: ReviewId, reason: Reason, by: By = None, as_json: AsJson = False) -> None:
    """Close a review without a decision.

    Example: impact-review cancel onboarding-checklist --reason "The feature was dropped."
    """
    send(review_id, "cancel", as_json, reason=reason, by=by)


@commands.command()
def snooze(
    review_id: ReviewId,
    reason: Reason,
    days: Annotated[str, typer.Option(metavar="N", help="From 1 to 7.")] = "7",
    by: By = None,
    as_json: AsJson = False,
) -> None:
    """Quiet the owner's reminders for some days. Escalation goes on, and two snoozes are all.

    Example: impact-review snooze onboarding-checklist --days 3 --reason "Away until Monday."
    """
    send(review_id, "snooze", as_json, days=days, reason=reason, by=by)


@commands.command()
def extend(
    review_id: ReviewId, day: Day, reason: Reason, by: By = None, as_json: AsJson = False
) -> None:
    """Book a later checkpoint, which asks for the decision again.

    Example: impact-review extend onboarding-checklist --day 60 --reason "Too few signups yet."
    """
    send(review_id, "extend", as_json, day=day, reason=reason, by=by)


@commands.command()
def reassign(
    review_id: ReviewId,
    person: Annotated[str, typer.Argument(help="An e-mail address or a Slack member id.")],
    reason: Reason,
    by: By = None,
    as_json: AsJson = False,
) -> None:
    """Hand the review to a new owner.

    Example: impact-review reassign onboarding-checklist growth@example.com --reason "Moved team."
    """
    send(review_id, "reassign", as_json, to=person, reason=reason, by=by)


@commands.command()
def handover(
    old: Annotated[str, typer.Argument(help="Who has left.")],
    new: Annotated[str, typer.Argument(help="Who takes their place.")],
    reason: Reason,
    by: By = None,
    as_json: AsJson = False,
) -> None:
    """Replace a person in every open review, as its owner, a reviewer or escalate_to.

    An admin may do this for any review, and a decider for their own.

    Example: impact-review handover product@example.com growth@example.com --reason "They left."
    """
    from impact_review.cli.output import finish_all
    from impact_review.cli.sending import with_temporal
    from impact_review.client.reviews import Reviews

    outcomes = with_temporal(
        "Handing over",
        lambda client, _: Reviews(client, via="cli").handover(old, new, reason, by=by),
    )
    finish_all(outcomes, as_json, if_none=f"No open review names {old}.")


@commands.command()
def rollback(
    review_id: ReviewId,
    reason: Reason,
    at: Annotated[str, typer.Option(metavar="WHEN", help="now, a date or an instant.")] = "now",
    by: By = None,
    as_json: AsJson = False,
) -> None:
    """End the window, brief at once on the days the feature was live, and ask for the decision.

    Example: impact-review rollback onboarding-checklist --reason "It broke single sign-on."
    """
    send(review_id, "rollback", as_json, at=at, reason=reason, by=by)


@commands.command()
def reread(
    review_id: ReviewId,
    reason: Reason,
    day: OptionalDay = None,
    by: By = None,
    as_json: AsJson = False,
) -> None:
    """Read a checkpoint again, as a numbered revision. The first brief is kept.

    Example: impact-review reread onboarding-checklist --reason "The missing days are loaded."
    """
    send(review_id, "reread", as_json, day=day, reason=reason, by=by)


# So that a negative figure is not taken for an option.
@commands.command(context_settings={"ignore_unknown_options": True})
def enter(
    review_id: ReviewId,
    metric: Annotated[str, typer.Argument(metavar="METRIC", help="One with `manual: true`.")],
    value: Annotated[str, typer.Argument(metavar="VALUE", help="Such as 38 or 12.5%.")],
    before: Annotated[bool, typer.Option("--before", help="It is from before the launch.")] = False,
    day: Annotated[
        str | None,
        typer.Option(metavar="N", help="Its checkpoint. Default: the latest to come due."),
    ] = None,
    by: By = None,
    as_json: AsJson = False,
) -> None:
    """Record a manual figure. After its checkpoint's brief, that makes a revision.

    Example: impact-review enter onboarding-checklist nps 38
    """
    send(review_id, "enter", as_json, metric=metric, value=value, before=before, day=day, by=by)


@commands.command()
def change(
    text: Words,
    on: Annotated[str, typer.Option(metavar="DATE", help="The day it happened.")],
    tag: Annotated[list[str] | None, typer.Option(metavar="T", help="May be repeated.")] = None,
    by: By = None,
    as_json: AsJson = False,
) -> None:
    """Log something else that happened, such as a price change or an outage.

    Every later brief that covers the day mentions it, first if they share a tag.

    Example: impact-review change "Team plan price raised" --on 2026-03-07 --tag pricing
    """
    from impact_review.cli.output import finish
    from impact_review.client.records import Records
    from impact_review.ledger.changes import log_change
    from impact_review.text.parsing import parse_date

    records, day = Records(), parsed("--on", parse_date, on)
    by = by or records.settings.who_is_acting()
    finish(log_change(records.ledger, text, day, tag or (), by), as_json)

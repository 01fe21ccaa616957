"""The channel that a review started in Slack will post to."""

from impact_review.delivery.slack.faults import PRIVATE_NEEDS_SCOPES, SlackFault
from impact_review.errors import ImpactReviewError
from impact_review.frontends.slack.context import SlackServices


def channel_for_a_review(context: SlackServices, typed_in: str) -> str | None:
    """None leaves it to the settings."""
    if named := context.settings.channel:
        _require_access(context, named, named)
        return None
    if typed_in.startswith("D"):
        raise ImpactReviewError("Type /impact new in the channel where the briefs should go.")
    _require_access(context, typed_in, "this channel")
    return typed_in


def _require_access(context: SlackServices, channel: str, called: str) -> None:
    """Slack offers the command in every channel, whether or not the bot is there."""
    notify = context.settings.notify
    if notify and "slack" not in notify:
        return
    try:
        context.slack.check_channel(channel)
    except SlackFault as fault:
        if fault.code == "not_in_channel":
            raise ImpactReviewError(
                f"The bot is not in {called}, so it could not post the briefs. Invite it with "
                f"/invite, and try again. {PRIVATE_NEEDS_SCOPES}"
            ) from None
        # Any other fault passes, and the review's messages wait for that.
        if fault.kind == "needs_person":
            raise

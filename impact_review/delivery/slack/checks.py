"""Checks a team's own Slack workspace."""

import logging
import time
from collections.abc import Iterator
from datetime import UTC, datetime
from functools import partial
from uuid import uuid4

from slack_sdk.socket_mode import SocketModeClient

from impact_review.delivery.announcement import Announcement
from impact_review.delivery.slack.faults import NEEDS_A_TOKEN, connection_fault
from impact_review.delivery.slack.manifest import SCOPES
from impact_review.delivery.slack.messages import SlackMessage
from impact_review.delivery.slack.workspace import Workspace
from impact_review.errors import ImpactReviewError
from impact_review.review.events import Image
from impact_review.review.reports.finding import Finding, attempt
from impact_review.settings import Settings
from impact_review.templates.engine import Templates
from impact_review.text.english import listed

_READ_BACK_TRIES = 10


def check_slack(settings: Settings, channels: list[str], post: bool) -> Iterator[Finding]:
    if (slack := Workspace.of(settings)) is None:
        where = "people by mail" if settings.notify else settings.home / "briefs"
        detail = f"No SLACK_BOT_TOKEN is set, so briefs go to {where}."
        if needed := post or "slack" in (settings.notify or ()):
            detail = "No SLACK_BOT_TOKEN is set. Set one to post."
        yield Finding(name="Slack", ok=not needed, detail=detail)
        return
    yield (token := attempt("Slack token", lambda: f"A bot in {slack.identity().team}."))
    if not token.ok:
        return
    yield attempt("Slack scopes", partial(_scopes, slack))
    yield attempt("Slack buttons", partial(_socket_mode, slack, settings))
    for channel in channels:
        yield attempt(f"Slack channel {channel}", partial(_membership, slack, channel))
    if post:
        yield attempt("Slack sample", partial(_post_a_sample, slack, settings, channels))


def _scopes(slack: Workspace) -> str:
    if missing := [scope for scope in SCOPES if scope not in slack.identity().scopes]:
        raise ImpactReviewError(
            f"The app lacks {listed(missing, most=len(SCOPES))}. Add what it lacks under "
            "OAuth & Permissions, and reinstall it."
        )
    return "It has all that it needs."


def _socket_mode(slack: Workspace, settings: Settings) -> str:
    if settings.slack_app_token is None:
        raise ImpactReviewError(f"Nothing will answer the buttons. {NEEDS_A_TOKEN}")
    token = settings.slack_app_token.get_secret_value().strip()
    quiet = logging.Logger("socket mode", logging.CRITICAL)
    client = SocketModeClient(token, quiet, slack.client, auto_reconnect_enabled=False)
    try:
        if fault := connection_fault(client):
            raise ImpactReviewError(fault)
    finally:
        client.close()
    return "The WebSocket opens from here."


def _membership(slack: Workspace, channel: str) -> str:
    return f"The bot is a member ({slack.check_channel(channel)})."


def _post_a_sample(slack: Workspace, settings: Settings, channels: list[str]) -> str:
    # Imported here, as only the sample needs pandas and Matplotlib.
    from impact_review.delivery.slack.sample import sample_brief

    if not channels:
        raise ImpactReviewError("There is no channel to post to. Name one with --channel.")
    channel, key, now = slack.channel_id(channels[0]), f"sample/{uuid4().hex}", datetime.now(UTC)
    review, charts = sample_brief()
    images = {
        name: Image(
            file_id=slack.upload(each.png, "chart.png", each.alt_text), alt_text=each.alt_text
        )
        for name, each in charts.items()
    }
    told = Announcement(review, review.briefs[0])
    message = SlackMessage(Templates(settings.templates), told, {}).message(images)
    # There is no review behind the sample for a button to act on.
    blocks = [block for block in message.blocks if block["type"] != "actions"]
    slack.post_when_scanned(channel, key=key, text=message.text, blocks=blocks)
    for _ in range(_READ_BACK_TRIES):
        if slack.find(channel, key=key, thread=None, since=now):
            return f"Posted a brief with its chart to {channels[0]}, and read it back."
        time.sleep(0.5)
    raise ImpactReviewError(
        f"The sample was posted to {channels[0]} but is not in its history, so a retry could post "
        "twice. Check that the app may read the channel's history."
    )

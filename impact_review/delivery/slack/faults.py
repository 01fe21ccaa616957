"""Every way a Slack call fails, sorted by what the caller should do next."""

import math
import re
import ssl
from contextlib import suppress
from typing import Any
from urllib.error import HTTPError, URLError

from slack_sdk.errors import SlackApiError
from slack_sdk.socket_mode import SocketModeClient
from slack_sdk.web import SlackResponse

from impact_review.delivery.destination import DeliveryFault, FaultKind

NEEDS_A_TOKEN = "Set SLACK_APP_TOKEN to an app-level token with connections:write."
PRIVATE_NEEDS_SCOPES = "A private channel also needs the scopes groups:read and groups:history."
WEBSOCKET_REFUSED = "The WebSocket would not open. Let wss:// through the firewall and any proxy."


class SlackFault(DeliveryFault):
    """A failed Slack call."""


_NEW_TOKEN = "Set SLACK_BOT_TOKEN to the app's current Bot User OAuth Token."
_INVITE = "Invite the bot to the channel with /invite."
_SHORTEN = "The message is too long. Shorten it."

_RATE_LIMITED = {"ratelimited", "rate_limited"}
_FAILED_PART_WAY = {"internal_error", "fatal_error"}
_PASSING = {
    "service_unavailable",
    "request_timeout",
    "team_added_to_org",
    "update_failed",
    "external_channel_migrating",
}
NOT_IN_A_THREAD = {
    "cannot_reply_to_message",
    "restricted_action_thread_locked",
    "restricted_action_non_threadable_channel",
}
_NEEDS_PERSON = {
    "invalid_auth": f"The token is not valid. {_NEW_TOKEN}",
    "not_authed": f"No token was sent. {_NEW_TOKEN}",
    "not_allowed_token_type": f"The token is not a bot token. {_NEW_TOKEN}",
    "token_revoked": f"The token was revoked. {_NEW_TOKEN}",
    "token_expired": f"The token has expired. {_NEW_TOKEN}",
    "account_inactive": f"The app was removed from the workspace. Reinstall it. {_NEW_TOKEN}",
    "channel_not_found": f"The channel does not exist, or is private. Check its name. {_INVITE}",
    "not_in_channel": f"The bot is not a member. {_INVITE}",
    "is_archived": "The channel is archived. Unarchive it or choose another.",
}
_REJECTED = {
    "invalid_slack_file": "An image is not ready or not usable. Wait a moment, or leave it out.",
    "invalid_blocks": "The message's layout is not valid. Report this as a bug.",
    "invalid_blocks_format": "The message's layout is not valid. Report this as a bug.",
    "invalid_arguments": "The request is not valid. Report this as a bug.",
    "no_text": "The message is empty. Give it some text.",
    "msg_too_long": _SHORTEN,
    "msg_blocks_too_long": _SHORTEN,
    "metadata_too_large": _SHORTEN,
    "message_not_found": "The message was deleted. Post a new one.",
    "thread_not_found": "The thread was deleted. Start a new one.",
    "cant_update_message": "The message belongs to somebody else. Post a new one.",
    "edit_window_closed": "The message is too old to edit. Post a new one.",
}
_TOKEN = re.compile(r"\b(?:xox[a-z]|xapp)[-.][\w.-]+")


def fault_from(error: Exception, action: str, *, posts: bool) -> SlackFault:
    """Explain an error raised by the SDK during `action`, such as "post to C0123".

    `posts` says whether the call creates a message. Any other call is safe to repeat, so its
    failure is never uncertain.
    """
    if isinstance(error, SlackApiError):
        return _from_response(error.response, action, posts)
    if isinstance(error, HTTPError):
        return _from_status(error.code, error.headers.get("Retry-After"), action, posts)
    if isinstance(error, URLError):
        # urllib wraps only what fails while connecting or sending: no whole request arrived.
        return _unreachable(error, action)
    if isinstance(error, TimeoutError):
        return _outcome_unknown("timeout", "Slack did not answer in time.", action, posts)
    if isinstance(error, OSError):
        return _outcome_unknown("connection_lost", "The connection dropped.", action, posts)
    return _outcome_unknown("unreadable_reply", "The reply could not be read.", action, posts)


def fault(
    action: str, code: str, kind: FaultKind, advice: str, retry_after: float | None = None
) -> SlackFault:
    message = _TOKEN.sub("[token]", f"Slack: could not {action} ({code}). {advice}")
    return SlackFault(message, code=code, kind=kind, retry_after=retry_after)


def missing_scope(action: str, scope: str) -> SlackFault:
    advice = f"The app lacks the scope {scope}. Add it under OAuth & Permissions and reinstall."
    return fault(action, "missing_scope", "needs_person", advice)


def header(response: SlackResponse, name: str) -> str | None:
    """The SDK keeps header names in whichever case they arrived."""
    return next((v for k, v in response.headers.items() if k.lower() == name.lower()), None)


def _from_response(response: SlackResponse, action: str, posts: bool) -> SlackFault:
    body = response.data if isinstance(response.data, dict) else {}
    code = str(body.get("error", ""))
    status, retry_after = response.status_code, header(response, "Retry-After")
    # For a page of HTML, the SDK puts a sentence quoting that page where the code would be.
    has_code = re.fullmatch(r"\w+", code) is not None
    if code in _RATE_LIMITED:
        return _rate_limited(code, retry_after, action)
    if status == 429 or status >= 500 or not has_code:
        return _from_status(status, retry_after, action, posts)
    if code in _FAILED_PART_WAY:
        return _outcome_unknown(code, "Slack failed part of the way through.", action, posts)
    if code in _PASSING:
        return fault(action, code, "passing", "Slack is busy. Try again shortly.")
    restricted = code.startswith("restricted_action") and code not in NOT_IN_A_THREAD
    if code in _NEEDS_PERSON or code == "missing_scope" or restricted:
        return _needs_person(code, body, action)
    # Slack's list keeps growing. A plainer message is worth a try, and nothing else is held up.
    return _rejected(code, body, action)


def _from_status(status: int, retry_after: str | None, action: str, posts: bool) -> SlackFault:
    if status == 429:
        return _rate_limited("ratelimited", retry_after, action)
    if status >= 500 or status == 408:
        return _outcome_unknown(f"http_{status}", "Slack is having trouble.", action, posts)
    if status == 200:
        return _outcome_unknown("unreadable_reply", "The reply could not be read.", action, posts)
    advice = "The reply did not come from Slack's API. Check SLACK_API_URL and any proxy."
    return fault(action, f"http_{status}", "needs_person", advice)


def _rate_limited(code: str, retry_after: str | None, action: str) -> SlackFault:
    try:
        seconds = float(retry_after or "")
    except ValueError:
        seconds = math.nan
    if not 0 <= seconds < math.inf:
        return fault(action, code, "rate_limited", "Too many requests. Try again shortly.")
    advice = f"Too many requests. Try again in {seconds:g} s."
    return fault(action, code, "rate_limited", advice, seconds)


def _outcome_unknown(code: str, cause: str, action: str, posts: bool) -> SlackFault:
    if posts:
        advice = f"{cause} The message may have been posted: look for it before posting again."
        return fault(action, code, "uncertain", advice)
    return fault(action, code, "passing", f"{cause} Try again shortly.")


def _unreachable(error: URLError, action: str) -> SlackFault:
    if isinstance(error.reason, ssl.SSLCertVerificationError):
        advice = "Its certificate is not trusted. Check SLACK_API_URL, any proxy and SSL_CERT_FILE."
        return fault(action, "untrusted_certificate", "needs_person", advice)
    advice = f"No connection: {error.reason}. If this lasts, check the network and SLACK_API_URL."
    return fault(action, "unreachable", "passing", advice)


def _rejected(code: str, body: dict[str, Any], action: str) -> SlackFault:
    remarks = (body.get("response_metadata") or {}).get("messages")
    details = "; ".join(str(detail) for detail in body.get("errors") or remarks or [])
    if "invalid slack file" in f"{details} {remarks}".lower():
        code = "invalid_slack_file"
    said = f" Slack said: {details[:500]}" if details else ""
    return fault(
        action,
        code,
        "rejected",
        _REJECTED.get(code, "Look this code up in Slack's API reference.") + said,
    )


def _needs_person(code: str, body: dict[str, Any], action: str) -> SlackFault:
    if code == "missing_scope":
        return missing_scope(action, str(body.get("needed", "for this call")))
    if code.startswith("restricted_action"):
        advice = "The workspace does not let the bot post there. Ask a Slack admin to allow it."
    else:
        advice = _NEEDS_PERSON[code]
    return fault(action, code, "needs_person", advice)


def connection_fault(client: SocketModeClient) -> str | None:
    """None if it connects. The SDK only logs a refused WebSocket, and raises nothing."""
    try:
        client.wss_uri = client.issue_new_wss_url()
    except Exception as error:
        code = fault_from(error, "connect", posts=False).code
        return f"Socket Mode would not connect ({code}). {NEEDS_A_TOKEN}"
    with suppress(Exception):
        client.connect()
    return None if client.is_connected() else WEBSOCKET_REFUSED

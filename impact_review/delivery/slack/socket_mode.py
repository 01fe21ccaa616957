"""Opening Slack's WebSocket, and saying why it would not open."""

from contextlib import suppress

from slack_sdk.socket_mode import SocketModeClient

from impact_review.delivery.slack.faults import fault_from

NEEDS_A_TOKEN = "Set SLACK_APP_TOKEN to an app-level token with connections:write."
WEBSOCKET_REFUSED = "The WebSocket would not open. Let wss:// through the firewall and any proxy."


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

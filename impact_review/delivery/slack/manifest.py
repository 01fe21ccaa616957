"""The Slack app that a team creates."""

from typing import Any

SCOPES = (
    "chat:write",
    "files:write",
    "channels:read",
    "channels:history",
    "users:read",
    "users:read.email",
    "commands",
)
PRIVATE_CHANNEL_SCOPES = ("groups:read", "groups:history")


def manifest(private_channels: bool) -> dict[str, Any]:
    scopes = SCOPES + PRIVATE_CHANNEL_SCOPES if private_channels else SCOPES
    command = {
        "command": "/impact",
        "description": "Start a review, or see what waits on you",
        "usage_hint": "new | show ID | recall WORDS | change TEXT",
    }
    return {
        "display_information": {
            "name": "Impact review",
            "description": "Brings a launch's results back, and asks for a decision.",
        },
        "features": {
            # Without the tab, the app cannot send a direct message.
            "app_home": {"messages_tab_enabled": True},
            "bot_user": {"display_name": "impact-review"},
            "slash_commands": [command],
        },
        "oauth_config": {"scopes": {"bot": list(scopes)}},
        "settings": {"socket_mode_enabled": True, "interactivity": {"is_enabled": True}},
    }

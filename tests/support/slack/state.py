"""What the stand-in workspace holds, and the settings a test may change."""

import itertools
import time
from collections import defaultdict, deque

from tests.support.slack.limits import Refusal

SCOPES = frozenset(
    {
        "channels:history",
        "channels:read",
        "chat:write",
        "commands",
        "files:write",
        "groups:history",
        "groups:read",
        "users:read",
        "users:read.email",
    }
)


class State:
    bot_token = "xoxb-stand-in"
    app_token = "xapp-stand-in"
    team = "Example"
    team_id = "T0EXAMPLE"
    app_id = "A0IMPACT"
    bot_id = "B0IMPACT"
    bot_user_id = "U0IMPACT"

    # Times are in seconds.
    scan_delay = 0.0
    reply_delay = 1.0
    post_interval = 0.0
    history_lag = 0.0
    retry_after = 1
    trigger_lifetime = 3.0
    ack_deadline = 3.0
    page_size = 100
    # Slack's fourth tier.
    uploads_per_minute = 100
    refuses_websockets = False
    # Whether the app's manifest turns its Messages tab on.
    messages_tab = True

    def __init__(self):
        self.url = None
        self.scopes = set(SCOPES)
        self.messages, self.ephemerals, self.files, self.views, self.calls = [], [], [], [], []
        self.channels, self.members = {}, {}
        self.triggers, self.response_urls, self.last_post_at = {}, {}, {}
        self.faults = defaultdict(deque)
        # An error code for every post that holds an uploaded image.
        self.refusal_of_images = None
        self._serials = itertools.count(1)
        self._last_microsecond = 0
        self.add_channel("#growth")
        self.add_channel("#elsewhere", joined=False)
        for name in ("product", "eng", "head", "outsider"):
            self.add_member(f"{name}@example.com")

    def add_channel(self, name, *, private=False, joined=True):
        channel_id = self.new_id("C")
        self.channels[channel_id] = {
            "id": channel_id,
            "name": name.removeprefix("#"),
            "is_private": private,
            "is_member": joined,
            "is_archived": False,
        }
        return channel_id

    def channel(self, name_or_id):
        """The channel's own record: change it to archive or rename it, or to remove the bot."""
        for channel in self.channels.values():
            if name_or_id in (channel["id"], channel["name"], f"#{channel['name']}"):
                return channel
        raise Refusal("channel_not_found")

    def channel_id(self, name):
        return self.channel(name)["id"]

    def invite(self, channel):
        self.channel(channel)["is_member"] = True

    def add_member(self, email):
        member_id = self.new_id("U")
        self.members[member_id] = {
            "id": member_id,
            "name": email.partition("@")[0],
            "deleted": False,
            "profile": {"email": email},
        }
        return member_id

    def member_id(self, email):
        for member in self.members.values():
            if member["profile"].get("email") == email:
                return member["id"]
        raise Refusal("users_not_found")

    def fail_next(self, method, fault, times=1):
        """Make the next calls of an API method, or of "upload" for a file's bytes, go wrong.

        Nothing happens in Slack after an error code, "http_429", "http_503" or "bare_ok". The
        call takes effect under "drop_reply", "slow_reply" and "internal_error_after_post".
        """
        self.faults[method].extend([fault] * times)

    def calls_to(self, method):
        return [call["args"] for call in self.calls if call["method"] == method]

    def require_scope(self, scope):
        if scope not in self.scopes:
            raise Refusal("missing_scope", needed=scope, provided=",".join(sorted(self.scopes)))

    def new_id(self, prefix):
        return f"{prefix}{next(self._serials):08d}"

    def new_ts(self):
        self._last_microsecond = max(self._last_microsecond + 1, time.time_ns() // 1000)
        seconds, microseconds = divmod(self._last_microsecond, 1_000_000)
        return f"{seconds}.{microseconds:06d}"

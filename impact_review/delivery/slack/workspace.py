"""One Slack workspace, as our bot sees it."""

import re
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime, timedelta
from http.client import HTTPException
from typing import Any, Self

from slack_sdk import WebClient
from slack_sdk.errors import SlackClientError
from slack_sdk.web import SlackResponse

from impact_review.delivery.slack.faults import (
    PRIVATE_NEEDS_SCOPES,
    SlackFault,
    fault,
    fault_from,
    header,
    missing_scope,
)
from impact_review.delivery.slack.keys import blocks_with_key, carries_key, metadata_for
from impact_review.settings import Settings

# Looking too far back costs a page of history; not looking far enough posts a brief twice.
CLOCK_SKEW = timedelta(hours=1)

# The scan of an upload usually takes about a second.
PAUSES_FOR_THE_SCAN = (0.5, 1.0, 2.0)

_PAGE_SIZE = 200
_MEMBER_ID = re.compile(r"[UW][A-Z0-9]{2,}")
_NO_SUCH_PERSON = {"user_not_found", "users_not_found"}
_CHANNEL_GONE = {"channel_not_found", "not_in_channel", "is_archived"}


@dataclass(frozen=True)
class Identity:
    """Who the token belongs to. `team` is the workspace's name."""

    team: str
    url: str
    bot_user_id: str
    bot_id: str
    scopes: frozenset[str]


class Workspace:
    """Each method makes one attempt and raises `SlackFault` when it fails.

    Threads may share an instance. The client keeps nothing between calls and the caches change
    by single operations, so a race costs at most a repeated look-up.
    """

    def __init__(self, token: str, api_url: str | None = None, timeout: float = 30) -> None:
        self.client = WebClient(
            token=token,
            base_url=api_url or WebClient.BASE_URL,
            timeout=timeout,  # type: ignore[arg-type]  # Typed int, but only handed to urllib.
            # The default handler re-sends after a dropped connection, and so posts twice.
            retry_handlers=[],
        )
        self._identity: Identity | None = None
        self._channel_ids: dict[str, str] = {}
        self._member_ids: dict[str, str] = {}

    @classmethod
    def of(cls, settings: Settings) -> Self | None:
        """None when the settings have no bot token."""
        if (token := settings.slack_bot_token) is None:
            return None
        timeout = settings.slack_timeout.total_seconds()
        return cls(token.get_secret_value(), settings.slack_api_url, timeout)

    def identity(self) -> Identity:
        if self._identity is None:
            self._identity = self._read_identity()
        return self._identity

    def channel_id(self, channel: str) -> str:
        """The id of a channel that the bot is in, given as "#name" or as an id."""
        if known := self._channel_ids.get(channel):
            return known
        action, name = f"find the channel {channel}", channel.removeprefix("#").lower()
        for joined in self._joined_channels(action):
            if channel == joined["id"] or name == joined["name"]:
                self._channel_ids[channel] = found = str(joined["id"])
                return found
        advice = (
            "The bot is not a member, or there is no such open channel. "
            f"Check the name, and invite the bot to {channel} with /invite."
        )
        raise fault(action, "not_in_channel", "needs_person", advice)

    def check_channel(self, channel: str) -> str:
        """As `channel_id`, once Slack has confirmed that the bot can read there, as `find` must."""
        # The bot may have been removed, or the channel archived, since it was looked up.
        self._channel_ids.pop(channel, None)
        channel_id = self.channel_id(channel)
        with self._attempt(f"read the messages in {channel}"):
            self.client.conversations_history(channel=channel_id, limit=1)
        return channel_id

    def post(
        self,
        channel_id: str,
        *,
        key: str,
        text: str,
        blocks: list[dict[str, Any]],
        thread: str | None = None,
        broadcast: bool = False,
    ) -> str:
        """Post a message that `find` will know by `key`, and return its ts.

        The key replaces the first block's `block_id`, and anyone in the workspace can read it.
        """
        with self._attempt(f"post to {self._label(channel_id)}", posts=True):
            response = self.client.chat_postMessage(
                channel=channel_id,
                text=text,
                blocks=blocks_with_key(blocks, key) or None,
                metadata=metadata_for(key),
                thread_ts=thread,
                reply_broadcast=broadcast if thread else None,
                unfurl_links=False,
                unfurl_media=False,
            )
        if not isinstance(ts := response.get("ts"), str):
            advice = "Its reply did not say where. The message may have been posted."
            raise fault(
                f"post to {self._label(channel_id)}", "unreadable_reply", "uncertain", advice
            )
        return ts

    def link(self, channel_id: str, ts: str) -> str:
        return f"{self.identity().url.rstrip('/')}/archives/{channel_id}/p{ts.replace('.', '')}"

    def post_when_scanned(self, channel_id: str, **message: Any) -> str:
        """As `post`, trying again for a few seconds while an image in it is being scanned."""
        for pause in PAUSES_FOR_THE_SCAN:
            try:
                return self.post(channel_id, **message)
            except SlackFault as failure:
                if failure.code != "invalid_slack_file":
                    raise
            time.sleep(pause)
        return self.post(channel_id, **message)

    def find(self, channel_id: str, *, key: str, thread: str | None, since: datetime) -> str | None:
        """The ts of our own message with this key, if one was posted after `since`.

        History can lag a post, so None is weak evidence straight after an attempt.
        """
        us = self.identity()
        for message in self._messages(channel_id, thread, since - CLOCK_SKEW):
            ours = message.get("bot_id") == us.bot_id or message.get("user") == us.bot_user_id
            if ours and carries_key(message, key):
                return str(message["ts"])
        return None

    def update(self, channel_id: str, ts: str, *, text: str, blocks: list[dict[str, Any]]) -> None:
        """Replace a message's content. Slack keeps its metadata, so `find` still knows it."""
        with self._attempt(f"update a message in {self._label(channel_id)}"):
            self.client.chat_update(channel=channel_id, ts=ts, text=text, blocks=blocks)

    def upload(self, png: bytes, filename: str, alt_text: str) -> str:
        """Upload an image without sharing it, and return its file id.

        Slack scans it first. Until that ends, a post showing it fails with `invalid_slack_file`.
        """
        with self._attempt(f"upload {filename}"):
            response = self.client.files_upload_v2(file=png, filename=filename, alt_txt=alt_text)
        return str(response["files"][0]["id"])

    def member_id(self, person: str) -> str | None:
        """The active member with this e-mail address or member id, or None."""
        if known := self._member_ids.get(person):
            return known
        if "@" in person:
            response = self._look_up(person, self.client.users_lookupByEmail, email=person.lower())
        elif _MEMBER_ID.fullmatch(person):
            response = self._look_up(person, self.client.users_info, user=person)
        else:
            return None
        if response is None or response["user"].get("deleted"):
            return None
        self._member_ids[person] = found = str(response["user"]["id"])
        return found

    def is_deactivated(self, person: str, member_id: str | None) -> bool:
        """By address Slack may not find a deactivated member, so an id from earlier is better."""
        if member_id := member_id or (person if _MEMBER_ID.fullmatch(person) else None):
            response = self._look_up(person, self.client.users_info, user=member_id)
        else:
            response = self._look_up(person, self.client.users_lookupByEmail, email=person)
        return bool(response and response["user"].get("deleted"))

    def email(self, member_id: str) -> str | None:
        """A member's address. It settles who may decide, so it is never cached."""
        response = self._look_up(member_id, self.client.users_info, user=member_id)
        if response is None:
            return None
        if address := response["user"].get("profile", {}).get("email"):
            return str(address)
        # Without the scope Slack just omits the address, and every owner would seem a stranger.
        if (scopes := _scopes(response)) and "users:read.email" not in scopes:
            raise missing_scope(f"read the e-mail address of {member_id}", "users:read.email")
        return None

    def _read_identity(self) -> Identity:
        action = "check the token"
        with self._attempt(action):
            response = self.client.auth_test()
        if not response.get("bot_id"):
            advice = "It is not a bot token. Set SLACK_BOT_TOKEN to the one starting with xoxb."
            raise fault(action, "not_allowed_token_type", "needs_person", advice)
        return Identity(
            team=response["team"],
            url=response["url"],
            bot_user_id=response["user_id"],
            bot_id=response["bot_id"],
            scopes=_scopes(response),
        )

    def _joined_channels(self, action: str) -> Iterator[dict[str, Any]]:
        # Asked for apart, so an app that keeps to public channels needs no scope for private ones.
        for kind in ("public_channel", "private_channel"):
            try:
                yield from self._paged(
                    action,
                    self.client.users_conversations,
                    "channels",
                    types=kind,
                    exclude_archived=True,
                )
            except SlackFault as failure:
                if kind == "public_channel" or failure.code != "missing_scope":
                    raise
                advice = (
                    "The bot is in no such public channel: invite it with /invite. "
                    f"{PRIVATE_NEEDS_SCOPES}"
                )
                raise fault(action, "not_in_channel", "needs_person", advice) from None

    def _messages(
        self, channel_id: str, thread: str | None, oldest: datetime
    ) -> Iterator[dict[str, Any]]:
        action = f"read the messages in {self._label(channel_id)}"
        query = {
            "channel": channel_id,
            "oldest": f"{max(oldest.timestamp(), 0):.6f}",
            "include_all_metadata": True,
        }
        if thread is not None:
            try:
                replies = self.client.conversations_replies
                yield from self._paged(action, replies, "messages", ts=thread, **query)
                return
            except SlackFault as failure:
                # A reply to a deleted message can land in the channel itself, so look there.
                if failure.code != "thread_not_found":
                    raise
        yield from self._paged(action, self.client.conversations_history, "messages", **query)

    def _paged(
        self, action: str, method: Callable[..., SlackResponse], field: str, **query: Any
    ) -> Iterator[dict[str, Any]]:
        cursor = None
        while True:
            with self._attempt(action):
                page = method(**query, limit=_PAGE_SIZE, cursor=cursor)
            yield from page[field]
            cursor = (page.get("response_metadata") or {}).get("next_cursor")
            if not cursor:
                return

    def _look_up(
        self, person: str, method: Callable[..., SlackResponse], **query: str
    ) -> SlackResponse | None:
        try:
            with self._attempt(f"look up {person}"):
                return method(**query)
        except SlackFault as failure:
            if failure.code in _NO_SUCH_PERSON:
                return None
            raise

    @contextmanager
    def _attempt(self, action: str, *, posts: bool = False) -> Iterator[None]:
        self._check_settings(action)
        try:
            yield
        except (SlackClientError, OSError, HTTPException, ValueError) as error:
            failure = fault_from(error, action, posts=posts)
            if failure.code in _CHANNEL_GONE:
                # The name may belong to a new channel by now.
                self._channel_ids.clear()
            # Temporal records an error's causes in history, and the SDK's quote whole replies.
            raise failure from None

    def _check_settings(self, action: str) -> None:
        # Sent as it is, such a token would be quoted in the SDK's log as an invalid header.
        if not re.fullmatch(r"[!-~]+", self.client.token or ""):
            advice = "The token is empty or holds a stray character. Set SLACK_BOT_TOKEN again."
            raise fault(action, "invalid_auth", "needs_person", advice)
        if not re.fullmatch(r"https?://[!-~]+", self.client.base_url):
            advice = "SLACK_API_URL is not an http(s) address. Correct it, or leave it unset."
            raise fault(action, "invalid_api_url", "needs_person", advice)

    def _label(self, channel_id: str) -> str:
        """The name people know a channel by, when we have seen it."""
        names = (name for name, known in self._channel_ids.copy().items() if known == channel_id)
        return next(names, channel_id)


def _scopes(response: SlackResponse) -> frozenset[str]:
    return frozenset((header(response, "x-oauth-scopes") or "").replace(",", " ").split())

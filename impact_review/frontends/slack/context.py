"""What the listener's handlers share: who is asking, and how to answer them."""

import asyncio
import logging
from collections.abc import Coroutine, Sequence
from concurrent.futures import Future
from typing import Any, TypeVar

from slack_sdk.errors import SlackClientError

from impact_review.client.records import Records
from impact_review.client.reviews import Reviews
from impact_review.delivery.slack.blocks import private_reply
from impact_review.delivery.slack.faults import SlackFault
from impact_review.delivery.slack.workspace import Workspace
from impact_review.frontends.new_review import Suggestions
from impact_review.settings import Settings
from impact_review.text.parsing import parse_name

log = logging.getLogger("impact_review")

T = TypeVar("T")

_SECONDS_TO_FINISH = 5


class SlackServices:
    def __init__(self, settings: Settings, slack: Workspace, reviews: Reviews) -> None:
        self.settings, self.slack, self.reviews = settings, slack, reviews
        self.records, self.suggestions = Records(settings), Suggestions(settings)
        self._loop = asyncio.get_running_loop()
        self._under_way: set[Future[Any]] = set()

    def later(self, work: Coroutine[Any, Any, T]) -> Future[T]:
        """Hands slow work to the worker's loop, leaving Bolt's threads free to acknowledge."""
        future = asyncio.run_coroutine_threadsafe(work, self._loop)
        self._under_way.add(future)
        future.add_done_callback(self._under_way.discard)
        return future

    async def finish(self) -> None:
        if waiting := [asyncio.wrap_future(each) for each in self._under_way.copy()]:
            await asyncio.wait(waiting, timeout=_SECONDS_TO_FINISH)

    def name_of(self, member: str) -> tuple[str, str]:
        """Their e-mail address, or else their member id and why Slack gave no address."""
        try:
            return parse_name(self.slack.email(member) or member), ""
        except SlackFault as fault:
            return member, str(fault)

    def tell(
        self, member: str, channel: str, thread: str | None, paragraphs: Sequence[str]
    ) -> None:
        """Privately, where they are looking, or failing that in a direct message."""
        reply = private_reply(paragraphs)
        client = self.slack.client
        content: dict[str, Any] = {"text": reply.text, "blocks": reply.blocks}
        try:
            try:
                client.chat_postEphemeral(channel=channel, user=member, thread_ts=thread, **content)
            except (SlackClientError, OSError):
                client.chat_postMessage(channel=member, **content)
        except (SlackClientError, OSError):
            log.warning("Slack would not tell %s: %s", member, " | ".join(paragraphs))

"""Answers Slack within its three seconds, and updates the modal when slower work is done."""

import asyncio
from concurrent.futures import Future, wait
from typing import Any

from slack_bolt import Ack
from slack_sdk.errors import SlackClientError

from impact_review.delivery.slack.forms import ButtonValue
from impact_review.frontends.slack.context import SlackServices
from impact_review.frontends.slack.modal import NEW_REVIEW, Modal, Reply

_SECONDS_TO_WAIT = 1.5
# An acknowledgement replaces the modal too, and must not overtake the result.
_SECONDS_FOR_THE_ACKNOWLEDGEMENT = 1
_READ_THE_DATA = (NEW_REVIEW, "amend", "next")


class Forms:
    def __init__(self, context: SlackServices) -> None:
        self._context = context

    def open_a_new_review(self, command: dict[str, Any]) -> None:
        carried = ButtonValue(channel=command["channel_id"])
        self._open(Modal(self._context, NEW_REVIEW, command["user_id"], carried), command)

    def click(self, ack: Ack, body: dict[str, Any], action: dict[str, Any]) -> None:
        ack()
        carried = ButtonValue.model_validate_json(action["value"])
        if "view" not in body:
            where = {"channel": body["channel"]["id"], "thread": _read_in(body.get("message", {}))}
            carried = carried.model_copy(update=where)
        self._open(Modal(self._context, action["action_id"], body["user"]["id"], carried), body)

    def _open(self, modal: Modal, body: dict[str, Any]) -> None:
        """A button in the menu's own modal replaces that modal."""
        if (view := body.get("view")) is None:
            try:
                view = self._context.slack.client.views_open(
                    trigger_id=body["trigger_id"], view=modal.as_it_is("Opening…").view
                )["view"]
            except (SlackClientError, OSError):
                return self._tell(modal, ["Slack would not open the form. Try again."])
        return self._update(modal, view["id"], modal.opened())

    def unfold(self, ack: Ack, body: dict[str, Any], action: dict[str, Any]) -> None:
        ack()
        modal, view = self._modal_in(body), body["view"]
        # With the hash, this cannot replace a preview that came in the meantime.
        self._update(modal, view["id"], modal.opened(action["value"]), view["hash"])

    def submit(self, ack: Ack, body: dict[str, Any]) -> None:
        modal = self._modal_in(body)
        work, is_slow = self._context.later(modal.submitted()), modal.action in _READ_THE_DATA
        if is_slow or not wait([work], _SECONDS_TO_WAIT).done:
            working = "Reading the data. This can take a minute…" if is_slow else "Recording…"
            ack(response_action="update", view=modal.as_it_is(working).view)
            self._context.later(self._show_later(modal, body["view"]["id"], work))
        elif (reply := work.result()).is_done:
            ack()
            self._tell(modal, reply.said)
        elif reply.errors:
            ack(response_action="errors", errors=reply.errors)
        else:
            ack(response_action="update", view=reply.view)

    async def _show_later(self, modal: Modal, view_id: str, work: Future[Reply]) -> None:
        await asyncio.sleep(_SECONDS_FOR_THE_ACKNOWLEDGEMENT)
        await asyncio.to_thread(self._update, modal, view_id, await asyncio.wrap_future(work))

    def _modal_in(self, body: dict[str, Any]) -> Modal:
        view = body["view"]
        carried = ButtonValue.model_validate_json(view["private_metadata"])
        return Modal(self._context, view["callback_id"], body["user"]["id"], carried, view)

    def _update(self, modal: Modal, view_id: str, reply: Reply, of: str | None = None) -> None:
        try:
            self._context.slack.client.views_update(view_id=view_id, view=reply.view, hash=of)
        except (SlackClientError, OSError):
            self._tell(modal, reply.said)

    def _tell(self, modal: Modal, said: list[str]) -> None:
        self._context.tell(modal.member, modal.carried.channel, modal.carried.thread, said)


def _read_in(message: dict[str, Any]) -> str | None:
    """The thread in which a message is read, and so answered. None if it shows in the channel."""
    thread: str | None = message.get("thread_ts")
    # A message that has replies gives itself as its thread.
    in_channel = thread == message.get("ts") or message.get("subtype") == "thread_broadcast"
    return None if in_channel else thread

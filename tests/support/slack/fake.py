"""The stand-in as a test sees it: start it, look inside, and act in it as a person."""

import time

from tests.support.slack.forms import state_values
from tests.support.slack.limits import check_blocks, objects_in
from tests.support.slack.messages import as_in_channel, as_sent, with_block_ids
from tests.support.slack.methods import new_view, replace_view
from tests.support.slack.server import Server
from tests.support.slack.socket_mode import Sockets
from tests.support.slack.state import State


class FakeSlack(State):
    """Acting as a person blocks, so an async test calls those through `asyncio.to_thread`."""

    def __init__(self):
        super().__init__()
        self._sockets = Sockets(self)
        self._server = None
        self._last_delivery = None

    def start(self):
        self._server = Server(self, self._sockets)
        self.url = self._server.start()
        return self

    def stop(self):
        if self._server is not None:
            self._server.stop()
            self._server = None

    def __enter__(self):
        return self.start()

    def __exit__(self, *exception):
        self.stop()

    @property
    def api_url(self):
        return f"{self.url}/api/"

    @property
    def env(self):
        return {
            "SLACK_BOT_TOKEN": self.bot_token,
            "SLACK_APP_TOKEN": self.app_token,
            "SLACK_API_URL": self.api_url,
        }

    def wait_for(self, condition, timeout=10):
        """The first true value that `condition()` gives."""
        if result := _poll(condition, time.monotonic() + timeout):
            return result
        errors = [(call["method"], call["error"]) for call in self.calls if call["error"]]
        raise AssertionError(f"still waiting after {timeout:g} s; Slack's errors were {errors}")

    def wait_connected(self, timeout=10):
        self.wait_for(lambda: self._sockets.connections, timeout)

    def disconnect(self):
        self._server.run(self._sockets.disconnect())

    def click(self, message, action_id, user_email, *, in_thread=False):
        """Press a button, and return the modal that opens.

        None means the app answered the person privately instead, or let the trigger expire.
        """
        shown = message if in_thread or not message["thread_ts"] else as_in_channel(message)
        payload = self._click_payload(message, _button(shown, action_id), user_email)
        trigger, seen = self.triggers[payload["trigger_id"]], len(self.ephemerals)

        def answered():
            told = {each["user"] for each in self.ephemerals[seen:]}
            return trigger["view"] or payload["user"]["id"] in told

        self._deliver("interactive", payload)
        _poll(answered, trigger["expires_at"])
        if view := trigger["view"]:
            self.wait_for(lambda: not is_busy(view), 30)
        return view

    def submit(self, view, user_email, answers):
        """Submit a modal with answers by block id, and return the acknowledgement's payload."""
        if view["closed"] or not view["submit"]:
            raise AssertionError("this modal is closed, or has no submit button")
        values = state_values(self, view, answers)
        payload = self._interaction("view_submission", user_email)
        payload |= {"view": {**view, "state": {"values": values}}, "response_urls": []}
        ack = self._deliver("interactive", payload)
        match ack.get("response_action"):
            case "errors":
                if not ack["errors"] or set(ack["errors"]) - set(values):
                    raise AssertionError(f"errors must name the form's inputs: {ack['errors']}")
            case "update":
                replace_view(self, view, ack["view"])
            case "push":
                new_view(self, ack["view"])
            case _:
                view["closed"] = True
        return ack

    def press(self, view, label, user_email, answers):
        """Press a modal's button. Its inputs hold these answers, and any may still be blank."""
        (button,) = (
            item | {"block_id": block["block_id"]}
            for block in view["blocks"]
            for item in objects_in(block)
            if item.get("type") == "button" and item["text"]["text"] == label
        )
        unfinished = {"blocks": [block | {"optional": True} for block in view["blocks"]]}
        state = {"values": state_values(self, unfinished, answers)}
        payload = self._interaction("block_actions", user_email) | {
            "container": {"type": "view", "view_id": view["id"]},
            "view": {**view, "state": state},
            "actions": [button | {"action_ts": f"{time.time():.6f}"}],
        }
        self._deliver("interactive", payload)

    def command(self, text, user_email, *, channel="#growth", name="/impact"):
        """Type `/impact TEXT`, and return the acknowledgement's payload."""
        self.require_scope("commands")
        member, place = self.members[self.member_id(user_email)], self.channel(channel)
        payload = {
            "command": name,
            "text": text,
            "team_id": self.team_id,
            "api_app_id": self.app_id,
            "user_id": member["id"],
            "user_name": member["name"],
            "channel_id": place["id"],
            "channel_name": place["name"],
            "trigger_id": self._new_trigger(),
            "response_url": self._new_response_url(place["id"], member["id"], None),
        }
        ack = self._deliver("slash_commands", payload)
        check_blocks(ack.get("blocks") or [])
        return ack

    def redeliver(self):
        """Send the last interaction again, and return the acknowledgement's payload."""
        return self._deliver(*self._last_delivery)

    def _deliver(self, kind, payload):
        self._last_delivery = (kind, payload)
        return self._server.run(self._sockets.deliver(kind, payload))

    def _interaction(self, kind, user_email):
        member = self.members[self.member_id(user_email)]
        return {
            "type": kind,
            "team": {"id": self.team_id, "domain": "example"},
            "user": {"id": member["id"], "username": member["name"], "team_id": self.team_id},
            "api_app_id": self.app_id,
            "trigger_id": self._new_trigger(),
        }

    def _click_payload(self, message, button, user_email):
        channel_id, ts = message["channel"], message["ts"]
        container = {"type": "message", "message_ts": ts, "channel_id": channel_id}
        if message["thread_ts"]:
            container["thread_ts"] = message["thread_ts"]
        return self._interaction("block_actions", user_email) | {
            "container": container | {"is_ephemeral": False},
            "channel": {"id": channel_id, "name": self.channel(channel_id)["name"]},
            "message": as_sent(message),
            "response_url": self._new_response_url(channel_id, self.member_id(user_email), ts),
            "actions": [button | {"action_ts": f"{time.time():.6f}"}],
        }

    def _new_trigger(self):
        trigger_id, expires_at = self.new_id("trigger."), time.monotonic() + self.trigger_lifetime
        self.triggers[trigger_id] = {"expires_at": expires_at, "view": None}
        return trigger_id

    def _new_response_url(self, channel_id, member_id, ts):
        url_id = self.new_id("R")
        origin = {"channel": channel_id, "user": member_id, "ts": ts}
        self.response_urls[url_id] = origin | {"issued_at": time.monotonic(), "uses": 0}
        return f"{self.url}/respond/{url_id}"


def is_busy(view):
    """A person waits while a modal opens with words that trail off."""
    return view["blocks"][0].get("text", {}).get("text", "").endswith("…")


def _button(message, action_id):
    buttons = [
        item | {"block_id": block["block_id"]}
        for block in with_block_ids(message["blocks"])
        for item in objects_in(block)
        if item.get("type") == "button"
    ]
    for button in buttons:
        if button.get("action_id") == action_id:
            return button
    offered = [button.get("action_id") for button in buttons]
    raise AssertionError(f"the message has no button {action_id!r}, only {offered}")


def _poll(condition, deadline):
    while not (result := condition()) and time.monotonic() < deadline:
        time.sleep(0.005)
    return result

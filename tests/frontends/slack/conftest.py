import asyncio

import pytest

from tests.support.slack.fake import is_busy
from tests.support.team import eventually

_OF_A_FORM = ("input", "actions", "divider")


def text_of(shown):
    """Of a message or a modal, without its inputs."""
    said = (each for each in shown["blocks"] if each["type"] not in _OF_A_FORM)
    parts = (it.get("text") or it["elements"][0]["elements"][0] for it in said)
    return "\n".join(each["text"] for each in parts)


def inputs_of(form):
    return {each["block_id"]: each["element"] for each in form["blocks"] if "element" in each}


class Person:
    """Somebody in Slack. The stand-in's calls block, so each runs on a thread."""

    def __init__(self, slack, email):
        self.slack, self.email, self.id = slack, email, slack.member_id(email)

    async def open(self, message, action):
        return await asyncio.to_thread(
            self.slack.click,
            message,
            action,
            self.email,
            in_thread="decision needed" not in message["text"],
        )

    async def submit(self, view, **answers):
        """What the modal then says, or its errors, or what they are told once it has closed."""
        heard = len(self._replies)
        ack = await asyncio.to_thread(self.slack.submit, view, self.email, answers)
        if view["closed"]:
            return await self._reply_after(heard)
        await eventually(lambda: not is_busy(view))
        return ack.get("errors") or text_of(view)

    async def press(self, view, label, **answers):
        before = view["hash"]
        await asyncio.to_thread(self.slack.press, view, label, self.email, answers)
        await eventually(lambda: view["hash"] != before)

    async def fill(self, message, action, **answers):
        return await self.submit(await self.open(message, action), **answers)

    async def type(self, text):
        heard = len(self._replies)
        await asyncio.to_thread(self.slack.command, text, self.email)
        return await self._reply_after(heard)

    @property
    def _replies(self):
        return [each for each in self.slack.ephemerals if each["user"] == self.id]

    async def _reply_after(self, heard):
        (reply, *_) = await eventually(lambda: self._replies[heard:])
        return text_of(reply)


@pytest.fixture
def person(slack):
    return lambda email: Person(slack, email)


@pytest.fixture
async def listening(team, slack):
    team.use_slack(slack)
    async with team.working():
        await asyncio.to_thread(slack.wait_connected)
        yield team


@pytest.fixture
async def asked(listening, slack):
    """The day 30 message of a review that waits for its decision."""
    await listening.start()
    await listening.until_asked()
    return slack.messages[-1]

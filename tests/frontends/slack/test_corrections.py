"""Each correction, from the button on the review's pin."""

import asyncio
import json
from functools import partial

import pytest

from impact_review.frontends.slack import forms
from impact_review.frontends.slack.socket import listening
from tests.frontends.corrections import CORRECTIONS
from tests.frontends.slack.conftest import Person, inputs_of, text_of
from tests.support.driver import DrivenRuns
from tests.support.library import write_library


class InSlack:
    def __init__(self, driver, slack, address):
        self.driver, self.slack, self.person = driver, slack, Person(slack, address)
        self.still_typed = {}

    async def open(self, label):
        await self.driver.settle()
        self.view = await self.person.open(self.slack.messages[0], "more")
        await self.person.press(self.view, label)
        return text_of(self.view)

    async def send(self, **answers):
        while answers.keys() - inputs_of(self.view).keys():
            closed = next(each for each in self.view["blocks"] if each["type"] == "actions")
            await self.person.press(self.view, closed["elements"][0]["text"]["text"])
        answers = self.still_typed | answers
        shown = await self.person.submit(self.view, **answers)
        # Slack marks an error on the modal as it stands, which the stand-in does not fill in.
        self.still_typed = answers if isinstance(shown, dict) else {}
        assert "impact-review " not in str(shown)
        return str(shown)

    change = confirm = send

    async def typed(self, name):
        return self.still_typed.get(name) or inputs_of(self.view)[name]["initial_value"]


@pytest.mark.slow
@pytest.mark.parametrize("correct", CORRECTIONS)
async def test_it_is_put_right(driver, slack, monkeypatch, correct):
    monkeypatch.setattr("impact_review.client.reviews.Runs", DrivenRuns)
    monkeypatch.setattr(forms, "_SECONDS_FOR_THE_ACKNOWLEDGEMENT", 0.2)
    driver.use_slack(slack, library=write_library(driver.folder / "metrics"))
    async with listening(driver.client, driver.settings):
        await asyncio.to_thread(slack.wait_connected)
        await correct(driver, partial(InSlack, driver, slack))
    await driver.settle()
    assert "impact-review " not in json.dumps(slack.messages)

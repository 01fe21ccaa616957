"""Reviews of raw tables, from `/impact new`."""

import asyncio
from contextlib import asynccontextmanager
from datetime import timedelta

import pytest

from impact_review.frontends.new_review.questions import USE
from impact_review.frontends.slack import forms
from impact_review.frontends.slack.socket import listening
from tests.frontends.launches import LAUNCHES, answers_to
from tests.frontends.slack.conftest import inputs_of
from tests.frontends.slack.test_starting import opened_in, send
from tests.support.driver import DrivenRuns, noon
from tests.support.plans import OWNER, run_sql
from tests.support.product import ODD_EVENT, from_today, write_product
from tests.support.team import eventually

USING = {"title": "Export", "hypothesis": "It helps.", "goal": USE, "amount": "10%"}


@pytest.fixture
def form_of(driver, slack, monkeypatch):
    """Opens the form of a product that launches on a day."""
    monkeypatch.setattr("impact_review.client.reviews.Runs", DrivenRuns)
    monkeypatch.setattr(forms, "_SECONDS_FOR_THE_ACKNOWLEDGEMENT", 0.2)

    @asynccontextmanager
    async def open_form(day):
        driver.use_slack(slack, **write_product(driver.folder, day))
        async with listening(driver.client, driver.settings):
            await asyncio.to_thread(slack.wait_connected)
            yield await opened_in(slack, "#growth")

    return open_form


async def unfold(slack, form, fold, **answers):
    before = form["hash"]
    await asyncio.to_thread(slack.press, form, fold, OWNER, answers)
    await eventually(lambda: form["hash"] != before)


@pytest.mark.slow
@pytest.mark.parametrize("name", LAUNCHES)
async def test_from_the_form_to_a_decision(driver, slack, person, form_of, name):
    launch, day = LAUNCHES[name], from_today(LAUNCHES[name].in_days)
    answers = answers_to(launch, driver, day)
    async with form_of(day) as form:
        first = {key: answers.pop(key) for key in inputs_of(form) if key in answers}
        if launch.fold:
            await unfold(slack, form, launch.fold, **first)
        preview = await send(slack, form, **answers if launch.fold else first)
        assert [each for each in launch.previewed if each not in preview] == []
        assert f"/impact file {driver.id}" in await send(slack, form)
        driver.now = max(driver.now, noon(day + timedelta(30)))
        await driver.until_asked()
        launch.is_right(driver.briefs[-1])
        asked = next(each for each in slack.messages if "decision needed" in each["text"])
        await person(OWNER).fill(asked, "keep", reason="It worked.")
    assert (driver.review.decision.decision, driver.review.decision.via) == ("keep", "slack")


async def test_an_event_is_chosen_from_as_many_as_slack_can_list(driver, slack, form_of):
    async with form_of(from_today(2)) as form:
        assert list(inputs_of(form)) == [
            *("title", "hypothesis", "goal", "direction", "amount", "others", "launch", "tags")
        ]
        rare = [(str(from_today(-1)), "x" * length) for length in range(1, 200)]
        common = [(str(from_today(-1)), "y" * 151)] * 5
        run_sql(driver.folder / "product.db", "INSERT INTO events VALUES (1, ?, ?)", rare + common)
        # The part that the mistake is in opens by itself.
        assert "⚠ Which event shows" in await send(slack, form, **USING)
        offered = [each["value"] for each in inputs_of(form)["event_menu"]["options"]]
        assert (offered[:5], len(offered)) == (
            ["opened", "created", "invited", ODD_EVENT, "x"],
            100,
        )
        assert "another is typed" in await send(slack, form, event_menu=ODD_EVENT, event="opened")
        assert f"Use of {ODD_EVENT}: reaches 10%" in await send(slack, form, event="")
        await unfold(slack, form, "It is behind a flag")
        assert inputs_of(form)["event_menu"]["initial_option"]["value"] == ODD_EVENT
        assert ("control" in inputs_of(form), form["submit"]["text"]) == (True, "Check it")

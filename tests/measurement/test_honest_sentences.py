"""Sentences that once misled, in each medium that carries them."""

import csv
import io
import json
import re
from pathlib import Path

import httpx
import pytest

from impact_review.frontends.board.app import build_app
from impact_review.measurement.context import overlaps
from impact_review.operations.verify import verify
from impact_review.review import events
from impact_review.templates.documents import as_markdown, as_text
from tests.support.plans import (
    INVITES,
    TICKETS,
    a_plan,
    day,
    pinning,
    plan_fields,
    run_sql,
    write_table,
)
from tests.support.reading import HISTORY, MONTH, WEEK, caveats, read, steady

HOLDOUT = {"control": {"variant": "off", "randomized": True, "share": "50%"}}
ERRORS = [(day(n), 520 if n == 2 else 10, 1000) for n in range(-199, 31)]


def words(text):
    return " ".join(text.split())


async def media(team, slack, cli):
    """The day-30 brief wherever it shows."""
    transport = httpx.ASGITransport(build_app(team.settings))
    board = httpx.AsyncClient(transport=transport, base_url="http://localhost")
    message = [each for each in slack.messages if "Day 30" in each["text"]][-1]
    return {
        "terminal": (await cli("brief", team.id)).words,
        "markdown": (await cli("brief", team.id, "--format", "markdown")).words,
        "slack": json.dumps(message["blocks"]),
        "page": words((await board.get(f"/reviews/{team.id}")).text),
        "notification": message["text"],
        "list": words((await board.get("/")).text),
    }


async def test_a_guardrails_worst_day_and_earlier_breach_are_in_the_headline(
    driver, slack, ledger_cli
):
    write_table(driver.warehouse, "errors", ["day", "numerator", "denominator"], ERRORS)
    errors = {"name": "errors", "kind": "share", "sql": "SELECT * FROM errors"}
    driver.use_slack(slack, slack_app_token=None)
    await driver.start(metrics=[INVITES, errors | {"guardrail": {"at_most": "4%"}}])
    await driver.until_asked()
    assert [each.metrics[1].verdict for each in driver.briefs] == ["missed", "met"]
    for medium, text in (await media(driver, slack, ledger_cli)).items():
        opening = "within its limit. Errors" if medium == "list" else "within its limit of 4%. It"
        said = f"{opening} hit 52% on 6 March and was broken at day 7."
        assert (said in text, "No sign of harm to" in text) == (True, False), medium


@pytest.mark.parametrize("limit", [{"at_most": "4%"}, {"rises_at_most": "3pp"}])
def test_any_day_makes_one_clearly_bad_day_a_breach(limit):
    brief = read("share", ERRORS, {"guardrail": limit | {"any_day": True}}, on=30)
    assert brief.metrics[0].verdict == "missed"
    assert re.fullmatch(
        r"It hit 52% on 6 March .*, past its limit of 4%.", brief.headline_lines[-1]
    )


def test_a_day_that_chance_explains_breaks_nothing():
    rows = [(day(n), 1, 3) if n == 2 else (day(n), 10, 1000) for n in range(-199, 31)]
    rows[-1] = (day(30), 45, 1000)
    brief = read("share", rows, {"guardrail": {"at_most": "4%", "any_day": True}}, on=30)
    assert brief.metrics[0].verdict == "met_unconfirmed"
    assert brief.headline_lines[-1] == (
        "No sign of harm to It, but the data cannot rule out harm past the limit."
    )
    assert ("could be chance" in as_text(brief), "could be chance" in as_markdown(brief)) == (
        False,
        True,
    )


def test_a_busy_weekday_is_held_to_its_own_usual_level():
    rows = [(day(n), 300 if day(n).weekday() == 0 else 100) for n in range(-199, 31)]
    brief = read("count", rows, {"guardrail": {"rises_at_most": "25%", "any_day": True}}, on=30)
    assert (brief.metrics[0].worst_day, "No sign of harm to It." in brief.headline) == (None, True)


def test_a_level_is_said_to_be_the_average_of_its_days():
    brief = read(
        "level", steady(HISTORY, 300) + steady(WEEK, 204), {"unit": "ms", "expect": {"fall": 50}}
    )
    assert "204 ms averaged over the days" in brief.headline
    assert all("It, daily average" in show(brief) for show in (as_text, as_markdown))


@pytest.mark.parametrize(
    ("kind", "before", "after", "shown"),
    [
        ("count", (200,), [(10,), *[(0,)] * 29], "0.33 a day"),
        ("share", (200_000, 10**6), [(39, 10**6)] * 30, "0.0039%"),
        ("share", (900_000, 10**6), [(999_995, 10**6)] * 30, "99.9995%"),
    ],
)
def test_nothing_is_rounded_to_none_or_to_all(kind, before, after, shown):
    rows = steady(HISTORY, *before) + [(day(n), *after[n - 1]) for n in MONTH]
    metric = {"expect": {"fall": "5% relative"}, "freshness": "SELECT max(day) FROM rows"}
    assert f", to {shown}" in read(kind, rows, metric, on=30).headline


async def test_a_holdout_that_enters_on_day_one_lacks_nothing(driver, ledger_cli):
    rows = [(day(1), 3000, 10_000, "on"), (day(1), 2000, 10_000, "off")]
    metric = HOLDOUT | {"guardrail": {"at_least": "25%"}}
    brief = read("share", rows, metric, extra=["variant"], on=30)
    assert (brief.metrics[0].verdict, caveats(brief)) == ("met", {})
    write_table(driver.warehouse, "cohort", ["day", "numerator", "denominator", "variant"], rows)
    plan = plan_fields(metrics=[INVITES | HOLDOUT | {"sql": "SELECT * FROM cohort"}])
    Path("cohort.yaml").write_text(json.dumps(plan))
    checked = await ledger_cli("check", "cohort.yaml")
    assert (checked.status, re.findall("history|baseline|Warning", checked.out)) == (0, [])


@pytest.mark.parametrize("corrected", [False, True])
async def test_a_split_that_was_off_on_day_seven_is_carried_forward(driver, corrected):
    rows = steady(WEEK, 30, 100, "on") + steady(WEEK, 15, 75, "off")
    rows += steady(range(8, 61), 30, 100, "on") + steady(range(8, 61), 20, 100, "off")
    write_table(driver.warehouse, "arms", ["day", "numerator", "denominator", "variant"], rows)
    metric = INVITES | HOLDOUT | {"sql": "SELECT * FROM arms"}
    await driver.start(metrics=[metric], checkpoints=[7])
    await driver.until_asked()
    if corrected:
        run_sql(driver.warehouse, "UPDATE arms SET denominator = 100")
    await driver.reviews.extend(driver.id, 60, "The split was off.")
    await driver.until(lambda review: len(review.briefs) == 2)
    (caveat,) = [each.text for each in driver.briefs[1].caveats if each.code == "split_mismatch"]
    assert "at day 7, the holdout has 42.9%" in caveat
    assert driver.briefs[1].metrics[0].verdict == ("met" if corrected else "met_unconfirmed")
    assert [each.ok for each in verify(driver.ledger, None)] == [True]


async def test_a_checkpoint_waits_for_days_that_read_zero(driver):
    run_sql(driver.warehouse, f"UPDATE tickets SET value = 0 WHERE day >= '{day(6)}'")
    await driver.start(rehearse=0.05, wait_for_data="300d", checkpoints=[7])
    review = await driver.until(lambda review: review.all(events.Postponed))
    assert ("reads zero" in review.last(events.Postponed).why, review.briefs) == (True, [])
    run_sql(driver.warehouse, "UPDATE tickets SET value = 40 WHERE value = 0")
    await driver.until_asked()
    assert driver.briefs[0].metrics[1].observed.value == 40


async def test_a_lowered_target_shows_the_first_wherever_the_result_does(driver, slack, ledger_cli):
    def aiming(to):
        return {"metrics": [INVITES | {"expect": {"from": "20%", "to": to}}]}

    driver.use_slack(slack, slack_app_token=None)
    await driver.start(**aiming("30%"))
    await driver.until_asked()
    await driver.reviews.amend(driver.plan(**aiming("21%")), "It was a stretch.")
    old = (await ledger_cli("brief", driver.id)).words
    assert ("unchanged" in old, "amended" in old) == (False, True)
    assert "to 21% (first pinned: from 20% to 30%)" in (await ledger_cli("show", driver.id)).words
    await driver.reviews.reread(driver.id, "With the new target.")
    await driver.until_asked()
    for medium, text in (await media(driver, slack, ledger_cli)).items():
        assert ("first pinned at 30%" in text.lower(), "unchanged" in text) == (True, False), medium
    assert "first pinned: from 20% to 30%" in json.dumps(slack.messages[0]["blocks"])


async def test_a_launch_is_announced_and_the_pin_brought_up_to_date(driver, slack):
    driver.use_slack(slack, slack_app_token=None)
    await driver.start(launch=None)
    await driver.settle()
    (pin,) = slack.messages
    assert "has not launched" in str(pin["blocks"])
    await driver.reviews.launch(driver.id)
    await driver.settle()
    _, notice = slack.messages
    assert "recorded the launch" in notice["text"]
    assert ("has not launched" in str(pin["blocks"]), "briefs on" in str(pin["blocks"])) == (
        False,
        True,
    )


def test_only_launches_with_something_in_common_are_named(ledger):
    def pin(name, table, tags=()):
        metric = TICKETS | {"sql": f"SELECT * FROM {table}", "guardrail": None, "expect": {"to": 1}}
        plan = a_plan(id=name, title=name, metrics=[metric], tags=tags)
        return ledger.apply(name, pinning(plan)).review

    for number in range(37):
        lone = pin(f"r{number}", f"t{number}", [f"tag{number}"])
    assert overlaps(ledger, lone.plan, lone.occasions[0]) == ([], 36)
    pin("same-table", "t36 WHERE 1")
    pin("same-tag", "other", ["tag36"])
    (caveat,), unrelated = overlaps(ledger, lone.plan, lone.occasions[0])
    assert (re.findall('"(.+?)"', caveat.text), unrelated) == (["same-table", "same-tag"], 36)


async def test_a_formula_behind_a_hidden_character_stays_text(driver, ledger_cli):
    names = [f"{hidden}=1+1" for hidden in ("\x01", "\x1b ", "\u200b", "\t", "\u202e\t\t")]
    rows = [(day(1), 20, 100, name) for name in names]
    write_table(driver.warehouse, "invites", ["day", "numerator", "denominator", "segment"], rows)
    plan = plan_fields(metrics=[INVITES | {"sql": "SELECT * FROM invites"}])
    Path("it.yaml").write_text(json.dumps(plan))
    out = (await ledger_cli("preview", "it.yaml", "--day", 1, "--format", "csv")).out
    cells = [row["segment"] for row in csv.DictReader(io.StringIO(out)) if row["segment"]]
    assert [cell[0] for cell in cells] == ["'"] * len(names)

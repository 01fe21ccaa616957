"""The release starts reviews, its worker is stopped, and today's worker takes them over.

The tests share that one upgrade. None depends on what another does to a review.
"""

import asyncio
import json
import re
from concurrent.futures import ThreadPoolExecutor
from copy import deepcopy
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from temporalio.client import Client

from tests.support.plans import INVITES, OWNER, REVIEWER, day, plan_fields, write_warehouse
from tests.support.slack import FakeSlack
from tests.upgrades import designs
from tests.upgrades.from_release.own_templates import SIGNED_BY, assert_made_from_copies
from tests.upgrades.from_release.programs import Program, wait_for

QUEUE = "upgrade"
SMALL = {"history_days": 56, "checkpoints": [30], "metrics": [INVITES]}
# Several times what the release needs to start a review, brief on day 7 and stop.
TIME_TO_HAND_OVER = timedelta(seconds=30)
LOOKS = [("list",), ("show", "midway"), ("show", "asked"), ("brief", "midway")]
FIGURES = "design baseline observed reference expected change moved verdict weeks segments"
WHY = {"reason": "It seemed best."}
DEBRIEF = dict.fromkeys(("surprise", "assumption", "change", "signal"), "Something.")
# Each signal's required fields and its optional ones, in an order that the rules accept.
SIGNALS = {
    "note": ({"text": "A webinar."}, {}),
    "early-read": ({"text": "Promising."}, {}),
    "snooze": (WHY, {"days": 3}),
    "reread": (WHY, {"day": 30}),
    "extend": (WHY | {"day": 60}, {}),
    "amend": (WHY, {"comparisons": ["As before."]}),
    "launch": ({}, WHY | {"at": str(day(2))}),
    "rollback": (WHY, {"at": str(day(20))}),
    "reassign": (WHY | {"to": REVIEWER}, {}),
    "decide": (
        WHY | {"decision": "reconsider"},
        {"consulted": ["Support"], "surprise": "Contacts.", "next": "A tour."},
    ),
    "supersede": (WHY, {"mistaken": True}),
    "debrief": (DEBRIEF | {"review_on": str(datetime.now(UTC).date() + timedelta(days=90))}, {}),
    "cancel": (WHY, {}),
}


@dataclass
class Upgrade:
    folder: Path
    address: str
    slack: FakeSlack
    release: Program
    today: Program
    # What the release left behind, and how each of the two showed the ledger at that moment.
    posted: list = field(default_factory=list)
    open_form: dict | None = None
    shown: dict = field(default_factory=dict)

    def write(self, review, **changes):
        # JSON is YAML.
        path = self.folder / f"{review}.yaml"
        path.write_text(json.dumps(plan_fields(id=review, **SMALL | changes), default=str))
        return path

    def with_temporal(self, act):
        async def connected():
            return await asyncio.wait_for(act(await Client.connect(self.address)), 60)

        return asyncio.run(connected())

    def with_run(self, review, act):
        run = f"impact-review/{review}"
        return self.with_temporal(lambda client: act(client.get_workflow_handle(run)))

    def until(self, review, status, seconds=60):
        """It has a brief and that status, and owes no message."""

        def reached():
            now = self.with_run(review, lambda run: run.query("status"))
            return now["status"] == status and now["headline"] and not now["undelivered"]

        wait_for(reached, f"{review} to be {status}", seconds)

    def recorded(self, review, **fields):
        def find():
            events = self.today.json("show", review)["events"]
            return next((each for each in events if each.items() >= fields.items()), None)

        return wait_for(find, f"{review} to record {fields}", 30)

    def pipeline(self, program, name):
        """It reaches Temporal, and no ledger or source."""
        variables = {"TEMPORAL_ADDRESS": self.address}
        return program.at(self.folder / name, variables, task_queue=QUEUE, by=OWNER)


def buttons(message):
    rows = [block["elements"] for block in message["blocks"] if block["type"] == "actions"]
    return [button for row in rows for button in row]


def with_buttons(messages, review):
    (message,) = [
        message
        for message in messages
        if any(json.loads(each["value"])["review"] == review for each in buttons(message))
    ]
    return message


def in_parallel(act, things):
    with ThreadPoolExecutor(2) as threads:
        return list(threads.map(act, things))


def start_those_that_wait_for_people(upgrade):
    asking = ["asked", "told-the-least", "told-the-most"]
    files = [*map(upgrade.write, asking), upgrade.write("unlaunched", launch=None)]
    in_parallel(lambda path: upgrade.release.run("start", path), files)
    for review in asking:
        upgrade.until(review, "awaiting_decision")


def start_the_one_with_day_30_to_come(upgrade):
    """Its day 30 is due within minutes, so that the release sets the timer that wakes it."""
    due = datetime.now(UTC) + TIME_TO_HAND_OVER + timedelta(minutes=1)
    launch = due.date() - timedelta(days=30)
    designs.write_designs(upgrade.folder / "warehouse.db", launch)
    timing = {"launch": launch, "checkpoints": [7, 30], "read_at": f"{due:%H:%M}"}
    upgrade.release.run("start", upgrade.write("midway", metrics=designs.EVERY_DESIGN, **timing))
    upgrade.until("midway", "measuring")


def play_the_release(upgrade):
    slack = upgrade.slack
    with upgrade.release.running("worker"):
        slack.wait_connected(60)
        start_those_that_wait_for_people(upgrade)
        upgrade.open_form = slack.click(
            with_buttons(slack.messages, "asked"), "snooze", OWNER, in_thread=True
        )
        start_the_one_with_day_30_to_come(upgrade)
    upgrade.posted = deepcopy(slack.messages)
    then = in_parallel(lambda look: upgrade.release.json(*look), LOOKS)
    now = in_parallel(lambda look: upgrade.today.json(*look), LOOKS)
    upgrade.shown = dict(zip(LOOKS, zip(then, now, strict=True), strict=True))


@pytest.fixture(scope="module")
def upgrade(release, today, own_templates, temporal_address, tmp_path_factory):
    folder = tmp_path_factory.mktemp("team")
    settings = {
        "home": folder / "home",
        "sources__warehouse": write_warehouse(folder / "warehouse.db"),
        "task_queue": QUEUE,
        "by": OWNER,
    }
    with FakeSlack() as slack:
        # How quickly a click is answered is not in question, and the machine is busy.
        slack.trigger_lifetime = slack.ack_deadline = 15
        variables = slack.env | {"TEMPORAL_ADDRESS": temporal_address}
        old = release.at(folder, variables, charts=False, **settings)
        new = today.at(folder, variables, templates=own_templates, **settings)
        played = Upgrade(folder, temporal_address, slack, old, new)
        play_the_release(played)
        with new.running("worker"):
            slack.wait_connected(60)
            yield played


def keys_in(value, path=""):
    if isinstance(value, dict):
        # Events of different types have different keys.
        path += f"({value['type']})" if "type" in value else ""
        inner = (keys_in(each, f"{path}.{key}") for key, each in value.items())
    else:
        inner = (keys_in(each, path) for each in value) if isinstance(value, list) else ()
    return {path}.union(*inner)


@pytest.mark.parametrize("look", LOOKS, ids=" ".join)
def test_json_has_every_key_that_it_had(upgrade, look):
    then, now = upgrade.shown[look]
    assert then
    assert sorted(keys_in(then) - keys_in(now)) == []


def test_the_releases_buttons_and_an_open_form_still_work(upgrade):
    slack, message = upgrade.slack, with_buttons(upgrade.posted, "asked")
    for each in (with_buttons(upgrade.posted, "midway"), message):
        for button in buttons(each):
            assert slack.click(each, button["action_id"], OWNER, in_thread=True), button[
                "action_id"
            ]

    slack.submit(upgrade.open_form, OWNER, {"days": "3", "reason": "Away."})
    assert upgrade.recorded("asked", type="snoozed")["days"] == 3

    slack.submit(
        slack.click(message, "keep", OWNER, in_thread=True), OWNER, {"reason": "It worked."}
    )
    decided = upgrade.recorded("asked", type="decided")
    assert (decided["decision"], decided["by"], decided["via"]) == ("keep", OWNER, "slack")


def test_a_pipeline_on_the_release_starts_and_launches(upgrade, release):
    pipeline, path = upgrade.pipeline(release, "old-pipeline"), upgrade.write("piped", launch=None)
    started = pipeline.json("start", path)
    launched = pipeline.json("launch", "piped", "--at", day(1))
    repeats = [pipeline.json("start", path), pipeline.json("launch", "piped")]
    assert [(each["status"], each["changed"]) for each in (started, launched, *repeats)] == [
        ("recorded", True),
        ("recorded", True),
        ("recorded", False),
        ("recorded", False),
    ]
    upgrade.until("piped", "awaiting_decision")
    shown = upgrade.today.json("show", "piped")
    assert (shown["seal"], shown["launch"][:10]) == (started["seal"], str(day(1)))
    assert list(pipeline.folder.rglob("*.db")) == []


def test_starting_the_unchanged_file_again_changes_nothing(upgrade, today):
    then, _ = upgrade.shown["show", "midway"]
    for program in (upgrade.today, upgrade.pipeline(today, "new-pipeline")):
        again = program.json("start", upgrade.folder / "midway.yaml")
        assert (again["status"], again["changed"]) == ("recorded", False)
        assert again["seal"] == then["seal"]
    types = [each["type"] for each in upgrade.today.json("show", "midway")["events"]]
    assert [each for each in types if each in ("pinned", "amended", "resumed")] == ["pinned"]


def test_every_signal_of_the_release_is_tried(release):
    page = (release.code / "docs/api.md").read_text()
    section = page.partition("## Signals")[2].partition("\n## ")[0]
    assert set(re.findall(r"^\| `([a-z-]+)` \|", section, re.MULTILINE)) == set(SIGNALS)


def retitled_plan(upgrade, review):
    """`amend` carries a sealed plan, so this is the one that the release sent to start it."""
    first = upgrade.with_run(review, lambda run: run.fetch_history()).events[0]
    (payload,) = first.workflow_execution_started_event_attributes.input.payloads
    plan = json.loads(payload.data)["plan"]
    return plan | {"details": plan["details"] | {"title": "Renamed"}}


def signal(upgrade, review, name, fields):
    """From a plain Temporal client. A closed review gets a run, as the release's client does it."""
    upgrade.with_temporal(
        lambda client: client.start_workflow(
            "ImpactReview",
            {"id": review},
            id=f"impact-review/{review}",
            task_queue=QUEUE,
            start_signal=name,
            start_signal_args=[fields | {"by": REVIEWER, "request_id": f"sent-{name}"}],
        )
    )


def assert_accepted(upgrade, review, signals):
    for name, fields in signals.items():
        signal(upgrade, review, name, fields)
    # Signals are recorded in order, so the last one's event comes after all the others.
    upgrade.recorded(review, request_id=f"sent-{list(signals)[-1]}")
    events = upgrade.today.json("show", review)["events"]
    assert [each for each in events if each["type"] == "refused"] == []
    assert {each["request_id"] for each in events} >= {f"sent-{name}" for name in signals}


def test_signals_with_only_their_required_fields_are_accepted(upgrade):
    signals = {name: required for name, (required, _) in SIGNALS.items()}
    signals["amend"] = signals["amend"] | {"plan": retitled_plan(upgrade, "told-the-least")}
    # A launch with no reason changes only a review that has none, and a review closes only once.
    apart = {name: signals.pop(name) for name in ("launch", "cancel")}
    assert_accepted(upgrade, "told-the-least", signals)
    assert_accepted(upgrade, "unlaunched", apart)


def test_signals_with_all_their_fields_are_accepted(upgrade):
    signals = {name: required | optional for name, (required, optional) in SIGNALS.items()}
    signals["amend"] |= {"plan": retitled_plan(upgrade, "told-the-most")}
    del signals["cancel"]
    assert_accepted(upgrade, "told-the-most", signals)


def test_a_teams_copies_of_the_slack_templates_still_render(upgrade):
    more = {"title": "Rehearsed", "follows": "asked", "questions": ["Who asks?"]}
    path = upgrade.write("rehearsed", checkpoints=[7, 30], **more)
    review = upgrade.today.json("start", path, "--rehearse", "0.01")["id"]
    upgrade.recorded(review, type="reminded", escalated=True)
    upgrade.until(review, "awaiting_decision")
    upgrade.today.run("decide", review, "iterate", "--reason", "Explain roles first.")
    upgrade.with_run(review, lambda run: run.result())
    posted = [json.dumps(each) for each in upgrade.slack.messages[len(upgrade.posted) :]]
    assert_made_from_copies("slack", "\n".join(posted))
    assert all(any(f"signed({name})" in each for name in SIGNED_BY["slack"]) for each in posted)


def leaves(value, path=""):
    if not isinstance(value, dict | list):
        return {path: value}
    parts = value.items() if isinstance(value, dict) else enumerate(value)
    return {at: leaf for key, each in parts for at, leaf in leaves(each, f"{path}.{key}").items()}


def figures(brief):
    return leaves(
        {each["name"]: {key: each[key] for key in FIGURES.split()} for each in brief["metrics"]}
    )


# Last, so that the other tests pass the time until its day 30.
def test_a_review_left_after_day_7_runs_on_to_the_same_figures_and_a_decision(upgrade):
    then, _ = upgrade.shown["show", "midway"]
    assert [each["day"] for each in then["briefs"]] == [7], "The release was not stopped in time"
    upgrade.until("midway", "awaiting_decision", seconds=120)
    week, month = upgrade.today.json("show", "midway")["briefs"]

    # Away from the ledger, which today's worker may have migrated.
    laptop = upgrade.release.at(upgrade.folder, home=upgrade.folder / "laptop")
    preview = laptop.json("preview", "midway.yaml", "--day", "30")
    assert {each["design"] for each in preview["metrics"] if each["change"]["low"]} == {
        "before_after",
        "holdout",
        "comparison",
    }
    for now, expected in ((week, then["briefs"][0]), (month, preview)):
        found, wanted = figures(now), figures(expected)
        assert {key: found.get(key, "gone") for key in wanted} == pytest.approx(wanted)
        assert (now["seal"], now["method"]) == (expected["seal"], expected["method"])
    assert sorted(keys_in(then["briefs"][0]) - keys_in(month)) == []
    # `list` gives what the last worker cached, and only by now is that today's.
    listed_then, _ = upgrade.shown[("list",)]
    (listed,) = [each for each in upgrade.today.json("list") if each["id"] == "midway"]
    assert sorted(listed_then[0].keys() - listed.keys()) == []

    upgrade.today.run("decide", "midway", "keep", "--reason", "It worked.")
    assert upgrade.with_run("midway", lambda run: run.result())["decision"]["decision"] == "keep"
    assert [each["ok"] for each in upgrade.today.json("verify", "midway")] == [True]

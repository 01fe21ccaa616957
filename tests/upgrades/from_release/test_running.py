"""A release starts reviews, its worker is stopped, and today's worker takes them over.

The tests share one upgrade from each release. None depends on what another does to a review.
"""

import asyncio
import json
import re
import time
from concurrent.futures import ThreadPoolExecutor
from copy import deepcopy
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from temporalio.client import Client

from tests.support.mail import Mailbox, mail_server, part
from tests.support.plans import (
    HEAD,
    INVITES,
    OUTSIDER,
    OWNER,
    REVIEWER,
    TICKETS,
    day,
    plan_fields,
    write_warehouse,
)
from tests.support.slack import FakeSlack, pinged
from tests.support.slack.fake import is_busy
from tests.support.temporal import TemporalServer
from tests.upgrades import designs
from tests.upgrades.from_release.own_templates import SIGNED_BY, assert_made_from_copies
from tests.upgrades.from_release.programs import SECOND, Program, keys_in, wait_for

QUEUE = "upgrade"
SMALL = {"history_days": 56, "checkpoints": [30], "metrics": [INVITES]}
# Several times what the release needs to start a review, brief on day 7 and stop.
TIME_TO_HAND_OVER = timedelta(seconds=30)
LOOKS = [("list",), ("show", "midway"), ("show", "asked"), ("brief", "midway")]
LOOK_AT_THE_WATCHED = ("show", "watched")
WATCHED = "Watched launch"
FIGURES = "design baseline observed reference expected change moved verdict weeks segments"
WHY = {"reason": "It seemed best."}
DEBRIEF = dict.fromkeys(("surprise", "assumption", "change", "signal"), "Something.")
# Each signal's required fields and its optional ones, in an order that the rules accept.
SIGNALS = {
    "note": ({"text": "A webinar."}, {}),
    "early-read": ({"text": "Promising."}, {}),
    "snooze": (WHY, {"days": 3}),
    "enter": ({"metric": "nps", "value": 38}, {"before": True}),
    "reread": (WHY, {"day": 30}),
    "extend": (WHY | {"day": 60}, {}),
    "amend": (WHY, {"comparisons": ["As before."]}),
    "launch": ({}, WHY | {"at": str(day(2))}),
    "rollback": (WHY, {"at": str(day(20))}),
    "reassign": (WHY | {"to": REVIEWER}, {}),
    "handover": (WHY | {"old": HEAD, "to": OUTSIDER}, {}),
    "decide": (
        WHY | {"decision": "reconsider"},
        {"consulted": ["Support"], "surprise": "Contacts.", "next": "A tour."},
    ),
    "supersede": (WHY, {"mistaken": True}),
    "debrief": (DEBRIEF | {"review_on": str(datetime.now(UTC).date() + timedelta(days=90))}, {}),
    "cancel": (WHY, {}),
}


def signals_of(release):
    later = () if release.since(SECOND) else ("enter", "handover")
    return {name: fields for name, fields in SIGNALS.items() if name not in later}


@dataclass
class Upgrade:
    folder: Path
    address: str
    slack: FakeSlack
    mailbox: Mailbox
    release: Program
    today: Program
    # What the release left behind, and how each of the two showed the ledger at that moment.
    posted: list = field(default_factory=list)
    mailed: list = field(default_factory=list)
    open_form: dict | None = None
    # The id of a rehearsal that got as far as its reminders.
    reminded: str | None = None
    status: dict | None = None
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

    def status_of(self, review):
        return self.with_run(review, lambda run: run.query("status"))

    def until(self, review, status, seconds=60):
        """It has a brief and that status, and owes no message."""

        def reached():
            now = self.status_of(review)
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
    return [
        message
        for message in messages
        if any(json.loads(each["value"])["review"] == review for each in buttons(message))
    ]


def with_button(messages, review, action):
    (message,) = [
        message
        for message in with_buttons(messages, review)
        if action in [each["action_id"] for each in buttons(message)]
    ]
    return message


def in_parallel(act, things):
    with ThreadPoolExecutor(2) as threads:
        return list(threads.map(act, things))


def start_those_that_wait_for_people(upgrade):
    asking = ["asked", "told-the-least", "told-the-most"]
    more = {"metrics": [INVITES, designs.NPS]} if upgrade.release.since(SECOND) else {}
    files = [upgrade.write(review, **more) for review in asking]
    files.append(upgrade.write("unlaunched", launch=None))
    in_parallel(lambda path: upgrade.release.run("start", path), files)
    for review in asking:
        upgrade.until(review, "awaiting_decision")


def start_those_with_newer_buttons(upgrade):
    rehearsal = upgrade.write("reminded", metrics=[INVITES, designs.NPS], watch=False)
    starts = [(rehearsal, "--rehearse", "0.01"), (upgrade.write("to-launch", launch=None),)]
    upgrade.reminded = in_parallel(lambda it: upgrade.release.json("start", *it), starts)[0]["id"]
    # The last reminder of a rehearsal is the one that escalates.
    head = upgrade.slack.member_id(HEAD)
    wait_for(
        lambda: any(
            head in pinged(each) for each in with_buttons(upgrade.slack.messages, upgrade.reminded)
        ),
        "the last reminder",
    )


def start_the_one_with_day_30_to_come(upgrade, due):
    launch, warehouse = due.date() - timedelta(days=30), upgrade.folder / "warehouse.db"
    designs.write_designs(warehouse, launch)
    plan = {"launch": launch, "checkpoints": [7, 30], "metrics": designs.EVERY_DESIGN}
    if upgrade.release.since(SECOND):
        designs.write_rollouts(warehouse, launch)
        newer = [designs.WITH_DONORS, designs.HELPFUL_COMPARISON, designs.GRADUAL_ROLLOUT]
        plan |= {"metrics": designs.EVERY_DESIGN + newer, "history_days": designs.DAYS_FOR_DONORS}
    upgrade.release.run("start", upgrade.write("midway", read_at=f"{due:%H:%M}", **plan))
    upgrade.until("midway", "measuring")


def start_the_one_that_is_watched(upgrade, due):
    """It is left after day 9, with a standing alert, and with talk that was not mailed."""
    launch = due.date() - timedelta(days=10)
    designs.write_tickets(upgrade.folder / "warehouse.db", launch, bad_from=8)
    plan = {"title": WATCHED, "metrics": [INVITES, TICKETS], "notify": ["slack", "email"]}
    timing = {"launch": None, "checkpoints": [7, 30], "read_at": f"{due:%H:%M}"}
    upgrade.release.run("start", upgrade.write("watched", **plan, **timing))
    signal(upgrade, "watched", "note", {"text": "A webinar."})
    signal(upgrade, "watched", "launch", {"at": str(launch)})
    wait_for(lambda: upgrade.status_of("watched")["alerts"], "the alert")
    upgrade.until("watched", "measuring")


def play_the_release(upgrade):
    slack, looks, sleepers = upgrade.slack, [*LOOKS], [start_the_one_with_day_30_to_come]
    with upgrade.release.running("worker"):
        slack.wait_connected(60)
        start_those_that_wait_for_people(upgrade)
        upgrade.open_form = slack.click(
            with_button(slack.messages, "asked", "snooze"), "snooze", OWNER, in_thread=True
        )
        upgrade.status = upgrade.status_of("asked")
        if upgrade.release.since(SECOND):
            start_those_with_newer_buttons(upgrade)
            sleepers.append(start_the_one_that_is_watched)
            looks.append(LOOK_AT_THE_WATCHED)
        # Their next reading is due within minutes, so the release sets the timers that wake them.
        due = datetime.now(UTC) + TIME_TO_HAND_OVER + timedelta(minutes=1)
        for start in sleepers:
            start(upgrade, due)
    upgrade.posted, upgrade.mailed = deepcopy(slack.messages), [*upgrade.mailbox.received]
    then = in_parallel(lambda look: upgrade.release.json(*look), looks)
    now = in_parallel(lambda look: upgrade.today.json(*look), looks)
    upgrade.shown = dict(zip(looks, zip(then, now, strict=True), strict=True))


@pytest.fixture(scope="module")
def upgrade(release, today, own_templates, temporal_binary, tmp_path_factory):
    folder = tmp_path_factory.mktemp("team")
    settings = {
        "home": folder / "home",
        "sources__warehouse": write_warehouse(folder / "warehouse.db"),
        "task_queue": QUEUE,
        "by": OWNER,
    }
    with (
        FakeSlack() as slack,
        mail_server() as mailbox,
        # Its own, as each release starts reviews with the same ids.
        TemporalServer(tmp_path_factory.mktemp("temporal"), temporal_binary) as temporal,
    ):
        settings |= mailbox.settings
        # How quickly a click is answered is not in question, and the machine is busy.
        slack.trigger_lifetime = slack.ack_deadline = 15
        variables = slack.env | {"TEMPORAL_ADDRESS": temporal.address}
        old = release.at(folder, variables, charts=False, **settings)
        new = today.at(folder, variables, templates=own_templates, **settings)
        played = Upgrade(folder, temporal.address, slack, mailbox, old, new)
        play_the_release(played)
        with new.running("worker"):
            slack.wait_connected(60)
            yield played


@pytest.mark.parametrize(
    "look",
    [*LOOKS, pytest.param(LOOK_AT_THE_WATCHED, marks=pytest.mark.since(SECOND))],
    ids=" ".join,
)
def test_json_has_every_key_that_it_had(upgrade, look):
    then, now = upgrade.shown[look]
    assert then
    assert sorted(keys_in(then) - keys_in(now)) == []


def confirm(slack, view):
    slack.wait_for(lambda: not is_busy(view), 30)
    slack.submit(view, OWNER, {})


def test_the_releases_buttons_and_an_open_form_still_work(upgrade):
    slack, message = upgrade.slack, with_button(upgrade.posted, "asked", "keep")
    for each in (with_button(upgrade.posted, "midway", "early_read"), message):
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


@pytest.mark.since(SECOND)
def test_the_buttons_on_a_pin_and_on_a_reminder_still_work(upgrade):
    def fill(message, action, **answers):
        slack = upgrade.slack
        slack.submit(view := slack.click(message, action, OWNER, in_thread=True), OWNER, answers)
        return view

    marking = fill(with_button(upgrade.posted, "to-launch", "launch"), "launch", at=str(day(1)))
    confirm(upgrade.slack, marking)
    assert upgrade.recorded("to-launch", type="launched")["when"][:10] == str(day(1))

    _, *_, reminder = [
        each
        for each in with_buttons(upgrade.posted, upgrade.reminded)
        if "keep" in [button["action_id"] for button in buttons(each)]
    ]
    fill(reminder, "reassign", to=REVIEWER, reason="Moving team.")
    assert upgrade.recorded(upgrade.reminded, type="reassigned")["to"] == REVIEWER
    fill(reminder, "enter", metric="nps", value="38", before="30")
    assert upgrade.recorded(upgrade.reminded, type="entered")["value"] == 38


def test_the_status_query_has_every_key_that_it_had(upgrade):
    assert "next_step" in upgrade.status
    assert sorted(upgrade.status.keys() - upgrade.status_of("asked").keys()) == []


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
    assert set(re.findall(r"^\| `([a-z-]+)` \|", section, re.MULTILINE)) == set(signals_of(release))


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
    signals = {name: required for name, (required, _) in signals_of(upgrade.release).items()}
    signals["amend"] = signals["amend"] | {"plan": retitled_plan(upgrade, "told-the-least")}
    # A launch with no reason changes only a review that has none, and a review closes only once.
    apart = {name: signals.pop(name) for name in ("launch", "cancel")}
    assert_accepted(upgrade, "told-the-least", signals)
    assert_accepted(upgrade, "unlaunched", apart)


def test_signals_with_all_their_fields_are_accepted(upgrade):
    signals = {
        name: required | optional
        for name, (required, optional) in signals_of(upgrade.release).items()
    }
    signals["amend"] |= {"plan": retitled_plan(upgrade, "told-the-most")}
    del signals["cancel"]
    assert_accepted(upgrade, "told-the-most", signals)


def test_a_teams_copies_of_the_slack_and_mail_templates_still_render(upgrade):
    more = {"title": "Rehearsed", "follows": "asked", "questions": ["Who asks?"]}
    mails = upgrade.release.since(SECOND)
    if mails:
        more |= {"notify": ["slack", "email"], "reviewers": []}
    path = upgrade.write("rehearsed", checkpoints=[7, 30], **more)
    review = upgrade.today.json("start", path, "--rehearse", "0.01")["id"]
    upgrade.recorded(review, type="reminded", escalated=True)
    upgrade.until(review, "awaiting_decision")
    upgrade.today.run("decide", review, "iterate", "--reason", "Explain roles first.")
    upgrade.with_run(review, lambda run: run.result())
    posted = [json.dumps(each) for each in upgrade.slack.messages[len(upgrade.posted) :]]
    assert_made_from_copies("slack", "\n".join(posted))
    assert all(any(f"signed({name})" in each for name in SIGNED_BY["slack"]) for each in posted)
    if mails:
        mailed = [each for _, each in upgrade.mailbox.received[len(upgrade.mailed) :]]
        # The pin, two briefs, a reminder and the decision.
        assert len(mailed) >= 5
        for each in mailed:
            assert_made_from_copies("plain mail", part(each, "plain"))
            assert_made_from_copies("html mail", part(each, "html"))


def leaves(value, path=""):
    if not isinstance(value, dict | list):
        return {path: value}
    parts = value.items() if isinstance(value, dict) else enumerate(value)
    return {at: leaf for key, each in parts for at, leaf in leaves(each, f"{path}.{key}").items()}


def figures(brief):
    return leaves(
        {each["name"]: {key: each[key] for key in FIGURES.split()} for each in brief["metrics"]}
    )


def assert_same_figures(now, then):
    found, wanted = figures(now), figures(then)
    assert {key: found.get(key, "gone") for key in wanted} == pytest.approx(wanted)
    assert (now["seal"], now["method"]) == (then["seal"], then["method"])


# These two come last, so that the other tests pass the time until their readings are due.
@pytest.mark.since(SECOND)
def test_a_watched_review_is_still_watched_and_nothing_is_sent_twice(upgrade):
    slack, (then, _) = upgrade.slack, upgrade.shown[LOOK_AT_THE_WATCHED]
    assert then["so_far"]["day"] == 9, "The release was not stopped in time"
    pin = with_button(upgrade.posted, "watched", "early_read")["thread_ts"]

    def sent(posted, mailed):
        return (
            [it["ts"] for it in posted if it["thread_ts"] == pin or WATCHED in it["text"]],
            [(to, it["Message-ID"]) for to, it in mailed if WATCHED in it["Subject"]],
        )

    def read_again():
        now = upgrade.today.json("show", "watched")
        return now["so_far"]["day"] == 10 and now

    posts, mails = sent(upgrade.posted, upgrade.mailed)
    # The pin, the note, the launch, the brief and the alert; three of them to two people.
    assert (len(posts), len(mails)) == (5, 6)
    due = datetime.fromisoformat(then["next_due"]) - timedelta(days=20)
    time.sleep(max(0, (due - datetime.now(UTC)).total_seconds()))
    now = wait_for(read_again, "the reading of day 10")
    assert [each["metric"] for each in now["alerts"]] == ["tickets"]
    assert_same_figures(*now["briefs"], *then["briefs"])
    assert sent(slack.messages, upgrade.mailbox.received) == (posts, mails)

    brief = with_button(upgrade.posted, "watched", "reconsider")
    slack.submit(early := slack.click(brief, "reconsider", OWNER, in_thread=True), OWNER, WHY)
    confirm(slack, early)
    upgrade.with_run("watched", lambda run: run.result())
    posts_now, mails_now = sent(slack.messages, upgrade.mailbox.received)
    assert (len(posts_now), len(mails_now)) == (6, 8)
    for person in (OWNER, REVIEWER):
        first, *_, decision = (it for it in upgrade.mailbox.of(person) if WATCHED in it["Subject"])
        assert decision["In-Reply-To"] == first["Message-ID"]
        assert WHY["reason"] in part(decision, "plain")
    assert [each["ok"] for each in upgrade.today.json("verify", "watched")] == [True]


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
        *["synthetic_control"] * upgrade.release.since(SECOND),
    }
    assert_same_figures(week, then["briefs"][0])
    assert_same_figures(month, preview)
    assert sorted(keys_in(then["briefs"][0]) - keys_in(month)) == []
    # `list` gives what the last worker cached, and only by now is that today's.
    listed_then, _ = upgrade.shown[("list",)]
    (listed,) = [each for each in upgrade.today.json("list") if each["id"] == "midway"]
    assert sorted(listed_then[0].keys() - listed.keys()) == []

    upgrade.today.run("decide", "midway", "keep", "--reason", "It worked.")
    assert upgrade.with_run("midway", lambda run: run.result())["decision"]["decision"] == "keep"
    assert [each["ok"] for each in upgrade.today.json("verify", "midway")] == [True]

"""What earlier releases stored still opens. Never edit the recorded files to make these pass."""

import asyncio
import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
import sqlalchemy as sa
from alembic import command
from temporalio.client import WorkflowHistory
from temporalio.worker import Replayer

from impact_review import ImpactReviewPlugin
from impact_review.database_urls import parse_url
from impact_review.ledger import tables
from impact_review.ledger.database import FORMAT, migration_config
from impact_review.ledger.listing import list_reviews
from impact_review.ledger.search import recall
from impact_review.ledger.store import Ledger
from impact_review.operations.verify import verify
from impact_review.review import events
from impact_review.review.agenda.outbox import outboxes
from tests.support.plans import OWNER
from tests.upgrades import scenes
from tests.upgrades.record import HERE, SCENES, as_shown

LEDGERS = sorted((HERE / "ledgers").glob("*.sql"))
HISTORIES = [scene.__name__ for group in (SCENES, *scenes.LEDGERS.values()) for scene in group]
# Written out, so that a type which is renamed or dropped is still looked for.
RELEASED_EVENT_TYPES = [
    "alerted",
    "amended",
    "baseline_frozen",
    "briefed",
    "cancelled",
    "change_logged",
    "deactivated",
    "debriefed",
    "decided",
    "delivered",
    "delivery_claimed",
    "early_read",
    "entered",
    "extended",
    "followed_up",
    "handed_over",
    "launch_moved",
    "launch_noticed",
    "launched",
    "looked_for_launch",
    "lost",
    "noted",
    "nudged",
    "pinned",
    "postponed",
    "query_broke",
    "reassigned",
    "refused",
    "reminded",
    "reread_asked",
    "resumed",
    "rolled_back",
    "snoozed",
    "superseded",
    "tried",
    "undelivered",
]


@pytest.mark.parametrize("name", HISTORIES)
async def test_a_recorded_history_replays(name):
    history = WorkflowHistory.from_json(name, (HERE / f"histories/{name}.json").read_text())
    await Replayer(workflows=[], plugins=[ImpactReviewPlugin()]).replay_workflow(history)


def restored(dump, postgres_url):
    with closing(sqlite3.connect("old.db")) as connection:
        connection.executescript(dump.read_text())
    url = f"sqlite:///{Path('old.db').absolute()}"
    if postgres_url is None:
        return url
    old, new = (
        sa.create_engine(parse_url(each, "test"), poolclass=sa.NullPool)
        for each in (url, postgres_url)
    )
    with old.connect() as source, new.begin() as target:
        command.upgrade(migration_config(target), dump.name[:4])
        for name in tables.metadata.tables.keys() & sa.inspect(source).get_table_names():
            read, written = (
                sa.Table(name, sa.MetaData(), autoload_with=each) for each in (source, target)
            )
            for row in source.execute(read.select()).mappings():
                target.execute(written.insert(), dict(row))
    return postgres_url


def contains(now, then):
    """Later releases may add fields, and reword an event's description."""
    if isinstance(then, dict):
        return all(contains(now[key], value) for key, value in then.items() if key != "description")
    if isinstance(then, list):
        return len(now) == len(then) and all(map(contains, now, then))
    return now == then


def shown_then(dump):
    """Each review as `show` gave it. The file of a ledger with only one holds no list."""
    shown = json.loads(dump.with_suffix(".json").read_text())
    return shown if isinstance(shown, list) else [shown]


def stored(dump, query):
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.executescript(dump.read_text())
        return [value for (value,) in connection.execute(query)]


@pytest.mark.parametrize("database", ["sqlite", pytest.param("postgresql", marks=pytest.mark.slow)])
@pytest.mark.parametrize("dump", LEDGERS, ids=lambda path: path.stem)
def test_a_recorded_ledger_opens_whole_verifies_and_takes_more(dump, database, request):
    postgres_url = request.getfixturevalue("postgres_url") if database == "postgresql" else None
    ledger, shown = Ledger(restored(dump, postgres_url)), shown_then(dump)
    statuses = {each["id"]: each["status"] for each in shown}
    assert {each["id"]: each["status"] for each in list_reviews(ledger.database)} == statuses
    for then in shown:
        assert contains(as_shown(ledger, then["id"]), then), then["id"]
        noted = ledger.apply(then["id"], events.Noted(by="anyone", text="Years later."))
        assert noted.event.type == "noted"
    found = recall(ledger.database, "years", rehearsals=True)
    assert {each["id"] for each in found} == set(statuses)
    findings = verify(ledger, None)
    assert [each for each in findings if not each.ok] == []
    assert {each.name for each in findings} >= set(statuses)


def test_every_format_is_among_them():
    assert {int(each.name[:4]) for each in LEDGERS} == set(range(1, int(FORMAT) + 1))


def test_every_released_event_type_is_among_them():
    query = f"SELECT type FROM {tables.events.name}"
    assert {kind for dump in LEDGERS for kind in stored(dump, query)} >= set(RELEASED_EVENT_TYPES)


def test_what_a_release_did_not_mail_is_not_mailed_now():
    dump = HERE / "ledgers/0003-mailed.sql"
    ledger, not_mailed = Ledger(restored(dump, None)), {True: set(), False: set()}
    for then in shown_then(dump):
        mailed = {
            each["message"]
            for each in then["events"]
            if each["type"] == "delivered" and each["destination"].startswith("mailto:")
        }
        is_open = not (then["decision"] or then["cancelled"])
        not_mailed[is_open] |= {it["type"] for it in then["events"] if it["sequence"] not in mailed}
        # Nor once later code has added to the review.
        review = ledger.apply(then["id"], events.Noted(by="anyone", text="Years later.")).review
        owed = {event.sequence for outbox in outboxes(review) for event in outbox.pending}
        assert owed <= {review.events[-1].sequence}, review.id
    talk = {"noted", "launched", "amended", "early_read"}
    assert not_mailed[True] >= talk | {"launch_moved", "handed_over", "deactivated"}
    assert not_mailed[False] >= talk | {"snoozed", "extended", "rolled_back", "reassigned"}


async def test_every_recorded_button_opens_its_form(team, slack):
    messages = json.loads((HERE / "buttons/0003-with-buttons.json").read_text())
    team.use_slack(slack, ledger=restored(HERE / "ledgers/0003-with-buttons.sql", None))
    pressed = set()
    async with team.working():
        await asyncio.to_thread(slack.wait_connected)
        for message in messages:
            for button in message["blocks"][0]["elements"]:
                action, subject = button["action_id"], json.loads(button["value"])
                form = await asyncio.to_thread(slack.click, message, action, OWNER, in_thread=True)
                assert form, (action, subject)
                assert form["submit"]
                assert subject["heading"].partition(" · ")[2] in json.dumps(
                    form, ensure_ascii=False
                )
                assert action != "enter" or '"value": "nps"' in json.dumps(form["blocks"])
                pressed.add(action)
    assert pressed == {
        *("launch", "enter", "early_read", "note"),
        *("keep", "iterate", "reconsider", "snooze", "extend", "reassign"),
    }


@pytest.mark.parametrize("method", ["replay-1", "replay-2"])
def test_every_design_has_a_range_by_each_released_method(method):
    reviews = shown_then(HERE / "ledgers/0002-every-design.sql")
    briefs = [brief for each in reviews for brief in each["briefs"] if brief["method"] == method]
    assert {
        (metric["design"], metric["kind"], bool(metric["segments"]))
        for brief in briefs
        for metric in brief["metrics"]
        if metric["change"] and metric["change"]["low"] is not None
    } == {
        ("before_after", "share", False),
        ("before_after", "count", True),
        ("before_after", "level", True),
        ("comparison", "count", False),
        ("holdout", "share", False),
        ("holdout", "mean", False),
    }


def test_every_design_has_a_range_by_donors_1():
    reviews = shown_then(HERE / "ledgers/0003-donors-and-rollouts.sql")
    briefs = [brief for each in reviews for brief in each["briefs"]]
    metrics = {each["name"]: each for brief in briefs for each in brief["metrics"]}
    assert {each["method"] for each in briefs} == {"donors-1"}
    assert all(each["change"]["low"] is not None for each in metrics.values())
    designs = {
        "bookings": "synthetic_control",
        "against_austria": "comparison",
        **dict.fromkeys(("checkout", "spend", "paid"), "holdout"),
        # The last two fell back, from donors and from a comparison.
        **dict.fromkeys(("activation", "reviews", "orders"), "before_after"),
    }
    assert {name: metrics[name]["design"] for name in designs} == designs
    assert metrics["bookings"]["observed"]["days"] == 13, "A holiday is left out"


def test_a_brief_that_was_sure_of_doubtful_rows_still_verifies():
    """A release may learn to doubt such rows. What an earlier one made of them was not edited."""
    ledger = Ledger(restored(HERE / "ledgers/0002-doubtful-rows.sql", None))
    (briefed,) = ledger.load("sure-of-doubtful-rows").briefs
    verdicts = {each.name: each.verdict for each in briefed.brief.metrics}
    assert verdicts == {"crashes": "met", "signups": "met", "upgrades": "met"}
    assert [each.ok for each in verify(ledger, "sure-of-doubtful-rows")] == [True]

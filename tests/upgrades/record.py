"""Records what this release stores, for later ones to open: `python -m tests.upgrades.record`.

A file that exists is what an earlier release wrote, and is never replaced. So a scene is played
only once, and a new one goes in a new ledger.
"""

import asyncio
import json
import sqlite3
import tempfile
from contextlib import closing
from datetime import UTC, datetime, timedelta
from pathlib import Path

from temporalio.api.enums.v1 import EventType
from temporalio.client import Client

from impact_review.ledger.database import FORMAT
from impact_review.ledger.listing import list_reviews
from impact_review.ledger.readings import latest_reading
from impact_review.review import events
from impact_review.review.reports.summarising import in_full
from tests.support.mail import mail_server
from tests.support.plans import INVITES, OUTSIDER, OWNER, REVIEWER, TICKETS, day, run_sql
from tests.support.slack import FakeSlack
from tests.support.team import Team
from tests.support.temporal import TemporalServer
from tests.upgrades.scenes import ADMIN, LEDGERS, piloted

HERE = Path(__file__).parent
SLOW = """WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE :end > '2026-03-06')
SELECT '2026-03-01' AS day, count(*) AS value FROM n"""
# A run whose history ends in one of these has no step under way, unless an activity is pending.
AT_REST = (
    EventType.EVENT_TYPE_TIMER_STARTED,
    EventType.EVENT_TYPE_WORKFLOW_TASK_COMPLETED,
    EventType.EVENT_TYPE_WORKFLOW_EXECUTION_COMPLETED,
)


async def waiting_for_launch(team, slack):
    await team.start(launch=None)


async def sleeping_to_a_checkpoint(team, slack):
    await team.start(launch=datetime.now(UTC).date() - timedelta(days=10))
    await team.until(lambda review: review.briefs)


async def waiting_for_late_data(team, slack):
    run_sql(team.warehouse, "DELETE FROM tickets WHERE day > '2026-03-09'")
    await team.start(rehearse=0.1, wait_for_data="360d")
    await team.until(lambda review: review.all(events.Postponed))


async def waiting_for_slack(team, slack):
    await team.start(launch=None, channel="#elsewhere")
    await team.until(lambda review: review.all(events.Undelivered))


async def waiting_for_a_query(team, slack):
    await team.start(metrics=[TICKETS | {"sql": SLOW}, INVITES])
    await team.until(lambda review: review.frozen)
    await team.reviews.note(team.id, "It is slow.")


async def cancelled_during_a_query(team, slack):
    await waiting_for_a_query(team, slack)
    await team.reviews.cancel(team.id, "Too slow.")
    await team.handle.result()


async def waiting_to_remind(team, slack):
    await team.start()
    await team.until_asked()


async def blocked_for_the_decision(team, slack):
    await team.start(rehearse=0.01)
    await team.until(lambda review: any(each.escalated for each in review.all(events.Reminded)))


async def continued_as_new(team, slack):
    await team.start(launch=None)
    first = (await team.handle.describe()).run_id
    while (await team.handle.describe()).run_id == first:
        await team.reviews.send(team.id, "snooze", reason="Refused, as it has not launched.")


async def decided_after_everything(team, slack):
    reviews = team.reviews
    await team.start(launch=None, history_days=28)
    await reviews.change("Prices raised", day(3))
    await reviews.launch(team.id, day(2))
    await reviews.launch(team.id, day(1), reason="It went out a day sooner.")
    await team.until_asked()
    await reviews.early_read(team.id, "Promising.")
    await reviews.decide(team.id, "keep", "Not mine to say.", by=OUTSIDER)
    await reviews.snooze(team.id, "Away.")
    await reviews.amend(team.plan(history_days=28, metrics=[INVITES]), "Tickets moved elsewhere.")
    await reviews.reread(team.id, "Use the amended plan.")
    await reviews.extend(team.id, 45, "Too soon.")
    await team.until_asked()
    await reviews.rollback(team.id, "Too many tickets.", at=day(50))
    await reviews.reassign(team.id, REVIEWER, "Moving team.")
    await team.until_asked()
    await reviews.decide(team.id, "iterate", "Explain roles first.", consulted=[OWNER], by=REVIEWER)
    await team.handle.result()


SCENES = (
    waiting_for_launch,
    sleeping_to_a_checkpoint,
    waiting_for_late_data,
    waiting_for_slack,
    waiting_for_a_query,
    cancelled_during_a_query,
    waiting_to_remind,
    blocked_for_the_decision,
    continued_as_new,
    decided_after_everything,
)


def keep(path, text):
    if not path.exists():
        path.parent.mkdir(exist_ok=True)
        path.write_text(text)


def as_sql(ledger):
    """Not `iterdump`, whose dump of a full-text index cannot be loaded again."""
    own = "sql IS NOT NULL AND name NOT GLOB 'impact_review_search_*'"
    for kind, name, sql in ledger.execute(f"SELECT type, name, sql FROM sqlite_master WHERE {own}"):
        yield f"{sql};"
        if kind == "table":
            columns = [row[1] for row in ledger.execute(f"PRAGMA table_info({name})")]
            columns += ["rowid"] * ("VIRTUAL" in sql)
            quoted = ", ".join(f"quote({column})" for column in columns)
            for row in ledger.execute(f"SELECT {quoted} FROM {name}"):
                yield f"INSERT INTO {name} ({', '.join(columns)}) VALUES ({', '.join(row)});"


def keep_history(scene, history):
    keep(HERE / f"histories/{scene.__name__}.json", json.dumps(json.loads(history.to_json())))


def keep_ledger(name, team, shown):
    with closing(sqlite3.connect(team.settings.home / "ledger.db")) as ledger:
        keep(HERE / f"ledgers/{FORMAT}-{name}.sql", "\n".join(as_sql(ledger)))
    keep(HERE / f"ledgers/{FORMAT}-{name}.json", json.dumps(shown))


def keep_buttons(name, messages):
    """Each message that has any, without its other blocks."""
    rows = ([it for it in each["blocks"] if it["type"] == "actions"] for each in messages)
    kept = [each | {"blocks": row} for each, row in zip(messages, rows, strict=True) if row]
    keep(HERE / f"buttons/{FORMAT}-{name}.json", json.dumps(kept))


def as_shown(ledger, review_id):
    review = ledger.load(review_id)
    return in_full(review, review.events[-1].at, latest_reading(ledger.database, review))


def team_for(scene, client, slack, mailbox, folder):
    team = Team(client, folder)
    team.slack, team.mailbox = slack, mailbox
    team.configure(admins=[ADMIN], **mailbox.settings)
    team.id = scene.__name__.replace("_", "-")
    # Charts are slow to draw, and one review is enough to store how they were delivered.
    team.use_slack(slack, slack_app_token=None, charts=scene is piloted)
    return team


async def record(scene, client, slack, mailbox, folder):
    team = team_for(scene, client, slack, mailbox, folder)
    async with team.working():
        await scene(team, slack)
        await asyncio.sleep(1.5)
        keep_history(scene, await team.handle.fetch_history())
    if scene in (decided_after_everything, waiting_to_remind):
        keep_ledger(team.id, team, as_shown(team.ledger, team.id))


async def history_at_rest(handle):
    async with asyncio.timeout(40):
        while True:
            busy = (await handle.describe()).raw_description.pending_activities
            history = await handle.fetch_history()
            if not busy and history.events[-1].event_type in AT_REST:
                return history
            await asyncio.sleep(0.1)


async def record_together(name, client, slack, mailbox, folder):
    """Each scene has a queue of its own, so its review stays as it was when its worker stopped."""
    histories, posted_before = {}, len(slack.messages)
    for scene in LEDGERS[name]:
        team = team_for(scene, client, slack, mailbox, folder)
        async with team.working():
            await scene(team)
            histories[scene] = await history_at_rest(team.handle)
    for scene, history in histories.items():
        keep_history(scene, history)
    ids = sorted(each["id"] for each in list_reviews(team.ledger.database))
    keep_ledger(name, team, [as_shown(team.ledger, each) for each in ids])
    if name == "with-buttons":
        keep_buttons(name, slack.messages[posted_before:])


def is_recorded(pattern):
    return any(HERE.glob(pattern))


async def main():
    with (
        tempfile.TemporaryDirectory() as scratch,
        FakeSlack() as slack,
        mail_server() as mailbox,
        TemporalServer(Path(scratch)) as server,
    ):
        client = await Client.connect(server.address, identity="recorder")
        for name in LEDGERS:
            if not is_recorded(f"ledgers/????-{name}.sql"):
                folder = Path(tempfile.mkdtemp(dir=scratch))
                await record_together(name, client, slack, mailbox, folder)
        for scene in SCENES:
            # Played again for each new format, so that every format has a ledger.
            again = scene is waiting_to_remind and not is_recorded(f"ledgers/{FORMAT}-*.sql")
            if again or not is_recorded(f"histories/{scene.__name__}.json"):
                await record(scene, client, slack, mailbox, Path(tempfile.mkdtemp(dir=scratch)))


if __name__ == "__main__":
    asyncio.run(main())

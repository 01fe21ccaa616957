"""What earlier releases stored still opens. Never edit the recorded files to make these pass."""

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
from impact_review.review.reports.summary import in_full
from tests.upgrades.record import HERE, SCENES

LEDGERS = sorted((HERE / "ledgers").glob("*.sql"))


@pytest.mark.parametrize("name", [scene.__name__ for scene in SCENES])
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


@pytest.mark.parametrize("database", ["sqlite", "postgresql"])
@pytest.mark.parametrize("dump", LEDGERS, ids=lambda path: path.stem)
def test_a_recorded_ledger_opens_whole_verifies_and_takes_more(dump, database, request):
    postgres_url = request.getfixturevalue("postgres_url") if database == "postgresql" else None
    ledger, then = (
        Ledger(restored(dump, postgres_url)),
        json.loads(dump.with_suffix(".json").read_text()),
    )
    review = ledger.load(then["id"])
    assert contains(in_full(review, review.events[-1].at), then)
    assert [each["status"] for each in list_reviews(ledger.database)] == [then["status"]]
    assert (
        ledger.apply(review.id, events.Noted(by="anyone", text="Years later.")).event.type
        == "noted"
    )
    assert [each["id"] for each in recall(ledger.database, "years")] == [review.id]
    assert {each.ok for each in verify(ledger, None)} == {True}


def test_every_format_is_among_them():
    assert {int(each.name[:4]) for each in LEDGERS} == set(range(1, int(FORMAT) + 1))

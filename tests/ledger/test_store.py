from concurrent.futures import ThreadPoolExecutor

import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from impact_review import ImpactReviewError
from impact_review.ledger import tables
from impact_review.ledger.database import VERSION_TABLE
from impact_review.ledger.listing import list_reviews
from impact_review.ledger.store import Ledger
from impact_review.review import events
from tests.support.plans import HEAD, OUTSIDER, OWNER, REVIEWER, pinning


def reconsider(by, **fields):
    return events.Decided(by=by, decision="reconsider", reason=f"Says {by}", **fields)


def test_reading_creates_nothing(ledger, tmp_path):
    assert ledger.find("checklist") is None
    assert list_reviews(ledger.database) == []
    assert not ledger.database.exists()
    assert not (tmp_path / "home").exists()


def test_a_review_reads_back_from_another_connection(ledger, ledger_url):
    ledger.apply("checklist", pinning())
    written = ledger.apply("checklist", events.Noted(by=OUTSIDER, text="100% ✓ 'quoted'")).review
    assert Ledger(ledger_url).load("checklist") == written
    assert [each["status"] for each in list_reviews(ledger.database)] == ["measuring"]


def test_a_repeated_request_changes_nothing_and_gets_the_same_answer(ledger):
    ledger.apply("checklist", pinning())
    first = ledger.apply("checklist", reconsider(OWNER, request_id="once"))
    again = ledger.apply("checklist", reconsider(OWNER, request_id="once"))
    assert again == first
    assert len(again.review.events) == 2


def test_a_race_has_one_winner_and_the_losers_are_told_who(ledger_url):
    people = [OWNER, REVIEWER, HEAD] * 3

    def act(person):
        own = Ledger(ledger_url)
        own.apply("checklist", pinning())
        return own.apply("checklist", reconsider(person)).event

    with ThreadPoolExecutor(len(people)) as threads:
        results = list(threads.map(act, people))
    (winner,) = [each for each in results if isinstance(each, events.Decided)]
    assert all(f"{winner.by} decided" in each.why for each in results if each is not winner)
    assert len(Ledger(ledger_url).load("checklist").all(events.Pinned)) == 1


def test_a_refusal_keeps_what_was_typed(ledger):
    ledger.apply("checklist", pinning())
    refused = ledger.apply("checklist", reconsider(OUTSIDER)).event
    assert f"Ask {OWNER}, {REVIEWER} or {HEAD}" in refused.why
    assert f"Says {OUTSIDER}" in refused.sent


def test_a_command_for_an_unknown_review_is_an_error(ledger):
    with pytest.raises(ImpactReviewError, match='no review "nope"'):
        ledger.apply("nope", reconsider(OWNER))


def test_the_migrations_make_the_columns_that_the_code_uses(ledger):
    ledger.database.prepare()
    with ledger.database.reading() as connection:
        context = MigrationContext.configure(connection, opts={"version_table": VERSION_TABLE})
        differences = compare_metadata(context, tables.metadata)
    assert [each for each in differences if not str(each[0]).startswith("remove_")] == []


def test_a_newer_ledger_is_refused(ledger, ledger_url):
    with ledger.database.writing("test") as connection:
        connection.execute(sa.text(f"UPDATE {VERSION_TABLE} SET version_num = '9999'"))
    for use in (lambda it: it.find("checklist"), lambda it: it.apply("checklist", pinning())):
        with pytest.raises(ImpactReviewError, match=r"format 9999.*Upgrade impact-review"):
            use(Ledger(ledger_url))

"""Weeks of a guardrail being clear, alerting or unseen, and what people hear of it."""

import random
from datetime import date, timedelta

import pytest

from impact_review.measurement import fetch
from impact_review.operations.verify import verify
from impact_review.review import events
from impact_review.review.reports.summarising import summarise
from impact_review.review.wording.status import troubles
from impact_review.review.wording.verdicts import figures_so_far
from tests.support.plans import INVITES, OWNER, day, run_sql, write_table
from tests.support.watch import CONTACTS, DAYS, FRESH, ORDERS, load, start, through, told

pytestmark = pytest.mark.slow


@pytest.fixture
def reads(monkeypatch):
    """Each statement that reaches a database: its source, its SQL and its number of days."""
    seen, real = [], fetch.run_query

    def run_query(source, sql, bindings, **options):
        seen.append((source.name, sql, (bindings.end - bindings.start).days))
        return real(source, sql, bindings, **options)

    monkeypatch.setattr(fetch, "run_query", run_query)
    return seen


@pytest.mark.parametrize(
    ("after", "more", "wait", "on", "says"),
    [
        (0, {}, "24h", 10, "read zero since 13 March. Either it stopped, or its data did."),
        (0, {"absent_days": "zero"}, "0", 9, "Either it stopped, or its data did."),
        (None, {}, "3d", 12, "no rows after 12 March. Either it stopped, or its data did."),
        (None, FRESH, "24h", 10, "loaded only up to 12 March"),
    ],
)
async def test_one_that_stops_is_told_once_and_again_when_it_is_back(
    driver, after, more, wait, on, says
):
    load(driver, lambda n: 1 if n < 9 else after)
    await start(driver, ORDERS | more, wait_for_data=wait)
    review = await through(driver, 14)
    assert told(review) == [("unseen", on)]
    (trouble,) = troubles(summarise(review, driver.now))
    assert says in trouble

    load(driver)
    review = await through(driver, 16)
    assert told(review) == [("unseen", on), ("seen_again", 15)]
    assert troubles(summarise(review, driver.now)) == []


async def test_every_channel_hears_each_change_once(driver, slack, mailbox):
    driver.use_slack(slack, slack_app_token=None, notify=["slack", "email"], **mailbox.settings)
    load(driver, lambda n: {2: 0.1, 8: None, 9: None}.get(n, 1))
    await start(driver, ORDERS, checkpoints=[30])
    await through(driver, 11)
    subjects = [
        "Guardrail alert",
        "Alert ended",
        "Guardrail not watched",
        "Guardrail watched again",
    ]
    assert mailbox.subjects(OWNER)[1:] == [f"{each} · New checklist" for each in subjects]
    sayings = ["Guardrail alert", "is over", "cannot be watched", "watched again"]
    assert len(slack.messages[1:]) == len(sayings)
    for message, saying in zip(slack.messages[1:], sayings, strict=True):
        assert (saying in message["text"], message["reply_broadcast"]) == (True, True)


async def test_the_figures_so_far_say_how_few_days_they_have(driver):
    load(driver, lambda n: 1 if n < 3 else None)
    await start(driver, ORDERS)
    review = await through(driver, 5)
    assert "from only 2 of 5 days" in figures_so_far(driver.reviews._runs.records.so_far(review))[2]


@pytest.mark.parametrize(
    ("columns", "row", "kind", "limit"),
    [
        (["value"], lambda n: (100 if n < 3 else None,), "level", "rises_at_most"),
        (
            ["numerator", "denominator"],
            lambda n: (50, 1000) if n < 3 else (0, 0),
            "mean",
            "rises_at_most",
        ),
        (
            ["numerator", "denominator"],
            lambda n: (50, 1000) if n < 3 else (9, 1),
            "share",
            "at_most",
        ),
    ],
)
async def test_rows_that_give_no_figure_are_no_better_than_none(driver, columns, row, kind, limit):
    write_table(driver.warehouse, "orders", ["day", *columns], [(day(n), *row(n)) for n in DAYS])
    await start(driver, ORDERS | FRESH | {"kind": kind, "guardrail": {limit: "20%"}})
    assert told(await through(driver, 6)) == [("unseen", 4)]


async def test_a_limit_with_nothing_to_be_compared_with_is_unseen(driver):
    load(driver, lambda n: 1 if n > 0 else None)
    await start(driver, ORDERS | {"kind": "level"})
    assert told(await through(driver, 4)) == [("unseen", 2)]


async def test_a_quiet_metric_whose_days_are_often_empty_is_clear(driver):
    load(driver, lambda n: 0.001 if random.Random(n).random() < 0.4 else None)
    await start(driver, ORDERS | {"guardrail": {"at_most": 5}}, checkpoints=[30])
    assert told(await through(driver, 14)) == []


async def test_a_day_that_was_partly_loaded_is_withdrawn_and_a_real_fall_is_sent(driver):
    load(driver, lambda n: 0.25 if n == 3 else 1)
    await start(driver, ORDERS)
    await through(driver, 3)
    load(driver, lambda n: 0.1 if n >= 10 else 1)
    review = await through(driver, 12)
    assert told(review) == [("alerted", 3), ("alert_ended", 4), ("alerted", 10)]
    assert "withdrawn, as its data has changed" in review.last(events.AlertEnded).text
    assert [each.date for each in review.alerts] == [day(10)]


async def test_a_newest_day_that_is_always_partly_loaded_never_alerts(driver):
    def load_on(today):
        load(driver, lambda n: 0.25 if n == today else 0.1 if n >= 9 else 1)

    load_on(0)
    await start(driver, ORDERS)
    for today in range(11):
        load_on(today)
        review = await through(driver, today)
    assert told(review) == [("alerted", 10)]
    assert review.briefs[0].brief.alerts == ()
    assert [each.ok for each in verify(driver.ledger, None)] == [True]


async def test_an_alert_ends_when_the_figure_recovers_and_can_start_again(driver):
    load(driver, lambda n: 2 if n in (2, 3, 4) or n > 19 else 1, "contacts")
    await start(driver, CONTACTS, checkpoints=[24])
    assert (await through(driver, 10)).alerts == []
    review = await through(driver, 24)
    (_, first), ended, (_, second) = told(review)
    assert (2 <= first <= 4, ended, 20 <= second <= 22) == (True, ("alert_ended", 7), True)
    assert [each.recovered_on for each in driver.briefs[-1].alerts] == [day(7), None]
    assert [each.ok for each in verify(driver.ledger, None)] == [True]


@pytest.mark.parametrize("limit", [{"rises_at_most": "25%"}, {"at_most": 1250}])
async def test_a_figure_that_hovers_at_its_limit_does_not_flap(driver, limit):
    load(driver, lambda n: 1.25 if n > 0 else 1, "contacts")
    await start(driver, CONTACTS | {"guardrail": limit}, checkpoints=[30])
    assert [kind for kind, _ in told(await through(driver, 29))] == ["alerted"]


@pytest.mark.parametrize(
    ("metrics", "says"),
    [
        ([CONTACTS | {"guardrail": {"rises_at_most": "150%"}}], "as amended"),
        ([], "no longer a guardrail"),
    ],
)
async def test_an_amendment_ends_an_alert_and_a_later_breach_has_its_own(driver, metrics, says):
    load(driver, lambda n: 9 if n > 5 else 2 if n > 0 else 1, "contacts")
    await start(driver, CONTACTS, checkpoints=[30])
    await through(driver, 3)
    await driver.reviews.amend(
        driver.plan(history_days=91, checkpoints=[30], metrics=[INVITES, *metrics]), "Too tight."
    )
    review = await through(driver, 4)
    assert (review.alerts, says in review.last(events.AlertEnded).text) == ([], True)
    looser = CONTACTS | {"guardrail": {"rises_at_most": "150%"}}
    await driver.reviews.amend(
        driver.plan(history_days=91, checkpoints=[30], metrics=[INVITES, looser]), "Back again."
    )
    assert told(await through(driver, 6)) == [("alerted", 1), ("alert_ended", 3), ("alerted", 6)]


async def test_an_alert_that_an_amendment_leaves_standing_has_its_new_limit_and_no_message(driver):
    load(driver, lambda n: 3 if n > 0 else 1, "contacts", noise=0)
    await start(driver, CONTACTS)
    await through(driver, 2)
    looser = CONTACTS | {"guardrail": {"rises_at_most": "50%"}}
    await driver.reviews.amend(driver.plan(history_days=91, metrics=[INVITES, looser]), "Looser.")
    review = await through(driver, 3)
    assert (told(review), [each.limit for each in review.alerts]) == ([("alerted", 1)], [1500])


async def test_a_breach_that_a_brief_is_first_to_show_is_not_announced_again(driver):
    load(driver, lambda n: 0.1 if n >= 7 else 1)
    await start(driver, ORDERS)
    review = await through(driver, 9)
    assert (told(review), len(driver.briefs[0].alerts), len(review.alerts)) == ([], 1, 1)


@pytest.mark.parametrize(
    ("launch", "factor", "alerts"),
    [(date(2026, 3, 1), 3, 0), (date(2026, 2, 20), 3, 0), (date(2026, 3, 1), 12, 1)],
)
async def test_a_day_of_the_month_that_always_jumps_is_judged_by_its_history(
    driver, launch, factor, alerts
):
    first = date(2026, 3, 1)
    load(driver, lambda n: factor if day(n) == first else 3 if day(n).day == 1 else 1, "contacts")
    await driver.start(
        on=launch - timedelta(1), launch=launch, metrics=[INVITES, CONTACTS], checkpoints=[30]
    )
    assert len((await driver.play_to(first + timedelta(2))).all(events.Alerted)) == alerts


@pytest.mark.parametrize(
    ("late_from", "falls_on"), [(6, 9), (-1, 2)], ids=["a checkpoint", "the baseline"]
)
async def test_the_watch_goes_on_while_a_reading_waits_for_another_metric(
    driver, late_from, falls_on
):
    load(driver, lambda n: 0.1 if n >= falls_on else 1)
    await start(driver, ORDERS, wait_for_data="5d")
    run_sql(driver.warehouse, f"DELETE FROM invites WHERE day >= '{day(late_from)}'")
    review = await through(driver, falls_on)
    assert (told(review), review.briefs) == ([("alerted", falls_on)], [])


@pytest.mark.parametrize("kind", ["count", "level"])
async def test_a_segment_that_stops_is_told_and_the_others_are_still_watched(driver, kind):
    rows = [(day(n), "web", 1200 if n >= 10 else 600) for n in DAYS]
    rows += [(day(n), "app", 400) for n in DAYS if n < 3]
    write_table(driver.warehouse, "contacts", ["day", "segment", "value"], rows)
    await start(driver, CONTACTS | {"kind": kind}, checkpoints=[30])
    review = await through(driver, 13)
    assert told(review) == [("unseen", 4), ("alerted", 12)]
    assert "Contacts in app cannot be watched" in review.last(events.Unseen).text
    assert "leaves out app" in review.alerts[0].text


async def test_a_query_that_fails_is_told_once_with_an_all_clear(driver):
    load(driver)
    await start(driver, ORDERS, checkpoints=[30])
    await through(driver, 1)
    for table in ("orders", "invites"):
        run_sql(driver.warehouse, f"ALTER TABLE {table} RENAME TO old_{table}")
    await through(driver, 4)
    for table in ("orders", "invites"):
        run_sql(driver.warehouse, f"ALTER TABLE old_{table} RENAME TO {table}")
    assert told(await through(driver, 6)) == [
        ("query_broke", 2),
        ("seen_again", 5),
        ("query_mended", 5),
    ]


async def test_a_source_that_is_down_costs_the_other_nothing(driver, reads, tmp_path):
    other = tmp_path / "other.db"
    write_table(other, "contacts", ["day", "value"], [(day(n), 100) for n in DAYS])
    load(driver, lambda n: 0.1 if n >= 9 else 1)
    driver.configure(sources=driver.settings.source_urls | {"other": f"sqlite:///{other}"})
    await start(driver, ORDERS, CONTACTS | {"source": "other"})
    await through(driver, 4)
    other.rename(tmp_path / "away.db")
    reads.clear()
    await through(driver, 9)
    # Two queries on each of five days, and day 7's twice more: before and after its wait.
    assert sum(source == "warehouse" for source, _, _ in reads) == 12
    (tmp_path / "away.db").rename(other)
    assert told(await through(driver, 10)) == [
        ("query_broke", 5),
        ("alerted", 9),
        ("seen_again", 10),
    ]


async def test_the_watch_reads_eight_days_and_a_checkpoint_reads_them_all(driver, reads):
    load(driver)
    await start(driver, ORDERS)
    reads.clear()
    await through(driver, 8)
    assert [days for _, sql, days in reads if "orders" in sql] == [91, *[8] * 6, 98, 8]


async def test_a_checkpoint_that_waits_tries_only_the_late_querys_recent_days(driver, reads):
    load(driver, lambda n: 1 if n < 7 else None)
    await start(driver, ORDERS)
    await through(driver, 7)
    reads.clear()
    await driver.play_to(driver.now + timedelta(hours=3))
    assert reads == [("warehouse", ORDERS["sql"], 8)] * 3


RUN_UP = """SELECT day, sum(value) OVER (ORDER BY day ROWS 13 PRECEDING) AS value
FROM orders WHERE day >= :start AND day < :end"""


@pytest.mark.parametrize(
    ("sql", "factor", "value"),
    [(ORDERS["sql"], 2, 2000), (RUN_UP, 1, 14000)],
    ids=["restated", "run-up"],
)
async def test_settled_days_that_disagree_are_read_whole(driver, sql, factor, value):
    load(driver, noise=0)
    await start(driver, ORDERS | {"kind": "level", "sql": sql})
    await through(driver, 2)
    load(driver, lambda n: factor, noise=0)
    review = await through(driver, 3)
    _, orders = driver.reviews._runs.records.so_far(review).metrics
    assert (orders.baseline.value, orders.observed.value, told(review)) == (value, value, [])


async def test_nothing_is_watched_after_a_rollback_that_is_recorded_late(driver):
    load(driver, lambda n: 0.1 if n > 4 else 1)
    await start(driver, ORDERS, checkpoints=[30])
    await through(driver, 1)
    driver.now += timedelta(days=10)
    await driver.reviews.rollback(driver.id, "Pulled.", at=day(4))
    review = await driver.until_asked()
    assert (len(review.all(events.Tried)), told(review)) == (1, [])

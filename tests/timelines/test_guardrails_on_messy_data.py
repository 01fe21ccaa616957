"""Tables that load late, close at weekends or are rebuilt, and plans that change under them."""

import pytest

from impact_review.review import events
from tests.support.plans import INVITES, day, run_sql, write_table
from tests.support.watch import (
    CONTACTS,
    DAYS,
    FRESH,
    ORDERS,
    kinds,
    load,
    play,
    start,
    through,
    told,
)

pytestmark = pytest.mark.slow

MONTH = {"checkpoints": [30]}


def two_days_late(n, today):
    return None if n > today - 2 else 0.1 if n >= 9 else 1


@pytest.fixture
def late(driver):
    load(driver, lambda n: two_days_late(n, 0))
    return driver


async def test_a_table_that_always_loads_late_is_watched_in_silence_through_an_amendment(late):
    await start(late, ORDERS, **MONTH)
    await play(late, range(1, 5), two_days_late)
    looser = ORDERS | {"guardrail": {"falls_at_most": "25%"}}
    await late.reviews.amend(
        late.plan(history_days=91, metrics=[INVITES, looser], **MONTH), "Looser."
    )
    assert told(await play(late, range(5, 13), two_days_late)) == [("alerted", 11)]


async def test_such_a_table_gets_one_all_clear_after_its_query_has_failed(late):
    await start(late, ORDERS, **MONTH)
    await play(late, range(1, 3), two_days_late)
    run_sql(late.warehouse, "DROP TABLE orders")
    await through(late, 3)
    assert kinds(await play(late, range(4, 8), two_days_late)) == ["query_broke", "seen_again"]


async def test_such_a_table_is_seen_even_with_no_wait_for_data(late):
    await start(late, ORDERS, wait_for_data="0", **MONTH)
    assert kinds(await play(late, range(1, 6), two_days_late)) == ["unseen", "seen_again"]


@pytest.mark.parametrize(
    ("more", "wait", "factor"),
    [
        (FRESH, "24h", lambda n, today: None if day(n).weekday() > 4 or n > today else 1),
        ({"matures_after": 3}, "24h", lambda n, today: None if n > today - 3 else 1),
        ({}, "24h", lambda n, today: None if today == 4 else 1),
        ({}, "5d", lambda n, today: None if today == 4 and n > -20 else 1),
    ],
    ids=["closed at weekends", "mature days only", "empty one morning", "half rebuilt"],
)
async def test_nothing_is_said_when_nothing_is_wrong(driver, more, wait, factor):
    load(driver, lambda n: factor(n, 0))
    await start(driver, ORDERS | more, wait_for_data=wait, **MONTH)
    assert told(await play(driver, range(1, 7), factor)) == []


async def test_a_gap_that_is_filled_much_later_is_judged(driver):
    def factor(n, today):
        return 1 if n not in (2, 3) else 0.1 if today >= 12 else None

    load(driver, lambda n: 1 if n < 1 else None)
    await start(driver, ORDERS, **MONTH)
    review = await play(driver, range(1, 13), lambda n, it: None if n > it else factor(n, it))
    assert told(review)[:3] == [("unseen", 3), ("seen_again", 4), ("alerted", 12)]


async def test_a_floor_on_a_total_cannot_be_watched_without_a_segment(driver):
    rows = [(day(n), "web", 600) for n in DAYS] + [(day(n), "app", 400) for n in DAYS if n < 3]
    write_table(driver.warehouse, "orders", ["day", "segment", "value"], rows)
    await start(driver, ORDERS | {"guardrail": {"at_least": 700}})
    review = await through(driver, 5)
    assert told(review) == [("unseen", 4)]
    assert "Orders cannot be watched. It is a total, and app" in review.last(events.Unseen).text


@pytest.mark.parametrize("split", [{}, {"randomized": True, "share": 0.5}])
@pytest.mark.parametrize(
    ("limit", "heard"),
    [({"at_least": "15%"}, ("alerted", 6)), ({"falls_at_most": "5pp"}, ("unseen", 5))],
)
async def test_a_control_that_stops_is_named_unless_the_limit_needs_none(
    driver, split, limit, heard
):
    rows = [(day(n), "on", 2000 + n % 7 if n < 6 else 200, 10_000) for n in DAYS]
    rows += [(day(n), "off", 2000 + n % 5, 10_000) for n in DAYS if n < 4]
    write_table(driver.warehouse, "orders", ["day", "variant", "numerator", "denominator"], rows)
    control = {"kind": "share", "guardrail": limit, "control": {"variant": "off", **split}}
    await start(driver, ORDERS | control, **MONTH)
    review = await through(driver, 6)
    assert told(review) == [heard]
    assert all('"off", has no rows after 7 March' in it.text for it in review.unseen.values())


async def test_one_that_is_already_past_its_limit_is_warned_of_at_the_start(driver):
    load(driver, table="contacts")
    started = await driver.start(metrics=[INVITES, CONTACTS | {"guardrail": {"at_most": 500}}])
    assert started.warnings[0].startswith("contacts: it is already past its limit")


async def test_moving_the_launch_repeats_no_news(driver):
    load(driver, lambda n: 0.1 if n > 2 else 1)
    load(driver, lambda n: None if n > 2 else 1, "contacts")
    await start(driver, ORDERS, CONTACTS)
    await through(driver, 4)
    await driver.reviews.launch(driver.id, day(2), reason="Wrong day.")
    review = await through(driver, 6)
    assert (kinds(review), len(review.alerts)) == (["alerted", "unseen"], 1)


async def test_moving_the_launch_past_a_breach_ends_its_alert_in_the_open(driver):
    load(driver, lambda n: 0.1 if n == 1 else 1)
    await start(driver, ORDERS)
    await through(driver, 2)
    await driver.reviews.launch(driver.id, day(2), reason="Wrong day.")
    review = await through(driver, 3)
    assert (review.alerts, kinds(review)) == ([], ["alerted", "alert_ended"])


async def test_data_that_returns_for_the_last_brief_gets_its_all_clear(driver):
    load(driver, lambda n: 1 if n < 3 else None)
    await start(driver, ORDERS, checkpoints=[7])
    await through(driver, 6)
    load(driver)
    assert told(await driver.until_asked()) == [("unseen", 4), ("seen_again", 7)]

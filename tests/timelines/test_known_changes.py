"""A review learns from the ledger when earlier launches moved its metrics."""

import random

from impact_review.operations.verify import verify
from tests.support.plans import INVITES, day, write_table


def write_invites(driver):
    """A launch on day -59 doubles them, and the one on day 1 adds a tenth."""
    chance = random.Random(1)
    rates = {n: 0.1 if n < -59 else 0.2 if n < 1 else 0.22 for n in range(-300, 400)}
    rows = [(day(n), round(10_000 * it * chance.gauss(1, 0.04)), 10_000) for n, it in rates.items()]
    write_table(driver.warehouse, "invites", ["day", "numerator", "denominator"], rows)


async def brief_of(driver, review_id, launch, metric=INVITES, **more):
    driver.id = review_id
    metrics = [metric | {"expect": {"rise": "2pp"}}]
    await driver.start(launch=launch, checkpoints=[30], metrics=metrics, **more)
    await driver.until_asked()
    return driver.briefs[-1]


async def test_an_earlier_launch_is_allowed_for_and_stored_with_the_brief(driver):
    write_invites(driver)
    alone = await brief_of(driver, "alone", day(1))
    assert (alone.known_changes, alone.metrics[0].effect) == ({}, "cannot_tell")

    await brief_of(driver, "earlier", day(-59))
    await brief_of(driver, "did-nothing", day(-120))
    later = await brief_of(driver, "later", day(1))

    assert later.known_changes == {"invites": (day(-59),)}
    assert (later.metrics[0].known_changes, later.metrics[0].effect) == ((day(-59),), "improved")
    # The first brief is recomputed with what was known when it was made.
    assert [each.ok for each in verify(driver.ledger, None)] == [True] * 4


async def test_a_launch_that_moved_another_metric_is_no_known_change(driver):
    write_invites(driver)
    await brief_of(driver, "earlier", day(-59))
    other = INVITES | {"sql": f"{INVITES['sql']} AND denominator > 0"}
    assert (await brief_of(driver, "later", day(1), other)).known_changes == {}


async def test_one_query_with_another_value_of_its_own_params_is_another_metric(driver):
    write_invites(driver)
    metric = INVITES | {"sql": f"{INVITES['sql']} AND denominator > :least"}
    await brief_of(driver, "earlier", day(-59), metric | {"params": {"least": 0}})
    same = await brief_of(driver, "same", day(1), metric, params={"least": 0})
    other = await brief_of(driver, "other", day(1), metric | {"params": {"least": 1}})
    assert (same.known_changes, other.known_changes) == ({"invites": (day(-59),)}, {})

"""A guardrail's table, and a review that watches it morning by morning on the driver."""

import random

from impact_review.review import events
from tests.support.plans import INVITES, LAUNCH, day, write_table

DAYS = range(-130, 40)
SQL = "SELECT * FROM {} WHERE day >= :start AND day < :end"
ORDERS = {
    "name": "orders",
    "kind": "count",
    "sql": SQL.format("orders"),
    "guardrail": {"falls_at_most": "20%"},
}
FRESH = {"freshness": "SELECT max(day) FROM orders"}
CONTACTS = ORDERS | {
    "name": "contacts",
    "sql": SQL.format("contacts"),
    "guardrail": {"rises_at_most": "25%"},
}
NEWS = (events.GuardrailNews, events.Broke, events.Mended)


def load(driver, factor=lambda n: 1, table="orders", noise=0.03, seed=1):
    """About 1,000 a day, times the day's factor. A factor of None leaves the day out."""
    chance = random.Random(seed)
    values = {n: chance.gauss(1000, 1000 * noise) for n in DAYS}
    rows = [(day(n), round(it * factor(n))) for n, it in values.items() if factor(n) is not None]
    write_table(driver.warehouse, table, ["day", "value"], rows)


async def start(driver, *metrics, **plan):
    await driver.start(on=day(0), metrics=[INVITES, *metrics], **{"history_days": 91} | plan)


async def through(driver, number):
    """To just after the morning on which this day is read."""
    return await driver.play_to(day(number + 1))


def told(review):
    """Each piece of news, with the day that had just ended."""
    news = (each for each in review.events if isinstance(each, NEWS) and each.is_announced)
    return [(each.type, (each.at.date() - LAUNCH).days) for each in news]


def kinds(review):
    return [kind for kind, _ in told(review)]


async def play(driver, mornings, factor, table="orders"):
    """Before each morning the table is written anew, by `factor(day, today)`."""
    for today in mornings:
        load(driver, lambda n, today=today: factor(n, today), table)
        review = await through(driver, today)
    return review

"""Plans, warehouses and reviews for tests, made from a few numbers."""

import sqlite3
from contextlib import closing
from datetime import UTC, date, datetime, timedelta

from impact_review import Plan
from impact_review.review import events
from impact_review.review.seal import SealedPlan

OWNER, REVIEWER, HEAD, OUTSIDER = (
    f"{role}@example.com" for role in ("product", "eng", "head", "outsider")
)
LAUNCH = date(2026, 3, 5)

INVITES = {
    "name": "invites",
    "kind": "share",
    "sql": "SELECT day, numerator, denominator FROM invites WHERE day >= :start AND day < :end",
    "expect": {"from": "20%", "to": "25%"},
}
TICKETS = {
    "name": "tickets",
    "kind": "count",
    "sql": "SELECT day, value FROM tickets WHERE day >= :start AND day < :end",
    "guardrail": {"rises_at_most": "25%"},
}


def plan_fields(**changes):
    return {
        "id": "checklist",
        "title": "New checklist",
        "hypothesis": "More workspaces invite a teammate.",
        "owner": OWNER,
        "reviewers": [REVIEWER],
        "escalate_to": HEAD,
        "channel": "#growth",
        "source": "warehouse",
        "launch": LAUNCH.isoformat(),
        "metrics": [INVITES, TICKETS],
    } | changes


def a_plan(**changes):
    return Plan.model_validate(plan_fields(**changes))


def pinning(plan=None, **changes):
    fields = {"by": OWNER, "pinned_at": datetime(2026, 2, 19, 12, tzinfo=UTC), "epoch": "first"}
    return events.Pinned(plan=SealedPlan.of(plan or a_plan()), **fields | changes)


def day(number):
    """Day 1 is the launch, and day 0 is the day before it."""
    return LAUNCH + timedelta(days=number - 1)


def run_sql(path, statement, rows=((),)):
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.executemany(statement, rows)


def write_table(path, name, columns, rows):
    run_sql(path, f"DROP TABLE IF EXISTS {name}")
    run_sql(path, f"CREATE TABLE {name} ({', '.join(columns)})")
    cells = [[str(cell) if isinstance(cell, date) else cell for cell in row] for row in rows]
    run_sql(path, f"INSERT INTO {name} VALUES ({', '.join('?' * len(columns))})", cells)


def write_warehouse(path):
    """Invites are 20% before launch, 30% in week 1 and 22% after. Tickets go from 20 to 40."""
    numbers = range(-200, (datetime.now(UTC).date() - LAUNCH).days + 2)
    invited = {n: 200 if n < 1 else 300 if n <= 7 else 220 for n in numbers}
    rows = [(day(n), invited[n], 1000) for n in numbers]
    write_table(path, "invites", ["day", "numerator", "denominator"], rows)
    write_table(path, "tickets", ["day", "value"], [(day(n), 20 if n < 1 else 40) for n in numbers])
    return f"sqlite:///{path}"

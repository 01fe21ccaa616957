"""Build the example's synthetic warehouse: `python warehouse.py [PATH]`.

It writes raw rows, as a product's own database would hold them, with UTC timestamps. No metric is
stored: the review's measures work each one out.
"""

import math
import sqlite3
import sys
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from pathlib import Path
from random import Random
from zoneinfo import ZoneInfo

# Chosen so that the sampling noise leaves the figures close to the rates set below.
SIGNUP_SEED = 1252
TICKET_SEED = 374

ZONE = ZoneInfo("Europe/Madrid")
LAUNCH = date(2026, 3, 5)
DAYS = [LAUNCH + timedelta(days=offset) for offset in range(-210, 46)]
LOADED_UNTIL = datetime.combine(DAYS[-1] + timedelta(days=1), time(), ZONE)

SIGNUPS_A_DAY = 204
WEEKDAY_TRAFFIC = (1.12, 1.16, 1.14, 1.10, 1.00, 0.72, 0.76)  # Monday first
OTHER_TICKETS_A_DAY = {"billing": 3.0, "bug": 4.5, "how_to": 6.0}

SCHEMA = """
CREATE TABLE workspaces (
    id INTEGER PRIMARY KEY,
    created_at TEXT NOT NULL,
    is_internal INTEGER NOT NULL
);
CREATE TABLE events (
    id INTEGER PRIMARY KEY,
    workspace_id INTEGER NOT NULL REFERENCES workspaces,
    name TEXT NOT NULL,
    occurred_at TEXT NOT NULL
);
CREATE TABLE support_tickets (
    id INTEGER PRIMARY KEY,
    workspace_id INTEGER NOT NULL REFERENCES workspaces,
    topic TEXT NOT NULL,
    status TEXT NOT NULL,
    opened_at TEXT NOT NULL
);
CREATE INDEX workspaces_by_time ON workspaces (created_at);
CREATE INDEX events_by_workspace ON events (workspace_id, name);
CREATE INDEX tickets_by_time ON support_tickets (opened_at);
"""


@dataclass(frozen=True)
class Workspace:
    created_at: datetime
    is_internal: bool
    events: list[tuple[str, datetime]]


@dataclass(frozen=True)
class Ticket:
    topic: str
    status: str
    opened_at: datetime


def invite_chance(day: date) -> float:
    """The checklist starts well, and within days most of its lift has gone."""
    usual = (0.19 if day.weekday() >= 5 else 0.203) * wander(day, 0.02)
    if day < LAUNCH:
        return usual
    return usual + 0.008 + 0.06 * math.exp(-(day - LAUNCH).days / 2)


def permission_tickets_a_day(day: date) -> float:
    """The checklist sends people to a permissions screen before they understand roles."""
    return 3.0 if day < LAUNCH else 6.4


def wander(day: date, size: float) -> float:
    """A slow drift around 1: real metrics move with no launch at all."""
    offset = (day - LAUNCH).days
    return 1 + size * (math.sin(offset / 5.3) + math.sin(offset / 17)) / 2


def signups_on(day: date) -> Iterator[Workspace]:
    random = Random(f"signups {SIGNUP_SEED} {day}")
    expected = SIGNUPS_A_DAY * WEEKDAY_TRAFFIC[day.weekday()] * wander(day, 0.06)
    chance = invite_chance(day)
    for created_at in arrivals(random, day, expected):
        is_internal = random.random() < 0.02
        # Staff invite each other to test the product, which is why tables.yaml drops them.
        invites_early = random.random() < (0.9 if is_internal else chance)
        events = [
            (name, created_at + timedelta(days=delay))
            for name, delay in activity(random, invites_early, has_checklist=day >= LAUNCH)
        ]
        yield Workspace(created_at, is_internal, events)


def activity(
    random: Random, invites_early: bool, *, has_checklist: bool
) -> Iterator[tuple[str, float]]:
    """What one workspace does, and how many days after signing up."""
    if random.random() < 0.55:
        yield "project_created", random.random() ** 3
    if random.random() < (0.35 if has_checklist else 0.08):
        yield "permissions_viewed", random.random() ** 3
    if invites_early:
        delay = 5.9 * random.random() ** 3
        yield "invite_sent", delay
        while random.random() < 0.4:
            delay += 2 * random.random()
            yield "invite_sent", delay
    elif random.random() < 0.06:
        yield "invite_sent", 7.1 + 20 * random.random()


def tickets_on(day: date) -> Iterator[Ticket]:
    random = Random(f"tickets {TICKET_SEED} {day}")
    traffic = WEEKDAY_TRAFFIC[day.weekday()] * wander(day, 0.04)
    rates = {"permissions": permission_tickets_a_day(day), **OTHER_TICKETS_A_DAY}
    for topic, rate in rates.items():
        for opened_at in arrivals(random, day, rate * traffic):
            yield Ticket(topic, "solved", opened_at)
            if random.random() < 0.1:  # The same person writes twice, and support merges the two.
                yield Ticket(topic, "merged", opened_at + timedelta(minutes=20))


def arrivals(random: Random, day: date, expected: float) -> Iterator[datetime]:
    """A Poisson stream of instants through one local day, busiest around noon."""
    midnight = datetime.combine(day, time(), ZONE)
    share = 0.0
    while (share := share - math.log(1 - random.random()) / expected) < 1:
        part_of_day = share + 0.12 * math.sin(2 * math.pi * share)
        yield (midnight + timedelta(days=part_of_day)).astimezone(UTC)


def utc_text(instant: datetime) -> str:
    return instant.isoformat(" ", "seconds").removesuffix("+00:00")


def load_signups(database: sqlite3.Connection, day: date) -> list[int]:
    """Write one day's workspaces with their events, and return the workspaces' ids."""
    ids = []
    for workspace in signups_on(day):
        (workspace_id,) = database.execute(
            "INSERT INTO workspaces (created_at, is_internal) VALUES (?, ?) RETURNING id",
            (utc_text(workspace.created_at), workspace.is_internal),
        ).fetchone()
        database.executemany(
            "INSERT INTO events (workspace_id, name, occurred_at) VALUES (?, ?, ?)",
            [
                (workspace_id, name, utc_text(at))
                for name, at in workspace.events
                if at < LOADED_UNTIL
            ],
        )
        ids.append(workspace_id)
    return ids


def load_tickets(database: sqlite3.Connection, day: date, senders: list[int]) -> None:
    random = Random(f"senders {day}")
    sender = senders[0]
    for ticket in tickets_on(day):
        if ticket.status != "merged":
            sender = random.choice(senders)
        database.execute(
            "INSERT INTO support_tickets (workspace_id, topic, status, opened_at)"
            " VALUES (?, ?, ?, ?)",
            (sender, ticket.topic, ticket.status, utc_text(ticket.opened_at)),
        )


def build(path: Path) -> None:
    """Write the warehouse to `path`, replacing any file there. The rows are the same every time."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.unlink(missing_ok=True)
    with closing(sqlite3.connect(path)) as database, database:
        database.executescript(SCHEMA)
        yesterdays_signups: list[int] = []
        for day in DAYS:
            if yesterdays_signups:
                load_tickets(database, day, yesterdays_signups)
            yesterdays_signups = load_signups(database, day)


if __name__ == "__main__":
    target = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).with_name("warehouse.db")
    build(target)
    print(f"Wrote {target}")

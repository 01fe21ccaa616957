"""The warehouse's rows, the plans that read them, and what a brief should therefore say."""

from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from random import Random
from statistics import fmean

import sqlalchemy as sa

from impact_review import Plan
from tests.support.plans import INVITES, TICKETS, a_plan

CHECKPOINTS = (7, 30)
CHANNELS = tuple(f"#team-{number}" for number in range(5))
# A breach reads about 100 orders a day, a partly loaded day 250, and an ordinary one 1,000.
BREACH_BELOW = 200

# By day of the review, where the launch is day 1.
Rows = dict[int, int]
# Each metric's baseline and observed value.
Figures = dict[str, tuple[float, float]]

_BASELINE_DAYS = 28
_FOR_EVER = datetime.max.replace(tzinfo=UTC)
_FIRST_DAY, _DAYS = date(2023, 1, 1), 1000
_LAUNCH_DAYS = range(500, 900)

_TABLES = sa.MetaData()
_INVITES = sa.Table(
    "invites",
    _TABLES,
    sa.Column("day", sa.Date),
    sa.Column("numerator", sa.Integer),
    sa.Column("denominator", sa.Integer),
)
_TICKETS = sa.Table("tickets", _TABLES, sa.Column("day", sa.Date), sa.Column("value", sa.Integer))


@dataclass
class Version:
    rows: Rows
    # From just before its commit to just after the next, so a reader may have seen either.
    since: datetime
    until: datetime = _FOR_EVER


class Orders:
    """The table of one review's guardrail, with all that it has held."""

    def __init__(self, plan: Plan, random: Random) -> None:
        self._name, self._launch = _orders_table(plan.id), plan.launch
        self.true_rows = {day: random.randint(950, 1050) for day in range(-200, 40)}
        self.versions: list[Version] = []

    def write(self, url: str, rows: Rows) -> None:
        columns = sa.Column("day", sa.Date), sa.Column("value", sa.Integer)
        table = sa.Table(self._name, sa.MetaData(), *columns)
        dated = [(self._launch + timedelta(days=day - 1), value) for day, value in rows.items()]
        with sa.create_engine(url, poolclass=sa.NullPool).begin() as connection:
            table.create(connection, checkfirst=True)
            connection.execute(table.delete())
            connection.execute(table.insert().values(dated))
            since = datetime.now(UTC)
        for last in self.versions[-1:]:
            last.until = datetime.now(UTC)
        self.versions.append(Version(rows, since))

    def figures(self, day: int, since: datetime, until: datetime) -> list[tuple[float, float]]:
        """For each version that was there between these times. A day with no row is left out."""
        held = (it.rows for it in self.versions if it.since <= until and since <= it.until)
        windows = range(1 - _BASELINE_DAYS, 1), range(1, day + 1)
        return [tuple(fmean(it[n] for n in days if n in it) for days in windows) for it in held]


class Warehouse:
    """Days and launches vary, so a brief that read the wrong days has the wrong figures."""

    def __init__(self, random: Random) -> None:
        days = _days(_FIRST_DAY, _DAYS)
        self._invites = {day: (random.randint(170, 260), random.randint(900, 1100)) for day in days}
        self._tickets = {day: random.randint(15, 45) for day in days}

    def write(self, url: str) -> None:
        invites = [(day, *counts) for day, counts in self._invites.items()]
        with sa.create_engine(url, poolclass=sa.NullPool).begin() as connection:
            _TABLES.create_all(connection)
            connection.execute(_INVITES.insert().values(invites))
            connection.execute(_TICKETS.insert().values(list(self._tickets.items())))

    def figures(self, launch: date, day: int) -> Figures:
        """From the tables that never change, with none of the product's code."""
        before = _days(launch - timedelta(days=_BASELINE_DAYS), _BASELINE_DAYS)
        after = _days(launch, day)
        return {
            "invites": (self._share(before), self._share(after)),
            "tickets": (self._mean(before), self._mean(after)),
        }

    def _share(self, days: list[date]) -> float:
        invited, signed_up = zip(*(self._invites[day] for day in days), strict=True)
        return sum(invited) / sum(signed_up)

    def _mean(self, days: list[date]) -> float:
        return sum(self._tickets[day] for day in days) / len(days)


def plan_for(number: int, random: Random, notify: list[str], *, own_table: bool) -> Plan:
    review_id = f"feature-{number}"
    orders = {
        "name": "orders",
        "kind": "count",
        "sql": TICKETS["sql"].replace("tickets", _orders_table(review_id)),
        "guardrail": {"falls_at_most": "20%"},
    }
    return a_plan(
        id=review_id,
        notify=notify,
        title=f"Feature {number}",
        channel=random.choice(CHANNELS),
        launch=(_FIRST_DAY + timedelta(days=random.choice(_LAUNCH_DAYS))).isoformat(),
        timezone="UTC",
        checkpoints=list(CHECKPOINTS),
        baseline_days=_BASELINE_DAYS,
        metrics=[INVITES, orders if own_table else TICKETS],
        # A watched rehearsal is 30 more readings, which would leave two cores no time for faults.
        watch=own_table or number % 10 == 0,
    )


def _orders_table(review_id: str) -> str:
    return f"orders_of_{review_id.replace('-', '_')}"


def _days(first: date, count: int) -> list[date]:
    return [first + timedelta(days=offset) for offset in range(count)]

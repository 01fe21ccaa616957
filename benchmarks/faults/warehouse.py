"""The warehouse's rows, the plans that read them, and what a brief should therefore say."""

from datetime import date, timedelta
from random import Random

import sqlalchemy as sa

from impact_review import Plan
from tests.support.plans import INVITES, TICKETS, a_plan

CHECKPOINTS = (7, 30)
CHANNELS = tuple(f"#team-{number}" for number in range(5))

_BASELINE_DAYS = 28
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

    def figures(self, launch: date, day: int) -> dict[str, tuple[float, float]]:
        """Each metric's baseline and observed value, with none of the product's code."""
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


def plan_for(number: int, random: Random) -> Plan:
    return a_plan(
        id=f"feature-{number}",
        title=f"Feature {number}",
        channel=random.choice(CHANNELS),
        launch=(_FIRST_DAY + timedelta(days=random.choice(_LAUNCH_DAYS))).isoformat(),
        timezone="UTC",
        checkpoints=list(CHECKPOINTS),
        baseline_days=_BASELINE_DAYS,
        metrics=[INVITES, TICKETS],
        # A watched rehearsal is 30 more readings, which would leave two cores no time for faults.
        watch=number % 5 == 0,
    )


def _days(first: date, count: int) -> list[date]:
    return [first + timedelta(days=offset) for offset in range(count)]

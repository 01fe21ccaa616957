"""The team's totals. None is about a person."""

import json
from collections import Counter
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa

from impact_review.ledger import tables
from impact_review.ledger.database import Database
from impact_review.review.brief import MetricResult
from impact_review.review.wording.effects import IMPROVEMENTS

_MOST_GOALS = 20
_COLUMNS = tables.reviews.c


@dataclass(frozen=True)
class Median:
    value: float
    among: int


@dataclass(frozen=True)
class Goal:
    review: str
    title: str
    superseded: bool
    rehearsal: bool
    result: MetricResult
    figures: str
    reservations: list[str]


@dataclass(frozen=True)
class Totals:
    statuses: Counter[str]
    decisions: Counter[str]
    verdicts: Counter[str]
    effects: Counter[str]
    # Of those that improved, by however much.
    improved_with_reservations: int = 0
    superseded: int = 0
    seconds_to_decide: Median | None = None
    share_of_expected: Median | None = None
    newest_goals: tuple[Goal, ...] = ()

    @property
    def improved(self) -> int:
        return sum(self.effects[each] for each in IMPROVEMENTS)

    @property
    def came_due(self) -> int:
        return self.statuses["decided"] + self.statuses["awaiting_decision"]


def totals(database: Database, *, rehearsals: bool) -> Totals:
    if not database.exists():
        return Totals(Counter(), Counter(), Counter(), Counter())
    counted = sa.true() if rehearsals else ~_COLUMNS.rehearsal
    with database.reading() as connection:
        groups = _groups(connection, rehearsals)
        timed, compared = sum(row.timed for row in groups), sum(row.compared for row in groups)
        return Totals(
            statuses=_tally(groups, "status"),
            decisions=_tally([row for row in groups if row.in_rates], "decision"),
            verdicts=_tally(groups, "verdict"),
            effects=_tally(groups, "effect"),
            improved_with_reservations=sum(
                row.reviews for row in groups if row.effect in IMPROVEMENTS and row.has_reservations
            ),
            superseded=sum(row.reviews for row in groups if row.superseded),
            seconds_to_decide=_median(connection, _COLUMNS.seconds_to_decide, counted, timed),
            share_of_expected=_median(connection, _COLUMNS.share_of_expected, counted, compared),
            newest_goals=_newest_goals(connection, counted),
        )


def _groups(connection: sa.Connection, rehearsals: bool) -> list[Any]:
    # In the order of the index that covers them, so that nothing is sorted.
    keys = (
        *_COLUMNS["status", "decision", "verdict", "superseded", "debrief", "rehearsal"],
        *_COLUMNS["effect", "has_reservations", "in_rates"],
    )
    query = sa.select(
        *keys,
        sa.func.count().label("reviews"),
        sa.func.count(_COLUMNS.seconds_to_decide).label("timed"),
        sa.func.count(_COLUMNS.share_of_expected).label("compared"),
    )
    rows = connection.execute(query.group_by(*keys))
    return [row for row in rows if not row.debrief and (rehearsals or not row.rehearsal)]


def _tally(groups: list[Any], column: str) -> Counter[str]:
    tally: Counter[str] = Counter()
    for row in groups:
        if value := getattr(row, column):
            tally[value] += row.reviews
    return tally


def _median(
    connection: sa.Connection, column: sa.ColumnElement[Any], counted: Any, among: int
) -> Median | None:
    if not among:
        return None
    ordered = sa.select(column).where(column.is_not(None), counted).order_by(column)
    in_the_middle = 1 if among % 2 else 2
    middle = connection.scalars(ordered.offset((among - 1) // 2).limit(in_the_middle)).all()
    return Median(sum(middle) / len(middle), among)


def _newest_goals(connection: sa.Connection, counted: Any) -> tuple[Goal, ...]:
    query = sa.select(*_COLUMNS["id", "superseded", "rehearsal", "summary", "goal"])
    query = query.where(_COLUMNS.closed, _COLUMNS.goal.is_not(None), counted)
    newest = query.order_by(_COLUMNS.ended_at.desc()).limit(_MOST_GOALS)
    return tuple(map(_goal, connection.execute(newest)))


def _goal(row: Any) -> Goal:
    title, stored = json.loads(row.summary)["title"], json.loads(row.goal)
    result = MetricResult.model_validate(stored.pop("result"))
    return Goal(row.id, title, row.superseded, row.rehearsal, result, **stored)

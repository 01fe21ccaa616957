"""A small synthetic database with the tables that the starter SQL reads. Nothing launches in it."""

import random
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from typing import Any

import sqlalchemy as sa

from impact_review.database_urls import parse_url

_DAYS = 280

_INSTANT = sa.DateTime(timezone=True)
_COLUMNS: dict[str, dict[str, sa.types.TypeEngine[Any]]] = {
    "users": {"id": sa.Integer(), "created_at": _INSTANT},
    "events": {"user_id": sa.Integer(), "name": sa.Text(), "occurred_at": _INSTANT},
    "orders": {"user_id": sa.Integer(), "amount": sa.Float(), "ordered_at": _INSTANT},
    "tickets": {"opened_at": _INSTANT},
    "requests": {"duration_ms": sa.Float(), "started_at": _INSTANT},
}


def write_sample(url: str) -> None:
    engine, metadata = sa.create_engine(parse_url(url, "the sample")), sa.MetaData()
    rows = list(sample_rows(datetime.now(UTC)))
    with engine.begin() as connection:
        for name, types in _COLUMNS.items():
            columns = (sa.Column(key, kind, index=key == "user_id") for key, kind in types.items())
            table = sa.Table(name, metadata, *columns)
            table.create(connection)
            values = [dict(zip(types, row, strict=True)) for home, row in rows if home == name]
            connection.execute(table.insert(), values)
    engine.dispose()


def sample_rows(now: datetime) -> Iterator[tuple[str, tuple[object, ...]]]:
    """Pairs of a table's name and a row, whose last value is a time no later than `now`."""
    chance = random.Random(1)

    def any_time() -> datetime:
        return now - timedelta(days=chance.uniform(0, _DAYS))

    for user in range(_DAYS * 60):
        created = any_time()
        yield "users", (user, created)
        later = [created + timedelta(days=chance.expovariate(1 / wait)) for wait in (3, 9, 4)]
        if chance.random() < 0.4 and later[0] < now:
            yield "events", (user, "activated", later[0])
        if chance.random() < 0.7 and later[1] < now:
            yield "events", (user, "visited", later[1])
        if chance.random() < 0.3 and later[2] < now:
            yield "orders", (user, round(chance.lognormvariate(3, 0.5), 2), later[2])
    for _ in range(_DAYS * 6):
        yield "tickets", (any_time(),)
    for _ in range(_DAYS * 60):
        yield "requests", (round(chance.lognormvariate(5, 0.5)), any_time())

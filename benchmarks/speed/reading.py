"""One reading of a large PostgreSQL table."""

import asyncio
import statistics
import time
from datetime import timedelta
from pathlib import Path

import psycopg
from temporalio.client import Client

from benchmarks.speed import rig
from benchmarks.speed.rig import Row
from impact_review import preview
from tests.support.plans import INVITES, LAUNCH, a_plan
from tests.support.postgres import PostgresServer
from tests.support.temporal import TemporalServer

_SQL = """SELECT CAST(at AS date) AS day, count(*) FILTER (WHERE invited) AS numerator,
count(*) AS denominator FROM signups WHERE at >= :start AND at < :end GROUP BY 1"""
_PLAN = {"metrics": [INVITES | {"sql": _SQL}], "checkpoints": [30]}
_FIRST, _END = LAUNCH - timedelta(days=182), LAUNCH + timedelta(days=30)
_RUNS = 9


def measure(folder: Path) -> list[Row]:
    with PostgresServer() as postgres, TemporalServer(folder) as temporal:
        small, large = (_warehouse(postgres, rows) for rows in (500_000, 5_000_000))
        # In turns, so that whatever else the machine is doing falls on both.
        pairs = [
            (_timed(_reading, large), _timed(_through_the_driver, large)) for _ in range(_RUNS)
        ]
        ours, driver = map(statistics.median, zip(*pairs, strict=True))
        less, more = (
            asyncio.run(_peak_memory(folder / name, temporal.address, url))
            for name, url in (("small", small), ("large", large))
        )
    return [
        Row(
            "One reading of 5 million rows",
            f"{ours * 1000:.0f} ms",
            f"{driver * 1000:.0f} ms",
            ours / driver,
            "at most 1.1",
            ours <= 1.1 * driver,
        ),
        Row(
            "The worker's peak memory for it",
            f"{more:.0f} MB",
            f"{less:.0f} MB for 500,000",
            more / less,
            "at most 1.1",
            more <= 1.1 * less,
        ),
    ]


def _connect(url: str) -> psycopg.Connection:
    return psycopg.connect(url.replace("+psycopg", ""), autocommit=True, options="-c timezone=UTC")


def _warehouse(postgres: PostgresServer, rows: int) -> str:
    url = postgres.create_database()
    with _connect(url) as connection:
        connection.execute(
            f"""CREATE UNLOGGED TABLE signups AS
            SELECT timestamptz '{_FIRST}' + random() * interval '212 days' AS at,
                random() < 0.2 AS invited
            FROM generate_series(1, {rows})"""
        )
        connection.execute("VACUUM ANALYZE signups")
    return url


def _timed(work, url: str) -> float:
    began = time.perf_counter()
    work(url)
    return time.perf_counter() - began


def _reading(url: str) -> None:
    """From the plan to the finished brief."""
    assert preview(a_plan(**_PLAN), 30, sources={"warehouse": url}).metrics[0].observed.days == 30


def _through_the_driver(url: str) -> None:
    sql = _SQL.replace(":start", "%s").replace(":end", "%s")
    with _connect(url) as connection:
        assert len(connection.execute(sql, (_FIRST, _END)).fetchall()) == 212


async def _peak_memory(folder: Path, address: str, url: str) -> float:
    with rig.worker(folder, address, url) as (worker, ledger):
        await rig.start_all(
            await Client.connect(address), folder.name, [a_plan(id=folder.name, **_PLAN)]
        )
        done, peak = asyncio.create_task(rig.until_recorded(ledger, "delivered", 2)), 0
        while not done.done():
            peak = max(peak, worker.memory_info().rss)
            await asyncio.sleep(0.01)
        await done
    return peak / 1e6

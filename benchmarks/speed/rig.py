"""What the benchmarks share: a real worker process, and a row of the results."""

import asyncio
import os
import random
import subprocess
import sys
from collections.abc import Awaitable, Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path

import psutil
import sqlalchemy as sa
from temporalio.client import Client

from impact_review import Plan
from impact_review.ledger import tables
from impact_review.ledger.database import Database
from impact_review.review.requests.start import Start
from impact_review.review.seal import SealedPlan
from tests.support.plans import write_table

ROOT = Path(__file__).parents[2]
_LONGEST_WAIT = timedelta(minutes=15)


@dataclass(frozen=True)
class Row:
    work: str
    measured: str
    baseline: str = ""
    ratio: float | None = None
    target: str = ""
    met: bool | None = None

    def __str__(self) -> str:
        ratio = "" if self.ratio is None else f"{self.ratio:.2f}"
        met = {True: "yes", False: "**no**", None: ""}[self.met]
        return (
            f"| {self.work} | {self.measured} | {self.baseline} | {ratio} | {self.target} | {met} |"
        )


@contextmanager
def process(arguments: list[str], folder: Path, env: dict[str, str]) -> Iterator[psutil.Process]:
    env = os.environ | env | {"PYTHONPATH": str(ROOT)}
    with (folder / "worker.log").open("a") as log:
        started = subprocess.Popen(
            [sys.executable, *arguments], env=env, cwd=folder, stdout=log, stderr=log
        )
    try:
        yield psutil.Process(started.pid)
    finally:
        started.kill()
        started.wait()


@contextmanager
def worker(
    folder: Path, address: str, source: str, charts: bool = False
) -> Iterator[tuple[psutil.Process, Database]]:
    """`impact-review worker` with its default settings, and the ledger that it writes."""
    folder.mkdir(exist_ok=True)
    env = {
        "TEMPORAL_ADDRESS": address,
        "IMPACT_REVIEW_HOME": str(folder),
        "IMPACT_REVIEW_TASK_QUEUE": folder.name,
        "IMPACT_REVIEW_SOURCES__WAREHOUSE": source,
        "IMPACT_REVIEW_CHARTS": str(charts),
    }
    with process(["-m", "impact_review", "worker"], folder, env) as running:
        yield running, Database(f"sqlite:///{folder / 'ledger.db'}")


async def start_all(client: Client, queue: str, plans: Iterable[Plan]) -> None:
    """Without the sender's dry run, which is not what is being measured."""
    starts = [Start(id=plan.id, plan=SealedPlan.of(plan), checked=True) for plan in plans]
    await in_batches(
        lambda start: client.start_workflow(**start.arguments(), task_queue=queue),
        starts,
    )


async def in_batches(send: Callable[..., Awaitable[object]], items: list) -> list:
    results = []
    for at in range(0, len(items), 10):
        results += await asyncio.gather(*map(send, items[at : at + 10]))
    return results


async def until_recorded(
    ledger: Database, kind: str, count: int, by: datetime | None = None, pause: float = 1
) -> None:
    query = sa.select(sa.func.count()).where(tables.events.c.type == kind)
    deadline, found = by or datetime.now(UTC) + _LONGEST_WAIT, 0
    while datetime.now(UTC) < deadline:
        if ledger.exists():
            with ledger.reading() as connection:
                found = connection.scalar(query)
        if found >= count:
            return
        await asyncio.sleep(pause)
    raise TimeoutError(f"Only {found} of {count} {kind} events came in time. Is the machine busy?")


def daily_warehouse(folder: Path) -> str:
    chance, today = random.Random(1), datetime.now(UTC).date()
    days = [today - timedelta(days=back) for back in range(-1, 230)]
    path = folder / "warehouse.db"
    write_table(
        path,
        "invites",
        ["day", "numerator", "denominator"],
        [(day, chance.randint(170, 230), 1000) for day in days],
    )
    write_table(path, "tickets", ["day", "value"], [(day, chance.randint(12, 28)) for day in days])
    return f"sqlite:///{path}"

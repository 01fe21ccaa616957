"""500 reviews fall due at one instant."""

import asyncio
import statistics
from datetime import UTC, datetime, timedelta
from pathlib import Path

from temporalio.client import Client

from benchmarks.speed import rig
from benchmarks.speed.rig import Row
from impact_review.ledger.store import Ledger
from impact_review.review import events
from tests.support.plans import a_plan
from tests.support.temporal import TemporalServer

REVIEWS = 500
# A baseline that the machine happened to slow would flatter the ratio, so the quickest counts.
_BASELINES = 3
# For every review to be pinned and asleep first. It is four times what two quiet cores need.
_LEAD = timedelta(seconds=REVIEWS * 0.44)


def measure(folder: Path, charts: bool) -> list[Row]:
    baseline = max(_baseline_rate(folder / f"baseline-{n}") for n in range(_BASELINES))
    with TemporalServer(folder) as server:
        delays = asyncio.run(_reviews(folder / "reviews", server.address, charts))
    rate, label = REVIEWS / max(delays), f"charts {'on' if charts else 'off'}"
    least = 0.45 if charts else 0.6
    median, p99 = statistics.median(delays), statistics.quantiles(delays, n=100)[-1]
    return [
        Row(
            f"{REVIEWS} reviews due at once, {label}",
            f"{rate:.1f} a second",
            f"{baseline:.1f} a second",
            rate / baseline,
            f"at least {least}",
            rate >= least * baseline,
        ),
        Row(f"Due to delivered, {label}", f"median {median:.0f} s, 99th percentile {p99:.0f} s"),
    ]


def _baseline_rate(folder: Path) -> float:
    """On a new server, as the reviews are: one that holds finished runs may be slower."""
    with TemporalServer(folder) as server:
        return REVIEWS / asyncio.run(_baseline(folder, server.address))


async def _baseline(folder: Path, address: str) -> float:
    client, due = await Client.connect(address), datetime.now(UTC) + _LEAD / 3
    with rig.process(["-m", "benchmarks.speed.idle_worker", address], folder, {}):
        handles = await rig.in_batches(
            lambda n: client.start_workflow(
                "Baseline", due.isoformat(), id=f"baseline-{n}", task_queue="baseline"
            ),
            list(range(REVIEWS)),
        )
        finished = [await handle.result() for handle in handles]
    return (max(map(datetime.fromisoformat, finished)) - due).total_seconds()


async def _reviews(folder: Path, address: str, charts: bool) -> list[float]:
    client = await Client.connect(address)
    # A checkpoint is due on a whole minute.
    due = (datetime.now(UTC) + _LEAD + timedelta(seconds=59)).replace(second=0, microsecond=0)
    timing = {"launch": due.date() - timedelta(days=7), "read_at": due.time(), "checkpoints": [7]}
    plans = [a_plan(id=f"{folder.name}-{n}", **timing) for n in range(REVIEWS)]
    with rig.worker(folder, address, rig.daily_warehouse(folder.parent), charts) as (_, database):
        await rig.start_all(client, folder.name, plans)
        await rig.until_recorded(database, "baseline_frozen", REVIEWS, by=due)
        await rig.until_recorded(database, "delivered", 2 * REVIEWS)
    ledger = Ledger(f"sqlite:///{folder / 'ledger.db'}")
    deliveries = [ledger.load(plan.id).last(events.Delivered) for plan in plans]
    assert all((folder / each.to).is_file() for each in deliveries)
    return [(each.at - due).total_seconds() for each in deliveries]

"""What a worker costs while its reviews sleep."""

import asyncio
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path

from temporalio.client import Client

from benchmarks.speed import rig
from benchmarks.speed.rig import Row
from tests.support.plans import a_plan
from tests.support.temporal import TemporalServer

_IDLE_SECONDS = 20


def measure(folder: Path) -> list[Row]:
    with TemporalServer(folder) as server:
        (few, _, quick), (many, cpu, slow) = (
            asyncio.run(_asleep(folder / f"n{count}", server.address, count))
            for count in (200, 2000)
        )
    return [
        Row(
            "A worker's memory, 2,000 asleep",
            f"{many:.0f} MB",
            f"{few:.0f} MB with 200",
            many / few,
            "at most 1.25, and under 400 MB",
            many <= 1.25 * few and many < 400,
        ),
        Row("Its idle CPU", f"{cpu:.2f}% of a core", target="under 2%", met=cpu < 2),
        Row(
            "From its start to its first task",
            f"{slow:.1f} s",
            f"{quick:.1f} s with 200",
            slow / quick,
            "at most 1.25",
            slow <= 1.25 * quick,
        ),
    ]


async def _asleep(folder: Path, address: str, count: int) -> tuple[float, float, float]:
    """This same worker pinned each review and froze its baseline."""
    launch = datetime.now(UTC).date() - timedelta(days=2)
    plans = (a_plan(id=f"{folder.name}-{n}", launch=launch, watch=False) for n in range(count))
    client, source = await Client.connect(address), rig.daily_warehouse(folder.parent)
    with rig.worker(folder, address, source) as (worker, ledger):
        await rig.start_all(client, folder.name, plans)
        await rig.until_recorded(ledger, "baseline_frozen", count)
        await asyncio.sleep(5)
        cpu = await asyncio.to_thread(worker.cpu_percent, _IDLE_SECONDS)
        memory = worker.memory_info().rss / 1e6
    await rig.start_all(client, folder.name, [a_plan(id=f"{folder.name}-new", launch=None)])
    began = time.monotonic()
    with rig.worker(folder, address, source) as (_, ledger):
        await rig.until_recorded(ledger, "pinned", count + 1, pause=0.05)
        return memory, cpu, time.monotonic() - began

"""A worker that runs nothing but reviews."""

import asyncio
import logging
import signal
from contextlib import suppress
from datetime import timedelta
from importlib.metadata import version

from temporalio.client import Client
from temporalio.worker import Worker

from impact_review.ledger.database import Database
from impact_review.plugin import ImpactReviewPlugin
from impact_review.server.connection import connect
from impact_review.settings import Settings

log = logging.getLogger("impact_review")


def build_worker(client: Client, settings: Settings) -> Worker:
    return Worker(
        client,
        task_queue=settings.task_queue,
        plugins=[ImpactReviewPlugin(settings)],
        # Left to itself the SDK hashes every loaded module, which can take ten seconds.
        build_id=f"impact-review-{version('impact-review')}",
        # A review sleeps for days between steps, so keeping it in memory buys nothing.
        max_cached_workflows=100,
        # How long a dead worker's reviews wait for another to take them.
        sticky_queue_schedule_to_start_timeout=timedelta(seconds=2),
        graceful_shutdown_timeout=timedelta(seconds=5),
    )


async def run_worker(settings: Settings) -> None:
    """Runs until SIGINT or SIGTERM, then lets the steps under way finish."""
    serving = asyncio.create_task(_serve(settings))
    for number in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(number, serving.cancel)
    with suppress(asyncio.CancelledError):
        await serving
    log.info("The worker has stopped.")


async def _serve(settings: Settings) -> None:
    ledger = Database(settings.ledger_url)
    ledger.prepare()
    ledger.close()
    async with (
        connect(settings, wait=True, report=log.info) as client,
        build_worker(client, settings),
    ):
        where = "Slack" if settings.slack_bot_token else settings.home / "briefs"
        log.info("Working on the queue %s. Briefs go to %s.", settings.task_queue, where)
        await asyncio.Future()

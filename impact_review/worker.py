"""A worker that runs nothing but reviews."""

import asyncio
import gc
import logging
import signal
from contextlib import suppress
from datetime import timedelta
from importlib.metadata import version

from temporalio.client import Client
from temporalio.runtime import PrometheusConfig, Runtime, TelemetryConfig
from temporalio.worker import Worker

from impact_review.activities.services import LATENESS
from impact_review.errors import ImpactReviewError, LedgerError
from impact_review.ledger.database import Database
from impact_review.ledger.listing import backlog
from impact_review.plugin import ImpactReviewPlugin
from impact_review.settings import Settings
from impact_review.temporal.connection import connect, explaining_refusals
from impact_review.text.english import listed

log = logging.getLogger("impact_review")

_LATENESS_BUCKETS = (1, 10, 60, 600, 3600, 6 * 3600, 24 * 3600, 7 * 24 * 3600)
_SECONDS_BETWEEN_REPORTS = 10


def build_worker(client: Client, settings: Settings) -> Worker:
    return Worker(
        client,
        task_queue=settings.task_queue,
        plugins=[ImpactReviewPlugin(settings)],
        # Left to itself the SDK hashes every loaded module, which can take ten seconds.
        build_id=f"impact-review-{version('impact-review')}",
        # Each costs about 135 KB even while it sleeps. A larger burst replays some of its steps.
        max_cached_workflows=300,
        # How long a dead worker's reviews wait for another to take them.
        sticky_queue_schedule_to_start_timeout=timedelta(seconds=5),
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
    ledger, runtime = Database(settings.ledger_url), _runtime(settings.metrics_address)
    ledger.prepare()
    async with (
        connect(settings, runtime=runtime, wait=True, report=log.info) as client,
        explaining_refusals(),
        build_worker(client, settings),
    ):
        # Or each full collection, of which a burst has many, goes through all that was imported.
        gc.freeze()
        by_default = "Slack" if settings.slack_bot_token else settings.home / "briefs"
        where = listed(settings.notify) if settings.notify else by_default
        log.info("Working on the queue %s. Briefs go to %s.", settings.task_queue, where)
        await (_report_backlog(runtime, ledger) if runtime else asyncio.Future())


def _runtime(metrics_address: str | None) -> Runtime | None:
    if metrics_address is None:
        return None
    buckets = {LATENESS: _LATENESS_BUCKETS}
    prometheus = PrometheusConfig(metrics_address, histogram_bucket_overrides=buckets)
    try:
        return Runtime(telemetry=TelemetryConfig(metrics=prometheus))
    except ValueError as error:
        raise ImpactReviewError(
            f"Metrics cannot be served on {metrics_address}: {error}. Set "
            "IMPACT_REVIEW_METRICS_ADDRESS to an IP address and a free port."
        ) from None


async def _report_backlog(runtime: Runtime, ledger: Database) -> None:
    undelivered = runtime.metric_meter.create_gauge("impact_review_undelivered_messages")
    overdue = runtime.metric_meter.create_gauge("impact_review_overdue_reviews")
    while True:
        with suppress(LedgerError):  # The activities log it.
            messages, reviews = await asyncio.to_thread(backlog, ledger)
            undelivered.set(messages)
            overdue.set(reviews)
        await asyncio.sleep(_SECONDS_BETWEEN_REPORTS)

"""The Temporal plugin."""

import asyncio
from collections.abc import Awaitable, Callable
from weakref import WeakSet

from temporalio.plugin import SimplePlugin
from temporalio.worker import Worker, WorkerConfig

from impact_review.settings import Settings
from impact_review.workflows.review import ImpactReview

# A worker that was given the plugin twice still opens one connection to Slack.
_LISTENING: "WeakSet[Worker]" = WeakSet()


class ImpactReviewPlugin(SimplePlugin):
    """Adds the `ImpactReview` workflow and its activities to workers on the settings' task queue.

    Such a worker also restarts runs that were lost and, with Slack's tokens set, listens
    for the buttons.

    Give it to `Client.connect`. Workers on other queues are left as they are, and so are the
    client's data converter and codec.
    """

    def __init__(self, settings: Settings | None = None) -> None:
        super().__init__("impact_review.ImpactReviewPlugin", workflows=[ImpactReview])
        self.settings = settings or Settings()

    def configure_worker(self, config: WorkerConfig) -> WorkerConfig:
        already_added = ImpactReview in config.get("workflows", ())
        if config.get("task_queue") != self.settings.task_queue or already_added:
            return config
        # Imported here, as a process that only sends commands has no use for pandas.
        from impact_review.activities import activities_for

        config["activities"] = [*config.get("activities", ()), *activities_for(self.settings)]
        return super().configure_worker(config)

    async def run_worker(self, worker: Worker, next: Callable[[Worker], Awaitable[None]]) -> None:
        ours = worker.task_queue == self.settings.task_queue and worker not in _LISTENING
        if not ours:
            return await next(worker)
        from impact_review.client.healing import keep_up
        from impact_review.frontends.slack.socket import listening

        _LISTENING.add(worker)
        async with listening(worker.client, self.settings) as buttons:
            housekeeping = asyncio.create_task(keep_up(worker.client, self.settings, buttons.fault))
            try:
                return await next(worker)
            finally:
                housekeeping.cancel()

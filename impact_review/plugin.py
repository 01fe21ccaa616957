"""The Temporal plugin."""

from temporalio.plugin import SimplePlugin
from temporalio.worker import WorkerConfig

from impact_review.settings import Settings
from impact_review.workflows.review import ImpactReview


class ImpactReviewPlugin(SimplePlugin):
    """Adds the `ImpactReview` workflow and its activities to workers on the settings' task queue.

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
        from impact_review.activities.registry import activities_for

        config["activities"] = [*config.get("activities", ()), *activities_for(self.settings)]
        return super().configure_worker(config)

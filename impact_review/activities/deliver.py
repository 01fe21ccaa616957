"""Delivers a review's next undelivered message."""

from collections import defaultdict

from temporalio import activity

from impact_review.activities.limiter import Limiter
from impact_review.activities.next_step import Call, Json
from impact_review.activities.services import Services, step
from impact_review.activities.step import Step
from impact_review.delivery.destination import attempt
from impact_review.delivery.files import Files
from impact_review.delivery.slack.posting import Posting
from impact_review.ledger.workers import REMEMBERED_FOR, workers_on
from impact_review.review.agenda.outbox import FILES, SLACK, Outbox
from impact_review.review.agenda.tasks import Task
from impact_review.review.state import Review
from impact_review.temporal.histories import queue_name


class Deliver(Step):
    def __init__(self, services: Services) -> None:
        super().__init__(services)
        self._channels: defaultdict[str | None, Limiter] = defaultdict(lambda: Limiter(1))

    @step("deliver")
    async def run(self, message: Json) -> Json:
        return await self.take(message, "deliver")

    async def do(self, review: Review, task: Task, call: Call) -> Review:
        services, name = self._services, task.destination
        if name == FILES and await services.in_thread(self._team_uses_slack):
            name = SLACK
        outbox = Outbox(review, name)
        assert outbox.next
        if name == FILES:
            return (await services.in_thread(attempt, Files(services, outbox, outbox.next)))[0]
        # One at a time in each channel, so that all of them heed a request to slow down.
        channel = self._channels[review.plan.channel]
        async with channel.place():
            posting = Posting(services, outbox, outbox.next, services.slack)
            review, retry_after = await services.in_thread(attempt, posting)
            if retry_after:
                channel.close_for(retry_after)
        return review

    def _team_uses_slack(self) -> bool:
        """One worker that was started without its token must not divert a new review to files."""
        if self._services.slack:
            return True
        queue = queue_name(activity.client(), activity.info().task_queue)
        others = workers_on(self._services.ledger.database, queue, REMEMBERED_FOR)
        return any(each.has_slack for each in others)

"""Telling people: recording that it is time to ask again, and delivering the next message."""

from collections import defaultdict

from temporalio import activity

from impact_review.activities.limiter import Limiter
from impact_review.activities.services import Services, step
from impact_review.activities.step import Call, Json, TaskActivity
from impact_review.delivery.destination import Destination, attempt
from impact_review.delivery.files import Files
from impact_review.delivery.mail.mailing import Mailing, Stall
from impact_review.delivery.slack.posting import Posting
from impact_review.ledger.workers import REMEMBERED_FOR, workers_on
from impact_review.review.agenda.channels import FILES, SLACK
from impact_review.review.agenda.outbox import Outbox
from impact_review.review.agenda.reminders import Reminders
from impact_review.review.agenda.tasks import Task
from impact_review.review.state import Review
from impact_review.temporal.histories import queue_name

_MAIL_CONNECTIONS = 4


class Deliver(TaskActivity):
    def __init__(self, services: Services) -> None:
        super().__init__(services)
        self._channels: defaultdict[str | None, Limiter] = defaultdict(lambda: Limiter(1))
        self._mail, self._stall = Limiter(_MAIL_CONNECTIONS), Stall()
        self._started = services.now()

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
            review, _ = await services.in_thread(attempt, Files(services, outbox, outbox.next))
        elif name == SLACK:
            # One at a time in each channel, so that all of them heed a request to slow down.
            posting = Posting(services, outbox, outbox.next, services.slack, self._started)
            review = await self._in_turn(self._channels[review.plan.channel], posting)
        else:
            mailing = Mailing(services, outbox, outbox.next, self._stall)
            review = await self._in_turn(self._mail, mailing)
        services.charts.forget_if_sent(review)
        return review

    async def _in_turn(self, limiter: Limiter, destination: Destination) -> Review:
        async with limiter.place():
            review, retry_after = await self._services.in_thread(attempt, destination)
            if retry_after:
                limiter.close_for(retry_after)
        return review

    def _team_uses_slack(self) -> bool:
        """One worker that was started without its token must not divert a new review to files."""
        if self._services.slack:
            return True
        queue = queue_name(activity.client(), activity.info().task_queue)
        others = workers_on(self._services.ledger.database, queue, REMEMBERED_FOR)
        return any(each.has_slack for each in others)


class Remind(TaskActivity):
    @step("remind")
    async def run(self, message: Json) -> Json:
        return await self.take(message, "remind")

    async def do(self, review: Review, task: Task, call: Call) -> Review:
        reminders, services = Reminders(review), self._services
        due = reminders.next_due()
        assert due
        event = reminders.event(due, services.now())
        return await services.record(review.id, event)

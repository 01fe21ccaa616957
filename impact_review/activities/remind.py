"""Records that it is time to ask again. Delivery follows as for any other message."""

from datetime import UTC, datetime

from impact_review.activities.next_step import Call, Json
from impact_review.activities.services import step
from impact_review.activities.step import Step
from impact_review.review.agenda.reminders import Reminders
from impact_review.review.agenda.tasks import Task
from impact_review.review.state import Review


class Remind(Step):
    @step("remind")
    async def run(self, message: Json) -> Json:
        return await self.take(message, "remind")

    async def do(self, review: Review, task: Task, call: Call) -> Review:
        reminders, services = Reminders(review), self._services
        due = reminders.next_due()
        assert due
        event = reminders.event(due, datetime.now(UTC))
        return (await services.in_thread(services.apply, review.id, event)).review

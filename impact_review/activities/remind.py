"""Records that it is time to ask again. Delivery follows as for any other message."""

from impact_review.activities.services import step
from impact_review.activities.step import Call, Json, TaskActivity
from impact_review.review.agenda.reminders import Reminders
from impact_review.review.agenda.tasks import Task
from impact_review.review.state import Review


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

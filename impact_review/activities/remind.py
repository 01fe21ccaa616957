"""Records that it is time to ask again. Delivery follows as for any other message."""

from datetime import UTC, datetime

from impact_review.activities.next_step import Call, Json, next_step
from impact_review.activities.services import Services, step
from impact_review.review.agenda.reminders import Reminders


class Remind:
    def __init__(self, services: Services) -> None:
        self._services = services

    @step("remind")
    async def run(self, message: Json) -> Json:
        return await self._services.in_thread(self._remind, Call(**message))

    def _remind(self, call: Call) -> Json:
        review = self._services.ledger.load(call.review)
        reminders = Reminders(review)
        if call.task_in(review, "remind") and (due := reminders.next_due()):
            review = self._services.apply(review.id, reminders.event(due, datetime.now(UTC))).review
        return next_step(review, call.epoch)

"""Delivers a review's oldest undelivered message: to Slack, or else to a file."""

from collections import defaultdict

from impact_review.activities.limiter import BusyError, Limiter
from impact_review.activities.next_step import Call, Json, next_step
from impact_review.activities.services import Services, step
from impact_review.delivery.files import write_brief
from impact_review.delivery.slack.posting import Posting
from impact_review.review.agenda.outbox import Outbox
from impact_review.review.state import Review


class Deliver:
    def __init__(self, services: Services) -> None:
        self._services = services
        self._channels: defaultdict[str | None, Limiter] = defaultdict(lambda: Limiter(1))

    @step("deliver")
    async def run(self, message: Json) -> Json:
        call, services = Call(**message), self._services
        review = await services.in_thread(services.ledger.load, call.review)
        if not call.task_in(review, "deliver"):
            return next_step(review, call.epoch)
        event = Outbox(review).pending[0]
        if services.slack is None:
            result = await services.in_thread(write_brief, services, review, event)
            applied = await services.in_thread(services.apply, review.id, result)
            return next_step(applied.review, call.epoch)
        try:
            review = await self._post(Posting(services, services.slack, review, event))
        except BusyError as busy:
            return next_step(review, call.epoch, not_before=busy.until)
        return next_step(review, call.epoch)

    async def _post(self, posting: Posting) -> Review:
        """One at a time in each channel, so that all of them heed a request to slow down."""
        channel = self._channels[posting.review.plan.channel]
        async with channel.place():
            review = await self._services.in_thread(posting.attempt)
            if posting.fault and posting.fault.retry_after:
                channel.close_for(posting.fault.retry_after)
        return review

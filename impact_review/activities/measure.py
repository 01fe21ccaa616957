"""Runs the pinned queries and records the brief, or why it has to wait."""

import threading
from datetime import UTC, datetime

from impact_review.activities.calls import Call, Json, next_step
from impact_review.activities.services import Services, step
from impact_review.reading.compose import Reading
from impact_review.reading.context import context_of
from impact_review.reading.fetch import Fetcher
from impact_review.reading.patience import reason_to_wait, seal_mismatch
from impact_review.review import events
from impact_review.review.agenda import Task
from impact_review.review.calendar import Occasion
from impact_review.review.receipts import Receipt
from impact_review.review.state import Review


class Measure:
    def __init__(self, services: Services) -> None:
        self._services = services

    @step("measure")
    async def run(self, message: Json) -> Json:
        call, services = Call(**message), self._services
        review = await services.in_thread(services.ledger.load, call.review)
        if (task := call.task_in(review, "measure")) and task.occasion:
            if call.seal not in review.seals:
                refusal = seal_mismatch(review, task, call.seal, datetime.now(UTC))
                review = (await services.in_thread(services.apply, review.id, refusal)).review
            else:
                receipts = await self._fetch(review, task.occasion)
                reading = Reading(review.sealed, task.occasion, receipts)
                review = await services.in_thread(self._record, review, task, reading)
        return next_step(review, call.epoch)

    async def _fetch(self, review: Review, occasion: Occasion) -> list[Receipt]:
        plan, settings, cancel = review.plan, self._services.settings, threading.Event()
        fetch = Fetcher(settings.source_urls, settings.query_timeout, cancel).fetch
        try:
            return [
                await self._services.in_thread(
                    fetch, plan, each, occasion.windows(plan, each).queried
                )
                for each in plan.metrics
            ]
        finally:
            cancel.set()  # If this activity was cancelled, stops the query on the server.

    def _record(self, review: Review, task: Task, reading: Reading) -> Review:
        services = self._services
        if wait := reason_to_wait(review, task, reading, services.settings.outage_wait):
            return services.apply(review.id, wait).review
        brief = reading.brief(context_of(review, reading.occasion))
        briefed = events.Briefed(brief=brief, launch=review.launch, due=reading.occasion.due)
        return services.apply(review.id, briefed, reading.receipts).review

"""Runs the pinned queries and records the baseline or the brief, or why that has to wait."""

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
                reading = Reading(review.sealed, task.occasion, receipts, review.first_baselines)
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
        if task.kind == "freeze":
            return services.apply(review.id, _frozen(review, reading), reading.receipts).review
        occasion = reading.occasion
        briefed = events.Briefed(
            brief=reading.brief(context_of(review, occasion, services.ledger)),
            launch=review.launch,
            due=occasion.due,
            untouched_until=occasion.untouched_until,
        )
        return services.apply(review.id, briefed, reading.receipts).review


def _frozen(review: Review, reading: Reading) -> events.BaselineFrozen:
    assert review.launch
    values = {each.daily.metric.name: each.daily.baseline for each in reading.evidence}
    baselines = {name: value for name, value in values.items() if value is not None}
    return events.BaselineFrozen(seal=review.sealed.seal, launch=review.launch, baselines=baselines)

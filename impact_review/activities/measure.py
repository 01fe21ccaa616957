"""Runs the pinned queries, and records what came of them."""

import threading
from collections.abc import Sequence

from impact_review.activities.limiter import BusyError
from impact_review.activities.next_step import Call, Json, next_step
from impact_review.activities.services import Services, step
from impact_review.measurement.conclude import event_for
from impact_review.measurement.fetch import Fetcher, queries_for
from impact_review.measurement.postponing import seal_mismatch
from impact_review.review import events
from impact_review.review.agenda.tasks import Task
from impact_review.review.receipts import Receipt
from impact_review.review.state import Review


class Measure:
    def __init__(self, services: Services) -> None:
        self._services = services

    @step("measure")
    async def run(self, message: Json) -> Json:
        call, services = Call(**message), self._services
        review = await services.in_thread(services.ledger.load, call.review)
        if (task := call.task_in(review, "measure")) is None:
            return next_step(review, call.epoch)
        if call.seal not in review.seals:
            refusal = seal_mismatch(review, task, call.seal)
            applied = await services.in_thread(services.apply, review.id, refusal)
            return next_step(applied.review, call.epoch)
        try:
            receipts = await self._fetch(review, task)
        except BusyError as busy:
            return next_step(review, call.epoch, not_before=busy.until)
        return next_step(await services.in_thread(self._record, review, task, receipts), call.epoch)

    async def _fetch(self, review: Review, task: Task) -> list[Receipt]:
        services, cancel = self._services, threading.Event()
        fetcher = Fetcher(services.settings.source_urls, services.settings.query_timeout, cancel)
        queries = queries_for(review, task)
        try:
            async with services.sources(each.source for each in queries):
                return await services.in_thread(lambda: [fetcher.fetch(each) for each in queries])
        finally:
            cancel.set()  # If this activity was cancelled, stops the query on the server.

    def _record(self, review: Review, task: Task, receipts: Sequence[Receipt]) -> Review:
        services = self._services
        event = event_for(review, task, receipts, services.ledger, services.settings.outage_wait)
        has_figures = isinstance(event, events.Briefed | events.BaselineFrozen)
        return services.apply(review.id, event, receipts if has_figures else ()).review

"""Runs the pinned queries, and records what came of them."""

import threading
from collections.abc import Sequence

from impact_review.activities.limiter import BusyError
from impact_review.activities.next_step import Call, Json, next_step
from impact_review.activities.services import Services, step
from impact_review.measurement.fetch import Fetcher, Query
from impact_review.measurement.jobs import JOBS
from impact_review.measurement.jobs.job import Job
from impact_review.measurement.postponing import outage, seal_mismatch
from impact_review.review import events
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
        job = JOBS[task.kind](review, task, services.ledger)
        try:
            receipts = await self._fetch(job.queries())
        except BusyError as busy:
            return next_step(review, call.epoch, not_before=busy.until)
        return next_step(await services.in_thread(self._record, job, receipts), call.epoch)

    async def _fetch(self, queries: list[Query]) -> list[Receipt]:
        services, cancel = self._services, threading.Event()
        fetcher = Fetcher.of(services.settings, cancel)
        try:
            async with services.sources(each.source for each in queries):
                return await services.in_thread(lambda: [fetcher.fetch(each) for each in queries])
        finally:
            cancel.set()  # If this activity was cancelled, stops the query on the server.

    def _record(self, job: Job, receipts: Sequence[Receipt]) -> Review:
        services, review = self._services, job.review
        wait = outage(review, job.task, receipts, services.settings.outage_wait)
        for event in [wait] if wait else job.conclude(receipts):
            has_figures = isinstance(event, events.Briefed | events.BaselineFrozen)
            review = services.apply(review.id, event, receipts if has_figures else ()).review
        return review

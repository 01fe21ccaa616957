"""Runs the pinned queries, and records what came of them."""

import threading
from collections.abc import Sequence

from impact_review.activities.next_step import Call, Json
from impact_review.activities.services import step
from impact_review.activities.step import Step
from impact_review.measurement.fetch import Fetcher, Query
from impact_review.measurement.jobs import JOBS
from impact_review.measurement.jobs.job import Job
from impact_review.measurement.postponing import outage, seal_mismatch
from impact_review.review import events
from impact_review.review.agenda.tasks import Task, postponements
from impact_review.review.receipts import Receipt
from impact_review.review.state import Review

_FAULTS_BEFORE_GOING_WITHOUT = 3


class Measure(Step):
    @step("measure")
    async def run(self, message: Json) -> Json:
        return await self.take(message, "measure")

    async def do(self, review: Review, task: Task, call: Call) -> Review:
        services = self._services
        if call.seal not in (*review.seals, *(each.seal for each in review.all(events.Lost))):
            refusal = seal_mismatch(review, task, call.seal)
            return (await services.in_thread(services.apply, review.id, refusal)).review
        job = JOBS[task.kind](review, task, services.ledger)
        receipts = await self._fetch(job.queries())
        faults = [each for each in postponements(review, task) if each.cause == "fault"]
        # A brief with no figures still asks for the decision, and lets later checkpoints come.
        if len(faults) >= _FAULTS_BEFORE_GOING_WITHOUT:
            receipts = [each.failed(faults[-1].why) for each in receipts]
        return await services.in_thread(self._record, job, receipts)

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

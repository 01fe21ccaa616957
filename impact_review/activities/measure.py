"""Runs the pinned queries, and records what came of them."""

import asyncio
import threading
from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeVar

from impact_review.activities.services import step
from impact_review.activities.step import Call, Json, TaskActivity
from impact_review.measurement.fetch import Fetcher, Query
from impact_review.measurement.jobs import JOBS, Job
from impact_review.measurement.launch import launch_source, look_for_launch
from impact_review.measurement.postponing import seal_mismatch
from impact_review.review import events
from impact_review.review.agenda.tasks import Task, next_reading, postponements
from impact_review.review.receipts import Receipt
from impact_review.review.state import Review

T = TypeVar("T")

_FAULTS_BEFORE_GOING_WITHOUT = 3
_PAUSES_WHILE_CATCHING_UP = (0, 0, 0, 1, 2, 4, 8)


class Measure(TaskActivity):
    @step("measure")
    async def run(self, message: Json) -> Json:
        return await self.take(message, "measure")

    async def catch_up(self, review: Review, call: Call) -> Review:
        """Remakes the briefs that a restore lost, so that a decision is recorded after its own."""
        # A source that stays down must not cost the decision, so the attempts are few.
        for pause in _PAUSES_WHILE_CATCHING_UP:
            task = next_reading(review) if review.lost_its_asking_brief else None
            if task is None or task.due > self._services.now():
                break
            await asyncio.sleep(pause)
            review, _ = await self.attempt(review, task, call)
        return review

    async def do(self, review: Review, task: Task, call: Call) -> Review:
        services = self._services
        if call.seal not in (*review.seals, *(each.seal for each in review.all(events.Lost))):
            refusal = seal_mismatch(review, task, call.seal, services.now())
            return await services.record(review.id, refusal)
        # Before a brief too, which says whether the data shows a launch.
        if task.kind == "look" or (task.kind == "read" and review.looks_for_its_launch):
            look = partial(look_for_launch, review.plan, review.sealed.seal)
            found = await self._on_sources([launch_source(review.plan)], look)
            planned, review = review.launch, await services.record(review.id, found)
            if task.kind == "look" or review.launch != planned:
                return review
        job = JOBS[task.kind](review, task, services.ledger, services.settings.outage_wait)
        if awaited := job.awaited():
            probes = await self._fetch(job.fetch_recent, awaited)
            if wait := await services.in_thread(job.wait, job.reading(probes)):
                return await services.record(review.id, wait)
        receipts = await self._fetch(job.fetch, job.queries())
        faults = [each for each in postponements(review, task) if each.cause == "fault"]
        # A brief with no figures still asks for the decision, and lets later checkpoints come.
        if len(faults) >= _FAULTS_BEFORE_GOING_WITHOUT:
            receipts = [each.failed(faults[-1].why) for each in receipts]
        return await services.in_thread(self._record, job, receipts)

    async def _fetch(
        self, fetch: Callable[[Fetcher, Query], Receipt], queries: list[Query]
    ) -> list[Receipt]:
        sources = [each.source for each in queries]
        return await self._on_sources(
            sources, lambda fetcher: [fetch(fetcher, each) for each in queries]
        )

    async def _on_sources(self, sources: list[str], read: Callable[[Fetcher], T]) -> T:
        services, cancel = self._services, threading.Event()
        fetcher = Fetcher.of(services.settings, cancel, services.now)
        try:
            async with services.sources(sources):
                return await services.in_thread(read, fetcher)
        finally:
            cancel.set()  # If this activity was cancelled, stops the query on the server.

    def _record(self, job: Job, receipts: Sequence[Receipt]) -> Review:
        services, review = self._services, job.review
        for event in job.conclude(receipts):
            has_figures = isinstance(event, events.Briefed | events.BaselineFrozen)
            review = services.apply(review.id, event, receipts if has_figures else ()).review
        return review

"""What the activities share. Credentials live here, and so never enter a workflow's history."""

import asyncio
import contextvars
import logging
from collections import defaultdict
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AsyncExitStack, asynccontextmanager
from functools import cached_property, partial, wraps
from typing import Any, ParamSpec, TypeVar

from temporalio import activity
from temporalio.exceptions import ApplicationError, ApplicationErrorCategory

from impact_review.activities.limiter import Limiter
from impact_review.bounded import cause_of
from impact_review.delivery.charts import Charts
from impact_review.delivery.slack.workspace import Workspace
from impact_review.ledger.store import Applied, Ledger
from impact_review.ledger.workers import identity_of
from impact_review.review.clock import Clock
from impact_review.review.events import Briefed, Delivered, Event
from impact_review.review.receipts import Receipt
from impact_review.review.reports.timeline import describe
from impact_review.review.state import Review
from impact_review.settings import Settings
from impact_review.templates.engine import Templates
from impact_review.text.english import shortened

P = ParamSpec("P")
T = TypeVar("T")

log = logging.getLogger("impact_review")

LATENESS = "impact_review_brief_lateness_seconds"

_HEARTBEAT_SECONDS = 2
_THREADS = 64


class Services:
    def __init__(self, settings: Settings, clock: Clock) -> None:
        self.settings, self.now = settings, clock
        self.templates = Templates(settings.templates)
        self.slack = Workspace.of(settings)
        self._sources: defaultdict[str, Limiter] = defaultdict(
            lambda: Limiter(settings.queries_per_source)
        )
        # Our own threads, so that the host's activity executor is neither needed nor crowded.
        self._threads = ThreadPoolExecutor(_THREADS, thread_name_prefix="impact-review")

    @cached_property
    def ledger(self) -> Ledger:
        return Ledger(self.settings.ledger_url, self.now)

    @cached_property
    def charts(self) -> Charts:
        return Charts(self.ledger if self.settings.charts else None)

    @cached_property
    def ledger_id(self) -> str:
        return identity_of(self.ledger.database)

    @asynccontextmanager
    async def sources(self, names: Iterable[str], *, patient: bool = False) -> AsyncIterator[None]:
        """A place at each of these sources, taken in one order so that none can deadlock."""
        async with AsyncExitStack() as places:
            for name in sorted(set(names)):
                await places.enter_async_context(self._sources[name].place(patient=patient))
            yield

    def apply(self, review_id: str, event: Event, receipts: Sequence[Receipt] = ()) -> Applied:
        """The ledger's `apply`, with a line in the log for whatever happened."""
        applied = self.ledger.apply(review_id, event, receipts)
        if applied.event and (sentence := describe(applied.event, applied.review)):
            kind, line = applied.event.type, shortened(" ".join(sentence.split()), 300)
            log.info("%s %s: %s", review_id, kind, line, extra={"review": review_id, "step": kind})
        if isinstance(applied.event, Delivered):
            _report_lateness(applied.event, applied.review)
        return applied

    async def record(self, review_id: str, event: Event) -> Review:
        return (await self.in_thread(self.apply, review_id, event)).review

    async def in_thread(self, work: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        call = partial(contextvars.copy_context().run, partial(work, *args, **kwargs))
        return await asyncio.get_running_loop().run_in_executor(self._threads, call)


def _report_lateness(delivered: Delivered, review: Review) -> None:
    if isinstance(briefed := review.events[delivered.message - 1], Briefed):
        log.info("%s delivered: %s, to %s", review.id, briefed.brief.label, delivered.to)
        # A second reading was not due when the first one was.
        if briefed.brief.revision == 1:
            late = (delivered.at - review.real_time(briefed.due)).total_seconds()
            description = "Time from a brief being due to its delivery"
            histogram = activity.metric_meter().create_histogram_float(LATENESS, description, "s")
            histogram.record(max(late, 0.0))


def step(name: str) -> Callable[[Callable[P, Awaitable[T]]], Callable[P, Awaitable[T]]]:
    """Declares an activity that heartbeats, so a lost worker or a cancellation is noticed."""

    def declare(work: Callable[P, Awaitable[T]]) -> Callable[P, Awaitable[T]]:
        @activity.defn(name=f"impact-review.{name}")
        @wraps(work)
        async def with_heartbeats(*args: Any, **kwargs: Any) -> T:
            beating = asyncio.create_task(_beat())
            try:
                return await work(*args, **kwargs)
            except Exception as error:
                cause = cause_of(error)
                log.warning("%s %s: %s", activity.info().workflow_id, name, cause)
                # Benign, so that Temporal retries it without logging a traceback as well.
                kind, benign = type(error).__name__, ApplicationErrorCategory.BENIGN
                raise ApplicationError(cause, type=kind, category=benign) from None
            finally:
                beating.cancel()

        return with_heartbeats

    return declare


async def _beat() -> None:
    while True:
        await asyncio.sleep(_HEARTBEAT_SECONDS)
        activity.heartbeat()

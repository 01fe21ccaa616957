"""Talking to a review's Temporal run, and sending it commands, with or without a worker."""

import asyncio
from collections.abc import Callable, Coroutine, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from functools import cached_property
from typing import Any, Self
from uuid import uuid4

from temporalio.client import Client, WorkflowExecutionDescription, WorkflowQueryFailedError
from temporalio.service import RPCError, RPCStatusCode

from impact_review.client.records import Records
from impact_review.errors import ImpactReviewError
from impact_review.ledger.store import UnknownReviewError
from impact_review.queries.errors import SourceUnreachable
from impact_review.review import events
from impact_review.review.requests.outcome import Outcome, outcome_of
from impact_review.review.requests.signals import read_signal
from impact_review.review.requests.start import Start, workflow_id
from impact_review.settings import Settings
from impact_review.temporal.connection import has_live_worker
from impact_review.text.fields import checked_id

PATIENCE = timedelta(seconds=15)

_POLL_SECONDS = 0.1
_SECONDS_BEFORE_ASKING_AGAIN = 2


@dataclass(frozen=True)
class Runs:
    client: Client
    settings: Settings
    # How long a worker has to answer before a request is reported as queued.
    patience: timedelta = PATIENCE

    @cached_property
    def records(self) -> Records:
        return Records(self.settings)

    async def describe(self, review_id: str) -> WorkflowExecutionDescription | None:
        with _unless_not_found():
            return await self.client.get_workflow_handle(workflow_id(review_id)).describe()
        return None

    async def signal(self, review_id: str, name: str, payload: dict[str, Any]) -> bool:
        """False if no run is open."""
        with _unless_not_found():
            await self.client.get_workflow_handle(workflow_id(review_id)).signal(name, payload)
            return True
        return False

    async def start(self, start: Start, signal: tuple[str, dict[str, Any]] | None = None) -> None:
        await self.client.start_workflow(
            **start.arguments(),
            task_queue=self.settings.task_queue,
            start_signal=signal[0] if signal else None,
            start_signal_args=[signal[1]] if signal else [],
        )

    async def worker_is_live(self) -> bool:
        # A worker that is just starting gets a moment to poll.
        for _ in range(5):
            if await has_live_worker(self.client, self.settings.task_queue):
                return True
            await asyncio.sleep(2 * _POLL_SECONDS)
        return False

    async def query(self, review_id: str, name: str, *args: str) -> Any:
        """Raises TimeoutError with no worker: Temporal itself would hang for half a minute."""
        handle = self.client.get_workflow_handle(workflow_id(review_id))
        async with asyncio.timeout(self.patience.total_seconds()):
            return await _first_answer(lambda: handle.query(name, args=args))

    async def outcome(
        self, review_id: str, request_id: str, longer: timedelta = timedelta()
    ) -> Outcome:
        """`longer` is extra time for a worker that answers but is not done."""
        with suppress(TimeoutError, RPCError):
            async with asyncio.timeout((self.patience + longer).total_seconds()):
                live = await self.worker_is_live()
                while live:
                    if found := await self.query(review_id, "outcome", request_id):
                        return Outcome(**found | {"id": review_id})
                    if request_id == "start" and waits_for_a_source(await self.describe(review_id)):
                        break
                    await asyncio.sleep(_POLL_SECONDS)
        message = "Temporal has it, but no worker has answered. It is taken when one runs."
        with suppress(TimeoutError, RPCError):
            if holdup := holdup_of(await asyncio.wait_for(self.describe(review_id), 2)):
                message = f"Temporal has it, and it is taken once this is fixed. {holdup}"
        return Outcome(id=review_id, status="queued", message=message)


def holdup_of(run: WorkflowExecutionDescription | None) -> str | None:
    """What Temporal is retrying, which by its nature could not be written in the ledger."""
    failures = (
        each.last_failure for each in (run.raw_description.pending_activities if run else ())
    )
    said = (each.message for each in failures if each.HasField("application_failure_info"))
    return next((f"A worker keeps failing at it: {each}" for each in said), None)


def waits_for_a_source(run: WorkflowExecutionDescription | None) -> bool:
    pending = run.raw_description.pending_activities if run else ()
    kinds = (each.last_failure.application_failure_info.type for each in pending)
    return SourceUnreachable.__name__ in kinds


async def _first_answer(ask: Callable[[], Coroutine[Any, Any, Any]]) -> Any:
    """As a run closes or a worker is replaced, a query can fail, or lag far behind a later one.

    So it is asked again, without giving up on a worker that is only slow.
    """
    asked: set[asyncio.Task[Any]] = set()
    try:
        while True:
            asked.add(asyncio.create_task(ask()))
            done, asked = await asyncio.wait(
                asked, timeout=_SECONDS_BEFORE_ASKING_AGAIN, return_when=asyncio.FIRST_COMPLETED
            )
            for answer in await asyncio.gather(*done, return_exceptions=True):
                if not isinstance(answer, BaseException):
                    return answer
                if not _may_pass(answer):
                    raise answer
            await asyncio.sleep(_POLL_SECONDS)
    finally:
        for each in asked:
            each.cancel()


def _may_pass(error: BaseException) -> bool:
    if isinstance(error, RPCError):
        return error.status not in (RPCStatusCode.PERMISSION_DENIED, RPCStatusCode.UNAUTHENTICATED)
    return isinstance(error, WorkflowQueryFailedError)


@contextmanager
def _unless_not_found() -> Iterator[None]:
    try:
        yield
    except RPCError as error:
        if error.status != RPCStatusCode.NOT_FOUND or "amespace" in error.message:
            raise


@contextmanager
def plain_errors() -> Iterator[None]:
    try:
        yield
    except RPCError as error:
        raise ImpactReviewError(
            f"Temporal did not confirm the request: {error.message.rstrip('.')}. "
            "Check that it is running and that the namespace exists, then try again."
        ) from None


@dataclass(frozen=True)
class CommandRequest:
    review_id: str
    signal: str
    payload: dict[str, Any]
    command: events.Command

    @classmethod
    def of(
        cls, review_id: str, signal: str, fields: dict[str, Any], settings: Settings, via: str
    ) -> Self:
        """Raises ImpactReviewError for input that no review could accept."""
        payload = {"request_id": uuid4().hex, "via": via, "sent_at": datetime.now(UTC).isoformat()}
        for name, value in fields.items():
            if value is not None:
                payload[name] = value.isoformat() if isinstance(value, date) else value
        if "by" not in payload:
            payload["by"] = settings.who_is_acting()
        command = read_signal(signal, payload, payload["request_id"])
        if isinstance(command, events.Refused):
            raise ImpactReviewError(f"{signal}: {command.why}")
        return cls(checked_id(review_id), signal, payload, command)

    async def send(self, runs: Runs) -> Outcome:
        with plain_errors():
            if not await runs.signal(self.review_id, self.signal, self.payload):
                if outcome := await asyncio.to_thread(self.apply_if_closed, runs.records):
                    return outcome
                await self._carry_in_a_new_run(runs)
        return await runs.outcome(self.review_id, self.payload["request_id"])

    def apply_if_closed(self, records: Records) -> Outcome | None:
        """A closed review needs no Temporal, unless the command has a timer to start."""
        review = records.find(self.review_id)
        if not (review and review.ending) or isinstance(self.command, events.Debriefed):
            return None
        applied = records.ledger.apply(self.review_id, self.command)
        return outcome_of(applied.event, applied.review)

    async def _carry_in_a_new_run(self, runs: Runs) -> None:
        """The review's own run is closed or lost."""
        if not (
            await asyncio.to_thread(runs.records.find, self.review_id)
            or await runs.describe(self.review_id)
            or await runs.worker_is_live()
        ):
            raise UnknownReviewError(self.review_id)
        await runs.start(Start(id=self.review_id), (self.signal, self.payload))

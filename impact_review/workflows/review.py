"""The workflow.

It knows no rule and no calendar. Every activity answers with the next step and its UTC deadline,
so the rules can change while a run sleeps without breaking its replay.
"""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from datetime import timedelta
from typing import Any

from temporalio import workflow
from temporalio.common import RawValue, RetryPolicy
from temporalio.exceptions import ActivityError, ApplicationError

# These only hold data, and the sandbox would otherwise import them afresh for every run.
with workflow.unsafe.imports_passed_through():
    from impact_review.workflows.inbox import Inbox
    from impact_review.workflows.step import Json, Step

# A failed query or post is an answer, not an error. What is retried here is a lost worker or an
# unreachable ledger, and there is no giving up on those.
_UNTIL_IT_WORKS = RetryPolicy(maximum_interval=timedelta(seconds=30))
_HEARTBEAT = timedelta(seconds=10)
# Only a backstop: each query and each Slack call has a limit of its own.
_LONGEST_STEP = timedelta(hours=24)
_HISTORY_EVENTS_PER_RUN = 1000


@workflow.defn(name="ImpactReview")
class ImpactReview:
    def __init__(self) -> None:
        self._inbox = Inbox()
        self._step = Step()
        self._subject: Json = {}

    @workflow.run
    async def run(self, start: Any = None, *unexpected: Any) -> Json:
        await self._record_hypothesis([start, *unexpected] if unexpected else start)
        while self._inbox or not self._step.finished:
            if self._inbox:
                await self._record_signal()
            elif self._history_is_long():
                self._continue_as_new(start)
            elif self._step.due is None:
                await self._block_until_signalled()
            elif await self._sleep_until_due():
                # Measure, deliver the brief, or ask again for the decision.
                await self._take_step()
        return self._step.status

    @workflow.signal(dynamic=True)
    def receive(self, name: str, arguments: Sequence[RawValue]) -> None:
        """One untyped handler for all: a typed one drops a malformed signal, or stalls on it."""
        self._inbox.receive(name, arguments)

    @workflow.query
    def status(self) -> Json:
        return self._step.status | {"next_step": self._step.summary}

    @workflow.query
    def outcome(self, request_id: str) -> Json | None:
        return self._step.refusal or self._inbox.outcomes.get(request_id)

    async def _record_hypothesis(self, start: Any) -> None:
        if workflow.info().continued_run_id and isinstance(start, dict) and "carried" in start:
            self._subject = start["carried"]["subject"]
            self._inbox.outcomes = start["carried"]["outcomes"]
            self._advance(await self._start("record", "Carry on from the previous run"))
            return
        started = workflow.info().workflow_start_time.isoformat()
        answer = await self._start("pin", "Record the hypothesis", start=start, started=started)
        self._advance(answer)
        if self._step.refusal:
            raise ApplicationError(self._step.refusal["message"], type="Refused")
        self._subject = {"review": answer["status"]["id"], "seal": answer["status"]["seal"]}
        self._inbox.settle("start", answer["outcome"])

    async def _record_signal(self) -> None:
        signal = self._inbox.take()
        answer = await self._start("record", f"Record: {signal['name']}", signal=signal)
        self._advance(answer)
        if "amended_seal" in answer:
            self._subject["seal"] = answer["amended_seal"]
        self._inbox.settle(signal["request_id"], answer["outcome"])

    async def _block_until_signalled(self) -> None:
        await workflow.wait_condition(lambda: bool(self._inbox))

    async def _sleep_until_due(self) -> bool:
        """False if a signal came first."""
        assert self._step.due
        if (left := self._step.due - workflow.now()) > timedelta():
            with suppress(asyncio.TimeoutError):
                await workflow.wait_condition(
                    lambda: bool(self._inbox), timeout=left, timeout_summary=self._step.waiting
                )
        return not self._inbox

    async def _take_step(self) -> None:
        step = self._step
        assert step.due
        work = self._start(step.action, step.summary, due=max(step.due, workflow.now()).isoformat())
        # A query can run for minutes, and no command should wait for it.
        while not work.done():
            await workflow.wait_condition(lambda: work.done() or bool(self._inbox))
            if self._inbox:
                await self._record_signal()
            if step.action == "measure" and self._step.closed and not work.done():
                work.cancel()
                with suppress(ActivityError, asyncio.CancelledError):
                    await work
                return
        if self._step is step:
            self._advance(await work)
        else:
            # A signal was recorded meanwhile, and either answer may be the older one.
            self._advance(await self._start("record", "Work out the next step"))

    def _start(self, action: str, summary: str, **details: Any) -> workflow.ActivityHandle[Json]:
        epoch = workflow.info().first_execution_run_id
        return workflow.start_activity(
            f"impact-review.{action}",
            {**self._subject, "epoch": epoch, "seen": self._step.seen, **details},
            summary=summary,
            start_to_close_timeout=_LONGEST_STEP,
            heartbeat_timeout=_HEARTBEAT,
            retry_policy=_UNTIL_IT_WORKS,
        )

    def _advance(self, answer: Json) -> None:
        self._step = Step.of(answer)
        workflow.set_current_details(self._step.waiting)

    def _history_is_long(self) -> bool:
        info = workflow.info()
        too_long = info.get_current_history_length() > _HISTORY_EVENTS_PER_RUN
        return too_long or info.is_continue_as_new_suggested()

    def _continue_as_new(self, start: Json) -> None:
        carried = {"subject": self._subject, "outcomes": self._inbox.outcomes_in_brief}
        workflow.continue_as_new(start | {"carried": carried})

"""What Temporal's own record of a review's runs still knows."""

import json
from dataclasses import dataclass
from typing import Any
from zoneinfo import ZoneInfo

from temporalio.api.common.v1 import Payloads
from temporalio.client import (
    Client,
    WorkflowExecution,
    WorkflowExecutionStatus,
    WorkflowFailureError,
)
from temporalio.exceptions import ApplicationError
from temporalio.service import RPCError, RPCStatusCode

from impact_review.review.requests.seen import Seen
from impact_review.text.english import at_time

_ENDINGS = {
    WorkflowExecutionStatus.TERMINATED: "terminated",
    WorkflowExecutionStatus.CANCELED: "cancelled",
    WorkflowExecutionStatus.FAILED: "stopped by an error",
    WorkflowExecutionStatus.TIMED_OUT: "timed out",
    WorkflowExecutionStatus.COMPLETED: "finished",
}
_CANNOT_LIST = (
    RPCStatusCode.PERMISSION_DENIED,
    RPCStatusCode.INVALID_ARGUMENT,
    RPCStatusCode.UNIMPLEMENTED,
)
_MOST_RUNS = 5
_UTC = ZoneInfo("UTC")


@dataclass
class ClosedRun:
    ending: str
    # Signals that the run received and never recorded, in the form that `record` takes.
    signals: list[dict[str, Any]]
    seen: Seen | None


def queue_name(client: Client, task_queue: str) -> str:
    return f"{client.namespace}/{task_queue}"


async def runs_where(client: Client, **equal: str) -> list[WorkflowExecution]:
    """Oldest first. Empty where this server, or these credentials, cannot list runs."""
    terms = {"WorkflowType": "ImpactReview", **equal}
    query = " AND ".join(f"{it} = {json.dumps(terms[it], ensure_ascii=False)}" for it in terms)
    try:
        runs = [run async for run in client.list_workflows(query)]
    except RPCError as error:
        if error.status not in _CANNOT_LIST:
            raise
        return []
    return sorted(runs, key=lambda each: each.start_time)


async def refusal_among(client: Client, runs: list[WorkflowExecution]) -> str | None:
    """Why a worker would not pin the plan, if it refused the last start among these runs."""
    # A run that only carries a command has no plan, and so no seal.
    starts = [run for run in runs if await run.memo_value("seal", "")]
    if not starts or (last := starts[-1]).status != WorkflowExecutionStatus.FAILED:
        return None
    try:
        await client.get_workflow_handle(last.id, run_id=last.run_id).result()
    except RPCError as error:
        if error.status != RPCStatusCode.NOT_FOUND:  # The list can show a run that was deleted.
            raise
    except WorkflowFailureError as failure:
        if isinstance(failure.cause, ApplicationError) and failure.cause.type == "Refused":
            return (
                f"A worker refused the start that was sent at {at_time(last.start_time, _UTC)}. "
                f"{failure.cause.message} Then start it again, and repeat any command sent since."
            )
    return None


async def start_of(client: Client, workflow_id: str, run_id: str | None = None) -> Any:
    handle = client.get_workflow_handle(workflow_id, run_id=run_id)
    first = await anext(handle.fetch_history_events(page_size=1))
    return await _decoded(client, first.workflow_execution_started_event_attributes.input)


async def closed_runs(client: Client, workflow_id: str, besides: str) -> list[ClosedRun]:
    """The latest few, oldest first."""
    listed = client.list_workflows(f"WorkflowId = '{workflow_id}'")
    runs = [run async for run in listed if run.run_id != besides]
    found = []
    for run in sorted(runs, key=lambda each: each.start_time)[-_MOST_RUNS:]:
        # The list can lag, and show a run that has just closed as still open.
        now = await client.get_workflow_handle(workflow_id, run_id=run.run_id).describe()
        if now.status in _ENDINGS:
            signals, seen = await _untaken_signals(client, run), await last_seen_by(client, run)
            found.append(ClosedRun(_ENDINGS[now.status], signals, seen))
    return found


async def last_seen_by(client: Client, run: WorkflowExecution) -> Seen | None:
    """From its history, as a query would make a worker replay the run."""
    history = await client.get_workflow_handle(run.id, run_id=run.run_id).fetch_history()
    done = (each.activity_task_completed_event_attributes for each in reversed(history.events))
    last = next((each.result for each in done if each.HasField("result")), Payloads())
    answer = await _decoded(client, last) or {}
    return Seen(**answer["seen"]) if answer.get("seen") else None


async def _untaken_signals(client: Client, run: WorkflowExecution) -> list[dict[str, Any]]:
    """A run takes its signals in order, one activity each."""
    received, recording = list[dict[str, Any]](), None
    async for event in client.get_workflow_handle(run.id, run_id=run.run_id).fetch_history_events():
        if event.HasField("workflow_execution_signaled_event_attributes"):
            signal = event.workflow_execution_signaled_event_attributes
            payload = await _decoded(client, signal.input)
            given = payload.get("request_id") if isinstance(payload, dict) else None
            request_id = str(given or f"{run.run_id}/{event.event_id}")[:1000]
            received.append(
                {"name": signal.signal_name[:80], "payload": payload, "request_id": request_id}
            )
        elif event.HasField("activity_task_scheduled_event_attributes"):
            call = await _decoded(client, event.activity_task_scheduled_event_attributes.input)
            if call and "signal" in call:
                # Under the id that the run gave it, in case the activity got as far as the ledger.
                received[0], recording = call["signal"], event.event_id
        elif event.HasField("activity_task_completed_event_attributes"):
            done = event.activity_task_completed_event_attributes
            if done.scheduled_event_id == recording:
                del received[0]
    return received


async def _decoded(client: Client, payloads: Payloads) -> Any:
    """None for anything but one value that can be read, as in the workflow."""
    try:
        (value,) = await client.data_converter.decode(payloads.payloads)
    except Exception:
        return None
    return value

"""Reviews that Temporal has a run of, and the ledger does not hold."""

import asyncio
from collections import defaultdict
from datetime import UTC, datetime, timedelta

from temporalio.client import WorkflowExecution, WorkflowExecutionStatus
from temporalio.service import RPCError, RPCStatusCode

from impact_review.client.runs import Runs, holdup_of
from impact_review.errors import ImpactReviewError
from impact_review.ledger.listing import review_ids
from impact_review.ledger.workers import identity_of
from impact_review.review.reports.finding import Finding
from impact_review.review.reports.timeline import losses
from impact_review.review.requests.signals import WAKE
from impact_review.review.requests.start import Start, review_id_of
from impact_review.temporal.histories import (
    last_seen_by,
    queue_name,
    refusal_among,
    runs_where,
    start_of,
)

_AFTER_THE_BACKUP = "The ledger had lost all of it, as after restoring a backup"
# Nothing else would clear the fault of a review that nobody means to start again.
_REFUSALS_MATTER_FOR = timedelta(days=7)


async def stuck_starts(runs: Runs) -> dict[str, str]:
    """By review, why a start that was sent has not been pinned."""
    stuck, since = {}, datetime.now(UTC) - _REFUSALS_MATTER_FOR
    for review_id, its_runs in (await _strays(runs)).items():
        recent = [it for it in its_runs if it.close_time is None or it.close_time > since]
        if why := await why_not_pinned(runs, review_id, recent):
            stuck[review_id] = why
    return stuck


async def why_not_pinned(
    runs: Runs, review_id: str, its_runs: list[WorkflowExecution]
) -> str | None:
    if its_runs and its_runs[-1].status == WorkflowExecutionStatus.RUNNING:
        holdup = holdup_of(await runs.describe(review_id))
        return holdup and f"It is queued, and is pinned once this is fixed. {holdup}"
    return await refusal_among(runs.client, its_runs)


async def bring_back(runs: Runs) -> list[Finding]:
    """Those that were started after the backup that has been restored."""
    findings = []
    for review_id, its_runs in (await _strays(runs)).items():
        try:
            findings.append(await _bring_back_one(runs, review_id, its_runs))
        except RPCError as error:
            if error.status == RPCStatusCode.PERMISSION_DENIED:
                return []  # No history can be read, which must not stop the rest of the healing.
            if error.status != RPCStatusCode.NOT_FOUND:  # The list can show a run that was deleted.
                raise
        except ImpactReviewError as error:  # One must not hide the rest.
            findings.append(Finding(name=review_id, ok=False, detail=str(error)))
    return [each for each in findings if each]


async def _strays(runs: Runs) -> dict[str, list[WorkflowExecution]]:
    """On this task queue, with their runs. It reads no history, so a run costs little."""
    listed = await runs_where(runs.client, TaskQueue=runs.settings.task_queue)
    held = set(await asyncio.to_thread(review_ids, runs.records.database))
    strays = defaultdict(list)
    for run in listed:
        if (review_id := review_id_of(run.id)) not in held:
            strays[review_id].append(run)
    return strays


async def _bring_back_one(
    runs: Runs, review_id: str, its_runs: list[WorkflowExecution]
) -> Finding | None:
    client, ledger = runs.client, runs.records.ledger
    if not ledger.database.exists():
        return None
    ledger_id = await asyncio.to_thread(identity_of, ledger.database)
    # A start that was refused saw no ledger, and another ledger's review is no loss to this one.
    ours = [
        (run, seen)
        for run in its_runs
        if (seen := await last_seen_by(client, run)) and seen.ledger == ledger_id
    ]
    pinned_meanwhile = await asyncio.to_thread(ledger.find, review_id)
    if pinned_meanwhile or not ours:
        return None
    (first, _), (last, seen) = ours[0], ours[-1]
    is_open = last.status == WorkflowExecutionStatus.RUNNING
    if is_open and await runs.signal(review_id, WAKE, {"request_id": WAKE}):
        detail = f"{_AFTER_THE_BACKUP}. Its run was woken, and pins it again."
        return Finding(name=review_id, ok=True, detail=detail)
    start = Start.model_validate(await start_of(client, first.id, first.run_id))
    if start.plan is None:
        raise ImpactReviewError(
            f"{_AFTER_THE_BACKUP}, and Temporal no longer has its plan. Restore a later backup, "
            "or start it again under a new id."
        )
    plan = start.plan.notifying(runs.settings.notify)
    queue = queue_name(client, runs.settings.task_queue)
    pinning = start.pinning(plan, seen.pinned_at, first.run_id, queue)
    review = (await asyncio.to_thread(ledger.apply, review_id, pinning)).review
    if (lost := seen.loss_in(review, plan.seal)) is None:
        return None
    await asyncio.to_thread(ledger.apply, review_id, lost)
    detail = f"{_AFTER_THE_BACKUP}: {losses(lost)}. It is pinned again. Repeat any lost command."
    return Finding(name=review_id, ok=True, detail=detail)

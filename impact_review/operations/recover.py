"""Starts a run for each review that needs one and has none."""

import asyncio
from contextlib import suppress

from temporalio.client import Client, WorkflowExecutionStatus
from temporalio.exceptions import WorkflowAlreadyStartedError

from impact_review.client.runs import Runs, plain_errors
from impact_review.ledger.audit import tampering
from impact_review.ledger.listing import needing_care
from impact_review.review.agenda.tasks import next_task
from impact_review.review.reports.finding import Finding
from impact_review.review.requests.start import Start
from impact_review.settings import Settings

_AT_ONCE = 20


async def recover(client: Client, settings: Settings) -> list[Finding]:
    """The new run carries on from the ledger, so nothing is measured or posted twice."""
    runs = Runs(client, settings)
    lost = await without_a_run(
        runs, [each["id"] for each in needing_care(runs.records.ledger.database)]
    )
    with plain_errors():
        return [finding for each in lost if (finding := await _restart(runs, each))]


async def without_a_run(runs: Runs, review_ids: list[str]) -> list[str]:
    few_at_a_time = asyncio.Semaphore(_AT_ONCE)

    async def is_running(review_id: str) -> bool:
        async with few_at_a_time:
            run = await runs.describe(review_id)
        return run is not None and run.status == WorkflowExecutionStatus.RUNNING

    with plain_errors():
        running = await asyncio.gather(*map(is_running, review_ids))
    return [each for each, has_one in zip(review_ids, running, strict=True) if not has_one]


async def _restart(runs: Runs, review_id: str) -> Finding | None:
    # With Temporal's copy of the plan gone, the ledger's has to vouch for itself.
    if problem := tampering(runs.records.ledger, review_id):
        detail = f"Not restarted. {problem} Restore the ledger from a backup."
        return Finding(name=review_id, ok=False, detail=detail)
    review = runs.records.ledger.load(review_id)
    if review.ending and next_task(review) is None:
        return None
    with suppress(WorkflowAlreadyStartedError):
        await runs.start(Start.taking_over(review))
    return Finding(
        name=review_id, ok=True, detail="Restarted. A worker carries on from the ledger."
    )

"""Compares the ledger with Temporal, and gives a run to each review that needs one."""

import asyncio
import logging
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import partial
from itertools import chain, repeat
from uuid import uuid4

from temporalio.client import Client, WorkflowExecutionDescription, WorkflowExecutionStatus
from temporalio.exceptions import WorkflowAlreadyStartedError
from temporalio.service import RPCError

from impact_review.bounded import cause_of
from impact_review.client.runs import Runs, plain_errors
from impact_review.client.strays import bring_back
from impact_review.errors import LedgerError
from impact_review.ledger.audit import tampering
from impact_review.ledger.listing import needing_care
from impact_review.ledger.workers import Worker, check_in, workers_on
from impact_review.review.agenda.tasks import next_task
from impact_review.review.reports.finding import Finding
from impact_review.review.requests.signals import WAKE
from impact_review.review.requests.start import Start, workflow_id
from impact_review.review.summary import Summary
from impact_review.settings import Settings
from impact_review.temporal.histories import last_seen_by, queue_name

_AT_ONCE = 20
_OVERSLEPT = timedelta(seconds=10)
# For the time between working out how long ago a check-in was, and asking the ledger.
_LEEWAY = timedelta(milliseconds=500)

Run = WorkflowExecutionDescription | None
log = logging.getLogger("impact_review")

SECONDS_BETWEEN_ROUNDS = 60
# So that the worker's first tasks come before the first comparison.
_SECONDS_BEFORE_THE_FIRST = 2


async def recover(client: Client, settings: Settings) -> list[Finding]:
    """Every review in the ledger, whichever queue it was on. A person asked for it."""
    runs = Runs(client, settings)
    with plain_errors():
        brought_back = await bring_back(runs)
        found = await runs_of(runs, needing_care(runs.records.database))
        return [*brought_back, *await _repair(runs, found)]


async def heal(runs: Runs, maybe_restored: bool) -> list[Finding]:
    """Closed runs may be thousands, and only a restore gives a reason to list them."""
    brought_back = await bring_back(runs) if maybe_restored else []
    return [*brought_back, *await _heal_own(runs, maybe_restored)]


async def _heal_own(runs: Runs, maybe_restored: bool) -> list[Finding]:
    """Only this worker's own reviews, and only those that a quick look does not clear."""
    ours, queue = queue_name(runs.client, runs.settings.task_queue), runs.settings.task_queue
    reviews = await asyncio.to_thread(needing_care, runs.records.database)
    if not (reviews := [each for each in reviews if each["queue"] in (ours, None)]):
        return []
    running, now = set[str](), datetime.now(UTC).isoformat()
    with suppress(RPCError):
        query = "WorkflowType = 'ImpactReview' AND ExecutionStatus = 'Running'"
        running = {each.id async for each in runs.client.list_workflows(query)}
    suspects = [
        each
        for each in reviews
        if workflow_id(each["id"]) not in running
        or each["undelivered"]
        # With no reading ahead, nothing may ever wake it to notice a restore.
        or (each["next_due"] < now if each["next_due"] else maybe_restored)
    ]
    # The first release did not record a review's queue, so only a run can say whose it is.
    unowned = {each["id"] for each in suspects if each["queue"] is None}
    found = await runs_of(runs, suspects)
    own = {
        it: run
        for it, run in found.items()
        if (run.task_queue == queue if run else it not in unowned)
    }
    return await _repair(runs, own)


async def runs_of(runs: Runs, reviews: list[Summary]) -> dict[str, Run]:
    few_at_a_time = asyncio.Semaphore(_AT_ONCE)

    async def run_of(review: Summary) -> tuple[str, Run]:
        async with few_at_a_time:
            return review["id"], await runs.describe(review["id"])

    return dict(await asyncio.gather(*map(run_of, reviews)))


def is_open(run: Run) -> bool:
    return run is not None and run.status == WorkflowExecutionStatus.RUNNING


def _is_at_work(run: WorkflowExecutionDescription) -> bool:
    """Or queueing for a worker. Waking such a run would only lengthen the queue."""
    described = run.raw_description
    return bool(described.pending_activities) or described.HasField("pending_workflow_task")


async def _repair(runs: Runs, found: dict[str, Run]) -> list[Finding]:
    findings = []
    for review_id, run in found.items():
        if run and is_open(run) and _is_at_work(run):
            continue
        try:
            findings.append(await _repair_one(runs, review_id, run))
        except LedgerError as error:  # One damaged review must not hide the rest.
            findings.append(Finding(name=review_id, ok=False, detail=str(error)))
    return [each for each in findings if each]


async def _repair_one(runs: Runs, review_id: str, run: Run) -> Finding | None:
    """The new run carries on from the ledger, so nothing is measured or posted twice."""
    ledger = runs.records.ledger
    review = await asyncio.to_thread(ledger.load, review_id)
    task = next_task(review)
    if run and is_open(run):
        # After a restore, it is asleep until a day that the ledger has not reached.
        since = max(task.due, review.events[-1].at) if task else None
        overslept = since and datetime.now(UTC) - since > _OVERSLEPT
        seen = None if overslept else await last_seen_by(runs.client, run)
        if overslept or (seen and seen.loss_in(review, review.sealed.seal)):
            await runs.signal(review_id, WAKE, {"request_id": WAKE})
        return None
    if review.ending and task is None:
        return None
    # With Temporal's copy of the plan gone, the ledger's has to vouch for itself.
    if problem := await asyncio.to_thread(tampering, ledger, review_id):
        detail = f"Not restarted. {problem} Restore the ledger from a backup."
        return Finding(name=review_id, ok=False, detail=detail)
    with suppress(WorkflowAlreadyStartedError):
        await runs.start(Start.taking_over(review))
    return Finding(
        name=review_id, ok=True, detail="Restarted. A worker carries on from the ledger."
    )


async def keep_up(
    client: Client, settings: Settings, buttons_fault: Callable[[], str | None]
) -> None:
    """A worker says that it is there, and heals, until cancelled. A failed round is logged."""
    runs, queue = Runs(client, settings), queue_name(client, settings.task_queue)
    database, worker_id = runs.records.database, uuid4().hex
    this_worker = partial(Worker, worker_id, queue, settings.slack_bot_token is not None)
    maybe_restored, checked_in = True, datetime.now(UTC)
    for pause in chain([0, _SECONDS_BEFORE_THE_FIRST], repeat(SECONDS_BETWEEN_ROUNDS)):
        await asyncio.sleep(pause)
        try:
            if not maybe_restored:
                # A restore under a running worker takes its last check-in with it.
                since = datetime.now(UTC) - checked_in + _LEEWAY
                present = await asyncio.to_thread(workers_on, database, queue, since)
                maybe_restored = worker_id not in [each.id for each in present]
            checked_in = datetime.now(UTC)
            await asyncio.to_thread(check_in, database, this_worker(buttons_fault()))
            if not pause:
                continue
            with plain_errors():
                for each in await heal(runs, maybe_restored):
                    log.warning("%s heal: %s", each.name, each.detail)
            maybe_restored = False
        except Exception as error:
            log.warning("The ledger was not compared with Temporal. %s", cause_of(error))

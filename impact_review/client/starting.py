"""Check, pin and start."""

import asyncio
import secrets
import threading
from contextlib import suppress
from datetime import UTC, datetime

from temporalio.client import WorkflowExecutionStatus
from temporalio.exceptions import WorkflowAlreadyStartedError

from impact_review.client.amending import as_pinned
from impact_review.client.runs import Runs, waits_for_a_source
from impact_review.errors import ImpactReviewError
from impact_review.evidence.inference.methods import METHODS
from impact_review.measurement.advice import too_small_to_confirm
from impact_review.measurement.check import check_plan, related_decisions
from impact_review.measurement.fetch import Fetcher
from impact_review.review.calendar import Occasion, days, instant, local_date, planned_launch
from impact_review.review.clock import rehearsal_prefix
from impact_review.review.methods import CURRENT_METHOD
from impact_review.review.plan import Plan
from impact_review.review.requests.outcome import Outcome, Started, outcome_of
from impact_review.review.requests.start import Start, already_pinned
from impact_review.review.seal import SealedPlan, as_read_by
from impact_review.settings import Settings
from impact_review.text.fields import validated
from impact_review.text.parsing import When, parse_moment

_HOLDS_ITS_ID = (WorkflowExecutionStatus.RUNNING, WorkflowExecutionStatus.COMPLETED)


async def start_review(
    runs: Runs, plan: Plan, launch: When | None, seconds_per_day: float | None, by: str
) -> Started:
    written, start = plan, _start_for(plan, runs.settings, launch, seconds_per_day, by)
    assert start.plan
    warnings: tuple[str, ...] = ()
    outcome, seal = await _earlier_start(runs, start, written)
    if outcome is None:
        plan = plan.model_copy(
            update={"launch": None if start.launch_now else start.launch or plan.launch}
        )
        # A review whose run was lost keeps its method, and what that method accepted.
        known = await asyncio.to_thread(runs.records.find, start.id)
        method = known.sealed.method if known else CURRENT_METHOD
        checked, warnings, outlook = await _check_here(plan, runs.settings, method)
        try:
            await runs.start(start.model_copy(update={"checked": checked, "outlook": outlook}))
        except WorkflowAlreadyStartedError:
            outcome, seal = await _earlier_start(runs, start, written)
        dry_run = runs.settings.query_timeout * (0 if checked else len(plan.metrics))
        if outcome is None:
            outcome = await runs.outcome(start.id, "start", longer=dry_run)
            if outcome.status == "recorded" and not outcome.changed:
                seal = (await runs.query(start.id, "status"))["seal"]
    if outcome.status == "refused":
        raise ImpactReviewError(outcome.message)
    related, doubts = await asyncio.to_thread(
        related_decisions, runs.records.ledger, start.plan.plan
    )
    found = {"warnings": (*warnings, *doubts), "related": related}
    return Started(**dict(outcome) | found, seal=seal, workflow_id=start.workflow_id)


async def _check_here(
    plan: Plan, settings: Settings, method: str
) -> tuple[bool, tuple[str, ...], tuple[str, ...]]:
    """Whether the dry run could be done from here, all the warnings, and those for the pin."""
    plan = as_read_by(method, settings.fill_in(plan))
    cancel = threading.Event()
    fetcher = Fetcher.of(settings, cancel)
    reachable = fetcher.has_sources_of(plan)
    try:
        checked = await asyncio.to_thread(
            check_plan, plan, fetcher, dry_run=reachable, method=method
        )
    finally:
        cancel.set()  # After Ctrl-C, stops the query on the server.
    outlook = too_small_to_confirm(checked.histories, method)
    return reachable, checked.warnings + outlook, outlook


def _start_for(
    plan: Plan, settings: Settings, launch: When | None, seconds_per_day: float | None, by: str
) -> Start:
    plan = settings.fill_in(plan)
    now = str(launch).strip().lower() == "now"
    try:
        when = None if now or launch is None else instant(parse_moment(launch), plan.zone)
    except ValueError as error:
        raise ImpactReviewError(f"launch: {error}") from None
    if seconds_per_day is not None:
        when = _rehearsal_launch(plan, datetime.now(UTC) if now else when)
        plan = plan.model_copy(update={"id": rehearsal_prefix(plan.id) + secrets.token_hex(3)})
    return validated(
        Start,
        id=plan.id,
        plan=SealedPlan.of(plan),
        by=by,
        launch=when,
        launch_now=now,
        seconds_per_day=seconds_per_day,
    )


def _rehearsal_launch(plan: Plan, given: datetime | None) -> datetime:
    """Without one given, the plan's own launch if its last day is over, or the latest that is."""
    today = local_date(datetime.now(UTC), plan.zone)
    latest = today - days(plan.checkpoints[-1])
    launch = given or planned_launch(plan)
    if launch and Occasion.checkpoint(plan, launch, plan.checkpoints[-1]).live.end <= today:
        return launch
    if given:
        raise ImpactReviewError(
            f"A rehearsal replays a past launch, and day {plan.checkpoints[-1]} of this one is "
            f"not over. Give a launch of {latest} or earlier."
        )
    return instant(latest, plan.zone)


async def _earlier_start(runs: Runs, start: Start, written: Plan) -> tuple[Outcome | None, str]:
    """No outcome if a run is needed, and the seal. Raises if the id belongs to a different plan."""
    assert start.plan
    plan, settings = start.plan, runs.settings
    review = await asyncio.to_thread(runs.records.find, start.id)
    run = await runs.describe(start.id)
    has_run = run is not None and run.status in _HOLDS_ITS_ID
    if review:
        forms = [
            plan,
            *(SealedPlan.of(as_pinned(written, it.plan, settings)) for it in review.versions),
        ]
        same = {each.seal_under(review.sealed.method) for each in forms}
        if not (seal := next((it.seal for it in review.versions[::-1] if it.own_seal in same), "")):
            raise already_pinned(start.id)
        return outcome_of(None, review) if has_run or review.ending else None, seal
    if run is None or not has_run:
        return None, plan.seal
    # With no ledger in reach, neither the review's method nor the settings of its day are known.
    bare = SealedPlan.of(written.with_defaults(settings.sources, settings.timezone))
    same = {each.seal_under(method) for each in (plan, bare) for method in METHODS}
    seal = await run.memo_value("seal", "")
    if (own := await run.memo_value("own_seal", seal)) not in same:
        with suppress(TimeoutError):
            status = await runs.query(start.id, "status")
            seal, own = status.get("seal"), status.get("own_seal", status.get("seal"))
    if own not in same:
        raise already_pinned(start.id)
    # After a double click, the first start is not pinned yet, and may still be refused.
    first = await runs.outcome(start.id, "start")
    if first.status == "refused" or (first.status == "queued" and waits_for_a_source(run)):
        return first, seal
    unchanged = "No change. It is already started."
    return Outcome(id=start.id, status="recorded", message=unchanged), seal

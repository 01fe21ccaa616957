"""Records the hypothesis: the first thing that every run does."""

from contextlib import suppress
from datetime import datetime

from pydantic import ValidationError
from temporalio import activity
from temporalio.service import RPCError, RPCStatusCode

from impact_review.activities.limiter import BusyError
from impact_review.activities.record import record_signal
from impact_review.activities.services import Services, log, step
from impact_review.activities.step import Call, Json, next_step, with_any_loss
from impact_review.errors import ImpactReviewError, LedgerError
from impact_review.evidence.inference.methods import method_named
from impact_review.measurement.advice import too_small_to_confirm
from impact_review.measurement.check import check_plan
from impact_review.measurement.fetch import Fetcher
from impact_review.queries.errors import QueryFailed, QueryRefused, SourceUnreachable
from impact_review.queries.run import Bindings, run_query
from impact_review.review import events
from impact_review.review.agenda.tasks import next_task
from impact_review.review.requests.outcome import Outcome, outcome_of
from impact_review.review.requests.signals import WAKE
from impact_review.review.requests.start import Start, already_pinned
from impact_review.review.seal import SealedPlan
from impact_review.review.state import Review
from impact_review.temporal.histories import (
    ClosedRun,
    closed_runs,
    queue_name,
    refusal_among,
    runs_where,
)
from impact_review.text.fields import explain


class Pin:
    def __init__(self, services: Services) -> None:
        self._services = services

    @step("pin")
    async def run(self, call: Json) -> Json:
        try:
            start = _read_start(call["start"], str(activity.info().workflow_id))
            known = await self._services.in_thread(self._services.ledger.find, start.id)
            epoch = call["epoch"]
            earlier = await _earlier_runs() if known and known.pin.epoch != epoch else []
            if not (known or start.plan):
                await _require_no_refused_start(start)
            sources = [] if known else _sources_to_try(start)
            await self._require_answers_from(sources)
            async with self._services.sources(sources, patient=True):
                review = await self._services.in_thread(self._pin, start, call, earlier)
            review = await self._catch_up(review, earlier, epoch)
            return await self._services.in_thread(self._answer, review, epoch)
        except (LedgerError, SourceUnreachable):
            raise  # No fault of the plan's, so Temporal tries again.
        except BusyError:
            raise ImpactReviewError("Its source is busy. It is tried again shortly.") from None
        except ImpactReviewError as error:
            log.warning("%s pin: refused. %s", activity.info().workflow_id, error)
            refusal = Outcome(id="", status="refused", message=str(error))
            return {"refusal": refusal.model_dump(), "finished": True}

    async def _require_answers_from(self, sources: list[str]) -> None:
        """One at a time, and with no queueing, so a source that is down holds up no other."""
        services = self._services
        fetcher, today = Fetcher.of(services.settings), services.now().date()
        # One that the settings lack is left for the check to refuse.
        for name in sorted(fetcher.sources.keys() & set(sources)):
            source, bindings = fetcher.source(name), Bindings(today, today, "UTC")
            async with services.sources([name]):
                with suppress(QueryFailed, QueryRefused):  # Even that is an answer.
                    await services.in_thread(
                        run_query, source, "SELECT 1", bindings, timeout=fetcher.timeout
                    )

    def _pin(self, start: Start, call: Json, earlier: list[ClosedRun]) -> Review:
        epoch, queue = call["epoch"], queue_name(activity.client(), activity.info().task_queue)
        if start.plan and not self._services.ledger.find(start.id):
            plan = start.plan.notifying(self._services.settings.notify)
            pinning = start.pinning(plan, datetime.fromisoformat(call["started"]), epoch, queue)
            if outlook := self._check(start.plan, start.checked, pinning.launch):
                pinning = pinning.model_copy(update={"outlook": outlook})
            review = self._services.apply(start.id, pinning).review
        else:
            review = self._services.ledger.load(start.id)
        pinned = [each.own_seal for each in review.versions]
        if start.plan and start.plan.seal_under(review.sealed.method) not in pinned:
            raise already_pinned(start.id)
        # A recovered run, or a debrief's first, takes over what the ledger already has.
        if review.pin.epoch != epoch and (not review.ending or next_task(review)):
            resumed = events.Resumed(
                epoch=epoch, queue=queue, after=earlier[-1].ending if earlier else None
            )
            review = self._services.apply(start.id, resumed).review
        return review

    def _answer(self, review: Review, epoch: str) -> Json:
        outcome = outcome_of(review.pin if review.pin.epoch == epoch else None, review)
        return next_step(review, epoch, self._services) | {"outcome": outcome.model_dump()}

    async def _catch_up(self, review: Review, earlier: list[ClosedRun], epoch: str) -> Review:
        """On what closed runs saw and the ledger has lost, and on the signals they never took."""
        services = self._services
        ledger_id = await services.in_thread(lambda: services.ledger_id)
        for run in earlier:
            if run.seen and run.seen.ledger == ledger_id:
                review = await with_any_loss(services, review, run.seen, review.sealed.seal)
            for signal in (each for each in run.signals if each["name"] != WAKE):
                call = Call(review=review.id, seal=review.sealed.seal, epoch=epoch)
                review = (await record_signal(services, review, signal, call)).review
        return review

    def _check(
        self, sealed: SealedPlan, dry_run_done: bool, launch: datetime | None
    ) -> tuple[str, ...]:
        settings = self._services.settings
        plan = sealed.plan.model_copy(update={"launch": launch or sealed.plan.launch})
        fetcher = Fetcher.of(settings, clock=self._services.now)
        checked = check_plan(plan, fetcher, dry_run=not dry_run_done, method=sealed.method)
        return too_small_to_confirm(checked.histories, sealed.method)


async def _require_no_refused_start(start: Start) -> None:
    """Whoever sends a command to such a review may have been told only that it was queued."""
    runs = await runs_where(activity.client(), WorkflowId=start.workflow_id)
    if refusal := await refusal_among(activity.client(), runs):
        raise ImpactReviewError(f'There is no review "{start.id}" in the ledger. {refusal}')


async def _earlier_runs() -> list[ClosedRun]:
    info = activity.info()
    try:
        return await closed_runs(
            activity.client(), str(info.workflow_id), str(info.workflow_run_id)
        )
    except RPCError as error:
        if error.status not in (RPCStatusCode.PERMISSION_DENIED, RPCStatusCode.NOT_FOUND):
            raise
        log.warning("%s pin: its earlier runs cannot be read.", info.workflow_id)
        return []


def _sources_to_try(start: Start) -> list[str]:
    if start.plan is None or start.checked:
        return []
    return [start.plan.plan.source_of(metric) for metric in start.plan.plan.queried]


def _read_start(payload: object, workflow_id: str) -> Start:
    try:
        start = Start.model_validate(payload)
    except ValidationError as invalid:
        problems = " ".join(explain(error) for error in invalid.errors())
        raise ImpactReviewError(
            f"The start payload is malformed. {problems} `impact-review start` sends a whole one."
        ) from None
    if workflow_id != start.workflow_id:
        raise ImpactReviewError(
            f"id: {start.id} must run as the workflow {start.workflow_id}. Start it under that id."
        )
    if start.plan:
        start.plan.require_readable()
        method_named(start.plan.method)
        if start.plan.plan.id != start.id:
            raise ImpactReviewError(f"plan.id: it is not {start.id}. Make the two the same.")
    return start

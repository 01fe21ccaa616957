"""Records the hypothesis: the first thing that every run does."""

from datetime import datetime

from pydantic import ValidationError
from temporalio import activity

from impact_review.activities.next_step import Json, next_step
from impact_review.activities.services import Services, log, step
from impact_review.evidence.methods import method_named
from impact_review.measurement.advice import too_small_to_confirm
from impact_review.measurement.check import check_plan
from impact_review.measurement.fetch import Fetcher
from impact_review.review import events
from impact_review.review.agenda.tasks import next_task
from impact_review.review.errors import ImpactReviewError, LedgerError
from impact_review.review.requests.outcome import Outcome, outcome_of
from impact_review.review.requests.start import Start, already_pinned
from impact_review.review.seal import SealedPlan
from impact_review.review.text.fields import explain


class Pin:
    def __init__(self, services: Services) -> None:
        self._services = services

    @step("pin")
    async def run(self, call: Json) -> Json:
        try:
            start = _read_start(call["start"], str(activity.info().workflow_id))
            async with self._services.sources(_sources_to_try(start), patient=True):
                return await self._services.in_thread(self._pin, start, call)
        except LedgerError:
            raise  # No fault of the plan's, so Temporal tries again.
        except ImpactReviewError as error:
            log.warning("%s pin: refused. %s", activity.info().workflow_id, error)
            refusal = Outcome(id="", status="refused", message=str(error))
            return {"refusal": refusal.model_dump(), "finished": True}

    def _pin(self, start: Start, call: Json) -> Json:
        epoch = call["epoch"]
        if start.plan and not self._services.ledger.find(start.id):
            pinning = start.pinning(start.plan, datetime.fromisoformat(call["started"]), epoch)
            if outlook := self._check(start.plan, start.checked, pinning.launch):
                pinning = pinning.model_copy(update={"outlook": outlook})
            review = self._services.apply(start.id, pinning).review
        else:
            review = self._services.ledger.load(start.id)
        if start.plan and start.plan.seal_under(review.sealed.method) not in review.seals:
            raise already_pinned(start.id)
        is_new = review.pin.epoch == epoch
        # A recovered run, or a debrief's first, takes over what the ledger already has.
        if not is_new and (not review.ending or next_task(review)):
            review = self._services.apply(start.id, events.Resumed(epoch=epoch)).review
        outcome = outcome_of(review.pin if is_new else None, review)
        return next_step(review, epoch) | {"outcome": outcome.model_dump()}

    def _check(
        self, sealed: SealedPlan, dry_run_done: bool, launch: datetime | None
    ) -> tuple[str, ...]:
        settings = self._services.settings
        plan = sealed.plan.model_copy(update={"launch": launch or sealed.plan.launch})
        fetcher = Fetcher.of(settings)
        checked = check_plan(plan, fetcher, dry_run=not dry_run_done)
        return too_small_to_confirm(checked.histories, sealed.method)


def _sources_to_try(start: Start) -> list[str]:
    if start.plan is None or start.checked:
        return []
    return [start.plan.plan.source_of(metric) for metric in start.plan.plan.metrics]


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

"""What `check` finds in a plan."""

from typing import Any

from impact_review.client.amending import as_pinned
from impact_review.client.records import Records
from impact_review.evidence.daily import Daily
from impact_review.measurement.advice import Advice, advise
from impact_review.measurement.check import check_plan, related_decisions
from impact_review.measurement.fetch import Fetcher
from impact_review.review.bounded import bounded
from impact_review.review.metric import Metric
from impact_review.review.plan import Plan
from impact_review.review.seal import CURRENT_METHOD, SealedPlan


def check(records: Records, plan: Plan, *, offline: bool, rehearsals: bool) -> dict[str, Any]:
    settings = records.settings
    pinned = records.find(plan.id)
    plan = as_pinned(plan, pinned.plan, settings) if pinned else settings.fill_in(plan)
    fetcher = Fetcher.of(settings)
    checked = check_plan(plan, fetcher, dry_run=not offline)
    related, doubts = related_decisions(records.ledger, plan, rehearsals=rehearsals)
    method = pinned.sealed.method if pinned else CURRENT_METHOD
    histories = {each.metric.name: each for each in checked.histories}
    # The seal covers the sources' names, which an offline check may have no way to know.
    sealable = not offline or all(metric.source or plan.source for metric in plan.metrics)
    return {
        "id": plan.id,
        "seal": SealedPlan.of(plan, method).seal if sealable else None,
        "warnings": [*checked.warnings, *doubts],
        "related": [each.model_dump() for each in related],
        "metrics": [
            _advice(plan, metric, histories.get(metric.name), method).model_dump(mode="json")
            for metric in plan.metrics
        ],
    }


def _advice(plan: Plan, metric: Metric, history: Daily | None, method: str) -> Advice:
    def without_its_history(cause: str) -> Advice:
        said = (f"Its history could not be analysed. {cause}",)
        return advise(plan, metric, None, method).model_copy(update={"advice": said})

    return bounded(lambda: advise(plan, metric, history, method), without_its_history)

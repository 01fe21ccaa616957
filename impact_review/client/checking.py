"""What `check` finds in a plan."""

from typing import Any

from impact_review.bounded import bounded
from impact_review.client.amending import as_pinned
from impact_review.client.records import Records
from impact_review.errors import ImpactReviewError
from impact_review.evidence.rows.daily import Daily
from impact_review.measurement.advice import Advice, advise
from impact_review.measurement.check import check_plan, history_of, related_decisions
from impact_review.measurement.doubts import doubts_about
from impact_review.measurement.fetch import Fetcher
from impact_review.review.amendments import differences, next_version, sql_diff
from impact_review.review.methods import CURRENT_METHOD
from impact_review.review.metric import Metric
from impact_review.review.plan import Plan
from impact_review.review.seal import SealedPlan
from impact_review.review.state import Review
from impact_review.review.wording.figures import describe_target
from impact_review.review_files.load import ReviewLoader
from impact_review.settings import Settings
from impact_review.text.english import listed


def check(records: Records, plan: Plan, *, offline: bool, rehearsals: bool) -> dict[str, Any]:
    settings = records.settings
    pinned = records.find(plan.id)
    plan = as_pinned(plan, pinned.plan, settings) if pinned else settings.fill_in(plan)
    fetcher = Fetcher.of(settings)
    launch = pinned.launch if pinned and plan.launch_when else plan.launch
    checked = check_plan(plan.model_copy(update={"launch": launch}), fetcher, dry_run=not offline)
    related, doubts = related_decisions(records.ledger, plan, rehearsals=rehearsals)
    method = pinned.sealed.method if pinned else CURRENT_METHOD
    histories = {each.metric.name: each for each in checked.histories}
    # The seal covers the sources' names, which an offline check may have no way to know.
    sealable = not offline or all(metric.source or plan.source for metric in plan.queried)
    return {
        "id": plan.id,
        "seal": SealedPlan.of(plan, method).seal if sealable else None,
        "warnings": [*checked.warnings, *doubts, *(_drift(pinned, plan) if sealable else ())],
        "related": [each.model_dump() for each in related],
        "metrics": [
            _advice(plan, metric, histories.get(metric.name), method).model_dump(mode="json")
            for metric in plan.metrics
        ],
    }


def _drift(pinned: Review | None, plan: Plan) -> list[str]:
    if pinned is None or pinned.ending:
        return []
    was, now = pinned.plan, next_version(pinned, plan).plan
    if not (changes := differences(was, now)):
        return []
    text = (
        f"It differs from the pinned plan, which still stands: {listed(changes, most=12)}. "
        "Undo the change, or record it with `amend`."
    )
    return ["\n".join([text, *sql_diff(was, now)])]


def describe_library(settings: Settings, *, with_history: bool) -> list[dict[str, Any]]:
    loader = ReviewLoader(settings)
    return [_described(loader, name, settings, with_history) for name in loader.library.files]


def _described(
    loader: ReviewLoader, name: str, settings: Settings, with_history: bool
) -> dict[str, Any]:
    try:
        metric = loader.metric(name)
        advice = _check_metric(settings, metric).model_dump(mode="json") if with_history else {}
    except ImpactReviewError as error:
        return {"name": name, "ok": False, "problem": str(error)}
    return advice | {
        "name": name,
        "ok": True,
        "title": metric.label,
        "kind": metric.kind,
        "target": describe_target(metric),
        "description": str(loader.library.keys_of(name).get("description", "")).strip(),
        "default": name in settings.default_guardrails,
    }


def _check_metric(settings: Settings, metric: Metric) -> Advice:
    """A library metric, as if it were launched today."""
    # Not validated, as a plan needs a goal and this may have none.
    alone = Plan.model_construct(id="", title="", hypothesis="", owner="", metrics=(metric,))
    plan = settings.fill_in(alone)
    history = None if metric.manual else history_of(plan, metric, Fetcher.of(settings))
    if history and history.receipt.failure:
        raise ImpactReviewError(history.receipt.failure)
    if history and (doubts := [it for it in doubts_about(history) if it.voids_the_verdict]):
        raise ImpactReviewError(f"{metric.name}: {doubts[0].text} {doubts[0].fix}")
    return _advice(plan, metric, history, CURRENT_METHOD)


def _advice(plan: Plan, metric: Metric, history: Daily | None, method: str) -> Advice:
    def without_its_history(cause: str) -> Advice:
        said = (f"Its history could not be analysed. {cause}",)
        return advise(plan, metric, None, method).model_copy(update={"advice": said})

    return bounded(lambda: advise(plan, metric, history, method), without_its_history)

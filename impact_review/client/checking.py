"""What `check` finds in a plan."""

from typing import Any

from impact_review.bounded import bounded
from impact_review.client.amending import as_pinned
from impact_review.client.records import Records
from impact_review.errors import ImpactReviewError
from impact_review.evidence.rows.daily import Daily
from impact_review.measurement.advice import Advice, advise
from impact_review.measurement.check import (
    about_its_ramp,
    check_plan,
    history_of,
    related_decisions,
)
from impact_review.measurement.check_tables import check_tables
from impact_review.measurement.doubts import doubts_about
from impact_review.measurement.fetch import Fetcher
from impact_review.measurement.history import where_the_data_ends, without_unloaded_days
from impact_review.review.amendments import differences, next_version, sql_diff
from impact_review.review.methods import CURRENT_METHOD
from impact_review.review.metric import Metric
from impact_review.review.plan import Plan
from impact_review.review.seal import SealedPlan, as_read_by
from impact_review.review.state import Review
from impact_review.review.wording.figures import describe_target
from impact_review.review_files.load import ReviewLoader
from impact_review.settings import Settings
from impact_review.text.english import capitalised, listed


def check(records: Records, plan: Plan, *, offline: bool, rehearsals: bool) -> dict[str, Any]:
    settings = records.settings
    pinned = records.find(plan.id)
    method = pinned.sealed.method if pinned else CURRENT_METHOD
    plan = as_pinned(plan, pinned.plan, settings) if pinned else settings.fill_in(plan)
    plan = as_read_by(method, plan)
    fetcher = Fetcher.of(settings)
    launch = pinned.launch if pinned and plan.launch_query else plan.launch
    launched = plan.model_copy(update={"launch": launch})
    was = pinned.plan if pinned else None
    checked = check_plan(launched, fetcher, dry_run=not offline, method=method, pinned=was)
    related, doubts = related_decisions(records.ledger, plan, rehearsals=rehearsals)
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
        metric, advice = loader.metric(name), {}
        if with_history:
            unfilled = loader.library.unfilled_parameters(name)
            advice = _passed_over(unfilled) if unfilled else _check_metric(settings, metric)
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


def _passed_over(unfilled: list[str]) -> dict[str, Any]:
    said = (
        f"It was not run, as each review gives its own {listed(f':{it}' for it in unfilled)}. "
        f"To give a default, add `params: {{{unfilled[0]}: VALUE}}` to the metric's file."
    )
    return {"advice": [said]}


def _check_metric(settings: Settings, metric: Metric) -> dict[str, Any]:
    """A library metric, as if it were launched today."""
    # Not validated, as a plan needs a goal and this may have none.
    alone = Plan.model_construct(id="", title="", hypothesis="", owner="", metrics=(metric,))
    plan = settings.fill_in(alone)
    notes = check_tables(plan, Fetcher.of(settings))
    history = None if metric.manual else history_of(plan, metric, Fetcher.of(settings))
    if history and history.receipt.failure:
        raise ImpactReviewError(history.receipt.failure)
    if history and (doubts := [it for it in doubts_about(history) if it.voids_the_verdict]):
        raise ImpactReviewError(f"{metric.name}: {doubts[0].text} {doubts[0].fix}")
    history = history and without_unloaded_days(history)
    advice = _advice(plan, metric, history, CURRENT_METHOD).model_dump(mode="json")
    if history and (ends := where_the_data_ends(history)):
        advice["advice"].insert(0, capitalised(ends))
    advice["advice"] += notes
    return advice


def _advice(plan: Plan, metric: Metric, history: Daily | None, method: str) -> Advice:
    def without_its_history(cause: str) -> Advice:
        said = (f"Its history could not be analysed. {cause}",)
        return advise(plan, metric, None, method).model_copy(update={"advice": said})

    found = bounded(lambda: advise(plan, metric, history, method), without_its_history)
    if not metric.ramp_days:
        return found
    ramp = capitalised(about_its_ramp(metric))
    said = (ramp,) if metric.ramp_days == "all" else (ramp, *found.advice)
    return found.model_copy(update={"advice": said})

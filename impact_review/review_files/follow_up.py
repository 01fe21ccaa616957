"""Drafts the review that follows a decision."""

import re
from typing import Any

from ruamel.yaml.scalarstring import LiteralScalarString

from impact_review.errors import ImpactReviewError
from impact_review.ledger.store import Ledger
from impact_review.review.clock import rehearsed_id
from impact_review.review.metric import Metric
from impact_review.review.plan import Plan
from impact_review.review.reports.summarising import summarise
from impact_review.review.state import Review
from impact_review.review.wording.status import in_a_sentence
from impact_review.review_files.document import read_document
from impact_review.review_files.load import ReviewLoader
from impact_review.review_files.writing import as_yaml, metric_keys, own_metrics, written

_OPENING = """\
# A draft. Reword the hypothesis, and write each goal's `to`: `check` refuses it without one.
# Each `from` is what the last brief observed.
"""
_OPENING_WITH_NO_GOAL = "# A draft. Reword the hypothesis, and check each guardrail's limit.\n"
# What belonged to that one launch is left behind.
_NOT_CARRIED = {
    "id",
    "launch",
    "pilot",
    "exclude_days",
    "questions",
    "metrics",
    "follows",
    "launch_when",
    "experiment",
    "default_guardrails",
}


def draft_follow_up(ledger: Ledger, review: Review) -> tuple[str, str]:
    """Its id, and the text of its review file. Each goal's target is left to be written."""
    keys, plan, observed = _carried(ledger, review), review.plan, _observed(review)
    keys["metrics"] = [_metric(each, observed.get(each.name)) for each in own_metrics(plan)]
    return keys["id"], (_OPENING if plan.has_goal else _OPENING_WITH_NO_GOAL) + as_yaml(keys)


def follow_up_plan(ledger: Ledger, review: Review, loader: ReviewLoader) -> Plan:
    """For a form to start from. It keeps the targets and the experiment."""
    keys, plan = _carried(ledger, review), review.plan
    keys |= {"reviewers": list(review.reviewers), "escalate_to": review.escalate_to}
    keys["metrics"] = [_aimed_as_before(each, loader) for each in own_metrics(plan)]
    if plan.experiment:
        keys["experiment"] = plan.experiment.model_dump(mode="json", exclude_defaults=True)
    document = read_document(as_yaml({key: it for key, it in keys.items() if it is not None}))
    if (loaded := loader.expand(document, loader.library.folder)) is None:
        causes = " ".join(each.text for each in document.problems)
        raise ImpactReviewError(f"The earlier plan no longer loads. Ask an analyst. {causes}")
    return loaded.plan


def _aimed_as_before(metric: Metric, loader: ReviewLoader) -> dict[str, Any]:
    keys = metric_keys(metric)
    if metric.use not in loader.library.files:
        keys.pop("use", None)
    # What was assumed before the last launch no longer holds.
    keys.get("expect", {}).pop("from", None)
    return keys


def _carried(ledger: Ledger, review: Review) -> dict[str, Any]:
    if review.debrief:
        raise ImpactReviewError(
            f"{review.id} is a debrief, with no metrics. Write another debrief."
        )
    if review.ending is None:
        raise ImpactReviewError(f"{review.id} is still open. Decide it first.")
    plan, next_step = review.plan, review.decision and review.decision.next
    earlier = in_a_sentence(summarise(review, review.ending.at), whole=True)
    return {
        "id": _unused_id(ledger, review),
        "follows": review.id,
        **plan.model_dump(mode="json", exclude=_NOT_CARRIED, exclude_defaults=True),
        "hypothesis": LiteralScalarString(f"{next_step or plan.hypothesis}\n\n{earlier}\n"),
        "owner": review.owner,
        **({} if plan.default_guardrails else {"default_guardrails": False}),
    }


def _observed(review: Review) -> dict[str, float | None]:
    """Only for metrics whose present definition is the one that was read."""
    if (briefed := review.current_brief) is None:
        return {}
    amended = review.redefined_since(briefed)
    # In an experiment the figure is for each exposed unit, which the next review's may not be.
    unlike = {*amended, *(each.name for each in review.plan.metrics if each.is_in_an_experiment)}
    return {it.name: it.observed.value for it in briefed.brief.metrics if it.name not in unlike}


def _unused_id(ledger: Ledger, review: Review) -> str:
    stem, number = rehearsed_id(review.id), 2
    if versioned := re.fullmatch(r"(.+)-v(\d{1,6})", stem):
        stem, number = versioned[1], int(versioned[2]) + 1
    while ledger.find(f"{stem[:90]}-v{number}"):
        number += 1
    return f"{stem[:90]}-v{number}"


def _metric(metric: Metric, observed: float | None) -> dict[str, Any]:
    level = None if observed is None else _rounded(observed)
    goal = {"expect": {"from": written(metric, level), "to": None}} if metric.expect else {}
    return metric_keys(metric) | goal


def _rounded(observed: float) -> float:
    """To four digits, except that a share just under 100% must not become 100%."""
    rounded = float(f"{observed:.4g}")
    return observed if rounded == 1 else rounded

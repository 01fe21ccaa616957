"""A pinned plan as a review file."""

import io
from contextlib import suppress
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.comments import TaggedScalar
from ruamel.yaml.scalarstring import LiteralScalarString

from impact_review.errors import ImpactReviewError
from impact_review.review.amendments import is_same_measure
from impact_review.review.metric import OF_A_MEASURE, WHERE_SQL_CAME_FROM, Metric
from impact_review.review.plan import Plan
from impact_review.review.state import Review
from impact_review.review.targets import Expectation, Guardrail, Movement
from impact_review.review_files.document import read_document
from impact_review.review_files.load import ReviewLoader
from impact_review.settings import Settings


def review_file(review: Review, settings: Settings) -> str:
    """A metric that still matches the library is written as `use: NAME`."""
    if review.debrief:
        raise ImpactReviewError(f"{review.id} is a debrief, which has no file. Use `show`.")
    plan, loader = review.plan, ReviewLoader(settings)
    keys = plan.model_dump(mode="json", exclude={"metrics"}, exclude_defaults=True)
    if added := [each.use for each in plan.metrics if each.name in plan.added_by_default]:
        keys["default_guardrails"] = added
    return as_yaml(keys | {"metrics": [_as_pinned(it, plan, loader) for it in own_metrics(plan)]})


def _as_pinned(metric: Metric, plan: Plan, loader: ReviewLoader) -> dict[str, Any]:
    """A measure is written as its SQL if the tables or the library would now give another."""
    keys = _overrides(metric, loader)
    if metric.measure is None:
        return keys
    as_read = read_document(as_yaml({"metrics": [keys]})).data["metrics"][0]
    with suppress(ImpactReviewError):
        if is_same_measure(loader.metric_of(as_read, plan.experiment), metric):
            return keys
    use = metric.use if metric.use in loader.library.files else None
    return metric_keys(metric.model_copy(update=dict.fromkeys(OF_A_MEASURE) | {"use": use}))


def own_metrics(plan: Plan) -> list[Metric]:
    return [each for each in plan.metrics if each.name not in plan.added_by_default]


def as_yaml(keys: dict[str, Any]) -> str:
    page, yaml = io.StringIO(), YAML()
    yaml.indent(sequence=4, offset=2)
    yaml.dump(keys, page)
    return page.getvalue()


def metric_keys(metric: Metric) -> dict[str, Any]:
    supplied = metric.origin.supplied if metric.origin else ()
    apart = {"sql", "expect", "guardrail", "origin", *supplied}
    keys = metric.model_dump(mode="json", exclude_defaults=True, exclude=apart)
    for name, target in (("expect", metric.expect), ("guardrail", metric.guardrail)):
        if target:
            keys[name] = _target(metric, target)
    if metric.manual or metric.measure:
        return keys
    return keys | {"sql": LiteralScalarString(f"{metric.sql}\n")}


def written(metric: Metric, value: Movement | float | None) -> str | float | None:
    """As the review file spells it."""
    is_share = metric.kind == "share" and value is not True
    if isinstance(value, Movement):
        if value.relative:
            return f"{value.amount * 100:.12g}%{' relative' if is_share else ''}"
        return f"{value.amount * 100:.12g}pp" if is_share else value.amount
    return f"{value * 100:.12g}%" if is_share and value is not None else value


def _target(metric: Metric, target: Expectation | Guardrail) -> dict[str, Any]:
    given = zip(target.written_keys(), dict(target).values(), strict=True)
    return {key: written(metric, it) for key, it in given if it is not None and it is not False}


def _overrides(metric: Metric, loader: ReviewLoader) -> dict[str, Any]:
    keys = metric_keys(metric)
    try:
        inherited = metric_keys(loader.metric(metric.use)) if metric.use else {}
    except ImpactReviewError:
        return {key: it for key, it in keys.items() if key != "use"}
    # Override each key that the library gained after pinning, unless another key replaces it.
    replaced = {
        "sql",
        "manual",
        *WHERE_SQL_CAME_FROM,
        *(("expect", "guardrail") if metric.target else ()),
    }
    keys |= metric.model_dump(mode="json", include=inherited.keys() - keys.keys() - replaced)
    if keys.get("sql") != inherited.get("sql"):
        inherited.pop("ramp_days", None)  # It may come with the dbt metric that this replaces.
    return {
        key: TaggedScalar("null", tag="tag:yaml.org,2002:null") if it is None else it
        for key, it in keys.items()
        if key == "use" or inherited.get(key) != it
    }

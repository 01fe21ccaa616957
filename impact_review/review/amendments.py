"""How one version of a plan differs from another."""

from collections.abc import Iterator
from difflib import unified_diff

from impact_review.review.metric import WHERE_SQL_CAME_FROM, Metric
from impact_review.review.plan import Plan
from impact_review.review.seal import SealedPlan
from impact_review.review.state import Review
from impact_review.review.wording.figures import describe_target
from impact_review.text.english import shortened

_TOO_LONG_TO_QUOTE = {"hypothesis", "questions", "links", "sql", "freshness", "launch_when"}


def next_version(review: Review, plan: Plan) -> SealedPlan:
    """An amendment keeps the review's id and method, and cannot move a recorded launch."""
    launch = review.plan.launch if review.confirmed_launch else plan.launch or review.plan.launch
    kept = plan.model_copy(update={"id": review.id, "launch": launch})
    if kept.holidays == review.plan.holidays:
        kept = kept.with_holiday_dates(review.plan.holiday_dates)
    return SealedPlan.of(kept, review.sealed.method)


def differences(old: Plan, new: Plan) -> list[str]:
    was, now = ({metric.name: metric for metric in plan.metrics} for plan in (old, new))
    found = [f"{metric.label} was removed" for name, metric in was.items() if name not in now]
    for name, metric in now.items():
        found += (
            _metric_differences(was[name], metric) if name in was else [f"{metric.label} was added"]
        )
    if old.primary.name != new.primary.name:
        found.append(f"the primary goal became {new.primary.label}")
    return [*found, *_changed_keys(old, new, skip={"metrics", "source", "default_guardrails"})]


def sql_diff(old: Plan, new: Plan) -> list[str]:
    now = {metric.name: metric.sql for metric in new.metrics}
    return [
        line
        for metric in old.metrics
        for line in unified_diff(
            metric.sql.splitlines(),
            now.get(metric.name, metric.sql).splitlines(),
            f"{metric.name}, pinned",
            f"{metric.name}, amended",
            lineterm="",
        )
    ]


def altered_metrics(original: Plan, current: Plan) -> list[Metric]:
    """The original's metrics that the current plan would not read, or judge, the same way."""
    targets = {metric.name: metric.target for metric in current.metrics}
    return [
        metric
        for metric in original.metrics
        if original.definition_of(metric.name) != current.definition_of(metric.name)
        or metric.target != targets[metric.name]
    ]


def _metric_differences(old: Metric, new: Metric) -> Iterator[str]:
    if old.target != new.target:
        yield f'{new.label} went from "{describe_target(old)}" to "{describe_target(new)}"'
    for change in _changed_keys(old, new, skip={"expect", "guardrail", *WHERE_SQL_CAME_FROM}):
        yield f"for {new.label}, {change}"


def _changed_keys(old: Plan | Metric, new: Plan | Metric, skip: set[str]) -> Iterator[str]:
    was, now = (each.model_dump(mode="json", exclude=skip) for each in (old, new))
    for key in (key for key in now if was[key] != now[key]):
        if key in _TOO_LONG_TO_QUOTE:
            yield f"the {'SQL' if key == 'sql' else key} changed"
        else:
            yield f"{key} went from {_quoted(was[key])} to {_quoted(now[key])}"


def _quoted(value: object) -> str:
    return "none" if value in (None, [], {}) else shortened(str(value), 60)


def target_of(review: Review, metric: Metric) -> str:
    """In words, with the one first pinned if it has been changed."""
    now = describe_target(metric)
    first = [
        describe_target(each) for each in review.pin.plan.plan.metrics if each.name == metric.name
    ]
    return f"{now} (first pinned: {first[0]})" if first and first[0] != now else now

"""How one version of a plan differs from another."""

import hashlib
from collections.abc import Iterator
from difflib import unified_diff

from impact_review.review.events import Amended
from impact_review.review.metric import WHERE_SQL_CAME_FROM, Metric
from impact_review.review.plan import Plan
from impact_review.review.seal import SealedPlan, canonical_json
from impact_review.review.state import Review
from impact_review.review.wording.figures import describe_target
from impact_review.text.english import shortened

_TOO_LONG_TO_QUOTE = {"hypothesis", "questions", "links", "sql", "freshness", "launch_when"}
# The metrics are compared one by one, and they show any change in the other two.
_SHOWN_BY_THE_METRICS = {"metrics", "source", "default_guardrails"}
_ABSENT = object()

# Where in a plan a value is, such as ("metrics", "invites", "sql").
Place = tuple[str, ...]


def next_version(review: Review, plan: Plan) -> SealedPlan:
    """An amendment keeps the review's id and method, and cannot move a recorded launch."""
    launch = review.plan.launch if review.confirmed_launch else plan.launch or review.plan.launch
    kept = plan.model_copy(update={"id": review.id, "launch": launch})
    if kept.holidays == review.plan.holidays:
        kept = kept.with_holiday_dates(review.plan.holiday_dates)
    return SealedPlan.of(kept, review.sealed.method)


def with_pinned_sql(plan: Plan, pinned: Plan) -> Plan:
    """A measure that has not changed keeps its SQL, however a later release would write it."""
    was = {metric.name: metric for metric in pinned.metrics}
    tests = {it and (it.flag, it.within) for it in (plan.experiment, pinned.experiment)}

    def kept(metric: Metric) -> Metric:
        old, has_another_test = was.get(metric.name), metric.is_in_an_experiment and len(tests) > 1
        if not (old and old.origin and is_same_measure(old, metric)) or has_another_test:
            return metric
        written = (key for key in old.origin.supplied if key != "control")
        return metric.model_copy(update={key: getattr(old, key) for key in written})

    return plan.model_copy(update={"metrics": tuple(map(kept, plan.metrics))})


def is_same_measure(first: Metric, second: Metric) -> bool:
    """Whether their SQL was made from the same, but for the experiment's own keys."""

    def inputs(metric: Metric) -> object:
        if not (metric.origin and metric.compiled):
            return None
        segments = metric.compiled.segment_by, metric.launched_in, set(metric.compiled.breakdowns)
        return metric.measure, metric.origin.model_dump(), segments, metric.is_in_an_experiment

    return inputs(first) == inputs(second)


def version_of(sealed: SealedPlan) -> str:
    """Unlike the seal, it covers the unsealed keys too, such as the people."""
    return hashlib.sha256(canonical_json([sealed.text, sealed.details]).encode()).hexdigest()[:12]


def undone_by(review: Review, plan: Plan) -> dict[Place, Amended]:
    """Each value that this plan puts back as it once was, with the amendment that changed it."""
    changing = _places_that_differ(review.plan, plan)
    undone = {}
    for before, amended in zip(review.versions, review.all(Amended), strict=False):
        as_before = changing - _places_that_differ(before.plan, plan)
        for place in as_before & _places_that_differ(before.plan, amended.plan.plan):
            undone[place] = amended
    return undone


def likely_base(review: Review, plan: Plan, by: str) -> SealedPlan:
    """A file does not say which plan it was copied from.

    One that has a change of its own, and lacks another person's, is taken for an older copy.
    One that only takes changes back can have no other purpose.
    """
    undone = undone_by(review, plan)
    lacked = [each.sequence for each in undone.values() if each.by.lower() != by.lower()]
    if lacked and _places_that_differ(review.plan, plan) - undone.keys():
        return review.up_to(min(lacked) - 1).sealed
    return review.sealed


def _places_that_differ(old: Plan, new: Plan) -> set[Place]:
    was, now = _by_place(old), _by_place(new)
    return {it for it in was | now if was.get(it, _ABSENT) != now.get(it, _ABSENT)}


def _by_place(plan: Plan) -> dict[Place, object]:
    """Each item of a list has its own, as two people may each add a reviewer."""
    values: dict[Place, object] = {}
    for key, value in plan.model_dump(mode="json", exclude=_SHOWN_BY_THE_METRICS).items():
        if isinstance(value, list):
            values |= {(key, canonical_json(item)): item for item in value}
        elif isinstance(value, dict):
            values |= {(key, name): item for name, item in value.items()}
        elif value is not None:
            values[(key,)] = value
    for metric in plan.metrics:
        keys = metric.model_dump(mode="json", exclude={*WHERE_SQL_CAME_FROM})
        values |= {("metrics", metric.name, key): value for key, value in keys.items()}
    return values


def differences(old: Plan, new: Plan) -> list[str]:
    was, now = ({metric.name: metric for metric in plan.metrics} for plan in (old, new))
    found = [f"{metric.label} was removed" for name, metric in was.items() if name not in now]
    for name, metric in now.items():
        found += (
            _metric_differences(was[name], metric) if name in was else [f"{metric.label} was added"]
        )
    if new.has_goal and old.primary.name != new.primary.name:
        found.append(f"the primary goal became {new.primary.label}")
    return [*found, *_changed_keys(old, new, skip=_SHOWN_BY_THE_METRICS)]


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
    skipped = {"expect", "guardrail", "compiled", *WHERE_SQL_CAME_FROM}
    for change in _changed_keys(old, new, skip=skipped):
        yield f"for {new.label}, {change}"
    if old.compiled != new.compiled and old.sql == new.sql:
        yield f"for {new.label}, the breakdowns changed"


def _changed_keys(old: Plan | Metric, new: Plan | Metric, skip: set[str]) -> Iterator[str]:
    was, now = (each.model_dump(mode="json", exclude=skip) for each in (old, new))
    for key in (key for key in now if was[key] != now[key]):
        if key in _TOO_LONG_TO_QUOTE:
            yield f"the {'SQL' if key == 'sql' else key} changed"
        else:
            yield f"{key} went from {_quoted(was[key])} to {_quoted(now[key])}"


def _quoted(value: object) -> str:
    if value in (None, [], {}):
        return "none"
    if isinstance(value, list):
        return f"[{shortened(', '.join(map(str, value)), 200)}]"
    return shortened(str(value), 60)


def target_of(review: Review, metric: Metric) -> str:
    """In words, with the one first pinned if it has been changed."""
    now = describe_target(metric)
    first = [
        describe_target(each) for each in review.pin.plan.plan.metrics if each.name == metric.name
    ]
    return f"{now} (first pinned: {first[0]})" if first and first[0] != now else now

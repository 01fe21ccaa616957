"""What a person reads before they pin a draft."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime

from impact_review.client.records import Records
from impact_review.errors import ImpactReviewError
from impact_review.frontends.new_review.outlook import Outlooks
from impact_review.measurement.check import check_plan, first_day_to_decide, related_decisions
from impact_review.measurement.fetch import Fetcher
from impact_review.queries.numbers import quoted
from impact_review.review.calendar import days_over, planned_launch
from impact_review.review.methods import CURRENT_METHOD
from impact_review.review.metric import Metric, name_meant_by
from impact_review.review.plan import Plan
from impact_review.review.requests.forms import MistakesError
from impact_review.review.wording.figures import percent
from impact_review.review.wording.view import Section
from impact_review.text.english import capitalised, counted, listed

_UNPINNED = "Nothing is pinned yet. Pin it as it is, or change an answer to check again."
_TOO_LATE = (
    "The launch has passed. The baseline is from before it, and each brief will say that the "
    "expectation was written down afterwards."
)
_NOTICED = "Nobody needs to mark the launch: the flag's first exposure does that."
_FROM_NOW = "The launch is now, so anyone who was exposed to the flag earlier is left out."


def preview(
    records: Records, plan: Plan, variants: Sequence[str], now: bool, other_designs: Sequence[str]
) -> list[Section]:
    """`variants` are those that its flag has had so far, and `now` says that it launches now."""
    plan = records.settings.fill_in(_without_lines(plan))
    with placed_on_the_form(plan):
        checked = check_plan(plan, Fetcher.of(records.settings), dry_run=True)
    outlooks = Outlooks(plan, checked.histories, CURRENT_METHOD)
    outlooks.require_possible_targets()
    related, doubts = related_decisions(records.ledger, plan)
    warnings = [*_too_late(plan, is_live=bool(variants) and not now), *doubts]
    steps = [_FROM_NOW if now else _NOTICED] if plan.experiment else []
    days = listed(map(str, plan.checkpoints))
    steps += [f"Briefs come on days {days}. Then {plan.owner} decides.", _UNPINNED]
    earlier = [f"{each.title}: {each.text}" for each in related]
    return [
        *outlooks.answer(other_designs),
        *warnings_in([*warnings, *checked.warnings], plan),
        Section("What will be compared", _comparisons(plan, variants)),
        *outlooks.details(),
        Section("Earlier decisions", earlier or ["None is related."]),
        Section("Next", steps),
    ]


def _too_late(plan: Plan, *, is_live: bool) -> list[str]:
    launch, now = planned_launch(plan), datetime.now(UTC)
    if not (launch and launch < now):
        return [_TOO_LATE] if is_live else []
    over = days_over(plan, launch, now)
    if over < plan.checkpoints[0]:
        return [_TOO_LATE]
    return [f"{_TOO_LATE} It was {counted(over, 'day')} ago, so a brief comes at once."]


@contextmanager
def placed_on_the_form(plan: Plan) -> Iterator[None]:
    """Around a check of the plan."""
    try:
        yield
    except ImpactReviewError as error:
        mistakes: dict[str, str] = {}
        for question, text in (_placed(each, plan) for each in str(error).splitlines()):
            mistakes[question] = f"{mistakes.get(question, '')} {text}".strip()
        raise MistakesError(mistakes) from None


def warnings_in(findings: Sequence[str], plan: Plan) -> list[Section]:
    return [Section("Warning", [_placed(each, plan)[1]]) for each in findings]


def _without_lines(plan: Plan) -> Plan:
    """A note on a metric's event then names no file. A mistake in the tables still does."""

    def bare(metric: Metric) -> Metric:
        if metric.origin is None:
            return metric
        lines = {key: it for key, it in metric.origin.lines.items() if key != "measure"}
        return metric.model_copy(
            update={"origin": metric.origin.model_copy(update={"lines": lines})}
        )

    return plan.model_copy(update={"metrics": tuple(map(bare, plan.metrics))})


def _placed(finding: str, plan: Plan) -> tuple[str, str]:
    """A finding opens with the key that it is about. A form has a question and a title instead."""
    key, _, text = finding.partition(": ")
    tables = {name for each in plan.metrics if each.origin for name in each.origin.tables}
    if text.partition(" ")[0] in tables:
        text = f"the table {text}"
    if key == "experiment":
        return "flag", capitalised(text)
    if key == "checkpoints":
        return "last_day", f"That is too soon. Give day {first_day_to_decide(plan)} or later."
    for metric in plan.metrics:
        if metric.name == key:
            return "" if metric.use else "event", f"{metric.label}: {text}"
    return "", finding


def _comparisons(plan: Plan, variants: Sequence[str]) -> list[str]:
    titles: dict[str, list[str]] = {}
    for metric in plan.metrics:
        titles.setdefault(_comparison(metric, plan, variants), []).append(metric.label)
    lines = [f"{listed(each, most=len(each))}: {text}" for text, each in titles.items()]
    return lines if plan.has_goal else [*lines, "There is no goal: the review looks only for harm."]


def _comparison(metric: Metric, plan: Plan, variants: Sequence[str]) -> str:
    if metric.is_in_an_experiment:
        return _by_variant(metric, plan, variants)
    there = listed(map(quoted, metric.launched_in))
    if metric.is_running:
        among = f"in {there} " if there else ""
        against = ", against the target" if metric.expect else ""
        return f"of all {among}who are active after the launch, the share who use it{against}."
    if there:
        return (
            f"{there} after the launch, against what its own past and the other segments predict."
        )
    if metric.control:
        return f"those who get the launch, against {quoted(metric.control.variant)}, who do not."
    if metric.manual:
        return "a figure that a person enters after the launch, against one from before it."
    said = "the days after the launch, against what the days before it predict."
    if plan.experiment:
        return f"{said} This covers everyone, and is not split by variant."
    if any(each.compiled and each.launched_in for each in plan.metrics):
        return f"{said} This covers everyone, and is not split by segment."
    return said


def _by_variant(metric: Metric, plan: Plan, seen: Sequence[str]) -> str:
    experiment, measure = plan.experiment, metric.measure
    assert experiment
    assert measure
    flag = name_meant_by(experiment.flag, plan.params)
    split, control = experiment.split, experiment.control
    if isinstance(split, dict):
        seen = list(split)
        parts = f"The split is {listed(f'{name} {percent(it)}' for name, it in split.items())}."
    else:
        parts = "The split is equal." if split == "equal" else "The split may change over time."
    arms = listed(quoted(it) for it in seen if it.casefold() != control.casefold())
    figure = "the share who do it" if metric.kind == "share" else "the total for each person"
    window = counted(metric.matures_after, "day")
    return (
        f"{arms or 'every other variant'} against {quoted(control)} of the flag {quoted(flag)}, on "
        f"{figure} within {window} of their first exposure. {parts}"
    )

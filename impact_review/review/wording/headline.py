"""A brief's first lines: what happened, how sure that is, and what it cost."""

from collections.abc import Sequence

from impact_review.review.brief import MetricResult
from impact_review.review.wording.figures import Scale, bad_day, first_target
from impact_review.review.wording.verdicts import (
    NAMES,
    figure,
    figures,
    how_often_by_chance,
    title,
    verdict_name,
)
from impact_review.text.english import MOVEMENTS, counted, listed

_MOST_IN_A_HEADLINE = 2
_GUARDRAIL_ALARMS = {
    "missed": NAMES["guardrail", "missed"],
    "missed_unconfirmed": NAMES["guardrail", "missed_unconfirmed"],
    "no_data": "Guardrail not checked",
}


def headline(
    results: Sequence[MetricResult], originals: Sequence[MetricResult], day: int, *, early: bool
) -> tuple[str, ...]:
    if not any(each.role == "goal" for each in results):
        guardrails = _guardrails([each for each in results if each.role == "guardrail"], early)
        return (" ".join([*guardrails, *_amended(results, originals)]),)
    primary, *others = (each for each in results if each.role == "goal")
    met = sum(each.verdict == "met" for each in others)
    other_goals = f"Other goals met: {met} of {len(others)}." if others else ""
    lines = (
        [figures(primary), *_amended(results, originals)],
        [*_certainty(primary, day, early), other_goals],
        _guardrails([each for each in results if each.role == "guardrail"], early),
    )
    return tuple(filter(None, (" ".join(filter(None, line)) for line in lines)))


def _certainty(result: MetricResult, day: int, early: bool) -> list[str]:
    if result.observed.value is None:
        return []
    name, chance = verdict_name(result, early=early), how_often_by_chance(result, day)
    improved, clear = result.moved == result.good_direction, result.moved in ("up", "down")
    if result.no_data_reason:
        return [f"{name}."]
    if not chance:
        return [f"{name}.", _why_no_range(result)]
    if result.verdict == "met" and not improved:
        but = f"though it {MOVEMENTS[result.moved]}" if clear else "but with no clear improvement"
        return [f"{name}, {but}.", chance]
    if result.verdict == "missed":
        return [f"{name}: even at best it falls short of the target.", chance]
    if result.verdict == "met":
        return [f"{name}: even at worst it reaches the target.", chance]
    if not clear:
        return [f"{name}.", chance]
    if not improved:
        return [f"{name}.", "It clearly got worse.", chance]
    enough = (
        "perhaps by less than expected"
        if result.verdict == "met_unconfirmed"
        else "perhaps not by enough"
    )
    return [f"{name}.", f"It clearly improved, but {enough}.", chance]


def _why_no_range(result: MetricResult) -> str:
    if result.manual:
        return "A person entered this figure, so chance cannot be ruled out."
    if any(each.code == "zero_tail" for each in result.doubts):
        return "Some of its days may be missing, so the change may not be real."
    if result.doubts:
        return "Its data may be wrong, as explained below."
    if result.reference is None:
        return "There is no earlier figure to compare it with."
    return "There is too little data to rule out chance."


def _guardrails(guardrails: Sequence[MetricResult], early: bool) -> list[str]:
    alarms = [each for kind in _GUARDRAIL_ALARMS for each in guardrails if each.verdict == kind]
    lapses = [
        each for each in guardrails if each not in alarms and (each.broken_at or each.worst_day)
    ]
    lapses.sort(key=lambda each: not (each.broken_at or (each.worst_day and each.worst_day.clear)))
    said = [*map(_alarm, alarms), *map(_lapse, lapses)]
    if more := len(said[_MOST_IN_A_HEADLINE:]):
        return [*said[:_MOST_IN_A_HEADLINE], f"See {counted(more, 'more guardrail')} below."]
    if said or not guardrails:
        return said
    if all(each.verdict == "met" for each in guardrails):
        return ["Guardrails held so far." if early else "Guardrails held."]
    return ["Guardrails are within their limits, not yet certain."]


def _amended(results: Sequence[MetricResult], originals: Sequence[MetricResult]) -> list[str]:
    """A target that was moved after the fact must not pass for the one that was promised."""
    now = {each.name: each for each in results}
    said = []
    for first in (each for each in originals if each.role != "watch"):
        target = first_target(first, now.get(first.name))
        if first.name not in now:
            said.append(f"{title(first)} was removed by an amendment.")
        elif target:
            said.append(f"{title(first)} was first pinned at {target}.")
    if more := len(said[_MOST_IN_A_HEADLINE:]):
        return [*said[:_MOST_IN_A_HEADLINE], f"{counted(more, 'more target')} changed."]
    return said


def _alarm(result: MetricResult) -> str:
    alarm = f"{_GUARDRAIL_ALARMS[str(result.verdict)]}: {title(result)}"
    scale, worst = Scale.of(result), result.worst_day
    earlier = f" It was broken at {listed(result.broken_at).lower()}." if result.broken_at else ""
    if result.verdict == "no_data":
        return f"{alarm} ({result.no_data_reason}).{earlier}"
    if worst and worst.clear and result.any_day:
        return f"{alarm} hit {bad_day(result)}, against a limit of {scale.target(worst.limit)}."
    peak = f" It hit {bad_day(result)}." if worst and worst.clear else ""
    against = f"{alarm} at {figure(result)}, against a limit of {scale.target(result.expected)}."
    return against if result.verdict == "missed" else against + peak + earlier


def _lapse(result: MetricResult) -> str:
    """Within its limit on average, but not throughout."""
    held = "held on average" if result.verdict == "met" else "is within its limit on average"
    figures = f"{figure(result, bare=True)}, limit {Scale.of(result).target(result.expected)}"
    buts, worst = [], result.worst_day
    if worst:
        buts.append(f"hit {bad_day(result)}" + ("" if worst.clear else " (which could be chance)"))
    if result.broken_at:
        buts.append(f"was broken at {listed(result.broken_at).lower()}")
    return f"{title(result)} {held} ({figures}), but {listed(buts)}."

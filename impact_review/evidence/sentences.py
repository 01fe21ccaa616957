"""Results in words. Plain facts come first and certainty second; nothing is recommended."""

from collections.abc import Collection, Sequence

from impact_review.review.brief import Brief, MetricResult
from impact_review.review.figures import Scale, bad_day, first_target
from impact_review.review.text.wording import MOVEMENTS, counted, listed, shortened

_MOST_IN_A_HEADLINE = 2
_LONGEST_TITLE = 80

_GUARDRAIL_ALARMS = {
    "missed": "Guardrail broken",
    "missed_unconfirmed": "Guardrail may be broken",
    "no_data": "Guardrail not checked",
}


def headline(results: Sequence[MetricResult], originals: Sequence[MetricResult] = ()) -> str:
    goals = [each for each in results if each.role == "goal"]
    sentences = [_goal(goals[0])]
    if others := goals[1:]:
        met = sum(each.verdict == "met" for each in others)
        sentences.append(f"Other goals confirmed: {met} of {len(others)}.")
    sentences += _guardrails([each for each in results if each.role == "guardrail"])
    return " ".join([*sentences, *_amended(results, originals)])


def _guardrails(guardrails: Sequence[MetricResult]) -> list[str]:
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
    sure = all(each.verdict == "met" for each in guardrails)
    return ["Guardrails held." if sure else "Guardrails look intact, unconfirmed."]


def _amended(results: Sequence[MetricResult], originals: Sequence[MetricResult]) -> list[str]:
    """A target that was moved after the fact must not pass for the one that was promised."""
    now = {each.name: each for each in results}
    said = []
    for first in (each for each in originals if each.role != "watch"):
        title, target = (
            shortened(first.title, _LONGEST_TITLE),
            first_target(first, now.get(first.name)),
        )
        if first.name not in now:
            said.append(f"{title} was removed by an amendment.")
        elif target:
            said.append(f"{title} was first pinned at {target}.")
    if more := len(said[_MOST_IN_A_HEADLINE:]):
        return [*said[:_MOST_IN_A_HEADLINE], f"{counted(more, 'more target')} changed."]
    return said


def _goal(result: MetricResult) -> str:
    title, scale = shortened(result.title, _LONGEST_TITLE), Scale.of(result)
    if result.observed.value is None:
        return f"{title}: {result.no_data_reason}."
    opening = f"{title}: {_figure(result)}{_compared(result)}"
    expected = f"the {scale.target(result.expected)} expected"
    short = "short of" if result.good_direction == "up" else "still above"
    match result.verdict:
        case "met" if result.moved in ("up", "down") and result.moved != result.good_direction:
            return f"{opening}. It {MOVEMENTS[result.moved]}, yet still meets {expected}."
        case "met" if result.moved != result.good_direction:
            return f"{opening}, meeting {expected}, but with no clear improvement."
        case "met":
            return f"{opening}, meeting {expected}."
        case "met_unconfirmed" if result.moved == result.good_direction:
            return f"{opening}, a clear improvement. Too uncertain to confirm {expected}."
        case "met_unconfirmed":
            return f"{opening}. Too uncertain to confirm {expected}."
        case "missed_unconfirmed":
            return f"{opening}, {short} {expected}, though that is unconfirmed."
        case "missed":
            return f"{opening}, {short} {expected}."
    return f"{opening}. No verdict: {result.no_data_reason}."


def _alarm(result: MetricResult) -> str:
    alarm = f"{_GUARDRAIL_ALARMS[str(result.verdict)]}: {shortened(result.title, _LONGEST_TITLE)}"
    scale, worst = Scale.of(result), result.worst_day
    earlier = f" It was broken at {listed(result.broken_at).lower()}." if result.broken_at else ""
    if result.verdict == "no_data":
        return f"{alarm} ({result.no_data_reason}).{earlier}"
    if worst and worst.clear and result.any_day:
        return f"{alarm} hit {bad_day(result)}, against a limit of {scale.target(worst.limit)}."
    peak = (
        f" It hit {bad_day(result)}."
        if worst and worst.clear and result.verdict != "missed"
        else ""
    )
    against = f"{alarm} at {_figure(result)}, against a limit of {scale.target(result.expected)}."
    return against + peak + earlier * (result.verdict != "missed")


def _lapse(result: MetricResult) -> str:
    """Within its limit on average, but not throughout."""
    held = "held on average" if result.verdict == "met" else "looks intact on average"
    figures = f"{_figure(result, bare=True)}, limit {Scale.of(result).target(result.expected)}"
    buts, worst = [], result.worst_day
    if worst:
        buts.append(f"hit {bad_day(result)}" + ("" if worst.clear else " (which could be chance)"))
    if result.broken_at:
        buts.append(f"was broken at {listed(result.broken_at).lower()}")
    return f"{shortened(result.title, _LONGEST_TITLE)} {held} ({figures}), but {listed(buts)}."


def _figure(result: MetricResult, *, bare: bool = False) -> str:
    figure = Scale.of(result).level(result.observed.value)
    # The average of daily percentiles is not the window's percentile.
    if result.kind == "level" and result.observed.days > 1 and not bare:
        return f"{figure} averaged over the days"
    return f"{figure} a day" if result.kind == "count" else figure


def _compared(result: MetricResult) -> str:
    value, words = {
        "before_after": (result.baseline.value, "before"),
        "comparison": (result.reference, "without the launch, by estimate"),
        "holdout": (result.reference, "in the holdout"),
    }[result.design]
    return "" if value is None else f" ({Scale.of(result).level(value)} {words})"


def as_first_pinned(result: MetricResult) -> str:
    """Beside an amended metric: what the original query and target give."""
    if result.observed.value is None:
        return f"{result.title}, as first pinned, has no figure: {result.no_data_reason}."
    text = f"{result.title}, as first pinned, is {_figure(result)}{_compared(result)}"
    if result.verdict in (None, "no_data"):
        return f"{text}."
    verdict = str(result.verdict).replace("_", ", ")
    return f"{text} against {Scale.of(result).target(result.expected)}: {verdict}."


def answer(result: MetricResult) -> str:
    """To an open question that names this metric."""
    scale = Scale.of(result)
    if result.observed.value is None or result.change is None:
        return f"Cannot tell: {result.no_data_reason or 'nothing to compare with'}."
    figures = f"{_figure(result)}, against {scale.level(result.reference)}"
    if result.moved == "unclear":
        return f"No clear change: {figures}."
    if result.design == "holdout":
        return f"The launch caused a {'rise' if result.moved == 'up' else 'fall'}: {figures}."
    return f"{result.title} {MOVEMENTS[result.moved]}: {figures}."


def changes_since(
    earlier: Brief, results: Sequence[MetricResult], redefined: Collection[str]
) -> tuple[str, ...]:
    before = {each.name: each for each in earlier.metrics}
    lines = []
    for result in results:
        if result.name not in before or result.observed.value is None:
            continue
        was = before[result.name].observed.value
        then = Scale.of(result).level(was)
        if was is None:
            lines.append(f"{result.title} had no figure then.")
        elif result.name in redefined:
            lines.append(
                f"{result.title} was {_figure(before[result.name])}, before it was amended."
            )
        elif then == Scale.of(result).level(result.observed.value):
            lines.append(f"{result.title} stayed at {_figure(result)}.")
        else:
            lines.append(f"{result.title} went from {then} to {_figure(result)}.")
    return tuple(lines)

"""Results in words. Plain facts come first and certainty second; nothing is recommended."""

from collections.abc import Collection, Sequence

from impact_review.review.brief import Brief, MetricResult
from impact_review.review.figures import Scale
from impact_review.review.text.wording import MOVEMENTS
from impact_review.review.verdicts import figure, verdict_name


def _compared(result: MetricResult) -> str:
    without = Scale.of(result).level(result.reference)
    return "" if result.reference is None else f" (about {without} without the launch)"


def as_first_pinned(result: MetricResult) -> str:
    """Beside an amended metric: what the original query and target give."""
    if result.observed.value is None:
        return f"{result.title}, as first pinned, has no figure: {result.no_data_reason}."
    text = f"{result.title}, as first pinned, is {figure(result)}{_compared(result)}"
    if result.verdict in (None, "no_data"):
        return f"{text}."
    target = Scale.of(result).target(result.expected)
    return f"{text} against {target}: {verdict_name(result).lower()}."


def answer(result: MetricResult) -> str:
    """To an open question that names this metric."""
    scale = Scale.of(result)
    if result.observed.value is None or result.change is None:
        return f"Cannot tell: {result.no_data_reason or 'nothing to compare with'}."
    figures = f"{figure(result)}, against {scale.level(result.reference)}"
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
                f"{result.title} was {figure(before[result.name])}, before it was amended."
            )
        elif then == Scale.of(result).level(result.observed.value):
            lines.append(f"{result.title} stayed at {figure(result)}.")
        else:
            lines.append(f"{result.title} went from {then} to {figure(result)}.")
    return tuple(lines)

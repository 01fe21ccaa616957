"""What a launch did, in a line: for lists of reviews, the totals, the report and the export."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from impact_review.review.brief import Alert, Brief, Effect, MetricResult
from impact_review.review.effects import deciding_arm, deciding_change, is_new
from impact_review.review.wording.causes import adds_up_to_a_month, mix_in_words, other_causes
from impact_review.review.wording.effects import EFFECTS
from impact_review.review.wording.figures import Scale
from impact_review.review.wording.guardrails import lapses_of
from impact_review.review.wording.sizes import Sizes, a_month, is_clear
from impact_review.review.wording.verdicts import alone, figure, has_lapsed, is_within, title
from impact_review.text.english import counted, listed, short_date, shortened

_LONGEST_VARIANT = 40
_MOST_NAMED = 3


@dataclass(frozen=True)
class Gist:
    effect: Effect
    # The primary goal or, in a review with none, the guardrail that fared worst.
    result: MetricResult
    figures: str
    # Whatever a reader must know before crediting the effect, in short sentences.
    reservations: tuple[str, ...]

    @property
    def name(self) -> str:
        return EFFECTS[self.effect]

    @property
    def text(self) -> str:
        return " ".join((f"{self.name}: {self.figures}", *self.reservations))


def figures_of(result: MetricResult, brief: Brief, alerts: Mapping[str, Alert]) -> str:
    if alerted := _alerted(result, alerts):
        return alerted
    said = f"{title(result)}{_when(brief)} {_amount(result, brief)}"
    if result.role == "guardrail" and result.effect == "worsened":
        return f"{said}, {_against_its_limit(result)}."
    return f"{said}."


def all_of(guardrails: Sequence[MetricResult], brief: Brief) -> str:
    return f"{listed(map(title, guardrails), most=_MOST_NAMED)}{_when(brief)}."


def _amount(result: MetricResult, brief: Brief) -> str:
    """Such as "+4.6 pt (+1.3 to +7.9 pt), about 250 more users a month (70 to 430)"."""
    change, sizes = deciding_change(result), Sizes.of(result)
    if result.observed.value is None:
        return f"has no figure ({result.no_data_reason})"
    if change is None or change.low is None or is_new(result):
        return _level(result)
    is_level = sizes.is_negligible(change.estimate) and not is_clear(change)
    said = "about level" if is_level else sizes.signed(sizes.estimate(change))
    if change.low != change.high:
        said += f" ({sizes.range(change)})"
    if arm := deciding_arm(result):
        said += f" in variant {shortened(arm.variant, _LONGEST_VARIANT)}"
    elif result.like_for_like:
        said += " like for like"
    if result.role == "goal" and is_clear(change) and adds_up_to_a_month(result, brief):
        return ", ".join(filter(None, (said, a_month(result))))
    return said


def _level(result: MetricResult) -> str:
    verb = "is new, at" if is_new(result) and not result.reference else "is at"
    said = f"{verb} {figure(result, bare=True)}"
    if result.expected is not None:
        bar = "target" if result.role == "goal" else "limit"
        said += f" against a {bar} of {Scale.of(result).target(result.expected)}"
    return f"{said}, and still climbing" if result.still_climbing else said


def reservations_about(result: MetricResult, brief: Brief) -> Iterator[str]:
    if result.observed.value is None:
        return
    if any(each.code == "not_launched" for each in brief.caveats):
        yield "The data had not shown the launch."
    if result.doubts:
        yield "Its data may be wrong."
    if result.manual:
        yield "A person typed the figure."
    if result.like_for_like:
        yield f"The mix changed: {mix_in_words(result.like_for_like)}."
    yield from filter(None, other_causes(result, brief, briefly=True))


def lapses(guardrails: Sequence[MetricResult]) -> Iterator[str]:
    """What an average within its limit would hide."""
    lapsed = [each for each in guardrails if is_within(each) and has_lapsed(each)]
    for each in lapsed[:_MOST_NAMED]:
        yield f"{title(each)} {listed(lapses_of(each))}."


def harms(results: Sequence[MetricResult], alerts: Mapping[str, Alert]) -> Iterator[str]:
    worsened = sorted((each for each in results if each.effect == "worsened"), key=is_within)
    for each in worsened[:_MOST_NAMED]:
        if each.role == "goal":
            yield f"{title(each)} worsened."
        else:
            yield _alerted(each, alerts) or f"{title(each)} worsened, {_against_its_limit(each)}."
    if more := len(worsened[_MOST_NAMED:]):
        yield f"{counted(more, 'more metric')} worsened."


def _alerted(result: MetricResult, alerts: Mapping[str, Alert]) -> str:
    """Where a standing alert shows a harm that the brief's figures do not. It may be newer."""
    if (alert := alerts.get(result.name)) is None or result.verdict == "missed":
        return ""
    return f"{title(result)} went past its limit (alert on {short_date(alert.date)})."


def _against_its_limit(guardrail: MetricResult) -> str:
    if guardrail.verdict == "no_data":
        return "and raised an alert"
    worst = alone(arm, guardrail) if (arm := deciding_arm(guardrail)) else guardrail
    return "but within its limit" if is_within(worst) else "past its limit"


def _when(brief: Brief) -> str:
    """Nothing for the last checkpoint, which is what a reader assumes."""
    if brief.occasion != "checkpoint":
        return " in the pilot" if brief.occasion == "pilot" else " before the rollback"
    return "" if brief.decision_needed else f" up to day {brief.day}"

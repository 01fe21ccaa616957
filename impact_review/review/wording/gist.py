"""What a launch did, in a line: for lists of reviews, the totals, the report and the export."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from impact_review.review.brief import Brief, CaveatCode, Effect, MetricResult, PerMonth
from impact_review.review.effects import CURRENCY_SIGNS, deciding_arm, deciding_change, is_new
from impact_review.review.wording.effects import EFFECTS
from impact_review.review.wording.figures import Scale, percent
from impact_review.text.english import counted, listed, shortened

_LONGEST_NAME = 60
_MOST_NAMED = 3
_OTHER_CAUSES: dict[CaveatCode, str] = {
    "not_launched": "The data had not shown the launch.",
    "shared_move": "Those without the launch moved too.",
    "overlap": "Another change on the same days may have moved it.",
    "year_end": "The year's end may have moved it.",
    "mix_shift": "A change of mix may have moved it.",
    "trend": "It was already moving before the launch.",
}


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


def figures_of(result: MetricResult, brief: Brief, alerting: Collection[str]) -> str:
    """Such as "Activation +4.6 pt (+1.3 to +7.9), about 250 more a month." """
    name = f"{_name(result)}{_when(brief)}"
    if result.name in alerting and result.verdict != "missed":
        return f"{name} has a standing alert."  # It may be newer than the brief's figures.
    if result.observed.value is None:
        return f"{name} has no figure ({result.no_data_reason})."
    said = [f"{_name(result)} {amount(result)}{_when(brief)}"]
    if result.role == "goal" and result.per_month:
        said.append(per_month(result))
    if result.role == "guardrail" and result.effect == "worsened":
        said.append(_against_its_limit(result))
    return f"{', '.join(filter(None, said))}."


def all_of(guardrails: Sequence[MetricResult], brief: Brief) -> str:
    return f"{listed(map(_name, guardrails), most=_MOST_NAMED)}{_when(brief)}."


def amount(result: MetricResult) -> str:
    """The change that the effect speaks of. Without one that has a range, the level."""
    scale, change = Scale.of(result), deciding_change(result)
    a_day = " a day" if result.kind == "count" and not result.manual else ""
    if change is None or change.low is None or is_new(result):
        level = f"at {scale.level(result.observed.value)}{a_day}"
        if result.expected is not None:
            bar = "target" if result.role == "goal" else "limit"
            level += f" against a {bar} of {scale.target(result.expected)}"
        return f"{level}, still climbing" if result.still_climbing else level
    said = scale.change(change) + a_day
    if arm := deciding_arm(result):
        return f"{said} in variant {shortened(arm.variant, _LONGEST_NAME)}"
    return f"{said} like for like" if result.like_for_like else said


def per_month(result: MetricResult) -> str:
    """One figure only where the change is clear, as the middle of a wide range would mislead."""
    if (month := result.per_month) is None or month.low is None or month.high is None:
        return ""
    low, high = _more_or_less(result, month.low), _more_or_less(result, month.high)
    if month.low <= 0 <= month.high:
        return f"between {low} and {high} a month" if _is_felt(month.low, month.high) else ""
    estimate = _more_or_less(result, month.estimate)
    return f"about {estimate} a month" if _is_felt(month.estimate) else ""


def _is_felt(*amounts: float) -> bool:
    return any(round(each) for each in amounts)


def _more_or_less(result: MetricResult, change: float) -> str:
    """Two digits are as many as a range can vouch for, and people are whole numbers."""
    size = f"{float(f'{abs(change):.2g}'):,.0f}"
    if result.kind != "share" and result.unit in CURRENCY_SIGNS:
        return f"{result.unit}{size} {'more' if change > 0 else 'less'}"
    return f"{size} {'more' if change > 0 else 'fewer'}"


def other_causes(result: MetricResult, brief: Brief) -> Iterator[str]:
    if result.observed.value is None:
        return
    if result.doubts:
        yield "Its rows are in doubt."
    if result.manual:
        yield "A person entered the figure."
    codes = {each.code for each in brief.caveats if each.metric in (None, result.name)}
    if mix := result.like_for_like:
        codes.discard("mix_shift")
        shares = f"from {percent(mix.share_before)} to {percent(mix.share_after)}"
        yield f"The mix changed: {shortened(mix.segment, _LONGEST_NAME)} went {shares}."
    if (cases := result.volume and result.volume.denominator) and cases.moved in ("up", "down"):
        has_size = cases.change and cases.reference
        size = f"{percent(abs(cases.change.estimate / cases.reference))} " if has_size else ""
        yield f"It was measured on {size}{'more' if cases.moved == 'up' else 'fewer'} cases."
    if result.doubtful_donor:
        yield f"It depends on comparing with {shortened(result.doubtful_donor, _LONGEST_NAME)}."
    if result.design == "holdout":
        codes -= {"overlap", "year_end"}  # Those happened to the holdout too.
    yield from (text for code, text in _OTHER_CAUSES.items() if code in codes)


def harms(results: Sequence[MetricResult], alerting: Collection[str]) -> Iterator[str]:
    worsened = [each for each in results if each.effect == "worsened"]
    worsened.sort(key=lambda each: each.verdict != "missed")
    for each in worsened[:_MOST_NAMED]:
        if each.role == "goal":
            yield f"{_name(each)} worsened."
        elif each.name in alerting and each.verdict != "missed":
            yield f"{_name(each)} has a standing alert."
        else:
            yield ", ".join(filter(None, (f"{_name(each)} got worse", _against_its_limit(each)))) + "."
    if more := len(worsened[_MOST_NAMED:]):
        yield f"{counted(more, 'more metric')} worsened."


def _against_its_limit(guardrail: MetricResult) -> str:
    return {
        "missed": "past its limit",
        "missed_unconfirmed": "and may be past its limit",
        "met_unconfirmed": "but within its limit",
        "met": "but within its limit",
    }.get(str(guardrail.verdict), "")


def _name(result: MetricResult) -> str:
    return shortened(result.title, _LONGEST_NAME)


def _when(brief: Brief) -> str:
    """Nothing for the last checkpoint, which is what a reader assumes."""
    if brief.occasion != "checkpoint":
        return " in the pilot" if brief.occasion == "pilot" else " until the rollback"
    return "" if brief.decision_needed else f" up to day {brief.day}"

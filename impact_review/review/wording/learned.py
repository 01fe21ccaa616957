"""The lines below a headline. Facts come first and certainty second; nothing is recommended."""

from collections.abc import Collection, Sequence

from impact_review.review.brief import Brief, Change, MetricResult, Waiting
from impact_review.review.effects import deciding_arm, deciding_change, is_new
from impact_review.review.methods import supported_by
from impact_review.review.wording.causes import segment_name
from impact_review.review.wording.figures import Scale, percent
from impact_review.review.wording.sizes import is_clear
from impact_review.review.wording.verdicts import figure, verdict_name
from impact_review.text.english import MOVEMENTS, capitalised, listed, short_date, shortened

_MOST_DONORS = 3
_MOST_STANDOUTS = 5
_WORTH_WAITING = 0.9
_FRACTIONS = {
    0.1: "a tenth",
    0.2: "a fifth",
    0.25: "a quarter",
    1 / 3: "a third",
    0.5: "half",
    2 / 3: "two thirds",
    0.8: "four fifths",
}


def ruled_out(result: MetricResult) -> str:
    scale, change = Scale.of(result), deciding_change(result)
    if change is None or change.low is None or change.high is None:
        return ""
    arm = deciding_arm(result)
    where = f" in variant {shortened(arm.variant, 40)}" if arm else ""
    if not is_clear(change):
        fall, rise = scale.size(change.low), scale.size(change.high)
        return f"A fall of more than {fall}, or a rise of more than {rise}{where}."
    least, most = map(scale.size, sorted((change.low, change.high), key=abs))
    way, other = ("rise", "fall") if change.estimate > 0 else ("fall", "rise")
    return f"Any {other}{where}. The {way} is very likely between {least} and {most}."


def waiting(result: MetricResult, brief: Brief) -> str:
    """Only where the verdict is not yet certain."""
    if brief.occasion != "checkpoint" or result.verdict in ("met", "missed"):
        return ""
    if later := result.waiting:
        return _a_later_day(later, result, early=brief.early)
    codes = {each.code for each in brief.caveats if each.metric == result.name}
    if result.manual:
        typed = "Waiting will not help: a figure that a person types has no range to narrow."
        return "" if result.observed.value is None else typed
    if codes & {"zero_tail", "stale", "missing_days"} and "short_history" not in codes:
        again = "preview it again" if brief.pinned == "no" else "ask for it to be read again"
        return f"If the missing data arrives, {again}."
    if result.doubts or "query_failed" in codes:
        return "Waiting will not help until an analyst has fixed the fault below."
    if result.observed.value is None:
        return "Waiting would help: it has no days to go on yet."
    if (result.design == "holdout" and "small_sample" in codes) or _can_settle_alone(result, brief):
        return "Waiting would help: too few cases have entered so far."
    if "shared_move" in codes:
        return "Waiting will not help: something other than the launch seems to have moved it."
    if result.change and result.change.low is not None:
        return ""
    return "Waiting will not help: there is too little from before the launch to compare with."


def _can_settle_alone(result: MetricResult, brief: Brief) -> bool:
    has_a_bar = result.verdict != "no_data" and bool(result.expected)
    return has_a_bar and is_new(result) and supported_by(brief.method).explains


def _a_later_day(later: Waiting, result: MetricResult, *, early: bool) -> str:
    if later.settles:
        return f"Day {later.day} should settle it, if the figure holds."
    if later.width <= _WORTH_WAITING:
        by = _FRACTIONS[min(_FRACTIONS, key=lambda part: abs(1 - later.width - part))]
        return f"Day {later.day} would narrow the range by about {by}, but may not settle it."
    if early:
        return "A later brief will be no more precise, but may show a larger change."
    if result.design == "holdout":
        return "Waiting would not settle it, as nobody new is entering the holdout."
    return "Waiting would not settle it; a holdout could."


def standouts(result: MetricResult, most: int = _MOST_STANDOUTS) -> str:
    def size(change: Change) -> str:
        return Scale.of(result).signed(change.estimate) if is_clear(change) else "no clear change"

    named = [f"{segment_name(each)} ({size(each.change)})" for each in result.standouts[:most]]
    return f"It moved differently in {listed(named)}." if named else ""


def compared_with(brief: Brief) -> list[str]:
    """One line where every metric has the same."""
    bases = {
        each.title: _basis(each, brief.method)
        for each in brief.metrics
        if each.reference is not None or each.observed_range
    }
    if len(bases) == len(brief.metrics) and len(set(bases.values())) == 1:
        text, opens_with_a_name = bases.popitem()[1], len(brief.metrics[0].donors) == 1
        return [text if opens_with_a_name else capitalised(text)]
    return [f"{title}: {text}" for title, text in bases.items()]


def _basis(result: MetricResult, method: str) -> str:
    if result.running and result.reference:
        return "the same share over as many days before the launch. The change has no range."
    if (result.reference is None or result.running) and result.observed_range:
        low, high = map(Scale.of(result).level, result.observed_range)
        return f"nothing. Counting alone puts it between {low} and {high}."
    if result.design == "holdout":
        return "a random holdout that did not get the launch, on the same days."
    if donors := result.donors:
        whole = sum(each.weight for each in donors)
        names = [f"{shortened(it.segment, 40)} ({percent(it.weight / whole)})" for it in donors]
        mix = f"a mix of {listed(names, most=_MOST_DONORS + 1)}" if len(names) > 1 else names[0]
        return f"{mix}, which did not get the launch."
    others = "the other segments" if result.launched_in else "the comparison series"
    if result.design == "comparison":
        return f"its level before launch, moved as {others} moved."
    if result.launched_in and not supported_by(method).donors:
        untried = f"this review's method, {method}, cannot compare it with other segments"
        return f"{_own_past(result)}, as {untried}."
    unhelpful = f", as {others} did not track it in the past" if result.fell_back else ""
    return f"{_own_past(result)}{unhelpful}."


def _own_past(result: MetricResult) -> str:
    if result.manual:
        return "the figure typed for before the launch"
    if not result.forecast:
        length = (result.baseline.end - result.baseline.start).days
        return f"the same weekdays in the {length} days before launch"
    dates = listed(map(short_date, result.known_changes), most=4)
    changes = f", allowing for what changed on {dates}" if dates else ""
    return f"a forecast from its own history and trend{changes}"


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

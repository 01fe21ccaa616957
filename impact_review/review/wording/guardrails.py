"""Whether anything broke."""

from collections.abc import Sequence

from impact_review.review.brief import Alert, Brief, MetricResult
from impact_review.review.effects import deciding_arm, deciding_change
from impact_review.review.wording.causes import doubt_about_a_donor
from impact_review.review.wording.figures import Scale, bad_day, that_days_limit
from impact_review.review.wording.sizes import Sizes, is_clear, rose_or_fell
from impact_review.review.wording.verdicts import alone, figure, gaps, is_within, title
from impact_review.text.english import listed, short_date, shortened

_MOST_DESCRIBED = 2
_MOST_NAMED = 4
_GRAVEST_FIRST = ("missed", "missed_unconfirmed", "met_unconfirmed", "met", "no_data")


def troubles(guardrails: Sequence[MetricResult], alerts: Sequence[Alert]) -> str:
    troubled = [each for each in guardrails if not is_quiet(each, alerts)]
    troubled.sort(key=lambda it: (it.effect != "worsened", _GRAVEST_FIRST.index(str(it.verdict))))
    said = []
    for each in troubled[:_MOST_DESCRIBED]:
        said.append(_trouble(each, _alerts_of(each, alerts)) + _like_for_like(each))
        said.append(doubt_about_a_donor(each))
    if rest := troubled[_MOST_DESCRIBED:]:
        said.append(f"See also {listed(map(title, rest), most=_MOST_NAMED)} below.")
    return " ".join(filter(None, said))


def all_clear(quiet: Sequence[MetricResult], brief: Brief) -> str:
    names = [title(it) + (f" ({used})" if (used := gaps(it, brief)) else "") for it in quiet]
    if len(names) > _MOST_NAMED:
        names = [f"{len(names)} guardrails"]
    so_far = " so far" if brief.early and brief.occasion == "checkpoint" else ""
    return f"No sign of harm{so_far} to {listed(names, 'or')}{_unless(quiet)}." if names else ""


def _unless(quiet: Sequence[MetricResult]) -> str:
    if not (unsure := [title(each) for each in quiet if each.verdict != "met"]):
        return ""
    which = "" if len(unsure) == len(quiet) else f" for {listed(unsure, 'or', _MOST_NAMED)}"
    return f", but the data cannot rule out harm past the limit{which}"


def is_quiet(result: MetricResult, alerts: Sequence[Alert]) -> bool:
    return result.effect == "no_sign_of_harm" and not (
        lapses_of(result) or _alerts_of(result, alerts)
    )


def _alerts_of(result: MetricResult, alerts: Sequence[Alert]) -> list[Alert]:
    return [each for each in alerts if each.metric == result.name]


def _trouble(result: MetricResult, alerts: Sequence[Alert]) -> str:
    if arm := deciding_arm(result):
        named = f"{shortened(result.title, 50)} in variant {shortened(arm.variant, 18)}"
        result = alone(arm, result).model_copy(update={"title": named})
    alert, lapses, side = _alerted(alerts), lapses_of(result), _side(result)
    also = f" It {listed(lapses)}." if lapses else ""
    if result.no_data_reason:
        return f"{title(result)}{alert} could not be checked ({result.no_data_reason}).{also}"
    stands = (_moved(result) or f"{title(result)} stood at {figure(result)}") + alert
    if result.doubts:
        return f"{stands}, {side}, but its data may be wrong.{also}"
    if result.any_day and result.worst_day and result.worst_day.clear:
        return f"{title(result)} hit {bad_day(result)}{alert}, past {that_days_limit(result)}."
    if result.verdict == "missed" and result.moved == result.good_direction:
        return f"{title(result)} improved, to {figure(result)}{alert}, but is still {side}."
    if result.verdict == "missed":
        return f"{stands}, {side}."
    if not is_within(result):
        sure = result.effect == "worsened" or result.manual
        return f"{stands}, {side}{'' if sure else ', though that could be chance'}.{also}"
    if result.effect == "worsened" and _moved(result):
        return f"{stands}: worse, but {side}.{also}"
    but = f", but {listed(lapses)}" if lapses else ""
    return f"{title(result)} stayed {side} on average, at {figure(result, bare=True)}{but}{alert}."


def _moved(result: MetricResult) -> str:
    """Only a clear move in the wrong direction."""
    change = result.change
    if not (change and is_clear(change)) or result.moved == result.good_direction:
        return ""
    size = Sizes.of(result).size_of(change)
    return f"{title(result)} {rose_or_fell(change)} {size}, to {figure(result, bare=True)}"


def _side(result: MetricResult) -> str:
    limit = Scale.of(result).target(result.expected)
    return f"{'within' if is_within(result) else 'past'} its limit of {limit}"


def _alerted(alerts: Sequence[Alert]) -> str:
    if not alerts:
        return ""
    last = alerts[-1]
    ended = f", over by {short_date(last.recovered_on)}" if last.recovered_on else ""
    dates = listed((short_date(each.date) for each in alerts), most=3)
    return f" ({'alerts' if alerts[1:] else 'alert'} on {dates}{ended})"


def lapses_of(result: MetricResult) -> list[str]:
    """What an average hides. A bad day that chance explains is not among them."""
    lapses, worst = [], result.worst_day
    if worst and worst.clear:
        same = Scale.of(result).target(worst.limit) == Scale.of(result).target(result.expected)
        limit = "" if same else f", past {that_days_limit(result)}"
        lapses.append(f"hit {bad_day(result)}{limit}")
    if result.broken_at:
        lapses.append(f"was broken at {listed(result.broken_at).lower()}")
    return lapses


def _like_for_like(result: MetricResult) -> str:
    if not (result.like_for_like and (change := deciding_change(result))):
        return ""
    moved = f"it {rose_or_fell(change)} {Sizes.of(result).size_of(change)}"
    found = moved if is_clear(change) else "there is no clear change"
    return f" The mix changed, and like for like {found}."

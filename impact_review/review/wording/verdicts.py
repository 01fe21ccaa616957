"""A result in words. Each verdict has one name, which is used everywhere."""

from impact_review.review.brief import Alert, Arm, Brief, MetricResult, SoFar
from impact_review.review.effects import is_new
from impact_review.review.targets import equal
from impact_review.review.wording.effects import EFFECTS
from impact_review.review.wording.figures import Scale
from impact_review.text.english import counted, short_date, shortened

NAMES = {
    ("goal", "met"): "Met",
    ("goal", "met_unconfirmed"): "At target, not yet certain",
    ("goal", "missed_unconfirmed"): "Short of target, not yet certain",
    ("goal", "missed"): "Missed",
    ("guardrail", "met"): "Guardrail held",
    ("guardrail", "met_unconfirmed"): "Within its limit, not yet certain",
    ("guardrail", "missed_unconfirmed"): "Guardrail may be broken",
    ("guardrail", "missed"): "Guardrail broken",
}
VERDICTS = {verdict: name for (role, verdict), name in NAMES.items() if role == "goal"}
VERDICTS["no_data"] = "No verdict"
_SOUND_FINAL = (("goal", "met"), ("goal", "missed"), ("guardrail", "met"))


def verdict_name(result: MetricResult, *, early: bool = False) -> str:
    if result.no_data_reason:
        return f"No {'verdict' if result.verdict else 'figure'}: {result.no_data_reason}"
    name = NAMES.get((result.role, str(result.verdict)), "Watched")
    if result.verdict == "met" and (result.broken_at or result.worst_day):
        return f"{name} on average"
    return f"{name} so far" if early and (result.role, result.verdict) in _SOUND_FINAL else name


def effect_name(result: MetricResult) -> str:
    """The effect, with whatever the bare word would hide."""
    if result.no_data_reason:
        return f"{EFFECTS['cannot_tell']}: {result.no_data_reason}"
    if result.effect is None:
        return "Watched"
    name, within = EFFECTS[result.effect], is_within(result)
    if result.role == "goal" and result.manual:
        return f"{'Reached' if within else 'Short of'} its target, as typed"
    if result.role == "goal" and is_new(result) and result.verdict in ("met", "missed"):
        return f"New, and {'reached' if within else 'short of'} its target"
    if result.role == "guardrail" and result.effect == "worsened":
        return _harm_name(result)
    if result.effect == "no_sign_of_harm" and has_lapsed(result):
        name += " on average"
    return f"{name}, like for like" if result.like_for_like else name


def _harm_name(result: MetricResult) -> str:
    within, alike = is_within(result), result.like_for_like
    if alike and alike.moved not in ("unclear", result.good_direction):
        return f"Worse like for like, and {'within' if within else 'past'} its limit overall"
    if not within and result.moved == result.good_direction:
        return "Better, but still past its limit"
    name = "Worse, but within its limit" if within else f"{EFFECTS['worsened']}, past its limit"
    return f"{name}, with a change of mix" if alike else name


def alone(arm: Arm, result: MetricResult) -> MetricResult:
    """The result as it reads for one of its variants."""
    observed = result.observed.model_copy(update={"value": arm.observed, "numerator": None})
    own = {"observed": observed, "change": arm.change, "moved": arm.moved, "effect": arm.effect}
    if arm.observed is None:
        return result.model_copy(update=own | {"no_data_reason": "no data"})
    return result.model_copy(update=own)


def is_within(result: MetricResult) -> bool:
    """Whether the figure is on the good side of its target, however surely."""
    value, expected = result.observed.value, result.expected
    if result.arms and value is not None and expected is not None:
        return equal(value, expected) or (value > expected) == (result.good_direction == "up")
    return result.verdict in ("met", "met_unconfirmed")


def has_lapsed(result: MetricResult) -> bool:
    return bool(result.broken_at or (result.worst_day and result.worst_day.clear))


def title(result: MetricResult) -> str:
    return shortened(result.title, 80)


def title_of(result: MetricResult) -> str:
    per_day = result.kind == "count" and not result.manual
    says_so = "day" in result.title.lower() or "daily" in result.title.lower()
    return f"{result.title} a day" if per_day and not says_so else result.title


def figure(result: MetricResult, *, bare: bool = False) -> str:
    text = Scale.of(result).level(result.observed.value)
    if result.manual:
        return text
    # The average of daily percentiles is not the window's percentile.
    if result.kind == "level" and result.observed.days > 1 and not bare:
        return f"{text} averaged over the days"
    return f"{text} a day" if result.kind == "count" else text


def out_of(result: MetricResult) -> str:
    part, whole = result.observed.numerator, result.observed.denominator
    was_counted = result.kind == "share" and part is not None and part.is_integer()
    return f" ({part:,.0f} of {whole:,.0f})" if was_counted else ""


def _days_used(result: MetricResult) -> str:
    """Only where some of the window's days are left out."""
    used, length = result.observed.days, (result.observed.end - result.observed.start).days
    return f"from only {used} of {counted(length, 'day')}" if 0 < used < length else ""


def gaps(result: MetricResult, brief: Brief) -> str:
    """Holidays, and days on which nobody entered a holdout, are no gap."""
    codes = {each.code for each in brief.caveats if each.metric == result.name}
    return _days_used(result) if codes & {"stale", "missing_days", "bad_rows"} else ""


def is_early_sign(result: MetricResult, brief: Brief) -> bool:
    """Only a few of the checkpoint's days have matured."""
    immature = any((it.metric, it.code) == (result.name, "immature") for it in brief.caveats)
    few = 0 < result.observed.days < min(7, brief.day / 4)
    return immature and few and brief.occasion == "checkpoint"


def figures(result: MetricResult) -> str:
    """Such as "Bookings: 17.1% (38 of 222). Without the launch, about 8.0%. Expected 12%." """
    scale, observed = Scale.of(result), result.observed
    if observed.value is None:
        return f"{title(result)}: {result.no_data_reason}."
    said = f"{title(result)}: {figure(result)}{out_of(result)}"
    if result.reference is not None:
        said += f". Without the launch, about {scale.level(result.reference)}"
    if result.expected is not None:
        said += (
            f". {'Expected' if result.role == 'goal' else 'Limit'} {scale.target(result.expected)}"
        )
    return f"{said}."


def with_its_end(alert: Alert) -> str:
    if alert.recovered_on is None:
        return alert.text
    return f"{alert.text} It was back within its limit by {short_date(alert.recovered_on)}."


def figures_so_far(so_far: SoFar | None) -> list[str]:
    if so_far is None:
        return []
    lines = [figures(each) + _reservation(each) for each in so_far.metrics]
    return [f"Up to day {so_far.day}. A goal gets its verdict only at a checkpoint.", *lines]


def _reservation(result: MetricResult) -> str:
    if result.doubts:
        return f" In doubt: {result.doubts[0].text}"
    return f" That is {used}." if (used := _days_used(result)) else ""


def how_often_by_chance(result: MetricResult, day: int) -> str:
    """A frequency with no launch. It is not the chance that the launch worked."""
    subject = "This metric moves this much by itself"
    if result.design == "holdout":
        subject = "Chance alone gives a gap this large"
    return f"{subject} {often}." if (often := how_often(result, day)) else ""


def how_often(result: MetricResult, day: int) -> str:
    if result.change is None or (chance := result.change.by_chance) is None:
        return ""
    period = "week" if 6 <= day <= 8 else "month" if 28 <= day <= 31 else "time"
    if result.design == "holdout":
        period = "time"
    if chance > 0.6:
        return "more often than not"
    # A few months of history cannot vouch for anything rarer.
    if chance <= 0.05:
        return f"less than 1 {period} in 20"
    return f"about 1 {period} in {round(1 / chance)}"

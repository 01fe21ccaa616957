"""A result in words. Each verdict has one name, which is used everywhere."""

from impact_review.review.brief import Alert, MetricResult, SoFar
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


def title(result: MetricResult) -> str:
    return shortened(result.title, 80)


def figure(result: MetricResult, *, bare: bool = False) -> str:
    text = Scale.of(result).level(result.observed.value)
    # The average of daily percentiles is not the window's percentile.
    if result.kind == "level" and result.observed.days > 1 and not bare:
        return f"{text} averaged over the days"
    return f"{text} a day" if result.kind == "count" else text


def figures(result: MetricResult) -> str:
    """Such as "Bookings: 17.1% (38 of 222). Without the launch, about 8.0%. Expected 12%." """
    scale, observed = Scale.of(result), result.observed
    if observed.value is None:
        return f"{title(result)}: {result.no_data_reason}."
    said = f"{title(result)}: {figure(result)}"
    if (
        result.kind == "share"
        and observed.numerator is not None
        and observed.numerator.is_integer()
    ):
        said += f" ({observed.numerator:,.0f} of {observed.denominator:,.0f})"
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
    used, length = result.observed.days, (result.observed.end - result.observed.start).days
    return f" That is from only {used} of {counted(length, 'day')}." if 0 < used < length else ""


def how_often_by_chance(result: MetricResult, day: int) -> str:
    """A frequency with no launch. It is not the chance that the launch worked."""
    if result.change is None or (chance := result.change.by_chance) is None:
        return ""
    period = "week" if 6 <= day <= 8 else "month" if 28 <= day <= 31 else "time"
    subject = "This metric moves this much by itself"
    if result.design == "holdout":
        period, subject = "time", "Chance alone gives a gap this large"
    if chance > 0.6:
        return f"{subject} more often than not."
    # A few months of history cannot vouch for anything rarer.
    if chance <= 0.05:
        return f"{subject} less than 1 {period} in 20."
    return f"{subject} about 1 {period} in {round(1 / chance)}."

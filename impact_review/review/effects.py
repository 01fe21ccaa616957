"""What a launch did to a metric, whatever was expected of it.

It is worked out from a result's own figures, so a brief stored by any release has an effect.
"""

from collections.abc import Sequence

from impact_review.review.brief import Alert, Arm, Change, Effect, MetricResult, PerMonth
from impact_review.review.metric import Role
from impact_review.review.targets import Direction, equal

CURRENCY_SIGNS = ("$", "€", "£", "¥", "₹")
_DAYS_IN_A_MONTH = 30


def with_effect(result: MetricResult, alerts: Sequence[Alert] = ()) -> MetricResult:
    """Fills in `effect` and `per_month`. A result that has an effect keeps it."""
    if result.effect:
        return result
    arms = tuple(
        arm.model_copy(update={"effect": _effect_of(result, arm.change)}) for arm in result.arms
    )
    effect = _effect_of(result, deciding_change(result))
    alerting = any(each.metric == result.name and not each.recovered_on for each in alerts)
    if result.role == "guardrail" and (alerting or result.verdict == "missed"):
        effect = "worsened"
    return result.model_copy(
        update={"effect": effect, "arms": arms, "per_month": _per_month(result)}
    )


def deciding_arm(result: MetricResult) -> Arm | None:
    return leading_arm(result.arms, result.role, result.good_direction)


def leading_arm(arms: Sequence[Arm], role: Role, good: Direction | None) -> Arm | None:
    """A guardrail's worst arm, or else the best. One that clearly moved that way comes first."""
    looks_up = (good != "down") != (role == "guardrail")
    way, sign = ("up", 1) if looks_up else ("down", -1)
    changes = [(arm, arm.change) for arm in arms if arm.change]
    ranked = sorted(changes, key=lambda it: (it[0].moved == way, sign * it[1].estimate))
    return ranked[-1][0] if ranked else None


def deciding_change(result: MetricResult) -> Change | None:
    """The change that the effect speaks of."""
    return (deciding_arm(result) or result.like_for_like or result).change


def is_new(result: MetricResult) -> bool:
    """It has no baseline, so it is judged by its own level."""
    before = result.baseline.value if result.reference is None else result.reference
    return result.observed_range is not None and from_nothing(before, result.observed_range)


def from_nothing(reference: float | None, observed_range: tuple[float, float]) -> bool:
    """A little use before the launch, as by the team itself, is no baseline."""
    return not reference or 0 < reference < observed_range[0] / 10


def _effect_of(result: MetricResult, change: Change | None) -> Effect | None:
    if result.role == "watch":
        return None
    if result.verdict == "no_data" or result.doubts:
        return "cannot_tell"
    if result.role == "guardrail":
        return _harm(result, change)
    if is_new(result) and result.verdict in ("met", "missed"):
        if result.verdict == "met":
            return "improved"
        if result.good_direction == "down":
            return "cannot_tell"
        return "improved_less" if result.observed.value else "flat"
    expected = result.expected_change
    if change is None or change.low is None or change.high is None or expected is None:
        return "cannot_tell"
    sign = 1 if result.good_direction == "up" else -1
    worst, best = sorted((sign * change.low, sign * change.high))
    reaches = best >= sign * expected or equal(best, sign * expected)
    if best < 0:
        return "worsened"
    if worst > 0:
        return "improved" if reaches else "improved_less"
    return "cannot_tell" if reaches else "flat"


def _harm(result: MetricResult, change: Change | None) -> Effect:
    sign = 1 if result.good_direction == "up" else -1
    ends = (change.low, change.high) if change else (None,)
    if all(end is not None and sign * end < 0 for end in ends):
        return "worsened"
    within = result.verdict in ("met", "met_unconfirmed")
    if result.arms and change and (allowed := result.expected_change) is not None:
        within = sign * change.estimate >= sign * allowed
    return "no_sign_of_harm" if within else "cannot_tell"


def _per_month(result: MetricResult) -> PerMonth | None:
    change, observed, arm = deciding_change(result), result.observed, deciding_arm(result)
    # Milliseconds, say, do not add up to anything that a month has more of.
    adds_up = result.kind != "level" and (
        result.kind != "mean" or result.unit in (None, *CURRENCY_SIGNS)
    )
    units = arm.units if arm else observed.denominator
    if not (change and units and adds_up) or result.doubts or result.running:
        return None
    volume = units / result.times / observed.days * _DAYS_IN_A_MONTH
    low, high = (None if end is None else end * volume for end in (change.low, change.high))
    return PerMonth(estimate=change.estimate * volume, low=low, high=high)

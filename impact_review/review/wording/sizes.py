"""How large a change is, in the terms that a reader thinks in."""

import math
from dataclasses import dataclass, replace

from impact_review.review.brief import Change, MetricResult, PerMonth
from impact_review.review.effects import CURRENCY_SIGNS
from impact_review.review.wording.figures import Scale, percent

# A range narrower than this part of its reference needs a decimal to be written in per cent.
_NARROW = 0.04
# A rise from next to nothing is clearer in its own units than in thousands of per cent.
_MOST_TIMES = 10
# The points of a share below this are too small to picture, and nobody takes "9% lower" for points.
_TINY_SHARE = 0.01


@dataclass(frozen=True)
class Sizes:
    """A share moves in points. Anything else moves in per cent, if it has a `whole`."""

    scale: Scale
    whole: float | None = None
    decimals: int = 0
    reference: float | None = None

    @classmethod
    def of(cls, result: MetricResult, *, in_units: bool = False) -> "Sizes":
        scale, whole, change = Scale.of(result), result.reference, result.change
        largest = max(abs(result.observed.value or 0), abs(result.expected or 0))
        in_points = result.kind == "share" and largest >= _TINY_SHARE
        if in_units or in_points or whole is None or largest >= _MOST_TIMES * whole:
            return cls(scale, reference=result.reference)
        ends = [change.low, change.high] if change and change.low and change.high else [0, 0]
        wanted = round(100 * (result.expected_change or math.inf) / whole, 0)
        # Or it could say "-7% to +5%, which rules out the 5% expected".
        touches = result.role == "goal" and any(round(100 * it / whole) == wanted for it in ends)
        is_narrow = 0 < ends[1] - ends[0] < _NARROW * whole
        return cls(scale, whole, decimals=1 if is_narrow or touches else 0)

    def estimate(self, change: Change) -> float:
        """As the table has it, which is the gap between two rounded figures."""
        if self.reference is None:
            return change.estimate
        return self.scale.gap(self.reference, self.reference + change.estimate) or change.estimate

    def size_of(self, change: Change) -> str:
        return self.size(self.estimate(change))

    def size(self, amount: float) -> str:
        if self.whole is None:
            return self.scale.size(amount)
        return Scale("share", None, self.decimals).short(abs(amount) / self.whole)

    def is_negligible(self, amount: float) -> bool:
        """Whether it would round to nothing."""
        if self.whole is not None:
            return round(100 * amount / self.whole, self.decimals) == 0
        return round(amount * (100 if self.scale.kind == "share" else 1), self.scale.decimals) == 0

    def stated(self, amount: float) -> str:
        """As a person would have written it: 10 pt, and not 10.0 pt."""
        if self.whole is not None:
            return Scale("share", None, 0).target(abs(amount) / self.whole)
        if self.scale.kind != "share":
            return self.scale.target(abs(amount))
        points = replace(self.scale, decimals=min(self.scale.decimals, 1)).target(abs(amount))
        return points.replace("%", " pt")

    def signed(self, amount: float) -> str:
        return ("+" if amount > 0 else "-" if amount < 0 else "") + self.size(amount)

    def range(self, change: Change) -> str:
        """Such as "-1.9 to +4.1 pt"."""
        low, high = self.signed(change.low or 0), self.signed(change.high or 0)
        return f"{low.removesuffix(' pt')} to {high}"

    def size_and_range(self, change: Change) -> str:
        """Of a clear change, whose direction a verb gives: "9.0 pt (3.1 to 14.6)"."""
        ends = sorted((change.low or 0, change.high or 0), key=abs)
        least, most = (self.size(each).removesuffix(" pt") for each in ends)
        if self.is_negligible(ends[0]) and not self.is_negligible(ends[1]):
            least = "almost 0"
        size = self.size_of(change)
        return size if least == most else f"{size} ({least} to {most})"


def is_clear(change: Change | None) -> bool:
    return change is not None and ((change.low or 0) > 0 or (change.high or 0) < 0)


def rose_or_fell(change: Change) -> str:
    return "rose" if change.estimate > 0 else "fell"


def part_of(change: Change, reference: float) -> str:
    part = abs(change.estimate / reference)
    return percent(round(part, 2) or part)


def a_month(result: MetricResult) -> str:
    """Such as "about 250 more users a month (70 to 430)". Only money adds up among the means."""
    month, is_money = result.per_month, result.unit in CURRENCY_SIGNS
    if month is None or (result.kind == "mean" and not is_money):
        return ""
    if not (month.low and month.high and math.isfinite(month.high - month.low)):
        return ""
    if abs(month.estimate) < 1:
        return ""
    sign = result.unit if is_money else ""
    estimate, least, most = (
        f"{sign}{_rounded(each, month):,}"
        for each in (abs(month.estimate), *sorted((abs(month.low), abs(month.high))))
    )
    way = "more" if month.estimate > 0 else "less" if is_money else "fewer"
    noun = f" {result.unit}" if result.unit and not is_money and result.unit != "%" else ""
    ends = "" if least == most else f" ({least} to {most})"
    return f"about {estimate} {way}{noun} a month{ends}"


def _rounded(amount: float, month: PerMonth) -> int:
    """To two digits of the range's width, and never to none."""
    width = max((month.high or 0) - (month.low or 0), abs(month.estimate) / 10)
    step = 10 ** max(min(math.floor(math.log10(width)) - 1, math.floor(math.log10(amount))), 0)
    return max(round(amount / step), 1) * int(step)

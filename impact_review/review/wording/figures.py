"""Numbers as a brief writes them."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import date

from impact_review.review.brief import Change, MetricResult
from impact_review.review.effects import CURRENCY_SIGNS
from impact_review.review.metric import Kind, Metric
from impact_review.review.targets import Movement, equal
from impact_review.text.english import date_range, short_date

UNKNOWN = "n/a"

_MOST_DECIMALS = 40
# This many places beyond those shown, a value is floating-point dust.
_DUST_PLACES = 9


@dataclass(frozen=True)
class Scale:
    """How one metric's figures are written: all with the same unit and decimals."""

    kind: Kind
    unit: str | None
    decimals: int

    @classmethod
    def fitting(cls, metric: Metric | MetricResult, values: Iterable[float | None]) -> "Scale":
        sizes = [abs(value) * (100 if metric.kind == "share" else 1) for value in values if value]
        magnitude = math.floor(math.log10(max(sizes, default=1)))
        digits = 2 if metric.kind in ("share", "count") and magnitude < 1 else 3
        decimals = min(max(digits - 1 - magnitude, 0), _MOST_DECIMALS)
        if metric.unit in CURRENCY_SIGNS and decimals == 1:
            decimals = 2
        return cls(metric.kind, metric.unit, decimals)

    @classmethod
    def of(cls, result: MetricResult) -> "Scale":
        observed = result.observed.value
        scale = cls.fitting(result, (observed, result.baseline.value, result.expected))
        scale = scale._no_finer_than(result.change)
        # Or the brief could say "25.0%, short of the 25% expected".
        scale = scale.telling_apart(observed, result.expected)
        if result.moved in ("up", "down"):
            scale = scale.telling_apart(observed, result.reference)
        # Whether the range reaches the target is the verdict, so that must not round away.
        if result.change and result.reference is not None:
            for end in (result.change.low, result.change.high):
                reach = None if end is None else result.reference + end
                scale = scale.telling_apart(reach, result.expected)
        # A row adds up on its face only if its figures have the same decimals.
        places = (scale._places(each) for each in (observed, result.reference) if each is not None)
        return replace(scale, decimals=max(places, default=scale.decimals))

    def _no_finer_than(self, change: Change | None) -> "Scale":
        """A range supports two digits of its margin, and no more."""
        if change is None or change.low is None or change.high is None:
            return self
        margin = (change.high - change.low) / 2 * (100 if self.kind == "share" else 1)
        if not 0 < margin < math.inf:
            return self
        decimals = max(1 - math.floor(math.log10(margin)), 0)
        cents = self.unit in CURRENCY_SIGNS and decimals == 1
        return replace(self, decimals=min(self.decimals, 2 if cents else decimals))

    def telling_apart(self, first: float | None, second: float | None) -> "Scale":
        scale = self
        if first is not None and second is not None and not equal(first, second):
            while scale.level(first) == scale.level(second) and scale.decimals < _MOST_DECIMALS:
                scale = replace(scale, decimals=scale.decimals + 1)
        return scale

    def level(self, value: float | None) -> str:
        return UNKNOWN if value is None else self._with_unit(self._digits(value))

    def target(self, value: float | None) -> str:
        """A stated target is written as it was stated: 25%, or 99.95%."""
        if value is None:
            return UNKNOWN
        shown = value * 100 if self.kind == "share" else value
        # Nobody states 8,420.02 users, but 2% more than 8,254.92 happens to end there.
        large = self.kind != "share" and self.unit not in CURRENCY_SIGNS and abs(shown) >= 100
        spare = 0 if large or self.kind == "count" else 2
        exact = (
            each
            for each in (0, *range(self.decimals, self.decimals + spare + 1))
            if equal(shown, round(shown, each))
        )
        return replace(self, decimals=next(exact, self.decimals)).level(value)

    def short(self, value: float) -> str:
        """A whole number without its decimals: 52%, or 6 contacts."""
        shown = value * 100 if self.kind == "share" else value
        return (replace(self, decimals=0) if equal(shown, round(shown)) else self).level(value)

    def size(self, amount: float) -> str:
        digits = self._digits(abs(amount))
        return f"{digits} pt" if self.kind == "share" else self._with_unit(digits)

    def signed(self, amount: float) -> str:
        return self._sign(amount) + self.size(amount)

    def change(self, change: Change | None) -> str:
        if change is None:
            return UNKNOWN
        estimate = self.signed(change.estimate)
        if change.low is None or change.high is None:
            return f"{estimate} (no range)"
        return f"{estimate} ({self._bound(change.low)} to {self._bound(change.high)})"

    def _bound(self, value: float) -> str:
        return self._sign(value) + self._digits(abs(value))

    def _sign(self, value: float) -> str:
        if self._digits(abs(value)) == self._digits(0):
            return ""
        return "+" if value > 0 else "-"

    def gap(self, start: float, end: float) -> float:
        """Between two figures as they are shown, so that a row adds up on its face."""
        return self.rounded(end) - self.rounded(start)

    def rounded(self, value: float) -> float:
        shown = float(self._digits(value).replace(",", ""))
        return shown / 100 if self.kind == "share" else shown

    def _digits(self, value: float) -> str:
        return f"{value * 100 if self.kind == 'share' else value:z,.{self._places(value)}f}"

    def _places(self, value: float) -> int:
        """Never rounded to none or to all, when it is neither."""
        shown, decimals = value * 100 if self.kind == "share" else value, self.decimals
        for end in (0, 100) if self.kind == "share" else (0,):
            if round(shown, decimals) == end and round(shown, decimals + _DUST_PLACES) != end:
                gap = abs(shown - end)
                decimals = -math.floor(math.log10(gap))
                # A second digit, where it says something: 0.33, but 0.004 and not 0.0040.
                if round(gap, decimals + 1) != round(gap, decimals):
                    decimals += 1
        return decimals

    def _with_unit(self, digits: str) -> str:
        if self.kind == "share":
            return f"{digits}%"
        if self.unit in CURRENCY_SIGNS:
            return f"-{self.unit}{digits[1:]}" if digits.startswith("-") else self.unit + digits
        return f"{digits} {self.unit}" if self.unit else digits


def percent(share: float, decimals: int = 0) -> str:
    return Scale("share", None, decimals).level(share)


def describe_target(metric: Metric) -> str:
    """The expectation in words, before anything is measured."""

    def exact(value: float) -> str:
        digits = f"{value * 100 if metric.kind == 'share' else value:,.10g}"
        return Scale(metric.kind, metric.unit, 0)._with_unit(digits)

    def movement(move: Movement) -> str:
        if move.relative:
            return f"{move.amount * 100:.10g}% of its baseline"
        return f"{move.amount * 100:.10g} pt" if metric.kind == "share" else exact(move.amount)

    phrases = {
        "start": "from {}",
        "to": "to {}" if metric.expect and metric.expect.start is not None else "reaches {}",
        "rise": "rises by {}",
        "fall": "falls by {}",
        "at_most": "stays at or under {}",
        "at_least": "stays at or over {}",
        "rises_at_most": "rises by at most {}",
        "falls_at_most": "falls by at most {}",
        "any_day": "on every day",
    }
    parts = [
        phrases[key].format(movement(value) if isinstance(value, Movement) else exact(value))
        for key, value in metric.target or ()
        if value is not None and value is not False
    ]
    return " ".join(parts) or "watched, with no target"


def bad_day(result: MetricResult) -> str:
    """Such as "52% on 17 November"."""
    worst = result.worst_day
    assert worst
    scale = Scale.fitting(result, [worst.value]).telling_apart(worst.value, worst.limit)
    return f"{scale.short(worst.value)} on {short_date(worst.date)}"


def breach(scale: Scale, value: float, limit: float, first: date, last: date) -> str:
    """Such as "fell to 96 a day over 3 to 6 March"."""
    level = scale.short(value) + (" a day" if scale.kind == "count" and first < last else "")
    when = f"{'over' if first < last else 'on'} {date_range(first, last)}"
    return f"{'reached' if value > limit else 'fell to'} {level} {when}"


def that_days_limit(result: MetricResult) -> str:
    """A limit that is a change differs by weekday, as the metric does."""
    worst = result.worst_day
    assert worst
    scale = Scale.of(result)
    if result.expected is not None and equal(worst.limit, result.expected):
        return f"its limit of {scale.target(worst.limit)}"
    return (
        f"that day's limit of {scale.telling_apart(worst.value, worst.limit).target(worst.limit)}"
    )


def first_target(first: MetricResult | None, now: MetricResult | None) -> str | None:
    """The target as first pinned, if an amendment has moved it."""
    if first is None or first.expected is None:
        return None
    moved = now is None or now.expected is None or not equal(first.expected, now.expected)
    return Scale.of(first).target(first.expected) if moved else None

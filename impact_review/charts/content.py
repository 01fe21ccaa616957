"""What a metric's chart shows, as numbers and words."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property

from impact_review.review.brief import Arm, Brief, MetricResult
from impact_review.review.effects import deciding_arm, deciding_change, is_new
from impact_review.review.receipts import DayPoint, DayUse
from impact_review.review.wording.figures import Scale
from impact_review.review.wording.verdicts import alone
from impact_review.review.wording.view import row_of
from impact_review.text.english import counted, listed, long_date, shortened

SET_APART: dict[DayUse, str] = {
    "ramp": "Ramp-up",
    "immature": "Not yet mature",
    "left_out": "Left out",
    "excluded": "Excluded",
    "holiday": "Holiday",
    "missing": "Missing",
}

_MOST_ARMS = 4
_LONGEST_VARIANT = 20
_LONGEST_ALT_TEXT = 999
_LONGEST_SPOKEN_TITLE = 200


@dataclass(frozen=True)
class Level:
    """One figure for all the observed days."""

    name: str
    value: float


@dataclass(frozen=True)
class Band:
    """A 95% range, and the level that is clearly different if it lies outside."""

    low: float
    high: float
    around: Level
    judged: Level | None


@dataclass(frozen=True)
class ChartContent:
    result: MetricResult
    points: Sequence[DayPoint]
    brief: Brief

    @cached_property
    def days(self) -> list[DayPoint]:
        """From the baseline on. A test or a new feature may have no figure before its launch."""
        days = [point for point in self.points if point.day >= self.result.baseline.start]
        before = [point.value for point in days if point.day < self.brief.day_one]
        # A running figure of nothing would take half of the chart to say so.
        if any(before) if self.result.running else any(each is not None for each in before):
            return days
        return [point for point in days if point.day >= self.brief.day_one]

    @property
    def has_values(self) -> bool:
        return any(point.value is not None and point.use != "missing" for point in self.days)

    @cached_property
    def scale(self) -> Scale:
        result = self.result
        if result.observed.value or result.baseline.value or result.expected:
            return Scale.of(result)
        return Scale.fitting(result, (point.value for point in self.days))

    @property
    def launch_label(self) -> str:
        return "Pilot" if self.brief.occasion == "pilot" else "Launch"

    @cached_property
    def arms(self) -> list[Arm]:
        """Those that are drawn. The first is the one that the headline speaks of."""
        deciding = deciding_arm(self.result)
        seen = (arm for arm in self.result.arms if arm.observed is not None)
        return sorted(seen, key=lambda arm: arm != deciding)[:_MOST_ARMS] if deciding else []

    @cached_property
    def observed(self) -> list[Level]:
        """The first is the one that the headline speaks of."""
        if self.arms:
            return [Level(f"Variant {_name(arm)}", arm.observed or 0) for arm in self.arms]
        if (value := self.result.observed.value) is None:
            return []
        plain, alike = Level("Observed", value), self.result.like_for_like
        return [Level("Like for like", value - alike.mix), plain] if alike else [plain]

    @cached_property
    def reference(self) -> Level | None:
        if self.result.reference is None or not self.observed or is_new(self.result):
            return None
        name = "Holdout" if self.result.design == "holdout" else "Without launch"
        return Level(name, self.result.reference)

    @cached_property
    def target(self) -> Level | None:
        name = "Limit" if self.result.role == "guardrail" else "Target"
        return None if self.result.expected is None else Level(name, self.result.expected)

    @cached_property
    def band(self) -> Band | None:
        result, change = self.result, deciding_change(self.result)
        if result.observed_range and is_new(result):
            return Band(*result.observed_range, around=self.observed[0], judged=self.target)
        if not (self.reference and change) or change.low is None or change.high is None:
            return None
        # The level is outside this exactly when the change's range leaves out zero.
        level = self.observed[0]
        low, high = level.value - change.high, level.value - change.low
        never_negative = all((point.value or 0) >= 0 for point in self.points)
        if never_negative and level.value >= 0:
            low = max(low, 0)
        if result.kind == "share" and level.value <= 1:
            high = min(high, 1)
        return Band(low, high, around=self.reference, judged=level)

    def label(self, level: Level) -> str:
        write = self.scale.target if level is self.target else self.scale.level
        return f"{level.name} {write(level.value)}"

    @property
    def daily_label(self) -> str:
        if self.result.running:
            return "Share so far"
        return f"Daily {_name(self.arms[0])}" if self.arms else "Each day"

    @cached_property
    def control(self) -> list[float | None]:
        """For each of `days`, what it would have read without the launch."""
        if self.result.design != "holdout":
            return [each.control for each in self.days]
        # Before launch the holdout is part of the baseline, so it is already drawn.
        return [each.control if each.day >= self.brief.day_one else None for each in self.days]

    @property
    def control_label(self) -> str | None:
        if all(value is None for value in self.control):
            return None
        return "Daily holdout" if self.result.design == "holdout" else "Daily, no launch"

    @property
    def known_changes(self) -> list[date]:
        first, last = self.days[0].day, self.days[-1].day
        return [day for day in self.result.known_changes if first < day <= last]

    def used_as(self, use: DayUse) -> list[DayPoint]:
        return [point for point in self.days if point.use == use]

    @property
    def alt_text(self) -> str:
        # Pooled, the arms may show no clear change while the one that is drawn first does.
        result = alone(self.arms[0], self.result) if self.arms else self.result
        row = row_of(result, early=self.brief.early)
        levels = filter(None, (*self.observed, self.reference, self.target))
        sentences = [
            f"Line chart of {shortened(row.title, _LONGEST_SPOKEN_TITLE)}, day by day from "
            f"{long_date(self.days[0].day)} to {long_date(self.days[-1].day)}",
            f"{self.launch_label} on {long_date(self.brief.day_one)}",
            *map(self.label, levels),
            *self._band_in_words(),
            row.outcome,
            *self._marks_in_words(),
        ]
        return shortened(". ".join(sentences) + ".", _LONGEST_ALT_TEXT)

    def _band_in_words(self) -> list[str]:
        if (band := self.band) is None:
            return []
        ends = f"{self.scale.level(band.low)} to {self.scale.level(band.high)}"
        said = [f'A band from {ends} is the 95% range of "{band.around.name}"']
        if level := band.judged:
            side = "above" if level.value > band.high else "inside"
            said.append(f'"{level.name}" is {"below" if level.value < band.low else side} the band')
        return said

    def _marks_in_words(self) -> list[str]:
        said = []
        if self.result.running:
            said.append("The line is the share so far, counted afresh from the launch")
        if self.arms and (more := len(self.result.arms) - len(self.arms)):
            said.append(f"Not drawn: {counted(more, 'other variant')}")
        if self.control_label:
            said.append("A dotted line shows each day without the launch")
        if known := self.known_changes:
            said.append(f"Other known changes: {listed([long_date(day) for day in known])}")
        apart = [
            f"{counted(len(days), 'day')} {label.lower()}"
            for use, label in SET_APART.items()
            if (days := self.used_as(use))
        ]
        return [*said, f"Not counted: {listed(apart)}"] if apart else said


def _name(arm: Arm) -> str:
    return shortened(arm.variant, _LONGEST_VARIANT)

"""What a metric's chart shows, as numbers and words."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean, quantiles

from impact_review.review.brief import Brief, MetricResult
from impact_review.review.receipts import DayPoint, DayUse
from impact_review.review.wording.figures import Scale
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

_FEWEST_DAYS_FOR_A_RANGE = 14
_LONGEST_ALT_TEXT = 999
_LONGEST_SPOKEN_TITLE = 200


@dataclass(frozen=True)
class ChartContent:
    result: MetricResult
    points: Sequence[DayPoint]
    brief: Brief

    @cached_property
    def days(self) -> list[DayPoint]:
        """The baseline and everything after it."""
        return [point for point in self.points if point.day >= self.result.baseline.start]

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

    @property
    def target_label(self) -> str:
        word = "Limit" if self.result.role == "guardrail" else "Target"
        return f"{word} {self.scale.target(self.result.expected)}"

    @property
    def usual_range(self) -> tuple[float, float] | None:
        """The middle 90% of the baseline's daily values."""
        values = [each.value for each in self.used_as("baseline") if each.value is not None]
        if len(values) < _FEWEST_DAYS_FOR_A_RANGE:
            return None
        twentieths = quantiles(values, n=20, method="inclusive")
        return twentieths[0], twentieths[-1]

    @property
    def control_label(self) -> str:
        if self.result.launched_in:
            return "Without the launch"
        return "Holdout" if self.result.design == "holdout" else "Comparison, rescaled"

    @cached_property
    def control(self) -> list[float | None]:
        """One value for each of `days`, in the metric's own units."""
        if self.result.launched_in:
            return [each.control for each in self.days]
        if self.result.design != "holdout":
            return self._rescaled_comparison()
        # Before launch the holdout is part of the baseline, so it is already drawn.
        return [each.control if each.day >= self.brief.day_one else None for each in self.days]

    @property
    def has_control(self) -> bool:
        return any(value is not None for value in self.control)

    def used_as(self, use: DayUse) -> list[DayPoint]:
        return [point for point in self.days if point.use == use]

    @property
    def alt_text(self) -> str:
        title = shortened(row_of(self.result).title, _LONGEST_SPOKEN_TITLE)
        sentences = [
            f"Line chart of {title}, day by day from {long_date(self.days[0].day)} "
            f"to {long_date(self.days[-1].day)}",
            f"{self.launch_label} on {long_date(self.brief.day_one)}",
            *self._figures_in_words(),
            *self._marks_in_words(),
        ]
        return shortened(". ".join(sentences) + ".", _LONGEST_ALT_TEXT)

    def _figures_in_words(self) -> list[str]:
        result, row = self.result, row_of(self.result, early=self.brief.early)
        figures = (
            (f"Without the launch: {row.without_launch}", result.reference),
            (f"Observed: {row.observed}", result.observed.value),
            (f"Expected: {row.expected}", result.expected),
            (f"Change: {row.change}", result.change),
        )
        return [*(words for words, figure in figures if figure is not None), row.outcome]

    def _marks_in_words(self) -> list[str]:
        said = []
        if self.usual_range:
            said.append("A band marks the usual range, the middle 90% of baseline days")
        if self.has_control and self.result.design == "holdout":
            said.append("A second line shows the holdout")
        elif self.has_control and self.result.launched_in:
            said.append("A second line shows what it would have been without the launch")
        elif self.has_control:
            said.append("A second line shows the comparison series, rescaled to the baseline")
        apart = [
            f"{counted(len(days), 'day')} {label.lower()}"
            for use, label in SET_APART.items()
            if (days := self.used_as(use))
        ]
        return [*said, f"Not counted: {listed(apart)}"] if apart else said

    def _rescaled_comparison(self) -> list[float | None]:
        pairs = [
            (each.value, each.control)
            for each in self.used_as("baseline")
            if each.value is not None and each.control is not None
        ]
        if not pairs:
            return [None] * len(self.days)
        own, other = (fmean(values) for values in zip(*pairs, strict=True))
        # A ratio across zero would flatten the series or turn it upside down, so slide it instead.
        factor, shift = (own / other, 0.0) if own * other > 0 else (1.0, own - other)
        return [
            None if each.control is None else each.control * factor + shift for each in self.days
        ]

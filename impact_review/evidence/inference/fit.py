"""What a metric's history says it would have done, and how far off that tends to be.

A method makes a `Fit` from the days before launch. The fit can then judge any window after it.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Protocol

from impact_review.evidence.rows.series import Floats, Series
from impact_review.review.brief import Change
from impact_review.review.calendar import Windows
from impact_review.review.metric import Design


@dataclass(frozen=True)
class Estimate:
    reference: float | None = None
    change: Change | None = None
    # The change in standard errors, where it has a range.
    z: float | None = None

    @property
    def plausible(self) -> tuple[float, float] | None:
        """The range, as levels of the metric."""
        reference, change = self.reference, self.change
        if reference is None or change is None or change.low is None or change.high is None:
            return None
        return reference + change.low, reference + change.high


class Fit(Protocol):
    @property
    def design(self) -> Design: ...

    @property
    def donor_weights(self) -> Mapping[str, float]: ...

    @property
    def set_aside(self) -> Series | None:
        """After a fall-back: those that did not get the launch, and did not help."""

    def estimate(self, windows: Windows, level: float = 0.95) -> Estimate: ...

    def by_day(self, windows: Windows) -> Floats:
        """What each day would have read without the launch. NaN where that is not known."""

    def widths_after(self, windows: Windows, more_days: list[int]) -> list[float]:
        """The range's width after this many more days, as a part of its width now."""

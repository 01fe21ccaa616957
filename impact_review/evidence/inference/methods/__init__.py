"""The ways of telling what a metric would have done, by the version that a plan is sealed with.

A released method never changes: reviews that are asleep, and `verify`, depend on it.
"""

from collections.abc import Callable
from dataclasses import dataclass, field

from impact_review.errors import ImpactReviewError
from impact_review.evidence.inference.fit import Estimate, Fit
from impact_review.evidence.inference.holdout import Randomized
from impact_review.evidence.inference.methods import donors_1, forecast_1, replay_1, replay_2
from impact_review.evidence.rows.daily import Arms
from impact_review.review.calendar import Windows
from impact_review.review.methods import Support, supported_by
from impact_review.review.metric import Design


@dataclass(frozen=True)
class AlertBars:
    """In the method's own standard errors. docs/statistics.md says how they were chosen."""

    since_launch: float = 3.1
    # A running total dilutes harm that starts late, so the latest days get a look of their own.
    lately: float = 3.4
    # With no launch, sudden falls are commoner than sudden rises.
    higher_for_a_fall: float = 1.12


@dataclass(frozen=True)
class Method:
    # None where the series cannot be compared at all.
    from_history: Callable[[Arms, Windows], Fit | None]
    from_a_holdout: Callable[[Arms], Fit] = Randomized
    alert_bars: AlertBars = AlertBars()
    # Where alerts do not go by `from_history`.
    for_alerts: Callable[[Arms, Windows], Fit | None] | None = None
    support: Support = field(default_factory=Support)

    def fit(self, arms: Arms, design: Design, windows: Windows) -> Fit | None:
        if design == "holdout":
            return self.from_a_holdout(arms)
        return self.from_history(arms, windows)

    def estimate(self, arms: Arms, design: Design, windows: Windows) -> Estimate:
        fit = self.fit(arms, design, windows)
        return fit.estimate(windows) if fit else Estimate()


METHODS = {
    "replay-1": Method(replay_1.fit, support=supported_by("replay-1")),
    "replay-2": Method(replay_2.fit, support=supported_by("replay-2")),
    "donors-1": Method(donors_1.fit, support=supported_by("donors-1")),
    # Looked at every day, a forecast's narrower range raises more false alerts and few more true.
    "forecast-1": Method(forecast_1.fit, for_alerts=donors_1.fit),
}


def method_named(version: str) -> Method:
    if version not in METHODS:
        raise ImpactReviewError(
            f"The plan was sealed with method {version}, which this impact-review does not have. "
            "Upgrade the worker."
        )
    return METHODS[version]

"""One metric's row of the brief."""

from dataclasses import dataclass
from functools import cached_property

from impact_review.evidence import holdout
from impact_review.evidence.daily import Arms, Daily
from impact_review.evidence.estimate import Estimate, estimate
from impact_review.evidence.methods import Method
from impact_review.evidence.segments import arms_by_segment, weigh_segments
from impact_review.evidence.verdicts import moved, verdict
from impact_review.review.brief import MetricResult, Verdict, Week
from impact_review.review.calendar import Span, days
from impact_review.review.targets import Direction

_UNCONFIRMED: dict[Verdict, Verdict] = {"met": "met_unconfirmed", "missed": "missed_unconfirmed"}


@dataclass(frozen=True)
class Evidence:
    daily: Daily
    method: Method
    # The baseline as it was first read, if it has been read before.
    first_baseline: float | None = None

    @cached_property
    def result(self) -> MetricResult:
        metric, windows, treated = self.daily.metric, self.daily.windows, self.daily.arms.treated
        return MetricResult(
            name=metric.name,
            title=metric.label,
            unit=metric.unit,
            kind=metric.kind,
            role=metric.role,
            design=metric.design,
            query_sha256=metric.query_sha256,
            baseline=treated.figure(windows.baseline),
            observed=treated.figure(windows.observed),
            first_baseline=self.first_baseline,
            reference=self._estimate.reference,
            expected=self._expected,
            good_direction=self._good_direction,
            change=self._estimate.change,
            observed_range=self._observed_range,
            moved=moved(self._estimate.change),
            verdict=self._verdict if metric.target else None,
            no_data_reason=self._no_data_reason,
            weeks=self._weeks,
            segments=weigh_segments(self.daily, self.segments, self.method),
        )

    @cached_property
    def segments(self) -> dict[str, Arms]:
        return {} if self.split_is_off else arms_by_segment(self.daily)

    @cached_property
    def units_by_arm(self) -> tuple[float, float]:
        arms, window = self.daily.arms, self.daily.windows.observed
        return arms.treated.totals(window)[1], arms.control.totals(window)[1] if arms.control else 0

    @cached_property
    def split_is_off(self) -> bool:
        control = self.daily.metric.control
        if not (control and control.randomized and control.share):
            return False
        return holdout.split_is_off(*self.units_by_arm, control.share)

    @cached_property
    def _estimate(self) -> Estimate:
        if self.split_is_off:
            return Estimate()
        daily = self.daily
        return estimate(daily.arms, daily.metric.design, daily.windows, self.method)

    @property
    def _observed(self) -> float | None:
        return self.daily.arms.treated.value(self.daily.windows.observed)

    @property
    def _expected(self) -> float | None:
        target, reference = self.daily.metric.target, self._estimate.reference
        if self._observed is None:
            reference = self.daily.baseline
        return target.expected(reference) if target else None

    @property
    def _good_direction(self) -> Direction | None:
        # The frozen baseline comes first, so a restatement cannot turn a goal around.
        origins = (self.first_baseline, self.daily.baseline, self._estimate.reference)
        origin = next((each for each in origins if each is not None), None)
        target = self.daily.metric.target
        return target.good_direction(origin) if target else None

    @property
    def _observed_range(self) -> tuple[float, float] | None:
        change = self._estimate.change
        has_range = change is not None and change.low is not None
        if self.daily.metric.kind != "share" or self._observed is None or has_range:
            return None
        return holdout.wilson(*self.daily.arms.treated.totals(self.daily.windows.observed))

    @property
    def _plausible(self) -> tuple[float, float] | None:
        metric = self.daily.metric
        reference, change = self._estimate.reference, self._estimate.change
        if metric.guardrail and metric.kind == "count" and self._observed == 0:
            return (0, 0)  # Nothing happened, so no ceiling can have been passed.
        if reference is None or change is None or change.low is None or change.high is None:
            return None
        return reference + change.low, reference + change.high

    @property
    def _verdict(self) -> Verdict:
        observed, expected, good = self._observed, self._expected, self._good_direction
        if observed is None or expected is None or good is None or self.split_is_off:
            return "no_data"
        found = verdict(observed, self._plausible, expected, good)
        return _UNCONFIRMED.get(found, found) if self._missing_days_could_turn_it(found) else found

    def _missing_days_could_turn_it(self, found: Verdict) -> bool:
        daily, expected = self.daily, self._expected
        if expected is None or not (missing := len(daily.missing(daily.windows.observed))):
            return False
        if daily.metric.guardrail and found == "met":
            return True
        # A count's absent days were judged to be missing, but might have been zeros.
        judged = daily.metric.kind == "count" and not (
            daily.metric.absent_days or daily.metric.freshness
        )
        total, used = daily.arms.treated.totals(daily.windows.observed)
        return judged and total / (used + missing) < expected < total / used

    @property
    def _no_data_reason(self) -> str | None:
        daily = self.daily
        if daily.receipt.failure:
            return "the query failed"
        if self.split_is_off:
            return "the holdout's split is off"
        if not len(daily.windows.observed):
            return "too early"
        if self._observed is None:
            counted = daily.arms.treated.days_in(daily.windows.observed)
            return "no eligible units" if counted else "no data"
        if daily.metric.target and self._verdict == "no_data":
            return "nothing to compare with"
        return None

    @property
    def _weeks(self) -> tuple[Week, ...]:
        live, treated = self.daily.windows.live, self.daily.arms.treated
        counted = treated.only(treated.within(self.daily.windows.observed))
        spans = (Span(start, min(start + days(7), live.end)) for start in live.dates()[::7])
        return tuple(
            Week(week=number, **dict(counted.figure(span))) for number, span in enumerate(spans, 1)
        )

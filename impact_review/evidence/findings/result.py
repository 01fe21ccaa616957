"""One metric's row of the brief."""

from dataclasses import dataclass, replace
from functools import cached_property

from impact_review.evidence.findings.bad_days import worst_day
from impact_review.evidence.findings.doubtful_donors import doubtful_donor
from impact_review.evidence.findings.mix import SteadyMix, like_for_like, volume
from impact_review.evidence.findings.own_level import own_range, still_climbing
from impact_review.evidence.findings.segments import arms_by_segment, breakdowns, weigh_segments
from impact_review.evidence.findings.standouts import standouts
from impact_review.evidence.findings.steps import steps_of
from impact_review.evidence.findings.variants import arms_of
from impact_review.evidence.findings.verdicts import best_later_day, moved, verdict
from impact_review.evidence.inference import holdout
from impact_review.evidence.inference.fit import Estimate, Fit
from impact_review.evidence.inference.methods import Method
from impact_review.evidence.inference.methods.forecast_1 import Forecast
from impact_review.evidence.rows.daily import Arms, Daily
from impact_review.review.brief import (
    NOT_ANALYSED,
    SPLIT_IS_OFF,
    Arm,
    BadDay,
    Change,
    Donor,
    Doubt,
    MetricResult,
    Moved,
    Segment,
    Standout,
    Verdict,
    Volume,
    Waiting,
    Week,
)
from impact_review.review.calendar import Span, days
from impact_review.review.effects import from_nothing, leading_arm
from impact_review.review.metric import Design
from impact_review.review.targets import Direction

_UNCONFIRMED: dict[Verdict, Verdict] = {"met": "met_unconfirmed", "missed": "missed_unconfirmed"}


@dataclass(frozen=True)
class Evidence:
    daily: Daily
    method: Method
    # The baseline as it was first read, if it has been read before.
    first_baseline: float | None = None
    doubts: tuple[Doubt, ...] = ()
    broken_at: tuple[str, ...] = ()
    # False if the analysis itself failed, and not the query.
    analysed: bool = True

    @cached_property
    def result(self) -> MetricResult:
        metric, windows, treated = self.daily.metric, self.daily.windows, self.daily.arms.treated
        return MetricResult(
            name=metric.name,
            title=metric.label,
            unit=metric.unit,
            kind=metric.kind,
            role=metric.role,
            design=self.design,
            query_sha256=metric.query_sha256,
            baseline=treated.figure(windows.baseline),
            observed=treated.figure(windows.observed),
            first_baseline=self.first_baseline,
            reference=self._estimate.reference,
            expected=self._expected,
            good_direction=self._good_direction,
            change=self._estimate.change,
            observed_range=self._observed_range,
            still_climbing=self._own_range is not None and still_climbing(self.daily),
            moved=moved(self._estimate.change),
            verdict=self._verdict if metric.target else None,
            volume=self._volume,
            like_for_like=self._steady_mix.found if self._steady_mix else None,
            standouts=self._standouts,
            arms=self._arms,
            steps=steps_of(self.daily, self.method) if self._explains else (),
            times=metric.times,
            forecast=isinstance(self.fit, Forecast),
            known_changes=self.fit.known_changes if isinstance(self.fit, Forecast) else (),
            no_data_reason=self._no_data_reason,
            launched_in=metric.launched_in,
            donors=self._donors,
            fell_back=self.design == "before_after" and metric.design != "before_after",
            doubtful_donor=self._doubtful_donor[0] if self._doubtful_donor else None,
            waiting=self._waiting,
            doubts=self.doubts,
            worst_day=self.worst_day,
            any_day=self._any_day,
            broken_at=self.broken_at,
            weeks=self._weeks,
            segments=self._by_segment.get(self._own_dimension, ()),
        )

    @cached_property
    def segments(self) -> dict[str, Arms]:
        return {} if self.doubts else arms_by_segment(self.daily)

    @cached_property
    def units_by_arm(self) -> tuple[float, float]:
        arms, window = self.daily.arms, self.daily.windows.observed
        return arms.treated.totals(window)[1], arms.control.totals(window)[1] if arms.control else 0

    @cached_property
    def fit(self) -> Fit | None:
        daily = self.daily
        if self._voided:
            return None
        return self.method.fit(daily.arms, daily.metric.design, daily.windows)

    @cached_property
    def for_alerts(self) -> "Evidence":
        if (fit := self.method.for_alerts) is None:
            return self
        method = replace(self.method, from_history=fit, for_alerts=None)
        return replace(self, daily=self.daily.as_they_stand(), method=method)

    @property
    def design(self) -> Design:
        """The one that was used. With no figure, none was, and it is the one that was planned."""
        if self.fit and self._observed is not None:
            return self.fit.design
        return self.daily.metric.design

    @cached_property
    def shared_move(self) -> Moved | None:
        """After a fall-back: those without the launch clearly moved the same way, and as far."""
        fit, windows, own = self.fit, self.daily.windows, self._estimate
        if not (fit and fit.set_aside and own.change and own.reference):
            return None
        other = self.method.estimate(Arms(fit.set_aside, None), "before_after", windows)
        direction = moved(own.change)
        same_way = direction != "unclear" and moved(other.change) == direction
        if not (same_way and other.change and other.reference):
            return None
        theirs, ours = other.change.estimate / other.reference, own.change.estimate / own.reference
        return direction if abs(theirs) >= abs(ours) / 2 else None

    @property
    def _explains(self) -> bool:
        """Rows that are in doubt are not looked into."""
        return self.method.support.explains and not self.doubts and self._observed is not None

    @cached_property
    def _own_dimension(self) -> str:
        compiled = self.daily.metric.compiled
        return (compiled and compiled.segment_by) or "segment"

    @cached_property
    def _dimensions(self) -> dict[str, dict[str, Arms]]:
        own = {self._own_dimension: self.segments} if self.segments else {}
        return {} if self.doubts else own | breakdowns(self.daily)

    @cached_property
    def _by_segment(self) -> dict[str, tuple[Segment, ...]]:
        daily, method = self.daily, self.method
        return {name: weigh_segments(daily, it, method) for name, it in self._dimensions.items()}

    @property
    def _standouts(self) -> tuple[Standout, ...]:
        # The segments pool every variant, so they say nothing of any one.
        if not self._explains or self._arms:
            return ()
        return standouts(
            self.daily, self._dimensions, self._by_segment, self.method, self._estimate
        )

    @property
    def _units_could_change(self) -> bool:
        """Whatever changes a holdout's units changes both of its arms."""
        return self._explains and self.daily.metric.is_ratio and self.design != "holdout"

    @property
    def _volume(self) -> Volume | None:
        return volume(self.daily, self.method) if self._units_could_change else None

    @cached_property
    def _steady_mix(self) -> SteadyMix | None:
        if not self._units_could_change or self._doubtful_donor:
            return None
        return like_for_like(self.daily, self._dimensions, self.method, self._estimate)

    @cached_property
    def _arms(self) -> tuple[Arm, ...]:
        return arms_of(self.daily, self.method) if self._explains else ()

    @property
    def is_judged_alone(self) -> bool:
        return self._own_range is not None

    @cached_property
    def _own_range(self) -> tuple[float, float] | None:
        """Only for a metric with no baseline."""
        if not self._explains or self._estimate.plausible or self.design == "holdout":
            return None
        found, reference = own_range(self.daily), self._estimate.reference
        before = self.daily.baseline if reference is None else reference
        return found if found and from_nothing(before, found) else None

    @cached_property
    def _doubtful_donor(self) -> tuple[str, Estimate] | None:
        if not (self._explains and self.fit):
            return None
        return doubtful_donor(self.daily, self.fit, self.method)

    @property
    def _donors(self) -> tuple[Donor, ...]:
        weights = self.fit.donor_weights if self.fit else {}
        return tuple(Donor(segment=name, weight=weight) for name, weight in weights.items())

    @property
    def _waiting(self) -> Waiting | None:
        open_question = self.daily.metric.expect and self._verdict in _UNCONFIRMED.values()
        if not (open_question and self.fit and self._expected is not None):
            return None
        if self._arms or self._doubtful_donor:
            return None  # The fit's range is not the one that left it open.
        return best_later_day(self.daily, self.fit, self._estimate, self._expected)

    @property
    def is_late(self) -> bool:
        """Whether waiting for more data could change the result."""
        zeros = any(each.code == "zero_tail" and not each.since for each in self.doubts)
        return zeros or self.daily.is_late

    @property
    def _voided(self) -> bool:
        return any(each.voids_the_verdict for each in self.doubts)

    @cached_property
    def _estimate(self) -> Estimate:
        if self._doubtful_donor:
            return self._doubtful_donor[1]
        found = self.fit.estimate(self.daily.windows) if self.fit else Estimate()
        # A range would say how sure the figure is, and nobody knows.
        if self.doubts and found.change:
            return Estimate(found.reference, Change(estimate=found.change.estimate))
        return found

    @cached_property
    def worst_day(self) -> BadDay | None:
        found = None if self._voided else worst_day(self.daily, self.fit)
        return found.model_copy(update={"clear": False}) if found and self.doubts else found

    @property
    def _any_day(self) -> bool:
        return bool(self.daily.metric.guardrail and self.daily.metric.guardrail.any_day)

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
        if origin is None and self.is_judged_alone and self.daily.metric.kind in ("share", "count"):
            origin = 0  # The use of something new. A new latency, say, could be meant either way.
        target = self.daily.metric.target
        return target.good_direction(origin) if target else None

    @property
    def _observed_range(self) -> tuple[float, float] | None:
        if self._own_range:
            return self._own_range
        change = self._estimate.change
        has_range = change is not None and change.low is not None
        if self.daily.metric.kind != "share" or self._observed is None or has_range or self.doubts:
            return None
        return holdout.wilson(*self.daily.arms.treated.totals(self.daily.windows.observed))

    @property
    def _plausible(self) -> tuple[float, float] | None:
        metric = self.daily.metric
        if metric.guardrail and metric.kind == "count" and self._observed == 0:
            return (0, 0)  # Nothing happened, so no ceiling can have been passed.
        return self._estimate.plausible or self._own_range

    @cached_property
    def _verdict(self) -> Verdict:
        observed, expected, good = self._observed, self._expected, self._good_direction
        if observed is None or expected is None or good is None or self._voided:
            return "no_data"
        found = verdict(observed, self._plausible, expected, good)
        if arm := leading_arm(self._arms, self.daily.metric.role, good):
            found = self._verdict_on(Estimate(self._estimate.reference, arm.change), good)
        if self._steady_mix and self._verdict_on(self._steady_mix.estimate, good) != found:
            found = _UNCONFIRMED.get(found, found)
        bad_day = self.worst_day if self._any_day else None
        if bad_day and bad_day.clear:
            return "missed"
        unsure = (
            self.doubts or (bad_day and found == "met") or self._missing_days_could_turn_it(found)
        )
        credited = self.daily.metric.expect and found == "met" and self.shared_move
        return _UNCONFIRMED.get(found, found) if unsure or credited else found

    def _verdict_on(self, other: Estimate, good: Direction) -> Verdict:
        target = self.daily.metric.target
        expected = target.expected(other.reference) if target else None
        if other.reference is None or other.change is None or expected is None:
            return "no_data"
        return verdict(other.reference + other.change.estimate, other.plausible, expected, good)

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
            return "the query failed" if self.analysed else NOT_ANALYSED
        if self._voided:
            return (
                SPLIT_IS_OFF if self.doubts[0].code == "split_mismatch" else "its rows are in doubt"
            )
        if not len(daily.windows.observed):
            return "too early"
        if self._observed is None:
            counted = daily.arms.treated.days_in(daily.windows.observed)
            if daily.excluded[daily.loaded.cut(daily.windows.observed)].all():
                return "every day so far is a holiday or excluded"
            return "nothing to count" if counted else "no data"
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

"""The first day on which a guardrail was clearly broken.

It is looked at every day, so the bar is far higher than a checkpoint's.
"""

import math
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property
from itertools import islice

import numpy as np
from scipy.special import ndtr

from impact_review.evidence.findings.bad_days import sampling_range
from impact_review.evidence.findings.result import Evidence
from impact_review.evidence.findings.verdicts import reaches, verdict
from impact_review.evidence.inference.contrast import link_of, shifted
from impact_review.evidence.inference.methods import AlertBars
from impact_review.evidence.rows.series import Flags, Floats, Series
from impact_review.review.brief import Alert, BadDay
from impact_review.review.calendar import Span, days
from impact_review.review.targets import Guardrail
from impact_review.review.wording.figures import Scale, breach
from impact_review.text.english import shortened

_LATEST_DAYS = 3
# Each of the latest days must show this much of their excess, or one spike would pass for three.
_EVENLY = 0.7
_OFF_THE_SCALE = math.log(3)


def alerts(evidence: Evidence) -> Iterator[Alert]:
    if (guardrail := evidence.daily.metric.guardrail) and evidence.fit:
        looks = Looks(evidence, guardrail, evidence.daily.windows.live.start, evidence.worst_day)
        yield from islice(looks.alerts(), 1)


def settled_until(evidence: Evidence) -> date:
    """Zeros at the end may only be late."""
    daily = evidence.daily
    zeros = (each.first_day for each in evidence.doubts if not each.since)
    return min(daily.mature_until, daily.windows.live.end, *filter(None, zeros))


@dataclass(frozen=True)
class Looks:
    """Each day's looks at a guardrail, from the day `first` on."""

    evidence: Evidence
    guardrail: Guardrail
    first: date
    worst: BadDay | None
    # Days that are judged as a holiday is.
    peaks: Collection[date] = ()

    def alerts(self) -> Iterator[Alert]:
        daily, treated = self.evidence.daily, self.evidence.daily.arms.treated
        first, worst = self.first, self.worst
        for day in Span(first, settled_until(self.evidence)).dates():
            today, since_launch = Span(day, day + days(1)), Span(first, day + days(1))
            if self.guardrail.any_day and worst and worst.clear and worst.date == day:
                yield self._alert(today, worst.value, worst.limit)
            is_a_holiday = daily.plan.is_holiday(day) and day not in daily.plan.exclude_days
            if is_a_holiday or day in self.peaks:
                yield from self._off_the_scale(daily.loaded, today, daily.baseline)
            if not treated.days_in(today):
                continue
            yield from self._off_the_scale(treated, today, self._references[treated.index(day)])
            latest = Span(today.end - days(_LATEST_DAYS), today.end)
            if latest.start >= first and self._evenly_past_the_limit(latest):
                yield from self._look(latest, self._bars.lately)
            yield from self._look(since_launch, self._bars.since_launch)

    @property
    def _bars(self) -> AlertBars:
        return self.evidence.method.alert_bars

    @cached_property
    def _references(self) -> Floats:
        assert self.evidence.fit
        return self.evidence.fit.by_day(self.evidence.daily.windows)

    @cached_property
    def _past_the_limit(self) -> Flags:
        values = self.evidence.daily.arms.treated.daily_values
        pairs = zip(values.tolist(), self._references.tolist(), strict=True)
        return np.array(
            [self._breaks(value, self.guardrail.expected(usual)) for value, usual in pairs]
        )

    def _evenly_past_the_limit(self, span: Span) -> bool:
        treated = self.evidence.daily.arms.treated
        cut = treated.cut(span)
        if not self._past_the_limit[cut].all():
            return False
        values, usual = treated.daily_values[cut], self._references[cut]
        by_ratio = (values > 0).all() and (usual > 0).all()
        excess = np.abs(np.log(values / usual) if by_ratio else values - usual)
        # A limit that is a level may be passed with nothing to compare it with.
        return not excess.min() < _EVENLY * excess.mean()

    def _breaks(self, value: float | None, limit: float | None) -> bool:
        if value is None or limit is None or not math.isfinite(value + limit):
            return False
        return not reaches(value, limit, self.guardrail.good_direction(None))

    def _look(self, span: Span, bar: float) -> Iterator[Alert]:
        fit, daily = self.evidence.fit, self.evidence.daily
        treated = daily.arms.treated
        if not (fit and self._past_the_limit[treated.cut(span)].any()):
            return
        windows, value = replace(daily.windows, observed=span), treated.value(span)
        found = fit.estimate(windows)
        limit = self.guardrail.expected(found.reference)
        if value is None or limit is None or not self._breaks(value, limit):
            return
        if found.z is None:
            clear = self.guardrail.is_fixed and self._beyond_counting(treated, span, limit)
        else:
            # Against the weeks just before it, as the baseline grows stale.
            recent = Span(span.start - days(len(windows.baseline)), span.start)
            late = span.start > windows.live.start
            z = fit.estimate(replace(windows, baseline=recent)).z if late else found.z
            clear = (
                (z or 0) > bar if value > limit else -(z or 0) > bar * self._bars.higher_for_a_fall
            )
        if clear:
            yield self._alert(span, value, limit)

    def _beyond_counting(self, series: Series, span: Span, limit: float) -> bool:
        plausible = sampling_range(series, span, 2 * float(ndtr(self._bars.since_launch)) - 1)
        good = self.guardrail.good_direction(None)
        return verdict(series.value(span) or 0, plausible, limit, good) == "missed"

    def _off_the_scale(self, series: Series, today: Span, usual: float | None) -> Iterator[Alert]:
        """One day, even a holiday, is enough when it is three times the worst in the history."""
        daily, loaded = self.evidence.daily, self.evidence.daily.loaded
        value, limit = series.value(today), self.guardrail.expected(usual)
        if value is None or limit is None or not self._breaks(value, limit):
            return
        past = loaded.daily_values[loaded.cut(daily.windows.history)]
        if len(past := past[np.isfinite(past)]):
            link, side = link_of(loaded), math.copysign(1, value - limit)
            reach = 2 * float(np.ptp(past)) if link == "linear" else _OFF_THE_SCALE
            if not self._breaks(value, shifted(side * float(max(side * past)), side * reach, link)):
                return
        elif not self.guardrail.is_fixed:  # One day of a control is too noisy to be a limit.
            return
        if self._beyond_counting(series, today, limit):
            yield self._alert(today, value, limit)

    def _alert(self, span: Span, value: float, limit: float) -> Alert:
        metric, last = self.evidence.daily.metric, span.end - days(1)
        scale = Scale.fitting(metric, [value, limit]).telling_apart(value, limit)
        then = " for those days" if len(span) > 1 else " for that day"
        text = (
            f"{shortened(metric.label, 100)} {breach(scale, value, limit, span.start, last)}, "
            f"against a limit of {scale.target(limit)}{'' if self.guardrail.is_fixed else then}."
        )
        return Alert(
            metric=metric.name, since=span.start, date=last, value=value, limit=limit, text=text
        )

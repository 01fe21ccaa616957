"""The result of a figure that runs from day 1, such as adoption. It counts each unit once."""

from functools import cached_property

from impact_review.evidence.findings.result import Evidence
from impact_review.evidence.inference.fit import Estimate
from impact_review.evidence.inference.holdout import wilson
from impact_review.evidence.rows.daily import Arms
from impact_review.review.brief import Change, Figure, MetricResult, Week
from impact_review.review.calendar import Span, days


class RunningEvidence(Evidence):
    """One day's row is the whole figure, and no history of such figures gives a change a range."""

    @cached_property
    def fit(self) -> None:
        return None

    @cached_property
    def segments(self) -> dict[str, Arms]:
        return {}

    @cached_property
    def result(self) -> MetricResult:
        windows = self.daily.windows
        baseline = self._so_far(Span(windows.history.start, windows.baseline.end))
        observed = self._so_far(Span(windows.live.start, windows.observed.end))
        # Its baseline is as long as the checkpoint is, so it differs each time with no restatement.
        own = {"running": True, "first_baseline": None, "still_climbing": self._still_climbing}
        whole = {"baseline": baseline, "observed": observed}
        return super().result.model_copy(update=own | whole)

    def _so_far(self, span: Span) -> Figure:
        last_day = Span(max(span.start, span.end - days(1)), span.end)
        figure = self.daily.arms.treated.figure(last_day)
        return figure.model_copy(
            update={"start": span.start, "days": len(span) if figure.days else 0}
        )

    @cached_property
    def _estimate(self) -> Estimate:
        before, now = self.daily.baseline, self._observed
        if before is None or now is None or self._voided:
            return Estimate()
        return Estimate(before, Change(estimate=now - before))

    @property
    def _still_climbing(self) -> bool:
        windows = self.daily.windows
        earlier = self._so_far(Span(windows.live.start, windows.observed.end - days(7)))
        if not (earlier.denominator and self._observed and self.is_judged_alone):
            return False
        return self._observed > wilson(earlier.numerator or 0, earlier.denominator)[1]

    @property
    def _weeks(self) -> tuple[Week, ...]:
        """The figure as it stood at the end of each."""
        start, end = self.daily.windows.live.start, self.daily.windows.observed.end
        spans = (Span(it, min(it + days(7), end)) for it in Span(start, end).dates()[::7])
        return tuple(
            Week(
                week=number,
                **dict(self._so_far(Span(start, span.end)))
                | {"start": span.start, "days": len(span)},
            )
            for number, span in enumerate(spans, 1)
        )

    @property
    def _units_could_change(self) -> bool:
        return False

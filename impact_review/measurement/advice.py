"""What `check` tells an analyst while there is still time to change the plan."""

from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property

from impact_review.evidence.confounders import baseline_off
from impact_review.evidence.daily import Daily
from impact_review.evidence.detectable_change import smallest_visible
from impact_review.evidence.methods import method_named
from impact_review.review.calendar import (
    Occasion,
    day_one,
    days,
    first_day_with,
    planned_launch,
    trial_launch,
)
from impact_review.review.figures import Scale, describe_target
from impact_review.review.metric import Design, Metric
from impact_review.review.plan import Plan
from impact_review.review.seal import CURRENT_METHOD
from impact_review.review.text.fields import Model
from impact_review.review.text.wording import listed, long_date

_LATER_DAYS = (45, 60, 90)
_HOLDOUT_SHARES = (0.1, 0.2, 0.5)


class Visible(Model):
    day: int
    smallest_change: float | None
    without_comparison: float | None = None


class Advice(Model):
    name: str
    title: str
    target: str
    assumed: float | None
    first_readable_day: int
    first_readable_on: date | None
    baseline: float | None = None
    checkpoints: tuple[Visible, ...] = ()
    # The same, in sentences, with what would help.
    advice: tuple[str, ...]


def advise(plan: Plan, metric: Metric, history: Daily | None) -> Advice:
    """With no history, as in an offline check, only what the calendar can say."""
    launch = planned_launch(plan)
    first = day_one(plan, launch) if launch else None
    day = first_day_with(1, plan, metric, first)
    on = first + days(day) if first else None
    readable = f"It can first be read after day {day}" + (f", on {long_date(on)}." if on else ".")
    outlook = _Outlook(history) if history else None
    return Advice(
        name=metric.name,
        title=metric.label,
        target=describe_target(metric),
        assumed=metric.expect.start if metric.expect else None,
        first_readable_day=day,
        first_readable_on=on,
        baseline=history.baseline if history else None,
        checkpoints=outlook.checkpoints if outlook else (),
        advice=(outlook.baseline(), readable, *outlook.sight()) if outlook else (readable,),
    )


@dataclass(frozen=True)
class _Outlook:
    history: Daily

    @cached_property
    def checkpoints(self) -> tuple[Visible, ...]:
        compared = self.history.metric.design == "comparison"
        return tuple(
            Visible(
                day=day,
                smallest_change=self._visible(day),
                without_comparison=self._visible(day, "before_after") if compared else None,
            )
            for day in self.history.plan.checkpoints
        )

    def baseline(self) -> str:
        metric, value = self.history.metric, self.history.baseline
        if value is None:
            return (
                "Its holdout is the comparison."
                if metric.design == "holdout"
                else "It has no baseline yet."
            )
        if off := baseline_off(metric, value):
            return f"Look again: {off}"
        assumed = metric.expect and metric.expect.start
        close = f", close to the {self._scale.target(assumed)} assumed" if assumed else ""
        return f"The baseline is {self._scale.level(value)}{close}."

    def sight(self) -> list[str]:
        seen = [self._describe(each) for each in self.checkpoints]
        last, wanted = self.checkpoints[-1], self._wanted
        if last.smallest_change is None and self.history.metric.design == "holdout":
            return ["The smallest change it can show depends on how many units enter."]
        if last.smallest_change is None:
            return ["Its history shows too little for a range, so a verdict will be unconfirmed."]
        lines = [f"The smallest change it can show is {listed(seen)}."]
        if (self.checkpoints[0].smallest_change or last.smallest_change) < last.smallest_change:
            lines.append("A later day sees less here, as the metric has longer to wander.")
        if wanted and wanted < last.smallest_change:
            what = "limit allows" if self.history.metric.guardrail else "target is"
            lines.append(
                f"The {what} a change of {self._scale.size(wanted)}, too small for day {last.day} "
                f"to see. What would help: {listed(self._remedies(wanted), 'or')}."
            )
        return lines

    def _describe(self, visible: Visible) -> str:
        if visible.smallest_change is None:
            return f"none on day {visible.day}"
        alone = visible.without_comparison
        aside = f" ({self._scale.size(alone)} without the comparison series)" if alone else ""
        return f"{self._scale.size(visible.smallest_change)} on day {visible.day}{aside}"

    def _remedies(self, wanted: float) -> list[str]:
        metric, last = self.history.metric, self.checkpoints[-1].day

        def enough(day: int, design: Design | None = None, held_out: float | None = None) -> bool:
            return (seen := self._visible(day, design, held_out)) is not None and seen <= wanted

        share = next(
            (each for each in _HOLDOUT_SHARES if metric.is_ratio and enough(last, "holdout", each)),
            None,
        )
        later = next((day for day in _LATER_DAYS if day > last and enough(day)), None)
        remedies = []
        if share:
            remedies.append(f"a randomized holdout of {share:.0%}")
        elif metric.design != "holdout":
            remedies.append(
                "a randomized holdout" if metric.is_ratio else "a holdout on a per-unit metric"
            )
        if metric.design == "before_after":
            remedies.append("a comparison series that moves with it")
        return [*remedies, f"a later day, such as day {later}" if later else "a wider margin"]

    def _visible(
        self, day: int, design: Design | None = None, held_out: float | None = None
    ) -> float | None:
        plan, metric = self.history.plan, self.history.metric
        occasion = replace(
            Occasion.checkpoint(plan, trial_launch(plan, self.history.receipt.ran_at), day),
            untouched_until=self.history.windows.untouched_until,
        )
        share = held_out or (metric.control.fixed_share if metric.control else None) or 0.5
        method = method_named(CURRENT_METHOD)
        return smallest_visible(self.history, occasion, method, design or metric.design, share)

    @property
    def _wanted(self) -> float | None:
        target, baseline = self.history.metric.target, self.history.baseline
        expected = target.expected(baseline) if target else None
        return None if expected is None or baseline is None else abs(expected - baseline)

    @property
    def _scale(self) -> Scale:
        return Scale.fitting(self.history.metric, [self.history.baseline])

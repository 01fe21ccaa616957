"""What `check` tells an analyst while there is still time to change the plan."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property

from pydantic import Field

from impact_review.bounded import bounded
from impact_review.evidence.findings.confounders import baseline_off
from impact_review.evidence.findings.segments import arms_by_segment
from impact_review.evidence.inference.detectable_change import smallest_visible
from impact_review.evidence.inference.methods import method_named
from impact_review.evidence.rows.daily import Daily
from impact_review.review.calendar import (
    Occasion,
    day_one,
    days,
    first_day_with,
    planned_launch,
    trial_launch,
)
from impact_review.review.methods import supported_by
from impact_review.review.metric import Design, Metric
from impact_review.review.plan import Plan
from impact_review.review.targets import equal
from impact_review.review.wording.figures import Scale, describe_target, percent
from impact_review.text.english import listed, long_date, shortened
from impact_review.text.fields import Model

_MOST_SEGMENTS = 3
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
    # The smallest change that the last checkpoint could show, for a launch in that segment alone.
    segments: dict[str, float] = Field(default_factory=dict)
    # The same, in sentences, with what would help.
    advice: tuple[str, ...]


def advise(plan: Plan, metric: Metric, history: Daily | None, method: str) -> Advice:
    """With no history, as in an offline check, only what the calendar can say."""
    launch = planned_launch(plan)
    first = day_one(plan, launch) if launch else None
    day = first_day_with(1, plan, metric, first)
    on = first + days(day) if first else None
    readable = f"It can first be read after day {day}" + (f", on {long_date(on)}." if on else ".")
    if metric.manual:
        readable = "A person enters its figure, so its verdict will never be a sure one."
    outlook = Outlook(history, method) if history else None
    return Advice(
        name=metric.name,
        title=metric.label,
        target=describe_target(metric),
        assumed=metric.expect.start if metric.expect else None,
        first_readable_day=day,
        first_readable_on=on,
        baseline=history.baseline if history else None,
        checkpoints=outlook.checkpoints if outlook else (),
        segments={name: size for name, (size, _) in outlook.segments.items()} if outlook else {},
        advice=(outlook.baseline(), readable, *outlook.sight(), *outlook.verdict())
        if outlook
        else (readable,),
    )


def too_small_to_confirm(histories: Iterable[Daily], method: str) -> tuple[str, ...]:
    goals = (each for each in histories if each.metric.expect)
    outlooks = (Outlook(each, method) for each in goals)
    said = ((it.history.metric, bounded(it.objection, lambda cause: "")) for it in outlooks)
    return tuple(f"{shortened(metric.label, 100)}: {text}" for metric, text in said if text)


@dataclass(frozen=True)
class Outlook:
    """What a metric's history says that its checkpoints will be able to show."""

    history: Daily
    method: str

    @cached_property
    def checkpoints(self) -> tuple[Visible, ...]:
        compared = self.history.metric.design in ("comparison", "synthetic_control")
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
        close = f", close to the {self.scale.target(assumed)} assumed" if assumed else ""
        return f"The baseline is {self.scale.level(value)}{close}."

    def sight(self) -> list[str]:
        if self.history.metric.is_running:
            return [
                "It is judged by its own level, which is as sure as its number of units allows."
            ]
        seen = [self._describe(each) for each in self.checkpoints if each.smallest_change]
        last = self.checkpoints[-1]
        if last.smallest_change is None and self.history.metric.design == "holdout":
            return ["The smallest change it can show depends on how many units enter."]
        if last.smallest_change is None:
            return ["Its history shows too little for a range, so a verdict will be unconfirmed."]
        lines = [f"The smallest change it can show is {listed(seen)}."] if seen else []
        if blind := [str(each.day) for each in self.checkpoints if each.smallest_change is None]:
            lines.append(f"On day {listed(blind)} it will have too little data to show any.")
        if (self.checkpoints[0].smallest_change or last.smallest_change) < last.smallest_change:
            lines.append("A later day sees less here, as the metric has longer to wander.")
        return [*lines, *filter(None, [self._fall_back()])]

    @property
    def smallest(self) -> float | None:
        return self.checkpoints[-1].smallest_change

    def verdict(self) -> list[str]:
        if self.smallest is None:
            return []
        return [*filter(None, (self.objection() or self.large_enough(), self._by_segment()))]

    def objection(self) -> str:
        if impossible := self.out_of_reach():
            return f"Look again: {impossible}"
        if too_small := self.too_small():
            return f"{too_small} What would help: {listed(self._remedies(), 'or')}."
        return ""

    def large_enough(self) -> str:
        if not (self.history.metric.expect and self._wanted and self._level is not None):
            return ""
        way = "fall" if self._level < (self.history.baseline or 0) else "rise"
        return (
            f"The target is a {way} of {self.scale.size(self._wanted)}, to "
            f"{self.scale.level(self._level)}, large enough for day {self.checkpoints[-1].day} "
            "to see."
        )

    def out_of_reach(self) -> str:
        metric, level = self.history.metric, self._level
        if not (metric.expect and level and metric.kind in ("share", "count")):
            return ""
        below_nothing = level < 0 <= (self.history.baseline or 0)
        if below_nothing or (metric.kind == "share" and round(level, 9) > 1):
            return f"the target comes to {self.scale.level(level)}, which cannot be."
        return ""

    def too_small(self) -> str:
        day, wanted = self.history.plan.checkpoints[-1], self._wanted
        if not (wanted and (smallest := self._visible(day)) and wanted < smallest):
            return ""
        what = "limit allows" if self.history.metric.guardrail else "target is"
        scale = self.scale.telling_apart(wanted, smallest)
        return (
            f"The {what} a change of {scale.size(wanted)}, too small for day {day} to see: "
            f"it takes about {scale.size(smallest)}, so the result will probably stay uncertain."
        )

    @cached_property
    def segments(self) -> dict[str, tuple[float, float]]:
        """For each of the largest: the smallest visible change, and its baseline."""
        history, metric, found = self.history, self.history.metric, {}
        if metric.design != "before_after" or len(parts := arms_by_segment(history)) < 2:
            return {}
        sizes = {
            name: arms.treated.totals(history.windows.baseline)[1 if metric.is_ratio else 0]
            for name, arms in parts.items()
        }
        for name in sorted(sizes, key=lambda name: -sizes[name])[:_MOST_SEGMENTS]:
            there = replace(history, metric=metric.model_copy(update={"launched_in": (name,)}))
            smallest = Outlook(there, self.method)._visible(history.plan.checkpoints[-1])
            if smallest and there.baseline:
                found[name] = smallest, there.baseline
        return found

    def _by_segment(self) -> str:
        sizes = [
            f"{self.scale.size(size)} ({percent(size / abs(baseline))} of its level) in {name}"
            for name, (size, baseline) in self.segments.items()
        ]
        day = self.checkpoints[-1].day
        text = f"With `launched_in` one segment, day {day} could show {listed(sizes)}."
        return text if sizes else ""

    def _fall_back(self) -> str:
        last = self.checkpoints[-1]
        if not (
            last.without_comparison and equal(last.without_comparison, last.smallest_change or 0)
        ):
            return ""
        if self.history.metric.launched_in and not supported_by(self.method).donors:
            return (
                f"This review's method, {self.method}, cannot compare segments, so it will "
                "be compared with its own past."
            )
        others = (
            "The other segments do"
            if self.history.metric.launched_in
            else "The comparison series does"
        )
        return f"{others} not move with it, so it will be compared with its own past instead."

    def _describe(self, visible: Visible) -> str:
        assert visible.smallest_change
        alone = visible.without_comparison
        others = "other segments" if self.history.metric.launched_in else "comparison series"
        helps = alone and not equal(alone, visible.smallest_change)
        aside = f" ({self.scale.size(alone)} without the {others})" if alone and helps else ""
        return f"{self.scale.size(visible.smallest_change)} on day {visible.day}{aside}"

    @property
    def later_day(self) -> int | None:
        """The first that could see the target."""
        last = self.history.plan.checkpoints[-1]
        return next((day for day in _LATER_DAYS if day > last and self._is_enough(day)), None)

    def _is_enough(
        self, day: int, design: Design | None = None, held_out: float | None = None
    ) -> bool:
        seen = self._visible(day, design, held_out)
        return seen is not None and seen <= (self._wanted or 0)

    def _remedies(self) -> list[str]:
        metric, last, later = self.history.metric, self.checkpoints[-1].day, self.later_day
        shares = _HOLDOUT_SHARES if metric.is_ratio else ()
        share = next((each for each in shares if self._is_enough(last, "holdout", each)), None)
        remedies = []
        if share:
            remedies.append(f"a randomized holdout of {share:.0%}")
        elif metric.design != "holdout":
            remedies.append(
                "a randomized holdout" if metric.is_ratio else "a holdout on a per-unit metric"
            )
        if metric.design == "before_after":
            remedies.append("a comparison series that moves with it")
            remedies.append("a launch in some segments first")
        return [*remedies, f"a later day, such as day {later}" if later else "a wider margin"]

    def _visible(
        self, day: int, design: Design | None = None, held_out: float | None = None
    ) -> float | None:
        plan, metric = self.history.plan, self.history.metric
        if metric.is_running:
            return None
        occasion = replace(
            Occasion.checkpoint(plan, trial_launch(plan, self.history.receipt.ran_at), day),
            untouched_until=self.history.windows.untouched_until,
        )
        share = held_out or (metric.control.fixed_share if metric.control else None) or 0.5
        method = method_named(self.method)
        return smallest_visible(self.history, occasion, method, design or metric.design, share)

    @property
    def _level(self) -> float | None:
        target = self.history.metric.target
        return target.expected(self.history.baseline) if target else None

    @property
    def _wanted(self) -> float | None:
        expected, baseline = self._level, self.history.baseline
        return None if expected is None or baseline is None else abs(expected - baseline)

    @property
    def scale(self) -> Scale:
        return Scale.fitting(self.history.metric, [self.history.baseline])

"""A brief as the words and figures that every template lays out."""

from dataclasses import dataclass, replace
from typing import Literal

from impact_review.review.brief import Arm, Brief, Effect, MetricResult
from impact_review.review.effects import deciding_arm, is_new, with_effect
from impact_review.review.wording.figures import Scale, first_target
from impact_review.review.wording.sections import Parts, essentials, everything, remarks_left_out
from impact_review.review.wording.verdicts import (
    alone,
    effect_name,
    has_lapsed,
    is_within,
    verdict_name,
)
from impact_review.review.wording.verdicts import title_of as title_of
from impact_review.text.english import MOVEMENTS, counted, shortened

Tone = Literal["good", "bad", "unsure", "neutral"]

_TONES: dict[Effect | None, Tone] = {
    "improved": "good",
    "improved_less": "good",
    "no_sign_of_harm": "good",
    "worsened": "bad",
    "cannot_tell": "unsure",
}


@dataclass(frozen=True)
class Row:
    name: str
    title: str
    before: str
    without_launch: str
    expected: str
    observed: str
    change: str
    # The verdict, which grades the target. `effect` is what happened.
    outcome: str
    tone: Tone
    effect: str


@dataclass(frozen=True)
class Section:
    heading: str
    lines: list[str]


@dataclass(frozen=True)
class BriefView:
    brief: Brief
    in_slack: bool = False

    @property
    def heading(self) -> str:
        brief = self.brief
        occasion = f"Preview of day {brief.day}" if brief.pinned == "no" else brief.label
        opening = "Rehearsal · " if brief.rehearsal else ""
        closing = " · decision needed" if brief.decision_needed else ""
        return f"{opening}{occasion} · {brief.title}{closing}"

    @property
    def opening(self) -> tuple[str, ...]:
        return self.brief.headline_lines or (self.brief.headline,)

    @property
    def rows(self) -> list[Row]:
        """A metric has one, or one for each of its variants."""
        brief, rows = self.brief, []
        for result in (with_effect(each, brief.alerts) for each in brief.metrics):
            first = brief.first_pinned(result)
            rows += [_row_of_arm(arm, result, first, early=brief.early) for arm in result.arms] or [
                row_of(result, first, early=brief.early)
            ]
        return rows

    @property
    def sections(self) -> list[Section]:
        return _with_something_to_say(everything(self.brief))

    @property
    def essentials(self) -> list[Section]:
        """The few of `sections` that a message has room for."""
        return _with_something_to_say(essentials(self.brief))

    @property
    def the_rest(self) -> str:
        """Where to find what `essentials` leaves out."""
        brief = self.brief
        if not brief.metrics:
            return ""
        remarks = remarks_left_out(brief)
        also = f", with {counted(remarks, 'more line')} from your team" if remarks else ""
        if brief.pinned == "no":
            return f"Add --format markdown for the rest{also}."
        if self.in_slack:
            return f"For the rest{also}, type /impact brief {brief.review} {brief.day}"
        day = f" --day {brief.day}" if brief.occasion == "checkpoint" else ""
        return f"For the rest{also}: impact-review brief {brief.review}{day} --format markdown"


def _with_something_to_say(parts: Parts) -> list[Section]:
    return [Section(heading, lines) for heading, lines in parts.items() if lines]


def row_of(
    result: MetricResult, first_pinned: MetricResult | None = None, *, early: bool = False
) -> Row:
    result, scale = with_effect(result), Scale.of(result)
    expected = scale.target(result.expected) if result.role != "watch" else "no target"
    if result.role == "guardrail" and result.expected is not None:
        expected += " at most" if result.good_direction == "down" else " at least"
    if first := first_target(first_pinned, result):
        expected += f" (first pinned at {first})"
    averaged = result.kind == "level" and not result.manual
    return Row(
        name=result.name,
        title=f"{title_of(result)}, daily average" if averaged else title_of(result),
        before=scale.level(result.baseline.value),
        without_launch=scale.level(result.reference),
        expected=expected,
        observed=scale.level(result.observed.value),
        change=_change(result, scale),
        outcome=_outcome(result, early),
        tone=_tone(result),
        effect=effect_name(result),
    )


def _row_of_arm(
    arm: Arm, result: MetricResult, first_pinned: MetricResult | None, *, early: bool
) -> Row:
    row = row_of(alone(arm, result), first_pinned, early=early)
    return replace(
        row,
        # A chart goes by this name, and follows the last of its metric's rows.
        name=row.name if arm is result.arms[-1] else f"{row.name}/{arm.variant}",
        title=f"{row.title}, variant {shortened(arm.variant, 40)}",
        outcome=row.outcome if arm is deciding_arm(result) else MOVEMENTS.get(arm.moved, "no data"),
    )


def _tone(result: MetricResult) -> Tone:
    within = result.role == "guardrail" and is_within(result)
    if within and (result.effect == "worsened" or has_lapsed(result)):
        return "unsure"
    if result.effect == "improved_less" and is_new(result):
        return "neutral"
    return _TONES.get(result.effect, "neutral")


def _outcome(result: MetricResult, early: bool) -> str:
    name = verdict_name(result, early=early)
    has_range = result.change is not None and result.change.low is not None
    return f"{name}; {MOVEMENTS[result.moved]}" if has_range and not result.no_data_reason else name


def _change(result: MetricResult, scale: Scale) -> str:
    change, observed, reference = result.change, result.observed.value, result.reference
    if change and observed is not None and reference is not None:
        change = change.model_copy(update={"estimate": scale.gap(reference, observed)})
    if change and change.low is None and reference == 0 and result.observed_range:
        low, high = result.observed_range  # From nothing, the level is the change.
        change = change.model_copy(update={"low": low, "high": high})
    return scale.change(change)

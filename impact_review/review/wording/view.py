"""A brief as the words and figures that every template lays out."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from impact_review.review.brief import Brief, MetricResult, Segment
from impact_review.review.wording.figures import Scale, bad_day, first_target
from impact_review.review.wording.learned import compared_with, ruled_out, waiting
from impact_review.review.wording.verdicts import how_often_by_chance, verdict_name, with_its_end
from impact_review.text.english import MOVEMENTS, counted, date_ranges, listed

Tone = Literal["good", "bad", "unsure", "neutral"]

_MOST_SEGMENTS = 5

_TONES: dict[str | None, Tone] = {"met": "good", "missed": "bad", None: "neutral"}


@dataclass(frozen=True)
class Row:
    name: str
    title: str
    before: str
    without_launch: str
    expected: str
    observed: str
    change: str
    outcome: str
    tone: Tone


@dataclass(frozen=True)
class Section:
    heading: str
    lines: list[str]


@dataclass(frozen=True)
class BriefView:
    brief: Brief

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
        return [
            row_of(each, self.brief.first_pinned(each), early=self.brief.early)
            for each in self.brief.metrics
        ]

    @property
    def sections(self) -> list[Section]:
        """Only those with something to say."""
        brief, since = self.brief, self.brief.since_last
        parts = brief.debrief.model_dump(exclude={"about", "signal"}) if brief.debrief else {}
        goals = [each for each in brief.metrics if each.role == "goal"]
        found = {
            "Ruled out": _about_goals(brief, ruled_out),
            "Waiting": _about_goals(brief, lambda result: waiting(result, brief)),
            "By chance": [
                f"{each.title}: {text}"
                for each in goals[1:]
                if (text := how_often_by_chance(each, brief.day))
            ],
            "Compared with": compared_with(brief),
            "Alert": [with_its_end(each) for each in brief.alerts],
            "Worst day": _about_each(brief, _lapses),
            "Holidays": [f"Left out: {date_ranges(brief.holidays)}."] if brief.holidays else [],
            **{name.capitalize(): [text] for name, text in parts.items()},
            f"Since {since.label.lower()}" if since else "": list(since.changes) if since else [],
            "Early read": [f'"{each.text}" ({each.by})' for each in brief.early_reads],
            "Open question": [
                f"{each.question} {each.answer or 'No metric answers this.'}"
                for each in brief.questions
            ],
            "Cannot tell": [caveat.text for caveat in brief.caveats],
            "Also launched": _unrelated(brief.unrelated_launches),
            "Earlier": [each.text for each in brief.related],
            "Notes": [f'"{each.text}" ({each.by})' for each in brief.notes],
            "By week": _about_each(brief, _weeks),
            "By segment": _about_each(brief, _segments),
        }
        return [Section(heading, lines) for heading, lines in found.items() if lines]


def row_of(
    result: MetricResult, first_pinned: MetricResult | None = None, *, early: bool = False
) -> Row:
    scale = Scale.of(result)
    expected = scale.target(result.expected) if result.role != "watch" else "no target"
    if result.role == "guardrail" and result.expected is not None:
        expected += " at most" if result.good_direction == "down" else " at least"
    if first := first_target(first_pinned, result):
        expected += f" (first pinned at {first})"
    lapsed = result.broken_at or (result.worst_day and result.worst_day.clear)
    averaged = result.kind == "level" and not result.manual
    tone = _TONES.get(result.verdict, "unsure")
    return Row(
        name=result.name,
        title=f"{title_of(result)}, daily average" if averaged else title_of(result),
        before=scale.level(result.baseline.value),
        without_launch=scale.level(result.reference),
        expected=expected,
        observed=scale.level(result.observed.value),
        change=_change(result, scale),
        outcome=_outcome(result, early),
        tone="unsure" if lapsed and result.verdict == "met" else tone,
    )


def title_of(result: MetricResult) -> str:
    per_day = result.kind == "count" and not result.manual
    says_so = "day" in result.title.lower() or "daily" in result.title.lower()
    return f"{result.title} a day" if per_day and not says_so else result.title


def _outcome(result: MetricResult, early: bool) -> str:
    name = verdict_name(result, early=early)
    has_range = result.change is not None and result.change.low is not None
    return f"{name}; {MOVEMENTS[result.moved]}" if has_range and not result.no_data_reason else name


def _change(result: MetricResult, scale: Scale) -> str:
    """Between the two figures as they are shown, so that the row adds up on its face."""
    change, observed, reference = result.change, result.observed.value, result.reference
    if change and observed is not None and reference is not None:
        shown = scale.rounded(observed) - scale.rounded(reference)
        change = change.model_copy(update={"estimate": shown})
    return scale.change(change)


def _about_each(brief: Brief, describe: Callable[[MetricResult, Scale], str]) -> list[str]:
    said = ((result, describe(result, Scale.of(result))) for result in brief.metrics)
    return [f"{title_of(result)}: {text}." for result, text in said if text]


def _about_goals(brief: Brief, describe: Callable[[MetricResult], str]) -> list[str]:
    said = [(each.title, describe(each)) for each in brief.metrics if each.role == "goal"]
    return [f"{title}: {text}" if said[1:] else text for title, text in said if text]


def _lapses(result: MetricResult, scale: Scale) -> str:
    said = [f"broken at {listed(result.broken_at).lower()}"] if result.broken_at else []
    if worst := result.worst_day:
        said.insert(0, f"{bad_day(result)}, against a limit of {scale.target(worst.limit)}")
    return "; ".join(said)


def _unrelated(count: int) -> list[str]:
    others = "1 other launch" if count == 1 else f"{count:,} other launches"
    return [f"{others} on these days, with no metric, table or tag in common."] if count else []


def _weeks(result: MetricResult, scale: Scale) -> str:
    weeks = list(result.weeks)
    while weeks and weeks[-1].value is None:
        weeks.pop()
    if sum(week.value is not None for week in weeks) < 2:
        return ""
    adjusted = result.design in ("comparison", "synthetic_control")
    season = ", before taking out what the others also did" if adjusted else ""
    by_week = ", ".join(
        scale.level(week.value)
        + (f" ({week.days} of 7 days)" if week.value is not None and week.days < 7 else "")
        for week in weeks
    )
    return by_week + season


def _segments(result: MetricResult, scale: Scale) -> str:
    def describe(segment: Segment) -> str:
        figures = f"{scale.level(segment.observed)} against {scale.level(segment.reference)}"
        return f"{segment.segment} {MOVEMENTS[segment.moved]} ({figures})"

    if not any(each.change for each in result.segments):
        return ""
    clear = [describe(each) for each in result.segments if each.moved in ("up", "down")]
    found = listed(clear, most=_MOST_SEGMENTS) or "no clear change in any one"
    return f"{found}; exploratory, among {counted(len(result.segments), 'segment')}"

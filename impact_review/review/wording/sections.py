"""What stands below a brief's table: all of it for a page, and the little that a message needs."""

from collections.abc import Callable

from impact_review.review.brief import Alert, Brief, Caveat, CaveatCode, MetricResult, Segment, Step
from impact_review.review.wording.causes import mix_in_words, volume_moved
from impact_review.review.wording.figures import Scale, bad_day, breach, that_days_limit
from impact_review.review.wording.learned import compared_with, ruled_out, standouts, waiting
from impact_review.review.wording.sizes import Sizes, is_clear
from impact_review.review.wording.verdicts import how_often_by_chance, title_of, with_its_end
from impact_review.text.english import MOVEMENTS, counted, date_ranges, listed, shortened

# Lines by heading.
Parts = dict[str, list[str]]

_MOST_LINES = 5
_MOST_SEGMENTS = 5
# The headline or the table already says what these mean for the figures.
_MINOR: tuple[CaveatCode, ...] = ("immature", "short_history")


def everything(brief: Brief) -> Parts:
    goals, since = [each for each in brief.metrics if each.role == "goal"], brief.since_last
    return {
        "Ruled out": _about_goals(brief, ruled_out),
        "Waiting": _about_goals(brief, lambda result: _unless_said(waiting(result, brief), brief)),
        "By chance": [
            f"{each.title}: {text}"
            for each in goals
            if not each.arms and (text := how_often_by_chance(each, brief.day))
        ],
        "Compared with": compared_with(brief),
        "Alert": [with_its_end(each) for each in brief.alerts],
        "Worst day": _about_each(brief, _lapses),
        "Steps": _about_each(brief, _steps),
        "Mix": _about_each(brief, _mix),
        "Volume": _sentences_about_each(brief, volume_moved),
        "Holidays": [f"Left out: {date_ranges(brief.holidays)}."] if brief.holidays else [],
        **_debrief(brief),
        f"Since {since.label.lower()}" if since else "": list(since.changes) if since else [],
        "Cannot tell": [caveat.text for caveat in brief.caveats],
        "Also launched": _unrelated(brief.unrelated_launches),
        **_from_people(brief),
        "By week": _about_each(brief, _weeks),
        "Stands out": _sentences_about_each(brief, standouts),
        "By segment": _about_each(brief, _segments),
    }


def essentials(brief: Brief) -> Parts:
    """Whatever could change a reader's belief, and then what people wrote, while there is room."""
    parts = _never_cut(brief)
    room = _MOST_LINES - sum(map(len, parts.values()))
    written = _from_people(brief)
    # One line of each kind, before a second of any.
    order = sorted(
        (at, place, heading)
        for place, (heading, lines) in enumerate(written.items())
        for at in range(len(lines))
    )
    kept = [heading for *_, heading in order[: max(room, 0)]]
    return parts | {heading: lines[: kept.count(heading)] for heading, lines in written.items()}


def remarks_left_out(brief: Brief) -> int:
    shown = essentials(brief)
    return sum(len(lines) - len(shown[name]) for name, lines in _from_people(brief).items())


def _never_cut(brief: Brief) -> Parts:
    grave = (each.text for each in brief.caveats if _is_grave(each, brief))
    return {
        **_debrief(brief),
        "Alert": [_alert(each, brief) for each in brief.alerts],
        "Steps": _about_each(brief, _steps),
        "Cannot tell": [text for text in grave if _unless_said(text, brief)],
    }


def _is_grave(caveat: Caveat, brief: Brief) -> bool:
    unjudged = {each.name for each in brief.metrics if each.no_data_reason}
    return caveat.code not in _MINOR or caveat.metric in unjudged


def _unless_said(text: str, brief: Brief) -> str:
    return "" if text in brief.headline else text


def _alert(alert: Alert, brief: Brief) -> str:
    """Without the limit of its own days, which would be a second one beside the table's."""
    result = next(each for each in brief.metrics if each.name == alert.metric)
    scale = Scale.fitting(result, [alert.value, alert.limit])
    said = f"{result.title} {breach(scale, alert.value, alert.limit, alert.since, alert.date)}."
    return with_its_end(alert.model_copy(update={"text": said}))


def _debrief(brief: Brief) -> Parts:
    parts = brief.debrief.model_dump(exclude={"about", "signal"}) if brief.debrief else {}
    return {name.capitalize(): [text] for name, text in parts.items()}


def _from_people(brief: Brief) -> Parts:
    return {
        "Open question": [
            f"{each.question} {each.answer or 'No metric answers this.'}"
            for each in brief.questions
        ],
        "Early read": [f'"{each.text}" ({each.by})' for each in brief.early_reads],
        "Notes": [f'"{each.text}" ({each.by})' for each in brief.notes],
        "Earlier": [each.text for each in brief.related],
    }


def _sentences_about_each(brief: Brief, describe: Callable[[MetricResult], str]) -> list[str]:
    return [f"{each.title}: {text}" for each in brief.metrics if (text := describe(each))]


def _mix(result: MetricResult, scale: Scale) -> str:
    if (alike := result.like_for_like) is None:
        return ""
    change = alike.change.model_copy(update={"estimate": Sizes.of(result).estimate(alike.change)})
    return (
        f"{mix_in_words(alike)}. The change of mix alone gives {scale.signed(alike.mix)}, and "
        f"like for like the change is {scale.change(change)}. "
        "The launch itself may have changed the mix"
    )


def _steps(result: MetricResult, scale: Scale) -> str:
    def describe(step: Step) -> str:
        moved = scale.signed(step.change.estimate) if step.change and is_clear(step.change) else ""
        level = f"{shortened(step.name, 40)} {scale.level(step.observed)}"
        return f"{level} ({moved or MOVEMENTS[step.moved]})"

    # The steps pool every variant, so they say nothing of any one.
    if result.arms or not result.steps:
        return ""
    return f"of all who entered, {', then '.join(map(describe, result.steps))}"


def _about_each(brief: Brief, describe: Callable[[MetricResult, Scale], str]) -> list[str]:
    said = ((result, describe(result, Scale.of(result))) for result in brief.metrics)
    return [f"{title_of(result)}: {text}." for result, text in said if text]


def _about_goals(brief: Brief, describe: Callable[[MetricResult], str]) -> list[str]:
    said = [(each.title, describe(each)) for each in brief.metrics if each.role == "goal"]
    return [f"{title}: {text}" if said[1:] else text for title, text in said if text]


def _lapses(result: MetricResult, scale: Scale) -> str:
    said = [f"broken at {listed(result.broken_at).lower()}"] if result.broken_at else []
    if worst := result.worst_day:
        chance = "" if worst.clear else ", which could be chance"
        pooled = " over all its variants" if result.arms else ""
        said.insert(0, f"{bad_day(result)}{pooled}, past {that_days_limit(result)}{chance}")
    return "; ".join(said)


def _unrelated(count: int) -> list[str]:
    others = "1 other launch" if count == 1 else f"{count:,} other launches"
    return [f"{others} on these days, with no metric, table or tag in common."] if count else []


def _weeks(result: MetricResult, scale: Scale) -> str:
    weeks = list(result.weeks)
    while weeks and weeks[-1].value is None:
        weeks.pop()
    if result.arms or sum(week.value is not None for week in weeks) < 2:
        return ""
    adjusted = result.design in ("comparison", "synthetic_control")
    season = ", before taking out what the others also did" if adjusted else ""
    if result.running:
        season = ", each counted from the launch"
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

    if result.arms or not any(each.change for each in result.segments):
        return ""
    clear = [describe(each) for each in result.segments if each.moved in ("up", "down")]
    found = listed(clear, most=_MOST_SEGMENTS) or "no clear change in any one"
    return f"{found}; exploratory, among {counted(len(result.segments), 'segment')}"

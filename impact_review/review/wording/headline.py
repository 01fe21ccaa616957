"""A brief's first lines. A reader who stops after any of them must not be misled."""

from impact_review.review.brief import Brief, MetricResult
from impact_review.review.effects import deciding_change
from impact_review.review.plan import Plan
from impact_review.review.wording import guardrails
from impact_review.review.wording.causes import other_causes
from impact_review.review.wording.figures import first_target
from impact_review.review.wording.goal import Goal
from impact_review.review.wording.learned import standouts, waiting
from impact_review.review.wording.sizes import is_clear
from impact_review.review.wording.verdicts import effect_name, gaps, title
from impact_review.text.english import counted

_MOST_NAMED = 2

Lines = tuple[list[str], list[str], list[str]]


def with_headline(brief: Brief, plan: Plan, launch_in_doubt: str = "") -> Brief:
    goals = [each for each in brief.metrics if each.role == "goal"]
    first, *rest = _of_goals(goals, brief, plan) if goals else _of_guardrails_alone(brief)
    parts = ([launch_in_doubt, *first, *moved_targets(brief)], *rest)
    lines = tuple(filter(None, (" ".join(filter(None, line)) for line in parts)))
    return brief.model_copy(update={"headline": " ".join(lines), "headline_lines": lines})


def _of_goals(goals: list[MetricResult], brief: Brief, plan: Plan) -> Lines:
    goal, *others = goals
    expect = next(each.expect for each in plan.metrics if each.name == goal.name and each.expect)
    happened, expected = Goal(goal, expect, brief).lines
    first, second = [happened], [expected]
    if used := gaps(goal, brief):
        first.append(f"That is {used}.")
    # A clear change is what a reader would credit to the launch, so its rivals stand beside it.
    sounds_sure = is_clear(goal.change) or is_clear(deciding_change(goal)) or goal.like_for_like
    (first if sounds_sure else second).extend(other_causes(goal, brief))
    second.append(standouts(goal, most=1))
    if goal.effect == "cannot_tell" and not goal.manual:
        second.append(waiting(goal, brief))
    return first, [*second, *_other_goals(others)], list(_harm(brief))


def _of_guardrails_alone(brief: Brief) -> Lines:
    troubles, all_clear = _harm(brief)
    worsened = [each for each in brief.metrics if each.effect == "worsened"]
    causes = list(other_causes(worsened[0], brief)) if worsened else []
    return [troubles], causes, [all_clear]


def _harm(brief: Brief) -> tuple[str, str]:
    watched = [each for each in brief.metrics if each.role == "guardrail"]
    troubles = guardrails.troubles(watched, brief.alerts)
    return troubles, guardrails.all_clear(_quiet(brief), brief)


def _quiet(brief: Brief) -> list[MetricResult]:
    return [each for each in brief.metrics if guardrails.is_quiet(each, brief.alerts)]


def _other_goals(goals: list[MetricResult]) -> list[str]:
    worst_first = sorted(goals, key=lambda each: each.effect != "worsened")
    said = [f"{title(each)}: {effect_name(each).lower()}." for each in worst_first[:_MOST_NAMED]]
    more = len(goals[_MOST_NAMED:])
    return [*said, f"See {counted(more, 'more goal')} below."] if more else said


def moved_targets(brief: Brief) -> list[str]:
    """A target that was moved after the fact must not pass for the one that was promised."""
    now = {each.name: each for each in brief.metrics}
    said = []
    for first in (each for each in brief.originals if each.role != "watch"):
        target = first_target(first, now.get(first.name))
        if first.name not in now:
            said.append(f"{title(first)} was removed by an amendment.")
        elif target:
            said.append(f"{title(first)} was first pinned at {target}.")
    if more := len(said[_MOST_NAMED:]):
        return [*said[:_MOST_NAMED], f"{counted(more, 'more target')} changed."]
    return said

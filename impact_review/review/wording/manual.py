"""What a brief says of a figure that a person types."""

from shlex import quote

from impact_review.review.brief import Caveat, MetricResult
from impact_review.review.plan import Plan
from impact_review.text.english import listed, on_date


def manual_caveat(plan: Plan, result: MetricResult, *, has_forms: bool = False) -> Caveat:
    """Who typed what, and how to add what is missing."""
    typed = [
        f"{each.by} entered the {'earlier figure' if each.before else 'figure'} "
        f"{on_date(each.at, plan.zone)}"
        for each in result.entries
    ]
    text = f"{listed(typed)}, so there is no range." if typed else "a person has to enter it."
    command = f"impact-review enter {plan.id} {quote(result.name)} VALUE"
    by_form = 'choose "Enter a figure".'
    if result.observed.value is None:
        text += f" To add the figure: {by_form if has_forms else command}"
    elif result.baseline.value is None:
        goal = next((each.expect for each in plan.metrics if each.name == result.name), None)
        if goal and goal.good_direction(None) is None:
            text += " Higher is taken to be better."
        how = by_form if has_forms else f"{command} --before"
        text += f" To add the figure from before the launch: {how}"
    return Caveat(code="manual", metric=result.name, text=f"{result.title}: {text}")

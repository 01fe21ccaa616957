"""Which of a review's results speaks for it, in a list or a total."""

from dataclasses import replace

from impact_review.bounded import bounded
from impact_review.review.brief import Alert, Brief, MetricResult
from impact_review.review.effects import with_effect
from impact_review.review.plan import Plan
from impact_review.review.state import Review
from impact_review.review.wording.gist import (
    Gist,
    all_of,
    figures_of,
    harms,
    lapses,
    reservations_about,
)
from impact_review.review.wording.headline import moved_targets

_WORST_FIRST = ("worsened", "cannot_tell", "no_sign_of_harm")


def latest_gist(review: Review) -> Gist | None:
    """As the latest brief has it, so that a list agrees with the page that it links to."""
    latest, first = _gists(review)
    if latest and (briefed := review.current_brief):
        latest = replace(latest, reservations=(*latest.reservations, *moved_targets(briefed.brief)))
    return _beside(latest, "As first pinned", first)


def first_pinned_gist(review: Review) -> Gist | None:
    """So that lowering a target, or changing the goal, flatters no total."""
    latest, first = _gists(review)
    return _beside(first, "As amended", latest)


def _gists(review: Review) -> tuple[Gist | None, Gist | None]:
    # Every write to the ledger makes a summary, so a fault in these words must not stop one.
    return bounded(lambda: _latest_and_first(review), lambda cause: (None, None))


def _latest_and_first(review: Review) -> tuple[Gist | None, Gist | None]:
    if (briefed := review.current_brief) is None:
        return None, None
    brief, alerts = briefed.brief, {each.metric: each for each in review.alerts}
    now = [_with_effect(each, brief, alerts) for each in brief.metrics]
    latest = _gist(now, now, brief, alerts)
    if len(review.versions) == 1:
        return latest, latest
    originals = [_with_effect(each, brief, alerts) for each in brief.originals]
    first = _in_order_of(review.pin.plan.plan, [*now, *originals])
    # Harm counts even if its guardrail was added later, or has been removed.
    every = list({each.name: each for each in (*originals, *now)}.values())
    return _gist(now, every, brief, alerts), _gist(first, every, brief, alerts)


def _with_effect(result: MetricResult, brief: Brief, alerts: dict[str, Alert]) -> MetricResult:
    """An alert that came after the brief counts too."""
    result = with_effect(result, brief.alerts)
    if result.role == "guardrail" and result.name in alerts:
        return result.model_copy(update={"effect": "worsened"})
    return result


def _in_order_of(plan: Plan, results: list[MetricResult]) -> list[MetricResult]:
    """Of two with one name, the later."""
    named = {each.name: each for each in results}
    found = ((metric, named.get(metric.name)) for metric in plan.metrics)
    return [result for metric, result in found if result and result.role == metric.role]


def _gist(
    results: list[MetricResult], every: list[MetricResult], brief: Brief, alerts: dict[str, Alert]
) -> Gist | None:
    goals = [each for each in results if each.role == "goal"]
    guardrails = [each for each in results if each.role == "guardrail"]
    guardrails.sort(key=lambda it: (_WORST_FIRST.index(str(it.effect)), it.verdict != "missed"))
    lead = next(iter(goals or guardrails), None)
    if lead is None or lead.effect is None:
        return None
    others = [each for each in every if each.name != lead.name]
    harmed = (*harms(others, alerts), *lapses(guardrails))
    if lead.effect == "no_sign_of_harm":
        return Gist(lead.effect, lead, all_of(guardrails, brief), harmed)
    reservations = (*reservations_about(lead, brief), *harmed)
    return Gist(lead.effect, lead, figures_of(lead, brief, alerts), reservations)


def _beside(gist: Gist | None, label: str, other: Gist | None) -> Gist | None:
    if not (gist and other) or (gist.effect, gist.result.name) == (other.effect, other.result.name):
        return gist
    said = f"{label}, {other.name.lower()}: {other.figures}"
    return replace(gist, reservations=(*gist.reservations, said))

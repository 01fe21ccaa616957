"""What an amendment would change, worked out before it is sent."""

from dataclasses import dataclass

from impact_review.measurement.check import CheckedPlan, check_plan, history_of
from impact_review.measurement.fetch import Fetcher
from impact_review.review.amendments import (
    altered_metrics,
    differences,
    likely_base,
    next_version,
    sql_diff,
    version_of,
    with_pinned_sql,
)
from impact_review.review.plan import Plan
from impact_review.review.seal import SealedPlan
from impact_review.review.state import Review
from impact_review.review.wording.figures import Scale, describe_target
from impact_review.settings import Settings


@dataclass(frozen=True)
class Proposal:
    plan: SealedPlan
    changes: list[str]
    sql_diff: list[str]
    # For each metric that is read differently: its old and new baseline and target.
    comparisons: list[str]
    # The version of the plan that it was made from.
    base: str
    checked: CheckedPlan

    @property
    def fields(self) -> dict[str, object]:
        """Its part of the `amend` signal."""
        plan = self.plan.model_dump(mode="json")
        return {"plan": plan, "comparisons": self.comparisons, "base": self.base}


def as_pinned(plan: Plan, pinned: Plan, settings: Settings) -> Plan:
    """What the file leaves out stays as pinned, whatever the settings have become."""
    sources = [pinned.source] if pinned.source else list(settings.sources)
    filled = plan.with_defaults(
        sources, pinned.zone.key, pinned.channel, pinned.holidays, pinned.notify
    )
    whole = _with_guardrails_of(pinned, filled) if plan.default_guardrails else filled
    return with_pinned_sql(whole, pinned)


def _with_guardrails_of(pinned: Plan, plan: Plan) -> Plan:
    """The same default guardrails, each as the library now defines it if it is still a default."""
    own = [each for each in plan.metrics if each.name not in plan.added_by_default]
    names = tuple(it for it in pinned.added_by_default if it not in [each.name for each in own])
    latest = {each.name: each for each in (*pinned.metrics, *plan.metrics)}
    metrics = (*own, *(latest[name] for name in names))
    return plan.model_copy(update={"metrics": metrics, "default_guardrails": names or True})


def propose(
    review: Review, plan: Plan, settings: Settings, by: str | None = None, base: str | None = None
) -> Proposal:
    """From a file's plan. Raises ImpactReviewError if the new plan could not be pinned."""
    whole = next_version(review, as_pinned(plan, review.plan, settings)).plan
    base = base or version_of(likely_base(review, whole, by or settings.who_is_acting()))
    return proposal_of(review, whole, settings, base)


def proposal_of(
    review: Review, whole: Plan, settings: Settings, base: str, *, offline: bool = False
) -> Proposal:
    old, sealed, fetcher = review.plan, next_version(review, whole), Fetcher.of(settings)
    was, now = (each.model_copy(update={"launch": review.launch}) for each in (old, sealed.plan))
    dry_run = not offline and fetcher.has_sources_of(now)
    checked = check_plan(now, fetcher, dry_run=dry_run, method=sealed.method, pinned=old)
    baselines = {each.metric.name: each.baseline for each in checked.histories}
    current = {metric.name: metric for metric in now.metrics}
    comparisons = []
    for metric in altered_metrics(was, now):
        if (new := current.get(metric.name)) is None or metric.manual:
            continue
        before, after = history_of(was, metric, fetcher).baseline, baselines.get(metric.name)
        said = f'the target was "{describe_target(metric)}" and is now "{describe_target(new)}".'
        if (before, after) != (None, None):
            old_level = Scale.fitting(metric, [before]).level(before)
            new_level = Scale.fitting(new, [after]).level(after)
            said = f"the baseline was {old_level} and is now {new_level}; {said}"
        comparisons.append(f"{new.label}: {said}")
    changes = differences(old, sealed.plan)
    return Proposal(sealed, changes, sql_diff(was, now), comparisons, base, checked)

"""What earlier checkpoints found, which a longer window could dilute until it is forgotten."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from impact_review.evidence.findings.data_caveats import Findings
from impact_review.evidence.findings.result import Evidence
from impact_review.evidence.rows.daily import Daily
from impact_review.measurement.doubts import doubts_about
from impact_review.review.brief import SPLIT_IS_OFF, Doubt, MetricResult, occasion_label
from impact_review.review.calendar import Occasion
from impact_review.review.metric import Metric
from impact_review.review.state import Review


@dataclass(frozen=True)
class Earlier:
    occasion: Occasion
    result: MetricResult

    @classmethod
    def in_review(cls, review: Review, occasion: Occasion) -> list["Earlier"]:
        return [
            cls(each, result)
            for each in review.occasions
            if each.kind == "checkpoint" and each.day < occasion.day and occasion.kind != "pilot"
            for briefed in review.briefs_on(each)[-1:]
            for result in briefed.brief.metrics
        ]

    @property
    def label(self) -> str:
        return occasion_label(self.occasion.kind, self.occasion.day)


def doubts_in(result: MetricResult) -> tuple[Doubt, ...]:
    """The first release knew one doubt, and stored only its effect."""
    if result.no_data_reason == SPLIT_IS_OFF and not result.doubts:
        return (Doubt(code="split_mismatch", text=f"{SPLIT_IS_OFF}.", fix=""),)
    return result.doubts


def breaches(earlier: Sequence[Earlier], metric: Metric) -> tuple[str, ...]:
    return tuple(
        each.label
        for each in earlier
        if (each.result.name, each.result.role, each.result.verdict)
        == (metric.name, "guardrail", "missed")
    )


def doubts_that_stand(
    earlier: Sequence[Earlier], daily: Daily, current: Sequence[Doubt]
) -> tuple[Doubt, ...]:
    """Those that the same days still give in today's rows."""
    if any(each.voids_the_verdict for each in current):
        return ()
    found = {each.code: each for each in current}
    for each in earlier:
        if each.result.name == daily.metric.name and doubts_in(each.result):
            windows = each.occasion.windows(daily.plan, daily.metric)
            receipt = daily.receipt.before(windows.queried.end)
            for doubt in doubts_about(replace(daily, windows=windows, receipt=receipt).as_seen()):
                found.setdefault(doubt.code, doubt.model_copy(update={"since": each.label}))
    return tuple(each for each in found.values() if each.since)


def lifted_doubts(earlier: Sequence[Earlier], evidence: Evidence) -> Findings:
    # Zeros that have since been filled in were only late.
    said = {"zero_tail", *(each.code for each in evidence.doubts)}
    for each in (each for each in earlier if each.result.name == evidence.daily.metric.name):
        for doubt in doubts_in(each.result):
            if doubt.code not in said and not evidence.result.no_data_reason:
                said.add(doubt.code)
                yield doubt.code, f"at {each.label.lower()}, {doubt.text} That no longer shows."

"""Everything that a brief says about one metric, worked out in one place so it fails as one."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from impact_review.evidence.alerts import alert_for
from impact_review.evidence.confounders import confounders
from impact_review.evidence.data_caveats import about_the_data
from impact_review.evidence.result import NOT_ANALYSED, Evidence
from impact_review.measurement.doubts import doubts_about
from impact_review.measurement.earlier import Earlier, breaches, doubts_that_stand, lifted_doubts
from impact_review.review.bounded import bounded
from impact_review.review.brief import Alert, Caveat
from impact_review.templates.view import row_of


@dataclass(frozen=True)
class Analysis:
    evidence: Evidence
    caveats: tuple[Caveat, ...]
    alert: Alert | None


def analyse(bare: Evidence, earlier: Sequence[Earlier]) -> Analysis:
    return bounded(
        lambda: _analyse(bare, earlier), lambda cause: _analyse(unanalysed(bare, cause), earlier)
    )


def unanalysed(evidence: Evidence, cause: str = "") -> Evidence:
    daily = evidence.daily
    failed = daily.receipt.failed(f"{NOT_ANALYSED}. {cause}")
    return replace(evidence, daily=replace(daily, receipt=failed), first_baseline=None)


def _analyse(bare: Evidence, earlier: Sequence[Earlier]) -> Analysis:
    metric, doubts = bare.daily.metric, doubts_about(bare.daily)
    doubts += doubts_that_stand(earlier, bare.daily, doubts)
    evidence = replace(bare, doubts=doubts, broken_at=breaches(earlier, metric))
    # A figure that cannot be written down would otherwise fail the whole brief.
    row_of(evidence.result)
    found = (*about_the_data(evidence), *confounders(evidence), *lifted_doubts(earlier, evidence))
    caveats = (
        Caveat(code=code, metric=metric.name, text=f"{metric.label}: {text}")
        for code, text in found
    )
    return Analysis(evidence, tuple(caveats), alert_for(evidence))

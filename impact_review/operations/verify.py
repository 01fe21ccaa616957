"""Checks every seal, and recomputes each brief's figures from the rows stored with it."""

import math
from collections.abc import Iterable
from functools import partial
from typing import Any

from impact_review.errors import ImpactReviewError
from impact_review.evidence.findings.alerts import RULES
from impact_review.ledger.audit import streams, tampering
from impact_review.ledger.store import Ledger, UnknownReviewError
from impact_review.measurement.compose import Reading
from impact_review.review.brief import Alert
from impact_review.review.effects import with_effect
from impact_review.review.events import Briefed
from impact_review.review.reports.finding import Finding, attempt
from impact_review.review.state import Review
from impact_review.text.english import counted

_FIGURES = {
    "baseline",
    "observed",
    "reference",
    "expected",
    "change",
    "moved",
    "verdict",
    "weeks",
    "segments",
    *("effect", "per_month", "volume", "like_for_like", "standouts", "arms", "steps"),
    *("observed_range", "still_climbing", "forecast", "known_changes", "doubtful_donor"),
}


def verify(ledger: Ledger, review_id: str | None) -> list[Finding]:
    chosen = [stream for stream in streams(ledger) if review_id in (None, stream)]
    if review_id and not chosen:
        raise UnknownReviewError(review_id)
    return [attempt(stream, partial(_verify, ledger, stream)) for stream in chosen]


def _verify(ledger: Ledger, stream: str) -> str:
    if problem := tampering(ledger, stream):
        raise ImpactReviewError(f"{problem} Restore the ledger from a backup.")
    review = ledger.load(stream)
    for briefed in review.briefs:
        if problem := _brief_problem(ledger, review, briefed):
            raise ImpactReviewError(f"{briefed.brief.label}: {problem}. Do not rely on that brief.")
    briefs = f"; {counted(len(review.briefs), 'brief')} recomputed" if review.briefs else ""
    return f"{counted(len(review.events), 'event')} as written{briefs}."


def _brief_problem(ledger: Ledger, review: Review, briefed: Briefed) -> str | None:
    brief = briefed.brief
    if brief.seal != review.up_to(briefed.sequence).sealed.seal:
        return "its seal is not that of the plan at the time"
    reading = Reading.recorded(review, briefed, ledger)
    stated = [each for each in (*brief.metrics, *brief.originals) if not each.manual]
    evidence = (*reading.evidence, *reading.originals)
    if len(stated) != len(evidence):
        return "some of its stored rows are missing"
    for result, each in zip(stated, evidence, strict=True):
        receipt, metric = each.daily.receipt, each.daily.metric
        pinned = metric.compiled.breakdowns if metric.compiled else {}
        parts_differ = any(it.sql != pinned.get(name) for name, it in receipt.breakdowns.items())
        if receipt.sql != metric.sql or parts_differ:
            return f"{result.name} was not read with the pinned SQL"
        found = with_effect(each.result, brief.alerts if result in brief.metrics else ())
        # Unset fields are skipped: a later release added them, so the brief never stated them.
        for name in sorted(_FIGURES):
            if not _agree(
                result.model_dump(include={name}, exclude_unset=True),
                found.model_dump(include={name}),
            ):
                return f"the {name} of {result.name} is not what its stored rows give"
    # The first release had no alerts.
    if "alerts" in brief.model_fields_set:
        alerts = (alert for each in reading.evidence for alert in RULES[brief.alert_rules](each))
        if not _agree(_figures_of(brief.alerts), _figures_of(alerts)):
            return "its alerts are not what its stored rows give"
    return None


def _figures_of(alerts: Iterable[Alert]) -> tuple[dict[str, Any], ...]:
    return tuple(each.model_dump(exclude={"text"}) for each in alerts)


def _agree(stated: Any, found: Any) -> bool:
    """To within what another version of NumPy could change."""
    if isinstance(stated, float) and isinstance(found, float):
        return math.isclose(stated, found, rel_tol=1e-6, abs_tol=1e-9)
    if isinstance(stated, dict) and isinstance(found, dict):
        return all(_agree(stated[key], found[key]) for key in stated)
    if isinstance(stated, tuple) and isinstance(found, tuple):
        return len(stated) == len(found) and all(map(_agree, stated, found))
    return bool(stated == found)

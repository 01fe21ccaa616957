"""When a guardrail is clearly broken, by each version of the rules.

A released version never changes: each brief and alert stores its version, and `verify` uses it.
"""

from collections.abc import Callable, Iterator

from impact_review.evidence.findings.alerts import alerts_1, alerts_2
from impact_review.evidence.findings.result import Evidence
from impact_review.review.brief import Alert

# Unlike a method, it is not sealed, so reviews that are asleep take it too.
CURRENT_RULES = alerts_2.VERSION

RULES: dict[str, Callable[[Evidence], Iterator[Alert]]] = {
    "alerts-1": alerts_1.alerts,
    "alerts-2": alerts_2.alerts,
}


def alert_for(evidence: Evidence, rules: str = CURRENT_RULES) -> Alert | None:
    return next(RULES[rules](evidence), None)

"""The ways of putting a range on a before/after change, by the version a plan is sealed with.

A released method never changes: reviews that are asleep, and `verify`, depend on it.
"""

from collections.abc import Callable

from impact_review.evidence.contrast import Link
from impact_review.evidence.daily import Arms
from impact_review.evidence.methods import replay_1, replay_2
from impact_review.evidence.methods.replay_1 import Uncertainty
from impact_review.review.calendar import Windows
from impact_review.review.errors import ImpactReviewError

Method = Callable[[Arms, Link, Windows, float], Uncertainty | None]

METHODS: dict[str, Method] = {"replay-1": replay_1.uncertainty, "replay-2": replay_2.uncertainty}


def method_named(version: str) -> Method:
    if version not in METHODS:
        raise ImpactReviewError(
            f"The plan was sealed with method {version}, which this impact-review does not have. "
            "Upgrade the worker."
        )
    return METHODS[version]

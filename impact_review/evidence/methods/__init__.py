"""The ways of telling what a metric would have done, by the version that a plan is sealed with.

A released method never changes: reviews that are asleep, and `verify`, depend on it.
"""

from collections.abc import Callable

from impact_review.evidence.daily import Arms
from impact_review.evidence.fit import Fit
from impact_review.evidence.methods import donors_1, replay_1, replay_2
from impact_review.review.calendar import Windows
from impact_review.review.errors import ImpactReviewError

# None where the series cannot be compared at all.
Method = Callable[[Arms, Windows], Fit | None]

METHODS: dict[str, Method] = {
    "replay-1": replay_1.fit,
    "replay-2": replay_2.fit,
    "donors-1": donors_1.fit,
}


def method_named(version: str) -> Method:
    if version not in METHODS:
        raise ImpactReviewError(
            f"The plan was sealed with method {version}, which this impact-review does not have. "
            "Upgrade the worker."
        )
    return METHODS[version]

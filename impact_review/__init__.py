"""Pin a hypothesis before launch, measure it afterwards, and wait for a person to decide."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from impact_review.client.reviews import Reviews
    from impact_review.errors import ImpactReviewError
    from impact_review.measurement.preview import preview
    from impact_review.plugin import ImpactReviewPlugin
    from impact_review.review.brief import Brief
    from impact_review.review.plan import Plan
    from impact_review.review.requests.outcome import Outcome, Started
    from impact_review.review_files.load import load_review
    from impact_review.settings import Settings

__all__ = [
    "Brief",
    "ImpactReviewError",
    "ImpactReviewPlugin",
    "Outcome",
    "Plan",
    "Reviews",
    "Settings",
    "Started",
    "load_review",
    "preview",
]

# Loaded on first use: Temporal's sandbox imports this package, and cannot import pandas.
_MODULES = {
    "Brief": "review.brief",
    "ImpactReviewError": "errors",
    "ImpactReviewPlugin": "plugin",
    "Outcome": "review.requests.outcome",
    "Plan": "review.plan",
    "Reviews": "client.reviews",
    "Settings": "settings",
    "Started": "review.requests.outcome",
    "load_review": "review_files.load",
    "preview": "measurement.preview",
}


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)

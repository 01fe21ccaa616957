"""The result of one check."""

from collections.abc import Callable

from impact_review.errors import ImpactReviewError
from impact_review.text.fields import Model


class Finding(Model):
    name: str
    ok: bool
    # When it is not ok, this ends with the fix.
    detail: str


def attempt(name: str, check: Callable[[], str]) -> Finding:
    try:
        return Finding(name=name, ok=True, detail=check())
    except ImpactReviewError as error:
        return Finding(name=name, ok=False, detail=str(error))

"""One rule for whatever goes wrong: try again, then give up the smallest thing that will do."""

import logging
import traceback
from collections.abc import Callable
from typing import TypeVar

from impact_review.errors import ImpactReviewError, LedgerError

T = TypeVar("T")

log = logging.getLogger("impact_review")

_TRIES = 2


def bounded(work: Callable[[], T], instead: Callable[[str], T]) -> T:
    """`instead` is given the cause. With no ledger nothing can be recorded, so Temporal waits."""
    for _ in range(_TRIES):
        try:
            return work()
        except LedgerError:
            raise
        except Exception as error:
            cause = cause_of(error)
    return instead(cause)


def cause_of(error: Exception) -> str:
    """Of an unexpected error only the kind and the place, as its own words may hold a secret."""
    if isinstance(error, ImpactReviewError):
        return str(error)
    frames = traceback.extract_tb(error.__traceback__)
    log.error("Unexpected %s:\n%s", type(error).__name__, "".join(traceback.format_list(frames)))
    return f"impact-review met an unexpected {type(error).__name__}. The worker's log says where."

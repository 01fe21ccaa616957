"""What the model has to know of the methods. Their statistics are in `evidence/inference/`."""

from dataclasses import dataclass

# Sealed with each new plan, so that a better method never changes a running review.
CURRENT_METHOD = "forecast-1"


@dataclass(frozen=True)
class Support:
    # Without the daily watch, a review's SQL is tried once a week.
    daily_watch: bool = True
    donors: bool = True
    # Like for like, volume, standouts, arms, known changes, and a verdict with no baseline.
    explains: bool = True
    # It knows a test that has stopped enrolling, units that recur, and a dbt metric's window.
    knows_cohorts: bool = True


_REPLAY = Support(daily_watch=False, donors=False, explains=False, knows_cohorts=False)
_LIMITED = {
    "replay-1": _REPLAY,
    "replay-2": _REPLAY,
    "donors-1": Support(explains=False, knows_cohorts=False),
}


def supported_by(method: str) -> Support:
    return _LIMITED.get(method, Support())

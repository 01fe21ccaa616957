"""What the model has to know of the methods. Their statistics are in `evidence/inference/`."""

from dataclasses import dataclass

# Sealed with each new plan, so that a better method never changes a running review.
CURRENT_METHOD = "donors-1"


@dataclass(frozen=True)
class Support:
    # Without the daily watch, a review's SQL is tried once a week.
    daily_watch: bool = True


_LIMITED = {"replay-1": Support(daily_watch=False), "replay-2": Support(daily_watch=False)}


def supported_by(method: str) -> Support:
    return _LIMITED.get(method, Support())

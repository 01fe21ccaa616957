"""The real clock, a rehearsal's fast one, and how long to wait before trying again."""

import re
from collections.abc import Callable
from datetime import UTC, datetime, timedelta

from pydantic import AwareDatetime, Field

from impact_review.text.fields import Model

Clock = Callable[[], datetime]

_SECONDS_IN_A_DAY = 86_400
SHORTEST_PAUSE = timedelta(seconds=1)
LONGEST_PAUSE = timedelta(hours=1)

# Well past the longest pause, and well short of what a timedelta can hold.
_MOST_DOUBLINGS = 20


def real_clock() -> datetime:
    return datetime.now(UTC)


def rehearsal_prefix(review_id: str) -> str:
    """A rehearsal's id is this and a few random letters."""
    return f"{review_id[:80]}-rehearsal-"


def rehearsed_id(review_id: str) -> str:
    return re.sub(r"-rehearsal-\w+$", "", review_id)


class RehearsalClock(Model):
    started: AwareDatetime
    starts_from: AwareDatetime
    seconds_per_day: float = Field(ge=0.001, le=_SECONDS_IN_A_DAY)

    def real_time(self, review_time: datetime) -> datetime:
        return self.started + (review_time - self.starts_from) * self._pace

    def review_time(self, real_time: datetime) -> datetime:
        """Stops at the present: a rehearsal left open must not run off the calendar."""
        elapsed = min(real_time - self.started, (real_time - self.starts_from) * self._pace)
        return self.starts_from + elapsed / self._pace

    @property
    def _pace(self) -> float:
        return self.seconds_per_day / _SECONDS_IN_A_DAY


def pause_after(failures: int) -> timedelta:
    return min(SHORTEST_PAUSE * (1 << min(failures, _MOST_DOUBLINGS)), LONGEST_PAUSE)

"""The real clock, and a rehearsal's, which runs fast from a launch in the past."""

import re
from collections.abc import Callable
from datetime import UTC, datetime

from pydantic import AwareDatetime, Field

from impact_review.text.fields import Model

Clock = Callable[[], datetime]

_SECONDS_IN_A_DAY = 86_400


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

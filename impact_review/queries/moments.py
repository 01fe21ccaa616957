"""Dates and instants, in the forms that databases hand them over."""

from contextlib import suppress
from datetime import UTC, date, datetime
from zoneinfo import ZoneInfo

from impact_review.review.calendar import instant


def read_moment(value: object) -> date | datetime | None:
    """A date, a timestamp or the ISO text of either; None for anything else."""
    if isinstance(value, date):
        return value
    if isinstance(value, str):
        text = value.strip()
        with suppress(ValueError):
            if len(text) <= len("YYYY-MM-DD"):
                return date.fromisoformat(text)
            return datetime.fromisoformat(text.replace(" UTC", "Z"))
    return None


def assume_utc(moment: datetime) -> datetime:
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


def start_of_day(day: date, timezone: str) -> datetime:
    """The instant, in UTC, at which `day` begins in `timezone`."""
    return instant(day, ZoneInfo(timezone))

"""Values as people type them, in a file, an option or a Slack form.

Each function reads what can only mean one thing, and raises ValueError with the possible
readings for the rest.
"""

import re
import unicodedata
from datetime import UTC, date, datetime, time, timedelta, timezone, tzinfo
from decimal import Decimal
from difflib import get_close_matches
from functools import cache
from zoneinfo import available_timezones

from dateutil import parser as dateutil

# A date, an instant, either of them as text, or "now".
When = date | datetime | str

_UNPRINTABLE = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 604800}
_DURATION_PART = re.compile(
    r"(\d+(?:[.,]\d+)?) ?(s(?:ec(?:ond)?s?)?|m(?:in(?:ute)?s?)?|h(?:(?:ou)?rs?)?|d(?:ays?)?"
    r"|w(?:eeks?)?) ?"
)
_ZONES_BY_ABBREVIATION = {
    "CST": "America/Chicago, Asia/Shanghai or America/Havana",
    "IST": "Asia/Kolkata, Europe/Dublin or Asia/Jerusalem",
    "BST": "Europe/London or Asia/Dhaka",
    "EST": "America/New_York, or America/Panama with no summer time",
    "MST": "America/Denver, or America/Phoenix with no summer time",
    "PST": "America/Los_Angeles or Asia/Manila",
    "CET": "Europe/Paris, or Africa/Algiers with no summer time",
}


def printable(text: str) -> str:
    """Without the control characters that would drive a terminal or that a database refuses."""
    return _UNPRINTABLE.sub("", text)


def tidy(value: object) -> str:
    """One line with ordinary spaces, digits and signs."""
    text = unicodedata.normalize("NFKC", str(value))
    return " ".join(printable(re.sub("[\u2010-\u2013\u2212]", "-", text)).split())


def parse_number(value: object) -> Decimal:
    text = re.sub(r"(?<=\d)[ _'\u2019](?=\d{3}\b)", "", tidy(value))
    if re.fullmatch(r"[-+]?[1-9]\d{0,2},\d{3}", text):
        raise ValueError(
            f"{text} could be {text.replace(',', '')} or {text.replace(',', '.')}. "
            "Write the one you mean."
        )
    if re.fullmatch(r"[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d+)?", text):
        text = text.replace(",", "")
    elif re.fullmatch(r"[-+]?[1-9]\d{0,2}((\.\d{3})+,\d+|(\.\d{3}){2,})", text):
        text = text.replace(".", "")
    text = text.replace(",", ".")
    if not re.fullmatch(r"[-+]?(\d{1,30}\.?\d{0,30}|\.\d{1,30})([eE][-+]?\d{1,2})?", text):
        raise ValueError(f'"{tidy(value)}" is not a number. Write one such as 12 or 0.25.')
    return Decimal(text)


def parse_whole_number(value: object) -> int:
    number = parse_number(re.sub(r"(?i)^day ?| ?(d|days?)$", "", tidy(value)))
    if number != number.to_integral_value():
        raise ValueError(f"{number} is not a whole number. Round it.")
    return int(number)


def parse_moment(value: object) -> date | datetime:
    """A date, or an instant where a time of day is given. An instant may lack a zone."""
    if isinstance(value, date):
        return value
    text = tidy(value)
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        moment = _parse_written_date(text)
    if not 1970 <= moment.year <= 2200:
        raise ValueError(f'"{text}" is in the year {moment.year}. Check the year.')
    return moment if re.search(r"(?i)\d:\d|\dT\d|\d ?[ap]\.?m\b", text) else moment.date()


def parse_date(value: object) -> date:
    moment = parse_moment(value)
    if not isinstance(moment, datetime):
        return moment
    if moment.time() != time():
        raise ValueError(f'"{value}" has a time of day. Give the date alone.')
    return moment.date()


def _parse_written_date(text: str) -> datetime:
    unreadable = ValueError(f'"{text}" is not a whole date. Write it like 2026-03-05.')
    if len(text) > 60 or not re.search(r"\d{4}", text):
        raise unreadable
    # dateutil reads "UTC+1" the POSIX way, as an hour behind.
    plain = re.sub(r"(?i)(UTC|GMT)(?=[-+]\d)", "", text)
    year_first = bool(re.match(r"\d{4}", plain))
    try:
        # Two defaults expose a missing part, and two orders an ambiguous one.
        by_order = [
            {
                dateutil.parse(plain, default=default, dayfirst=day_first, tzinfos=_offset_only)
                for default in (datetime(2000, 1, 1), datetime(2004, 3, 3))  # noqa: DTZ001
            }
            for day_first in (False, not year_first)
        ]
    except (dateutil.ParserError, OverflowError):
        raise unreadable from None
    if any(len(readings) > 1 for readings in by_order):
        raise unreadable
    first, second = (readings.pop() for readings in by_order)
    if first != second:
        raise ValueError(
            f"{text} could be {first:%d %B} ({first:%Y-%m-%d}) or {second:%d %B} "
            f"({second:%Y-%m-%d}). Write the one you mean."
        )
    return first


def _offset_only(name: str | None, seconds: int | None) -> tzinfo | None:
    if seconds is not None:
        return timezone(timedelta(seconds=seconds))
    if name in ("UTC", "GMT", "Z"):
        return UTC
    if name:
        raise dateutil.ParserError("A zone's abbreviation is ambiguous")
    return None


def parse_time_of_day(value: object) -> time:
    if isinstance(value, time):
        return value
    pattern = r"(\d{1,2})(?:[:.h](\d\d)(?::00)?)? ?(?:([ap])\.?m\.?)?"
    if match := re.fullmatch(pattern, tidy(value).lower()):
        hour, minute, half = int(match[1]), int(match[2] or 0), match[3]
        if minute < 60 and hour < (13 if half else 24):
            if half:
                hour = hour % 12 + (12 if half == "p" else 0)
            return time(hour, minute)
    raise ValueError(f'"{value}" is not a time of day. Write it like 09:00.')


def parse_duration(value: object) -> timedelta:
    if isinstance(value, timedelta):
        return value
    text = tidy(value).lower()
    if text == "0":
        return timedelta()
    if not text or len(text) > 40 or _DURATION_PART.sub("", text):
        raise ValueError(f'"{value}" is not a length of time. Give a unit, as in 30m, 24h or 2d.')
    parts = _DURATION_PART.findall(text)
    seconds = sum(parse_number(count) * _SECONDS[unit[0]] for count, unit in parts)
    if seconds > 366 * _SECONDS["d"]:
        raise ValueError(f"{text} is over a year. Give a shorter time.")
    return timedelta(seconds=float(seconds))


def parse_zone(value: object) -> str:
    name = tidy(value).replace(" ", "_")
    if name.upper() in ("UTC", "GMT", "Z"):
        return "UTC"
    if name.isalpha() and len(name) <= 4:
        readings = _ZONES_BY_ABBREVIATION.get(name.upper(), "several places")
        raise ValueError(f"{name} could mean {readings}. Name the zone by its region and city.")
    if zone := _zones().get(name.lower()):
        return zone
    near = [zone for key, zone in _zones().items() if key.endswith(f"/{name.lower()}")]
    near += [_zones()[key] for key in get_close_matches(name.lower(), _zones(), n=1)]
    example = near[0] if near else "Europe/Madrid"
    raise ValueError(f'"{name}" is not a time zone. Write one like {example}.')


@cache
def _zones() -> dict[str, str]:
    # "localtime" would follow whichever machine the worker runs on.
    return {zone.lower(): zone for zone in sorted(available_timezones() - {"localtime"})}


def parse_name(value: object) -> str:
    """Whoever acted, spelt so that two mentions of one person compare equal."""
    text = tidy(value)
    if member := re.fullmatch(r"<?@?([UW][A-Z0-9]{2,20})(\|[^>]*)?>?", text):
        return member[1]
    if address := re.fullmatch(r"(?:[^<>@]*<)?(?:mailto:)?([^\s<>@,;]+@[^\s<>@,;]+)>?", text):
        return address[1].lower()
    return text


def parse_person(value: object) -> str:
    name = parse_name(value)
    if not re.fullmatch(r"[UW][A-Z0-9]{2,20}|[^\s<>@,;]{1,64}@[^\s<>@,;]{1,190}", name):
        raise ValueError(
            f'"{name}" does not identify one person. Give an e-mail address or a Slack member id.'
        )
    return name

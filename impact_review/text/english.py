"""Small pieces of English."""

from collections.abc import Iterable
from datetime import date, datetime
from zoneinfo import ZoneInfo

# Never "no effect": a range that holds zero holds other changes too.
MOVEMENTS = {"up": "rose", "down": "fell", "unclear": "no clear change"}
# Where a reason is quoted inside another sentence.
LONGEST_REASON = 300


def listed(items: Iterable[str], joiner: str = "and", most: int = 6) -> str:
    words = list(items)
    if len(words) > most:
        words = [*words[: most - 1], f"{len(words) - most + 1} more"]
    if len(words) < 2:
        return "".join(words)
    return f"{', '.join(words[:-1])} {joiner} {words[-1]}"


def counted(count: float, noun: str) -> str:
    return f"{count:,.0f} {noun}{'' if count == 1 else 's'}"


def short_date(day: date) -> str:
    return f"{day.day} {day:%B}"


def long_date(day: date) -> str:
    return f"{day.day} {day:%B %Y}"


def on_date(moment: datetime, zone: ZoneInfo) -> str:
    return f"on {long_date(moment.astimezone(zone))}"


def at_time(moment: datetime, zone: ZoneInfo) -> str:
    local = moment.astimezone(zone)
    return f"{long_date(local)}, {local:%H:%M} {zone.key}"


def date_range(first: date, last: date) -> str:
    if first == last:
        return short_date(first)
    same_month = (first.year, first.month) == (last.year, last.month)
    return f"{first.day if same_month else short_date(first)} to {short_date(last)}"


def date_ranges(days: Iterable[date]) -> str:
    """Such as "3 to 5 March and 9 March"."""
    runs: list[list[date]] = []
    for day in sorted(days):
        if runs and (day - runs[-1][-1]).days == 1:
            runs[-1].append(day)
        else:
            runs.append([day])
    return listed((date_range(run[0], run[-1]) for run in runs), most=4)


def capitalised(text: str) -> str:
    """Unlike `str.capitalize`, it leaves the other letters alone."""
    return text[:1].upper() + text[1:]


def sentence(text: str) -> str:
    return text if text.rstrip("\"')").endswith((".", "!", "?")) else f"{text}."


def shortened(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most - 1].rstrip() + "…"

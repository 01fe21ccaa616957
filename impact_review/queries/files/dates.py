"""Dates and times in any spelling that dateutil knows.

A million times hold only a few hundred different days and hours. dateutil reads those, and DuckDB
looks each cell up among them.
"""

import re
from collections.abc import Iterable, Iterator, Mapping
from datetime import date, datetime, timedelta
from functools import lru_cache

from dateutil import parser

from impact_review.queries.files.quoting import literal
from impact_review.queries.files.spellings import Spelling, on_its_own_date

ORDERS = ("dates=day-first", "dates=month-first")

# The clock, and any year that follows it.
_CLOCK = r"[,T@ ]*(\d\d?:\d\d.*?)( \d\d\d\d)?$"
_MINUTES = r":\d\d(:\d\d(\.\d+)?)?"
# SQL for the parts of `{0}`. Of "5 Mar 2026 9:41 PM", they are "5 Mar 2026" and "9:00 PM".
DAY = rf"regexp_replace({{0}}, '{_CLOCK}', '\2')"
HOUR = f"regexp_replace(regexp_extract({{0}}, '{_CLOCK}', 1), '{_MINUTES}', ':00')"
_PAST_THE_HOUR = (
    f"try_cast('00' || coalesce(nullif(regexp_extract({{0}}, '{_MINUTES}'), ''), ':00') AS TIME)"
)
_AT_MIDNIGHT = r"[^:]*[ T]00:00(:00(\.0+)?)?[^:.\d].*"
_THREE_PAIRS = re.compile(r"(1[3-9]|[23]\d)[-/.]\d\d[-/.]([0-2]\d|3[01])")
_LONGEST = 40
# dateutil takes from this whatever the text does not say.
_UNSAID = datetime.min.replace(month=6)  # noqa: DTZ901


class _FixedCentury(parser.parserinfo):
    def convertyear(self, year: int, century_specified: bool = False) -> int:
        """As strptime does. dateutil's own choice moves with today's date."""
        if year >= 100 or century_specified:
            return year
        return year + (1900 if year >= 69 else 2000)


_PARSER = parser.parser(_FixedCentury())


@lru_cache(maxsize=20_000)
def read_day(text: str, order: str) -> date | None:
    """None unless the text is a whole date, and in this order if that could be in doubt."""
    written = tuple(re.findall("[0-9]+", text))
    if len(text) > _LONGEST or not (written[1:] or len(text) == len("YYYYMMDD")):
        return None
    day_first = order == "dates=day-first" and not re.match(r"\d{4}", text)
    try:
        day = _PARSER.parse(text, _UNSAID, ignoretz=True, dayfirst=day_first).date()
    except (ValueError, OverflowError):
        return None
    # dateutil swaps a day and a month that do not fit, and makes up what is missing.
    meant: list[tuple[int, ...]] = [(day.year, day.month, day.day), (day.year, day.day)]
    if 1900 <= day.year < 2100:  # Any other eight digits are likelier to be an id.
        meant.append((int(f"{day:%Y%m%d}"),))
    for year in (day.year, day.year % 100):
        in_order = (day.day, day.month) if day_first else (day.month, day.day)
        meant += [(*in_order, year), (day.day, year)]
    return day if tuple(map(int, written)) in meant and day.year != _UNSAID.year else None


def is_a_day(text: str) -> bool:
    return any(read_day(text, order) for order in ORDERS)


def has_a_day(text: str) -> bool:
    """With or without a time."""
    return is_a_day(re.sub(_CLOCK, r"\2", text))


def likeliest_orders(days: Iterable[str], orders: Iterable[str]) -> dict[str, dict[str, date]]:
    """The days, as each order reads them. There are two only if nothing tells those apart."""
    found = {order: {it: day for it in days if (day := read_day(it, order))} for order in orders}
    most = max(map(len, found.values()))
    best = {order: read for order, read in found.items() if len(read) == most}
    first, *others = best
    return {first: best[first]} if all(best[it] == best[first] for it in others) else best


def may_start_with_the_year(days: Iterable[str]) -> bool:
    """As 26-03-13 and 26-03-14 do, since an export has more days of the month than years."""
    parts = [found.groups() for text in days if (found := _THREE_PAIRS.fullmatch(text))]
    return len({last for _, last in parts}) > len({first for first, _ in parts})


def calendar(order: str, days: Mapping[str, date], hours: Iterable[str]) -> Iterator[Spelling]:
    """The spellings of a date, a local time, a day's label with an offset, and an instant."""
    day = _looked_up(DAY, {text: f"DATE '{it}'" for text, it in days.items()})
    clocks = {text: clock for text in hours if (clock := _read_hour(text))}

    def moment(zoned: bool) -> str:
        seconds = {
            text: str((it.replace(tzinfo=None) - _UNSAID - _offset(it)).total_seconds())
            for text, it in clocks.items()
            if bool(it.tzinfo) == zoned
        }
        return f"{day} + {_PAST_THE_HOUR} + to_seconds({_looked_up(HOUR, seconds)}::DOUBLE)"

    instant = f"timezone('UTC', {moment(zoned=True)})"
    yield Spelling("dates", "[^:]*", f"{day}::DATE", order)
    yield Spelling("times", ".*", moment(zoned=False), order)
    yield Spelling("times", _AT_MIDNIGHT, on_its_own_date(instant, day), order)
    yield Spelling("times", ".*", instant, order)


def _read_hour(text: str) -> datetime | None:
    # dateutil would turn the sign of GMT+2 around, as POSIX does. A browser adds the zone's name.
    plain = re.sub(r"(GMT|UTC)(?=[-+])|(?<=[-+]\d{4}) \(.*\)$", "", text) or "00:00"
    try:
        clock = _PARSER.parse(plain, _UNSAID, tzinfos=_only_an_offset)
        _offset(clock)
    except (ValueError, OverflowError):
        return None
    return clock if clock.date() == _UNSAID.date() else None


def _only_an_offset(name: str | None, offset: int | None) -> int | None:
    if name and offset is None:
        raise ValueError  # A name such as CST stands for several zones.
    return offset


def _offset(clock: datetime) -> timedelta:
    return clock.utcoffset() or timedelta()


def _looked_up(part: str, values: Mapping[str, str]) -> str:
    """DuckDB finds a text in an enum by its hash, but would search a map from the start."""
    if not values:
        return "NULL"
    texts = ", ".join(map(literal, values)).replace("{", "{{").replace("}", "}}")
    place = f"enum_code(try_cast({part} AS ENUM({texts})))::INTEGER + 1"
    return f"([{', '.join(values.values())}][{place}])"

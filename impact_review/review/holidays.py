"""Public holidays, on which a metric says more about the calendar than about a launch."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, date, datetime
from functools import cache
from typing import TYPE_CHECKING, Annotated

from pydantic import AfterValidator, Field

from impact_review.errors import ImpactReviewError
from impact_review.text.english import listed
from impact_review.text.fields import OneOrMore
from impact_review.text.parsing import tidy

if TYPE_CHECKING:
    from holidays import HolidayBase

_FIRST_YEAR, _YEARS_AHEAD = 1990, 10
# A holiday that this share of a country's regions keep is as good as national.
_MOST_REGIONS = 2 / 3


def _code(typed: str) -> str:
    """Only its form is checked, as a stored plan must open under any later list of holidays."""
    code = _dashed(tidy(typed))
    if not re.fullmatch(r"[A-Z]{2,3}(-.{1,20})?", code):
        raise ValueError(f'"{code[:40]}" is not a country\'s code. Write one such as DE or US-CA.')
    return code


def _in_order(codes: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(sorted(set(codes)))


Countries = Annotated[
    tuple[Annotated[str, AfterValidator(_code)], ...],
    OneOrMore,
    Field(max_length=20),
    AfterValidator(_in_order),
]


@cache
def public_holidays(codes: tuple[str, ...]) -> frozenset[date]:
    years = range(_FIRST_YEAR, datetime.now(UTC).year + _YEARS_AHEAD)
    return frozenset(day for code in codes for day in _calendar(code, years))


def gaps_in(codes: tuple[str, ...], years: range) -> Iterator[str]:
    """Warnings about holidays that these codes seem to cover in those years, and do not."""
    for code in codes:
        calendar = _calendar(code, years)
        if empty := sorted(set(years) - {day.year for day in calendar}):
            yield (
                f"holidays: {code} has none listed for {listed(map(str, empty))}. "
                "Put the days that people take off in `exclude_days`."
            )
        elif "-" not in code and not any(each.startswith(f"{code}-") for each in codes):
            yield from _left_to_regions(code, years[-1])


def _left_to_regions(country: str, year: int) -> Iterator[str]:
    years = range(year, year + 1)
    national = _calendar(country, years)
    regions = [f"{country}-{each}" for each in national.subdivisions]
    kept = [_calendar(each, years) for each in regions]
    counts = Counter(day for each in kept for day in each if day not in national)
    omitted = sorted(day for day, count in counts.items() if count >= _MOST_REGIONS * len(regions))
    if omitted:
        names = (next(each[day] for each in kept if day in each) for day in omitted)
        yield (
            f"holidays: {country} alone omits {listed(dict.fromkeys(names))}, which most of its "
            f"regions keep. Name one or more regions instead: {_choice_of(regions)}."
        )


def _calendar(code: str, years: range) -> "HolidayBase":
    # Imported here, as it is slow to load and a pinned plan carries its own dates.
    from holidays import country_holidays

    country, _, region = code.partition("-")
    fix = "Give a country's ISO code, and optionally a region's, as in DE or US-CA."
    with suppress(NotImplementedError):
        if regions := country_holidays(country).subdivisions:
            fix = f"Give {country}, or {_choice_of([f'{country}-{each}' for each in regions])}."
        # Codes are sealed in capitals, and the package knows a region only by its own spelling.
        spelt = (each for each in regions if _dashed(each) == _dashed(region))
        return country_holidays(country, next(spelt, region or None), years, language="en_US")
    raise ImpactReviewError(f"holidays: none are known for {code}. {fix}")


def _choice_of(regions: list[str]) -> str:
    return listed(regions, "or", most=len(regions))


def _dashed(typed: str) -> str:
    return re.sub("[_/ ]", "-", typed.upper())


def is_year_end(day: date) -> bool:
    """Public holidays alone miss most of what Christmas does to a metric."""
    return not (1, 2) < (day.month, day.day) < (12, 22)

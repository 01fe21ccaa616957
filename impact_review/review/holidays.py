"""Public holidays, on which a metric says more about the calendar than about a launch."""

import re
from datetime import UTC, date, datetime
from functools import cache
from typing import Annotated

from pydantic import AfterValidator, Field

from impact_review.errors import ImpactReviewError
from impact_review.text.fields import OneOrMore
from impact_review.text.parsing import tidy

_FIRST_YEAR, _YEARS_AHEAD = 1990, 10


def _code(typed: str) -> str:
    """Only its form is checked, as a stored plan must open under any later list of holidays."""
    code = re.sub("[_/ ]", "-", tidy(typed).upper(), count=1)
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
    # Imported here, as it is slow to load and a pinned plan carries its own dates.
    from holidays import country_holidays

    years, found = range(_FIRST_YEAR, datetime.now(UTC).year + _YEARS_AHEAD), set[date]()
    for code in codes:
        country, _, region = code.partition("-")
        try:
            found |= country_holidays(country, region or None, years).keys()
        except NotImplementedError:
            raise ImpactReviewError(
                f"holidays: none are known for {code}. Give a country's ISO code, and optionally "
                "a region's, as in DE or US-CA."
            ) from None
    return frozenset(found)


def is_year_end(day: date) -> bool:
    """Public holidays alone miss most of what Christmas does to a metric."""
    return not (1, 2) < (day.month, day.day) < (12, 22)

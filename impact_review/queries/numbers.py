"""The numbers in one row of a result, and whether they can all be true."""

import math
from collections.abc import Mapping
from datetime import timedelta
from decimal import Decimal

from impact_review.review.metric import Kind
from impact_review.text.parsing import printable

# Single-precision columns, and sums rounded to cents, land a little under the exact bound.
_RELATIVE_ROUNDING = 1e-3
_ABSOLUTE_ROUNDING = 0.005
_QUOTE_WIDTH = 40
_NEVER_NEGATIVE: dict[Kind, tuple[str, ...]] = {
    "share": ("numerator", "denominator"),
    "mean": ("denominator", "sum_squares"),
    "count": ("value",),
    "level": (),
}


class BadNumbers(ValueError):
    """Its message is a clause that says what is wrong with the row."""


def read_numbers(cells: Mapping[str, object], kind: Kind) -> list[float]:
    """The cells as floats, in order. NULL becomes NaN, which trips none of the checks."""
    numbers = {name: _read_number(name, cell) for name, cell in cells.items()}
    if numbers.get("denominator") == 0:
        # SUM over no rows is NULL, which beside a count of no rows can only mean 0.
        numbers = {name: 0.0 if math.isnan(number) else number for name, number in numbers.items()}
    for name in _NEVER_NEGATIVE[kind]:
        if numbers.get(name, 0) < 0:
            raise BadNumbers(f"the {name} ({numbers[name]:.12g}) is negative")
    if kind == "share":
        _check_share(numbers["numerator"], numbers["denominator"])
    elif kind == "mean":
        _check_mean(**numbers)
    return list(numbers.values())


def quoted(cell: object) -> str:
    """A cell as a message shows it: on one line, and short."""
    text = printable(" ".join(str(cell).split()))
    return f'"{text[:_QUOTE_WIDTH]}…"' if len(text) > _QUOTE_WIDTH else f'"{text}"'


def _read_number(name: str, cell: object) -> float:
    if cell is None:
        return math.nan
    if isinstance(cell, bytes) and cell in (b"\0", b"\1"):  # MySQL's BIT.
        return float(cell[0])
    try:
        number = float(cell if isinstance(cell, int | float | Decimal) else str(cell))
    except (ValueError, OverflowError):
        cast = "extract(epoch FROM …)" if isinstance(cell, timedelta) else "CAST(… AS numeric)"
        raise BadNumbers(f"the {name} ({quoted(cell)}) is not a number (try {cast})") from None
    if not math.isfinite(number):
        raise BadNumbers(f"the {name} is {'NaN' if math.isnan(number) else 'infinity'}")
    return number


def _check_share(numerator: float, denominator: float) -> None:
    # Weighted sums added up in a different order can differ in their last digits.
    if numerator > denominator and not math.isclose(numerator, denominator, rel_tol=1e-12):
        raise BadNumbers(
            f"the numerator ({numerator:.12g}) is above its denominator ({denominator:.12g})"
        )


def _check_mean(numerator: float, denominator: float, sum_squares: float = math.nan) -> None:
    if denominator == 0:
        if numerator != 0:
            raise BadNumbers(f"the numerator is {numerator:.12g} but its denominator is 0")
        return
    least = numerator * numerator / denominator
    if sum_squares < least * (1 - _RELATIVE_ROUNDING) - _ABSOLUTE_ROUNDING:
        raise BadNumbers(
            f"the sum_squares ({sum_squares:.12g}) is below the least possible, "
            f"numerator² / denominator ({least:.12g})"
        )

"""What a file's column was read as, and why a file cannot be read."""

from dataclasses import dataclass
from typing import Literal

from impact_review.queries.numbers import quoted

Holds = Literal["text", "numbers", "amounts", "percentages", "true or false", "dates", "times"]

# What a row of totals calls itself.
TOTAL = "(?i)((grand |overall )?totals?|sum|summe|gesamt(summe|ergebnis)?)(:.*)?"


class Unreadable(Exception):
    """Its message says what is wrong with a file and how to fix it, and follows the file's name."""


@dataclass(frozen=True)
class Column:
    name: str
    holds: Holds
    # Its first value, or None if it has none.
    example: str | None
    # Of amounts, as the file writes it.
    currency: str | None = None
    # As an Unreadable's message. It stops only a query that needs the column.
    refusal: str | None = None

    @property
    def contents(self) -> str:
        if self.example is None:
            return "no values"
        kind = "percentages, read as fractions" if self.holds == "percentages" else self.holds
        return f"{kind}, such as {quoted(self.example)}"


@dataclass(frozen=True)
class Contents:
    """Of one file or sheet, which `place` names."""

    place: str
    columns: list[Column]
    notes: tuple[str, ...]

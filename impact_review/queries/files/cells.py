"""What a column of text holds: numbers, dates or labels, however a spreadsheet wrote them.

A column has up to two readings. Every query gets the first. The second, as of "$12" or 20260305,
is only for a query that cannot do without it, since another may convert the column by itself.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from duckdb import DuckDBPyConnection

from impact_review.queries.files import amounts, dates
from impact_review.queries.files.columns import Holds
from impact_review.queries.files.spellings import PLAIN, Notation, Spelling, as_text, is_filled
from impact_review.queries.numbers import quoted

# The dates of a first reading. To widen this would change what existing queries return.
_ALWAYS_A_DATE = (
    r"(\d\d?[-/.]\d\d?[-/.]\d{4}|\d\d?/\d\d?/\d\d|\d\d[-.]\d\d[-.]\d\d"
    r"|(\d\d? [A-Za-z]{3,9} |[A-Za-z]{3,9} \d\d?,? |\d\d?-[A-Za-z]{3}-)(\d\d|\d{4}))"
    r"(,? \d\d?:\d\d(:\d\d)?( [AP]M)?)?"
)
_GLANCE, _MOST_PARTS = 200, 50_000
_NOUNS: dict[Holds, str] = {
    "numbers": "a number",
    "amounts": "an amount in the same currency",
    "percentages": "a percentage",
    "true or false": "true or false",
    "dates": "a date",
    "times": "a date",
}


class Reading(NamedTuple):
    holds: Holds
    sql: str
    refusal: str | None = None
    currency: str | None = None


@dataclass(frozen=True)
class Cells:
    """The column `cell` of `rows`. It is judged by `sample`, which may be all of them."""

    connection: DuckDBPyConnection
    name: str
    cell: str
    rows: str
    sample: str
    notation: Notation
    # Whether 1.200 is a decimal, and is not in doubt.
    usual_point: bool

    def first_reading(self, *, is_a_label: bool) -> Reading | None:
        """None if it has no values to judge by."""
        text = Reading("text", as_text(self.cell))
        if self.name.lower() in self.notation.text_columns:
            return text
        if not self._first("true"):
            return None
        if reading := self._best(self.notation.among(PLAIN)):
            if is_a_label and reading.holds == "numbers" and self._first("contains(v, '.')"):
                return reading._replace(refusal=reading.refusal or self._as_versions())
            return reading
        [(share,)] = self._ask(f"avg(regexp_full_match(v, '{_ALWAYS_A_DATE}')::INTEGER)")
        return (self._as_dates() if share > 0.5 else None) or text

    def second_reading(self) -> Reading | None:
        if self.name.lower() in self.notation.text_columns:
            return None
        glance = self._ask(f"v, {amounts.UNIT.format('v')}", f"LIMIT {_GLANCE}")
        if 2 * sum(dates.has_a_day(value) for value, _ in glance) > len(glance):
            return self._as_dates()
        units = Counter(unit for value, unit in glance if unit not in ("", value))
        for unit, _ in units.most_common(1):
            if amounts.is_a_unit(unit):
                return self._as_amounts(unit)
        return None

    def _as_amounts(self, unit: str) -> Reading | None:
        spellings = self.notation.among(amounts.amounts_in(unit))
        if unit == "%":
            return self._best(spellings)
        # Money seldom has three decimals, so €1.200 is in doubt in any file.
        reading = replace(self, usual_point=False)._best(spellings)
        return reading and reading._replace(currency=unit)

    def _as_dates(self) -> Reading | None:
        whole = replace(self, sample=self.rows)
        parts = f"list(DISTINCT {dates.DAY}), list(DISTINCT {dates.HOUR})".format("v")
        [(days, hours)] = whole._ask(parts)
        orders = [each for each in dates.ORDERS if self.notation.allows(each)]
        likeliest = dates.likeliest_orders(days[:_MOST_PARTS], orders)
        spellings = [
            spelling
            for order, read in likeliest.items()
            if read
            for spelling in dates.calendar(order, read, hours[:_MOST_PARTS])
        ]
        # The first rows may all be of 1 January, which is the same in either order.
        reading = (whole if len(likeliest) > 1 else self)._best(spellings)
        if reading and len(orders) > 1 and dates.may_start_with_the_year(days):
            return reading._replace(
                refusal=f"{self._holds(self._first('true'))}, whose year may come first. Save its "
                "dates as YYYY-MM-DD or, if the year comes last, add ?dates=day-first to the "
                "source's URL."
            )
        return reading

    def _as_versions(self) -> str | None:
        """A spreadsheet drops every last zero of its numbers, or pads them all to one length."""
        decimals = r"length(regexp_extract(v, '^\d+\.(\d+)$', 1))"
        padded = f"FILTER ({decimals} > 1 AND v LIKE '%0')"
        [(value, longest, shortest)] = replace(self, sample=self.rows)._ask(
            f"arg_max(v, {decimals}) {padded}, max({decimals}) {padded}, min(nullif({decimals}, 0))"
        )
        if value is None or longest == shortest:
            return None
        return (
            f"{self._holds(value)}, which as a number is the same as {float(value)}. If these are "
            f"labels, such as versions, add ?text={self.name} to the source's URL. Otherwise save "
            "them all with the same number of decimals."
        )

    def _best(self, spellings: Sequence[Spelling]) -> Reading | None:
        """None unless most of the values are in one of the spellings."""
        counts = ["count(*)", *(f"count({each.read('v')})" for each in spellings)]
        [(filled, *fits)] = self._ask(", ".join(counts))
        if (most := max(fits, default=0)) * 2 <= filled:
            return None
        best, *others = (each for each, fit in zip(spellings, fits, strict=True) if fit == most)
        if refusal := self._stray(best) if most < filled else self._doubt(best, others):
            return Reading(best.holds, best.read(f"trim({self.cell})"), refusal)
        return Reading(best.holds, best.require(self.cell))

    def _stray(self, spelling: Spelling) -> str:
        stray = self._first(f"{spelling.read('v')} IS NULL")
        return (
            f"{self._holds(stray)}, which is not {_NOUNS[spelling.holds]} like the rest. Fix the "
            "cell, or delete its row if it is a total or a note. For a column of labels, add "
            f"?text={self.name} to the source's URL."
        )

    def _doubt(self, spelling: Spelling, others: Sequence[Spelling]) -> str | None:
        if not spelling.option:
            return None
        noun, fix = "a number", "Save it with no thousands separator"
        if spelling.option in dates.ORDERS:
            noun, fix = "a date", "Save its dates as YYYY-MM-DD"
        for rival in (each for each in others if each.option not in ("", spelling.option)):
            differs = f"{spelling.read('v')} <> {rival.read('v')}"
            if spelling.option == "decimal=point" and self._has_a_usual_point():
                differs += " AND contains(v, ',')"
            if value := self._first(differs):
                return (
                    f"{self._holds(value)}, which can be read as {noun} in two ways. {fix}, or add "
                    f"?{spelling.option} or ?{rival.option} to the source's URL."
                )
        return None

    def _has_a_usual_point(self) -> bool:
        """A program that writes 2.100 for a decimal would not write 300 with none."""
        is_padded = self._first(r"regexp_full_match(v, '.*\.\d\d0')")
        is_mixed = is_padded and self._first(r"regexp_full_match(v, '\d\d+')")
        return self.usual_point and not is_mixed

    def _holds(self, value: str | None) -> str:
        return f"column {quoted(self.name)} holds {quoted(value)}"

    def _first(self, condition: str) -> str | None:
        return next((value for (value,) in self._ask("v", f"WHERE {condition} LIMIT 1")), None)

    def _ask(self, selected: str, clauses: str = "") -> list[tuple[Any, ...]]:
        """The sample's filled cells are `v`."""
        values = f"(FROM (SELECT trim({self.cell}) AS v FROM {self.sample}) WHERE {is_filled('v')})"
        return self.connection.execute(f"SELECT {selected} FROM {values} {clauses}").fetchall()

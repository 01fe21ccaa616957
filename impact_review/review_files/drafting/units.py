"""Which column says who a row belongs to.

A table that describes units filters every table that has a `unit`. So all of those must name one
kind of unit: with users and accounts mixed, account 7 would be dropped because user 7 is staff.
"""

from collections.abc import Collection, Iterator, Sequence
from decimal import Decimal
from typing import NamedTuple

from impact_review.review_files.drafting import names
from impact_review.review_files.drafting.database import Database
from impact_review.review_files.drafting.entries import Entry

# With fewer of its rows filled than this, a column of users would leave most visitors out.
_USUALLY_FILLED = 0.2


class Unit(NamedTuple):
    entry: Entry
    column: str

    @property
    def noun(self) -> str:
        guess = self.entry.guess
        is_its_key = guess.role == "units" and self.column in guess.keys
        return guess.noun.rpartition("_")[2] if is_its_key else str(names.noun_in(self.column))

    @property
    def kind(self) -> type:
        value = self.entry.filled(self.column)[0]
        return int if isinstance(value, int | float | Decimal) else type(value)

    def sql(self, database: Database, beside: Sequence["Unit"]) -> str:
        """Few databases will compare text with a number or a UUID."""
        sql = self.entry.sql(self.column)
        if self.kind is not str and any(each.kind is not self.kind for each in beside):
            return database.writer.spellings.as_text.format(sql)
        return f"NULLIF({sql}, '')" if "" in self.entry.sample[self.column] else sql


def units_in(entry: Entry) -> list[Unit]:
    """Those that are usually filled come first."""
    filled = [each for each in entry.guess.units if entry.filled(each)]
    filled.sort(key=lambda column: entry.share_filled(column) < _USUALLY_FILLED)
    return [Unit(entry, each) for each in filled]


def may_be_alike(noun: str, other: str, apart: Collection[str]) -> bool:
    """A `customer` may be a `user`, unless both are among the nouns that the schema keeps apart."""
    both = {noun, other}
    return len(both) == 1 or (both <= {*names.PEOPLE} and not both <= {*apart})


def keys_of(units: Entry, named_by: Unit | None = None) -> list[Unit]:
    """A column of the same name as the other table's is meant, or else the table's own key."""
    options = units_in(units)
    same = [each for each in options if named_by and each.column == named_by.column]
    return same or [each for each in options if each.column in units.guess.keys]


def is_among(database: Database, unit: Unit, known: Unit) -> bool:
    """A table of units must have most of them. Recent events need have only some."""
    own, other = (
        each.entry.table.model_copy(update={"unit": each.sql(database, (unit, known))})
        for each in (unit, known)
    )
    if known.entry.guess.role != "units":
        return database.probe(own).share_of_units_in(database.probe(other)) > 0
    whole = database.probe(other.model_copy(update={"time": None}))
    return database.probe(own).share_of_units_in(whole) > 0.5


def like(main: Unit, entry: Entry, apart: Collection[str]) -> Iterator[Unit]:
    """The entry's columns that may name the same kind of unit, those of the same name first."""
    alike = (each for each in units_in(entry) if may_be_alike(each.noun, main.noun, apart))
    return iter(sorted(alike, key=lambda each: each.noun != main.noun))

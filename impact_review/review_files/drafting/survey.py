"""Chooses the tables to describe: the best for each role, and the one that lists their units.

Only those few are read, so hundreds of others cost nothing.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property

from impact_review.queries.errors import QueryFailed, QueryRefused
from impact_review.review_files.drafting import names
from impact_review.review_files.drafting.catalog import Listed, snake_case
from impact_review.review_files.drafting.daily import daily_entry
from impact_review.review_files.drafting.database import RECENT, Database
from impact_review.review_files.drafting.dimensions import add_dimensions
from impact_review.review_files.drafting.entries import Entry, Unusable, read_entry
from impact_review.review_files.drafting.guesses import Guess, guess_at, noun_of
from impact_review.review_files.drafting.names import Role
from impact_review.review_files.drafting.units import (
    Unit,
    is_among,
    keys_of,
    like,
    may_be_alike,
    units_in,
)
from impact_review.text.english import listed

# The first of them that names a unit decides which kind of unit is measured.
_ROLES: tuple[Role, ...] = (
    "events",
    "payments",
    "subscriptions",
    "tickets",
    "requests",
    "exposures",
)
_MOST_TRIED, _MOST_ACTIONS = 6, 3
_NOUNS = (*names.PEOPLE, *names.GROUPS)


@dataclass
class Survey:
    database: Database
    catalog: list[Listed]
    # By a table's label, why it is not described.
    _reasons: dict[str, str] = field(default_factory=dict)
    # By label, the tables of units that have been read.
    _lists: dict[str, Entry | None] = field(default_factory=dict)

    @cached_property
    def entries(self) -> list[Entry]:
        entries = [entry for role in _ROLES if (entry := self._best(role))]
        named_by = [each for each in entries if units_in(each) and each.guess.role != "requests"]
        main, key = self._unit_of(named_by[0]) if named_by else (None, None)
        units = key.entry if key else self._any_units()
        if units and not main:
            key = next(iter(keys_of(units)), None)
        if (unit := key or main) and not any(each.table.event for each in entries):
            entries += self._actions(unit, [*entries, *filter(None, [units])])
        if unit:
            self._give_units(entries, main, key)
        if units and not key:
            units.notes.append(
                "It has no `unit`, as its key does not match the other tables' units."
            )
        entries = [*filter(None, [units]), *entries, *self._daily]
        return self._finished([*entries, *self._records(entries)])

    @property
    def passed_over(self) -> dict[str, str]:
        """By each table's label, the reason."""
        described = {each.guess.listed.label for each in self.entries}
        others = (each for each in self.catalog if each.label not in described)
        return {each.label: each.problem or self._reason_against(each) for each in others}

    def _reason_against(self, table: Listed) -> str:
        otherwise = "Only one table of units is described." if noun_of(table) in _NOUNS else ""
        return self._reasons.get(table.label, otherwise)

    @cached_property
    def _readable(self) -> list[Listed]:
        """A file of daily sign-ups must not be taken for a list of them, whatever its name."""
        settled = {each.guess.listed.label for each in self._daily} | self._reasons.keys()
        return [each for each in self.catalog if not each.problem and each.label not in settled]

    @cached_property
    def _daily(self) -> list[Entry]:
        entries = []
        for table in (each for each in self.catalog if each.contents and not each.problem):
            with self._trying(table):
                entries.append(daily_entry(self.database, table))
        return [*filter(None, entries)]

    def _records(self, taken: list[Entry]) -> list[Entry]:
        """A file is in the folder to be measured, so the rows of an unknown one are counted."""
        labels = {each.guess.listed.label for each in taken} | self._reasons.keys()
        others = (each for each in self._readable if each.contents and each.label not in labels)
        guesses = (Guess(each, "records") for each in others)
        return [*filter(None, (self._read(each) for each in guesses if each.times))]

    @cached_property
    def _nouns(self) -> frozenset[str]:
        return frozenset(map(noun_of, self.catalog))

    @cached_property
    def _guesses(self) -> list[Guess]:
        return _ranked(filter(None, (guess_at(each, self._nouns) for each in self._readable)))

    @contextmanager
    def _trying(self, table: Listed) -> Iterator[None]:
        try:
            yield
        except Unusable as error:
            self._reasons[table.label] = str(error)
        except (QueryFailed, QueryRefused) as error:
            self._reasons[table.label] = f"It cannot be read. {error}"

    def _read(self, guess: Guess) -> Entry | None:
        with self._trying(guess.listed):
            return read_entry(self.database, guess)
        return None

    def _best(self, role: Role) -> Entry | None:
        """The likeliest, unless it stopped well before another did."""
        guesses, read = [each for each in self._guesses if each.role == role], list[Entry]()
        self._reasons |= {it.listed.label: f"Another table was taken for {role}." for it in guesses}
        for entry in filter(None, map(self._read, guesses[:_MOST_TRIED])):
            read.append(entry)
            if _ends(entry) > self.database.today - RECENT:
                break
        return next((it for it in read if max(map(_ends, read)) - _ends(it) < RECENT), None)

    def _unit_of(self, entry: Entry) -> tuple[Unit, Unit | None]:
        """With the key of the table that lists those units, if one does."""
        options = units_in(entry)
        apart = self._apart(entry)
        for unit in options:
            for units in self._lists_of(unit.noun, apart, entry.guess.listed.schema):
                for key in keys_of(units, unit):
                    with self._trying(units.guess.listed):
                        if is_among(self.database, unit, key):
                            return unit, key
                        self._reasons[units.guess.listed.label] = (
                            f"It lacks most of the {unit.column} values in {entry.name}."
                        )
        return options[0], None

    def _apart(self, *entries: Entry) -> set[str]:
        """The kinds of unit that have a table of their own, or a column beside each other's."""
        columns = [entry.guess.listed.columns for entry in entries if not entry.guess.vendor]
        beside = [{names.noun_in(each) or "" for each in it} & {*_NOUNS} for it in columns]
        return {*self._nouns}.union(*(each for each in beside if len(each) > 1))

    def _lists_of(self, noun: str, apart: set[str], schema: str) -> Iterator[Entry]:
        guesses = []
        for table in self._readable:
            if (own := noun_of(table)) == noun or own.endswith(f"_{noun}"):
                guesses.append(Guess(table, "units", 0 if own == noun else 2))
            elif may_be_alike(own, noun, apart):
                guesses.append(Guess(table, "units", 1))
        # One that says when each signed up is worth more than a vendor's copy, which does not.
        guesses.sort(key=lambda it: (*it.rank[:3], not it.times, it.listed.schema != schema))
        for guess in [each for each in guesses if each.units][:_MOST_TRIED]:
            if guess.listed.label not in self._lists:
                self._lists[guess.listed.label] = self._read(guess)
            yield from filter(None, [self._lists[guess.listed.label]])

    def _any_units(self) -> Entry | None:
        lists = (
            it
            for noun in _NOUNS
            if noun in self._nouns
            for it in self._lists_of(noun, {*_NOUNS}, "")
        )
        return next((each for each in lists if each.table.time), None)

    def _actions(self, unit: Unit, taken: list[Entry]) -> list[Entry]:
        """With no table of events, what units create is the next best sign of what they do."""
        labels = {each.guess.listed.label for each in taken} | self._reasons.keys()
        guesses = (
            Guess(table, "actions", nouns=self._nouns)
            for table in self._readable
            if table.label not in labels
            and not names.PLUMBING.search(snake_case(table.label))
            and noun_of(table).rpartition("_")[2] not in _NOUNS
        )
        owned = [
            guess
            for guess in guesses
            if guess.times
            and any(
                may_be_alike(str(names.noun_in(it)), unit.noun, self._nouns) for it in guess.units
            )
        ]
        read = [*filter(None, map(self._read, _ranked(owned)[:_MOST_TRIED]))]
        # The sample stops at a thousand rows, which is enough to tell the busy from the idle.
        read.sort(key=lambda entry: -max(map(len, entry.sample.values())))
        return read[:_MOST_ACTIONS]

    def _give_units(self, entries: list[Entry], main: Unit | None, key: Unit | None) -> None:
        chosen = [*filter(None, (key, main))]
        apart = self._apart(*(each.entry for each in chosen))
        for entry in (each for each in entries if not (main and each is main.entry)):
            with self._trying(entry.guess.listed):
                alike = (it for unit in chosen for it in like(unit, entry, apart))
                if not key:  # With no list of them to look in, the name has to be the same too.
                    alike = (it for it in alike if it.noun == chosen[0].noun)
                if unit := next(
                    (it for it in alike if is_among(self.database, it, chosen[0])), None
                ):
                    chosen.append(unit)
                elif others := [each.column for each in units_in(entry)]:
                    entry.notes.append(
                        f"It has no `unit`, as its {listed(others)} may not name the same units "
                        f"as the {chosen[0].column} of {chosen[0].entry.name}."
                    )
        for unit in chosen:
            unit.entry.set(unit=unit.sql(self.database, chosen))

    def _finished(self, entries: list[Entry]) -> list[Entry]:
        finished: list[Entry] = []
        for entry in entries:
            with self._trying(entry.guess.listed):
                if entry.guess.role in ("exposures", "actions") and not entry.table.unit:
                    raise Unusable("It does not seem to name the same units as the other tables.")
                if entry.guess.role == "units" and entry.table.unit:
                    self._describe(entry)
                add_dimensions(self.database, entry)
                if all(it.guess.listed.columns != entry.guess.listed.columns for it in finished):
                    entry.notes += self._about_its_twins(entry.guess.listed)
                if entry.name in (each.name for each in finished):
                    entry.name = f"{entry.name}_{entry.guess.role}"
                finished.append(entry)
        return finished

    def _about_its_twins(self, table: Listed) -> Iterator[str]:
        """An export may come as a file or a sheet for each month."""
        alike = [it for it in self.catalog if it.contents and it.columns == table.columns]
        if len(alike) > 1:
            joined = " UNION ALL BY NAME ".join(f"SELECT * FROM {it.sql}" for it in alike[:2])
            yield (
                f"{len(alike)} tables have these columns. If they are parts of one export, give "
                f"`from` all of them, as in `{joined}`."
            )

    def _describe(self, units: Entry) -> None:
        if self.database.probe(units.table).unit_listed_twice() is None:
            units.set(describes_units=True)
        elif units.table.time:
            units.notes.append(
                "Some units are listed twice, so it has no `describes_units`, and its `where` and "
                "dimensions do not reach the other tables."
            )
        else:
            raise Unusable("It lists some units twice, and does not say when each signed up.")


def _ranked(guesses: Iterable[Guess]) -> list[Guess]:
    return sorted(guesses, key=lambda each: each.rank)


def _ends(entry: Entry) -> date:
    return entry.last_day or date.min

"""What a table may be, to judge by its name and those of its columns."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from impact_review.review_files.drafting import names
from impact_review.review_files.drafting.catalog import Listed, snake_case
from impact_review.review_files.drafting.names import Role
from impact_review.review_files.drafting.vendors import VENDORS, Vendor

# The ranks of tables that are not named for their role.
_UNNAMED, _WITHOUT_EVENTS, _PLUMBING = 5, 6, 7


@dataclass(frozen=True)
class Guess:
    listed: Listed
    role: Role
    # How well its name fits that role. The best is 0.
    fit: int = 0
    vendor: Vendor | None = None
    # Those of all the tables, as `rider_id` names a unit only if there are `riders`.
    nouns: frozenset[str] = frozenset()

    @cached_property
    def noun(self) -> str:
        return noun_of(self.listed)

    @property
    def rank(self) -> tuple[object, ...]:
        """Of the tables that could play one role, the least is tried first."""
        is_a_copy = not self.vendor and bool(names.A_COPY.search(snake_case(self.listed.label)))
        lacks_units = self.role != "requests" and not self.units
        return lacks_units, is_a_copy, self.fit, bool(self.listed.schema), len(self.noun)

    @cached_property
    def times(self) -> list[str]:
        listed = self.listed
        if self.vendor:
            return listed.find(self.vendor.time)
        others = (*listed.times, *listed.find(names.ANY_TIME))
        if self.role == "units":
            # Any other time of a unit's, such as when its row was received, is not its sign-up.
            found = listed.find(names.SIGNED_UP, f"(date_)?created{names.WHEN}", names.CREATED)
        else:
            found = [*listed.find(names.TIMES.get(self.role, ""), *names.HAPPENED), *others]
        return [each for each in dict.fromkeys(found) if not names.LATER.search(each)]

    @cached_property
    def units(self) -> list[str]:
        """The columns that may say who a row belongs to."""
        listed = self.listed
        if self.vendor:
            return listed.find(*self.vendor.units)
        ids = {column: noun for column in listed.columns if (noun := names.noun_in(column))}
        if self.role == "units":
            # A profile has a key of its own, but other tables name its user.
            people = (column for column in ids if ids[column] in names.PEOPLE)
            return list(dict.fromkeys([*self.keys, *people]))
        known = (*names.PEOPLE, *names.GROUPS, *names.DEVICES)
        usual = [column for each in known for column in ids if ids[column] == each]
        return usual or [column for column in ids if ids[column] in self.nouns - {self.noun}]

    @cached_property
    def keys(self) -> list[str]:
        """The columns that may be the table's own key."""
        noun = self.noun.rpartition("_")[2]
        named = [column for column in self.listed.columns if names.noun_in(column) == noun]
        return [*named, *self.listed.find(*names.OWN_KEY)]

    @cached_property
    def events(self) -> list[str]:
        """The columns that may name an event."""
        if self.role != "events":
            return []
        return self.listed.find(*names.EVENT, *(names.MAYBE_EVENT if self.fit < _UNNAMED else ()))


def noun_of(listed: Listed) -> str:
    return names.noun_of(snake_case(listed.name))


def guess_at(listed: Listed, nouns: frozenset[str]) -> Guess | None:
    """Tables of units are not guessed at here: another table's columns say which to look for."""
    return next((replace(each, nouns=nouns) for each in _guesses(listed) if each.times), None)


def _guesses(listed: Listed) -> Iterator[Guess]:
    for vendor in VENDORS:
        if vendor.made(listed):
            yield Guess(listed, "events", vendor=vendor)
    noun = noun_of(listed)
    fits = {role: _fit(noun, patterns) for role, patterns in names.TABLES.items()}
    if listed.find(*names.FLAG) and listed.find(*names.VARIANT) and fits["events"] == _UNNAMED:
        yield Guess(listed, "exposures", fits["exposures"])
    needs: dict[Role, tuple[str, ...]] = {
        "payments": names.AMOUNT,
        "subscriptions": (".*",),
        "tickets": (".*",),
        "requests": names.DURATION,
    }
    for role, columns in needs.items():
        if fits[role] < _UNNAMED and listed.find(*columns):
            yield Guess(listed, role, fits[role])
    if re.fullmatch(f"(.+_)?({names.VISITS})", noun) and not listed.find(*names.EVENT):
        yield Guess(listed, "events", _WITHOUT_EVENTS)
    elif fits["events"] < _UNNAMED or listed.find(*names.EVENT):
        is_plumbing = fits["events"] > 1 and names.PLUMBING.search(snake_case(listed.label))
        yield Guess(listed, "events", _PLUMBING if is_plumbing else fits["events"])


def _fit(noun: str, patterns: tuple[str, ...]) -> int:
    """A name that is just the pattern fits better than one that only ends in it."""
    forms = [*patterns, f".+_({'|'.join(patterns)})"]
    return next((at for at, each in enumerate(forms) if re.fullmatch(each, noun)), _UNNAMED)

"""A small library of measures, from the tables that are described and the events in them."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from decimal import Decimal
from functools import cached_property, partial
from itertools import islice, product
from typing import Any

from impact_review.queries.errors import QueryFailed, QueryRefused
from impact_review.queries.numbers import quoted
from impact_review.review_files.drafting import names
from impact_review.review_files.drafting.catalog import snake_case
from impact_review.review_files.drafting.daily import figures_in, is_an_average, is_seldom_empty
from impact_review.review_files.drafting.database import RECENT, Database
from impact_review.review_files.drafting.entries import Entry
from impact_review.review_files.drafting.key_events import key_events, passive_events, sign_up_event
from impact_review.review_files.drafting.names import Role
from impact_review.text.english import capitalised, listed, shortened

_MOST_KEY_EVENTS, _MOST_FIGURES = 3, 12
_PARTS = {"cents|pence|minor": "100.0", "micros": "1000000.0"}
_DURATIONS = {"ms|millis.*": "ms", "s|sec.*": "s", "us|micros": "µs"}
_SYMBOLS = {"USD": "$", "EUR": "€", "GBP": "£"}
_FALLS, _FALLS_AS_A_SHARE = {"falls_at_most": "10%"}, {"falls_at_most": "10% relative"}


@dataclass(frozen=True)
class Drafted:
    name: str
    title: str
    measure: dict[str, Any]
    guardrail: dict[str, str] | None = None
    unit: str | None = None
    # What was guessed in it.
    note: str | None = None
    # For a review that takes it as its goal.
    expect: str = field(default="{rise: 10%}", kw_only=True)
    absent_days: str | None = field(default=None, kw_only=True)


@dataclass(frozen=True)
class Measures:
    database: Database
    entries: list[Entry]

    def drafted(self) -> list[Drafted]:
        """The first is the likeliest goal."""
        parts = (self._conversions, self._activity, self._sign_ups, self._revenue, self._health)
        found: dict[str, Drafted] = {}
        for part in parts:
            # The tables have been read by now, so this is one odd column.
            with suppress(QueryFailed, QueryRefused):
                for each in part():
                    found.setdefault(each.name, each)
        for entry in (*self._all("daily"), *self._all("records")):
            for each in _figures(self.database, entry):
                name = _a_name(f"{entry.name} {each.name}") if each.name in found else each.name
                found.setdefault(name, replace(each, name=name))
        return list(found.values())

    @cached_property
    def _current(self) -> list[Entry]:
        """A table that stopped long before the others would give a guardrail that sees nothing."""
        ends = [each.last_day for each in self.entries if each.last_day]
        return [
            each
            for each in self.entries
            if each.guess.role in ("units", "events", "daily", "records")
            or not (each.last_day and max(ends) - each.last_day > RECENT)
        ]

    def _all(self, role: Role, *needed: str) -> list[Entry]:
        timed = (each for each in self._current if each.guess.role == role and each.table.time)
        return [each for each in timed if all(getattr(each.table, key) for key in needed)]

    def _one(self, role: Role, *needed: str) -> Entry | None:
        return next(iter(self._all(role, *needed)), None)

    @cached_property
    def _events(self) -> dict[str, int]:
        if events := self._one("events", "event"):
            with suppress(QueryFailed, QueryRefused):
                return self.database.probe(events.table).names_in(str(events.table.event))
        return {}

    @cached_property
    def _people(self) -> str:
        """What the titles call the units."""
        units = self._one("units", "unit")
        noun = units.guess.noun.rpartition("_")[2] if units else "user"
        return {"person": "people", "company": "companies", "profile": "users"}.get(
            noun, f"{noun}s"
        )

    @cached_property
    def _active(self) -> object:
        """The rows that show that a unit was there."""
        if not (table := self._one("events", "unit") or self._one("actions", "unit")):
            return None
        if not (passive := passive_events(self._events)):
            return table.name
        among = self.database.writer.is_among(str(table.table.event), passive)
        return {"table": table.name, "where": f"NOT {among}"}

    @cached_property
    def _entry(self) -> object:
        """The rows of which the first makes a unit new."""
        if units := self._one("units", "unit"):
            return units.name
        if not (events := self._one("events", "unit")):
            return None
        event = sign_up_event(self._events)
        return f"{events.name}.{event}" if event else events.name

    def _conversions(self) -> Iterator[Drafted]:
        if not self._entry:
            return
        steps = [(it.name, f"any {it.name}") for it in self._all("actions", "unit")]
        if events := self._one("events", "unit", "event"):
            steps = [(f"{events.name}.{it}", it) for it in key_events(self._events)]
        for number, (rows, what) in enumerate(steps[:_MOST_KEY_EVENTS], 1):
            name = f"{snake_case(what)[:50].strip('_') or f'event_{number}'}_in_7_days"
            words = shortened(re.sub("[_.:/]+", " ", what).strip() or name, 60)
            title = f"{capitalised(words)} in the first 7 days"
            if number > 1:
                yield self._share(name, title, rows, within=7)
                continue
            note = f"{quoted(what)} was taken as the sign of activation."
            if others := [each for each in self._events if each != what]:
                more = " The commonest others are" if others[6:] else " The others are"
                note += f"{more} {listed(map(quoted, others[:6]))}."
            if events and self._entry == events.name:
                note += " A unit is new on its first event, so all seem new when the table begins."
            yield self._share("activation", title, rows, note, within=7)
        for paid in [*self._all("subscriptions", "unit"), *self._all("payments", "unit")][:1]:
            verb = "Paid" if paid.guess.role == "payments" else "Subscribed"
            yield self._share("conversion", f"{verb} in the first 14 days", paid.name, within=14)

    def _share(
        self, name: str, title: str, to: object, note: str | None = None, **days: int
    ) -> Drafted:
        measure = {"from": self._entry, "to": to, **days}
        return Drafted(name, title, measure, _FALLS_AS_A_SHARE, note=note, expect="{rise: 5pp}")

    def _activity(self) -> Iterator[Drafted]:
        if not (active := self._active):
            return
        if self._entry:
            yield self._share("retention", "Active in the second week", active, after=7, within=14)
        note = None
        if isinstance(active, dict):
            note = f"{listed(map(quoted, passive_events(self._events)))} did not count as activity."
        title = f"Weekly active {self._people}"
        yield Drafted("weekly_active", title, {"active": active, "days": 7}, _FALLS, note=note)
        if events := self._one("events", "unit", "event"):
            measure = {"adoption": f"{events.name}.:feature", "among": active}
            note = "A review names its event, as in `params: {feature: EVENT}`."
            yield Drafted(
                "adoption", f"Active {self._people} using the feature", measure, note=note
            )

    def _sign_ups(self) -> Iterator[Drafted]:
        units, limit = self._one("units"), {"falls_at_most": "20%"}
        if units and (units.table.describes_units or not units.table.unit):
            yield Drafted("sign_ups", "Sign-ups", {"count": units.name}, limit)
        elif units or "." in str(self._entry):
            # As units, since one may have several rows.
            yield Drafted("sign_ups", "Sign-ups", {"active": self._entry}, limit)

    def _revenue(self) -> Iterator[Drafted]:
        if not (payments := self._one("payments")):
            return
        column, values = self._numbers(payments, names.AMOUNT)
        if not column:
            return
        amount, words, notes = payments.sql(column), column.split("_"), []
        read_as = payments.guess.listed.read_as.get(column)
        # A file that writes 49.00 is not counting cents.
        has_decimals = read_as and isinstance(values[0], float)
        if parts := next((it for key, it in _PARTS.items() if re.search(key, column)), None):
            amount += f" / {parts}"
        elif all(float(each).is_integer() for each in values) and not has_decimals:
            notes.append(
                f"{column} holds whole numbers. If they are cents, add `/ 100.0` to `sum`."
            )
        currency = next((each.upper() for each in words if each.upper() in _SYMBOLS), None)
        if read_as:
            currency = read_as.currency or currency
        rows: object = payments.name
        only = ""
        if not currency and (named := payments.guess.listed.find("currency(_code)?")):
            seen = list(self.database.probe(payments.table).names_in(payments.sql(named[0])))
            currency = seen[0].upper() if seen and re.fullmatch("[A-Za-z]{3}", seen[0]) else None
            if seen[1:]:
                one = self.database.writer.is_among(payments.sql(named[0]), seen[:1])
                rows = {"table": payments.name, "where": one}
                only = f" in {currency or seen[0]} only"
                notes.append(f"It adds up only {quoted(seen[0])}, the commonest of its currencies.")
        unit, limit = currency and _SYMBOLS.get(currency, currency), {"falls_at_most": "15%"}
        measure = {"sum": amount, "of": rows}
        yield Drafted("revenue", f"Revenue{only}", measure, limit, unit, " ".join(notes) or None)
        # A download of orders is often all that there is to measure.
        if payments.guess.listed.contents:
            yield Drafted(
                "payment_size", f"Average payment{only}", {"average": amount, "of": rows}, unit=unit
            )
            note = "It counts the rows, so it is too high if a payment has several."
            yield Drafted("payments", f"Payments{only}", {"count": rows}, note=note)

    def _health(self) -> Iterator[Drafted]:
        if tickets := self._one("tickets"):
            title, measure = "Support tickets", dict[str, object](count=tickets.name)
            if self._one("events", "unit"):
                title = f"Tickets per 1,000 active {self._people}"
                measure |= {"per": self._active, "times": 1000}
            yield Drafted("tickets", title, measure, {"rises_at_most": "25%"}, expect="{fall: 20%}")
        if requests := self._one("requests"):
            column, _ = self._numbers(requests, names.DURATION)
            if column:
                suffix = column.rpartition("_")[2]
                unit = next(
                    (it for key, it in _DURATIONS.items() if re.fullmatch(key, suffix)), None
                )
                measure = {"percentile": 95, "value": requests.sql(column), "of": requests.name}
                limit = {"rises_at_most": "15%"}
                yield Drafted("latency", "p95 latency", measure, limit, unit, expect="{fall: 20%}")

    def _numbers(self, entry: Entry, patterns: tuple[str, ...]) -> tuple[str | None, list[Any]]:
        """The first such column that holds numbers, and some of them."""
        columns = entry.guess.listed.find(*patterns)
        amounts = [key for key, it in entry.guess.listed.read_as.items() if it.currency]
        # Only arithmetic makes a file give "$12" as a number.
        asked = [entry.sql(each) + (" * 1" if each in amounts else "") for each in columns]
        samples = self.database.probe(entry.table).sample(asked)
        for column, sample in zip(columns, samples, strict=True):
            values = [each for each in sample if each is not None]
            if values and all(isinstance(each, int | float | Decimal) for each in values):
                return column, values
        return None, []


def _figures(database: Database, entry: Entry) -> Iterator[Drafted]:
    """A metric for each column of a row a day. Of other rows, their number and their money."""
    table = entry.guess.listed
    keys = figures_in(table)
    if entry.guess.role == "records":
        title = capitalised(entry.name.replace("_", " "))
        yield Drafted(_a_name(entry.name), title, {"count": entry.name}, note="It counts the rows.")
        keys = [it for it in keys if table.read_as[it].currency or it in table.find(*names.AMOUNT)]
    events = database.probe(entry.table).names_in(entry.table.event) if entry.table.event else [""]
    for event, key in islice(product(events, keys), _MOST_FIGURES):
        yield _figure(database, entry, key, event)


def _figure(database: Database, entry: Entry, key: str, event: str) -> Drafted:
    table = entry.guess.listed
    column, rows = table.read_as[key], f"{entry.name}.{event}" if event else entry.name
    # A table with a column for each date has no better name for its figures than its own.
    words = (event or table.name) if key == "value" else f"{event} {column.name}".strip()
    title = shortened(capitalised(words.replace("_", " ")), 60)
    drafted = partial(Drafted, _a_name(words), title, unit=column.currency)
    if is_an_average(table, key) or re.search(names.AN_AVERAGE, snake_case(event)):
        note = "An average, in which every row weighs the same."
        return drafted({"average": entry.sql(key), "of": rows}, note=note)
    total = {"sum": entry.sql(key), "of": rows}
    if entry.guess.role == "records":
        return drafted(total)
    if is_seldom_empty(database, entry, key, event):
        return drafted(total, absent_days="missing")
    return drafted(total, note="Many days have no figure. They count as 0.")


def _a_name(words: str) -> str:
    name = snake_case(words)[:50].strip("_")
    return name if name[:1].isalpha() else f"figure_{name}".rstrip("_")

"""A guess, put to the table's own rows, becomes an entry of tables.yaml."""

import re
from collections import Counter
from dataclasses import dataclass, field
from datetime import date, datetime
from typing import Any

from sqlglot import exp

from impact_review.errors import ImpactReviewError
from impact_review.queries.moments import read_moment
from impact_review.queries.numbers import quoted
from impact_review.review.measure import RawTable, TimeIs
from impact_review.review_files.drafting import names
from impact_review.review_files.drafting.catalog import snake_case
from impact_review.review_files.drafting.database import RECENT, Database
from impact_review.review_files.drafting.guesses import Guess
from impact_review.text.english import listed, long_date

_MOST_TIMES, _MOST_STATUSES = 4, 30
_MOST_COPIES = 5
_PAID = re.compile(
    r"(?i)paid|succe(ss|ssful|eded)|completed?|captured|settled|confirmed|approved|processed"
    r"|fulfilled|shipped|delivered"
)


class Unusable(ImpactReviewError):
    """Its message says why a table was passed over."""


@dataclass
class Entry:
    guess: Guess
    table: RawTable
    name: str
    # Of each column that was asked about, its values in some recent rows.
    sample: dict[str, list[Any]] = field(default_factory=dict)
    last_day: date | None = None
    notes: list[str] = field(default_factory=list)

    def set(self, **keys: object) -> None:
        self.table = self.table.model_copy(update=keys)

    def sql(self, column: str) -> str:
        return self.guess.listed.columns[column]

    def filled(self, column: str) -> list[Any]:
        return [each for each in self.sample[column] if each not in (None, "")]

    def share_filled(self, column: str) -> float:
        return len(self.filled(column)) / max(len(self.sample[column]), 1)


def read_entry(database: Database, guess: Guess) -> Entry:
    """All but its unit and its dimensions, which depend on the other tables."""
    found = guess.listed
    keys = {"partition": found.partition}
    if guess.vendor:
        keys |= guess.vendor.keys(found, database.dialect)
    entry = Entry(guess, database.table(found.sql, **keys), snake_case(found.name)[:60] or "events")
    _find_the_time(database, entry)
    if guess.role == "exposures":
        flag, variant = found.find(*names.FLAG)[0], found.find(*names.VARIANT)[0]
        entry.set(flag=entry.sql(flag), variant=entry.sql(variant))
    marks = [it for it in found.find(names.INTERNAL) if entry.sql(it) != entry.table.flag]
    if asked := list(dict.fromkeys([*guess.units, *guess.events, *marks])):
        values = database.probe(entry.table).sample([entry.sql(each) for each in asked])
        entry.sample = dict(zip(asked, values, strict=True))
    if guess.role == "events" and not guess.vendor:
        _find_the_event(entry)
        _find_duplicates(database, entry)
    kept = [_not_marked(database, entry, each) for each in marks]
    if marks:
        entry.notes.append(f"Rows marked {listed(marks, 'or')} are left out.")
    if guess.role == "payments":
        kept += _paid(database, entry)
    entry.set(where=" AND ".join(kept) or None)
    return entry


def _find_the_time(database: Database, entry: Entry) -> None:
    dates = []
    for column in entry.guess.times[:_MOST_TIMES]:
        time, kind = _as_a_time(database, entry.table, entry.sql(column))
        if kind == "date":
            dates.append(time)
        elif kind:
            entry.set(time=time, time_is=kind)
            break
    if dates and not entry.table.time:
        entry.set(time=dates[0], time_is="date")
    if not entry.table.time:
        if entry.guess.role == "units":
            entry.notes.append("No column says when each signed up.")
            return
        raise Unusable("It has no rows, or none with a time that can be read.")
    entry.last_day = database.last_day(entry.table)
    if entry.last_day is None:
        raise Unusable("It has no rows from the past.")
    if database.today - entry.last_day > RECENT / 4:
        entry.notes.append(f"Its last row is from {long_date(entry.last_day)}.")


def _as_a_time(database: Database, table: RawTable, time: str) -> tuple[str, TimeIs | None]:
    probes = database.lately_then_ever(table.model_copy(update={"time": time}))
    times = probes[0].times() or (probes[1].times() if table.partition else [])
    for kind, count in Counter(kind for _, kinds in times for kind in kinds).most_common(1):
        if 4 * count >= 3 * len(times):  # As `check` allows for a few placeholders.
            return time, kind
    text = times[0][0] if times and database.dialect != "sqlite" else None
    if isinstance(text, str) and (moment := read_moment(text)) and not time.startswith("CAST("):
        has_a_zone = isinstance(moment, datetime) and moment.tzinfo
        to = exp.DataType.build("timestamptz" if has_a_zone else "timestamp").sql(database.dialect)
        return _as_a_time(database, table, f"CAST({time} AS {to})")
    return time, None


def _find_the_event(entry: Entry) -> None:
    usable = []
    for column in entry.guess.events:
        values = entry.filled(column)
        if entry.share_filled(column) > 0.5 and all(isinstance(each, str) for each in values):
            # The name of a calendar's event, say, is not that of a kind of event.
            is_a_title = column == "name" and values[50:] and max(Counter(values).values()) < 3
            if not is_a_title:
                usable.append(column)
    varied = [each for each in usable if len({*entry.filled(each)}) > 1]
    if usable:
        entry.set(event=entry.sql((varied or usable)[0]))
    else:
        entry.notes.append("No column names its events.")


def _find_duplicates(database: Database, entry: Entry) -> None:
    """A key with more copies than a tracker's retries could make names something else."""
    for column in entry.guess.keys[:1]:
        copies = database.probe(entry.table).names_in(entry.sql(column)).values()
        if 1 < max(copies, default=0) <= _MOST_COPIES and column not in entry.guess.units:
            entry.set(id=entry.sql(column))
            entry.notes.append(f"Some rows repeat their {column}, so each {column} counts once.")


def _not_marked(database: Database, entry: Entry, column: str) -> str:
    """A mark that is NULL keeps its row."""
    sql, value = entry.sql(column), next(iter(entry.filled(column)), None)
    if isinstance(value, bool):
        return f"NOT COALESCE({sql}, FALSE)"
    if isinstance(value, int | float | bytes):
        return f"({sql} IS NULL OR {sql} = 0)"
    as_text = database.writer.spellings.as_text.format(sql)
    return f"COALESCE(LOWER({as_text}), '') NOT IN ('true', 't', 'yes', 'y', '1')"


def _paid(database: Database, entry: Entry) -> list[str]:
    for column in entry.guess.listed.find(*names.STATUS)[:1]:
        seen = database.probe(entry.table).names_in(entry.sql(column))
        paid = sorted(each for each in seen if _PAID.fullmatch(each))
        if others := listed(quoted(each) for each in seen if each not in paid):
            if paid:
                entry.notes.append(f"Rows whose {column} is {others} are left out, as not paid.")
            elif len(seen) < _MOST_STATUSES:
                entry.notes.append(f"Every {column} counts as paid: {others}.")
        if paid:
            return [database.writer.is_among(entry.sql(column), paid)]
    return []

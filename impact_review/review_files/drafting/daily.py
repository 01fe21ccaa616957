"""A file that holds figures by day, and what would make the sum of a day's rows wrong."""

import re
from datetime import date
from itertools import pairwise
from typing import NamedTuple

from impact_review.queries.files.columns import TOTAL
from impact_review.queries.measures.spellings import SPELLINGS
from impact_review.queries.measures.times import Times
from impact_review.queries.measures.writer import select
from impact_review.queries.numbers import quoted
from impact_review.review_files.drafting import names
from impact_review.review_files.drafting.catalog import Listed
from impact_review.review_files.drafting.database import Database
from impact_review.review_files.drafting.entries import Entry, Unusable, read_entry
from impact_review.review_files.drafting.guesses import Guess
from impact_review.text.english import counted, listed, long_date

_MOST_LABELS = 100
_NEARLY_ALL = 0.9
_PERIODS = {"week": (7,), "month": (28, 29, 30, 31)}
_EVERYONE = r"(?i)\W*(alle?|overall|everyone)( \w+)?\W*"


class _Day(NamedTuple):
    day: date
    rows: int
    # Of those rows, how many differ in a label or in their time.
    different: int


def daily_entry(database: Database, table: Listed) -> Entry | None:
    """If it has one row a day, or one a day for each of a few labels or hours."""
    guess = Guess(table, "daily")
    if guess.units or table.find(*names.OWN_KEY) or not (guess.times and figures_in(table)):
        return None
    entry = read_entry(database, guess)
    labels = [
        key
        for key, column in table.read_as.items()
        if column.holds in ("text", "true or false") or re.fullmatch(names.A_NUMBERED_LABEL, key)
    ]
    day, hour = (f"CAST({_moment_of(entry)} AS {part})" for part in ("DATE", "TIME"))
    keys = [hour, *map(entry.sql, labels)]
    counts = [day, "COUNT(*)", f"COUNT(DISTINCT ({', '.join([day, *keys])}))"]
    by_day = database.run(select(counts, table.sql, [f"{day} IS NOT NULL"], group_by=1))
    days = sorted(_Day(*row) for row in by_day.rows)
    counts = [f"COUNT(DISTINCT {each})" for each in keys]
    [(hours, *values)] = database.run(select(counts, table.sql)).rows
    different = sum(each.different for each in days)
    # An order's number tells rows apart too, but does not come back day after day.
    if different > len(days) and max([hours, *values]) > min(_MOST_LABELS, different / 2):
        return None
    if any(each.rows > each.different for each in days):
        _refuse_repeats(days)
        return None
    if entry.table.time_is == "utc" and hours == 1:
        # As an instant, a day's label at 00:00 would fall on the day before, west of Greenwich.
        entry.set(time=f"CAST({entry.table.time} AS DATE)", time_is="date")
    _refuse_longer_periods(days)
    _look_for_undated_rows(database, entry, len(days))
    if different > len(days):
        _sort_out_labels(database, entry, labels)
    return entry


def figures_in(table: Listed) -> list[str]:
    return [
        key
        for key, column in table.read_as.items()
        if column.holds in ("numbers", "amounts", "percentages")
        and not re.fullmatch(names.NO_FIGURE, key)
    ]


def is_an_average(table: Listed, key: str) -> bool:
    return table.read_as[key].holds == "percentages" or bool(re.search(names.AN_AVERAGE, key))


def is_seldom_empty(database: Database, entry: Entry, key: str, event: str) -> bool:
    """Then a day with no figure was not exported, and is not a day on which nothing happened."""
    day, kept = f"CAST({_moment_of(entry)} AS DATE)", [f"{entry.sql(key)} IS NOT NULL"]
    if event:
        kept.append(database.writer.is_among(str(entry.table.event), [event]))
    share = f"COUNT(DISTINCT {day}) / (MAX({day}) - MIN({day}) + 1)"
    [(filled,)] = database.run(select([share], entry.table.relation, kept)).rows
    return bool(filled and filled >= _NEARLY_ALL)


def _moment_of(entry: Entry) -> str:
    spellings, table = SPELLINGS["duckdb"], entry.table
    moment = Times(spellings, spellings.common).of(str(table.time), table.time_is)
    return f"CAST({moment} AS TIMESTAMP)"


def _refuse_repeats(days: list[_Day]) -> None:
    """Unless its days are so uneven that the rows must be things that happened, such as sales."""
    span = (days[-1].day - days[0].day).days + 1
    usual = max(each.different for each in days)
    even = sum(each.different == usual and each.rows <= 2 * usual for each in days)
    if span >= 7 and even >= _NEARLY_ALL * span:
        repeats = [each.day for each in days if each.rows > each.different]
        raise Unusable(
            f"It repeats a row on {counted(len(repeats), 'day')}, from {long_date(repeats[0])}, "
            "as when two exports overlap. Delete the repeats."
        )


def _refuse_longer_periods(days: list[_Day]) -> None:
    gaps = [(later.day - earlier.day).days for earlier, later in pairwise(days)]
    for period, lengths in _PERIODS.items():
        if sum(each in lengths for each in gaps) > max(2, len(gaps) / 2):
            raise Unusable(f"It has a row for each {period}. Export it by day.")


def _look_for_undated_rows(database: Database, entry: Entry, days: int) -> None:
    table = entry.guess.listed
    has_a_figure = " OR ".join(f"{entry.sql(each)} IS NOT NULL" for each in figures_in(table))
    sql = select(["COUNT(*)"], table.sql, [f"{entry.table.time} IS NULL", f"({has_a_figure})"])
    [(undated,)] = database.run(sql).rows
    said = f"It has {counted(undated, 'row')} with figures but no date"
    if 2 * undated > days:
        raise Unusable(
            f"{said}, as when a pivot table or a merged cell gives each date only once. Repeat "
            "the date in every row."
        )
    if undated:
        entry.notes.append(f"{said}, which no metric counts.")


def _sort_out_labels(database: Database, entry: Entry, labels: list[str]) -> None:
    """Rows of different events must not be added up, and nor must a total and its parts."""
    table = entry.guess.listed
    texts = [each for each in labels if table.read_as[each].holds == "text"]
    event = next((it for it in table.find(*names.EVENT, names.A_METRIC) if it in texts), None)
    if event:
        entry.set(event=entry.sql(event))
    if added := [each for each in labels if each != event]:
        entry.notes.append(f"A day's rows are added up, whatever their {listed(added, 'or')}.")
    for label in (each for each in texts if each != event):
        if condition := _without_double_counting(database, entry, label):
            entry.set(where=" AND ".join(filter(None, [entry.table.where, condition])))


def _without_double_counting(database: Database, entry: Entry, label: str) -> str | None:
    table, column = entry.guess.listed, entry.sql(label)
    sums = [it for it in figures_in(table) if not is_an_average(table, it)]
    size = f"COALESCE(SUM({entry.sql(sums[0])}), 0)" if sums else "1"
    sql = select([column, size], table.sql, filter(None, [entry.table.where]), group_by=1)
    sizes = {name or "": float(it) for name, it in database.run(sql).rows}
    totals = [name for name in sizes if re.fullmatch(TOTAL, name)]
    # "All inclusive" may be only one of the plans.
    largest = [name for name in sizes if sizes[name] == max(sizes.values())]
    totals += [name for name in largest if re.fullmatch(_EVERYONE, name)]
    if not totals or len(totals) == len(sizes):
        return None
    whole = max(totals, key=lambda each: sizes[each])
    parts = sum(it for name, it in sizes.items() if name not in totals)
    if sums and abs(parts - sizes[whole]) <= abs(sizes[whole]) / 100:
        entry.notes.append(f"Rows whose {label} is {listed(map(quoted, totals))} are left out.")
        return f"NOT COALESCE({database.writer.is_among(column, totals)}, FALSE)"
    entry.notes.append(f"Only rows whose {label} is {quoted(whole)} count, as it covers the rest.")
    return database.writer.is_among(column, [whole])

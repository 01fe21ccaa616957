"""Files that name no units: a row of figures for each day, or a dated row for each thing."""

import re
from collections.abc import Iterator

from impact_review.queries.files.columns import TOTAL
from impact_review.queries.measures.writer import select
from impact_review.queries.numbers import quoted
from impact_review.review_files.drafting import names
from impact_review.review_files.drafting.catalog import Listed
from impact_review.review_files.drafting.database import Database
from impact_review.review_files.drafting.entries import Entry, Unusable, read_entry
from impact_review.review_files.drafting.guesses import Guess
from impact_review.text.english import counted, listed

_MOST_LABELS = 100


def daily_entry(database: Database, table: Listed) -> Entry | None:
    """If it has one row a day, or one a day for each of a few labels."""
    guess = Guess(table, "daily")
    if guess.units or table.find(*names.OWN_KEY) or not (guess.times and figures_in(table)):
        return None
    entry = read_entry(database, guess)
    labels = [key for key, it in table.read_as.items() if it.holds in ("text", "true or false")]
    day, columns = f"CAST({entry.table.time} AS DATE)", [entry.sql(each) for each in labels]
    counts = ["COUNT(*)", f"MAX({day}) - MIN({day}) + 1"]
    counts += [f"COUNT(DISTINCT ({it}))" for it in (", ".join([day, *columns]), day, *columns)]
    sql = select(counts, table.sql, [f"{day} IS NOT NULL"])
    [(rows, span, different, days, *values)] = database.run(sql).rows
    # An order's number tells rows apart too, but does not come back day after day.
    if different < rows or (rows > days and max(values) > min(_MOST_LABELS, rows / 2)):
        return None
    _look_for_undated_rows(database, entry, days)
    if days < span:
        entry.notes.append(f"It has no row for {counted(span - days, 'day')}. A sum is 0 on those.")
    if rows > days:
        entry.notes.append(f"A day's rows are added up, whatever their {listed(labels, 'or')}.")
        entry.set(where=" AND ".join(_not_totals(database, entry, labels)) or None)
    return entry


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


def _not_totals(database: Database, entry: Entry, labels: list[str]) -> Iterator[str]:
    for label in labels:
        seen = database.probe(entry.table).names_in(entry.sql(label))
        if totals := [each for each in seen if re.fullmatch(TOTAL, each)]:
            entry.notes.append(f"Rows whose {label} is {listed(map(quoted, totals))} are left out.")
            yield f"NOT COALESCE({database.writer.is_among(entry.sql(label), totals)}, FALSE)"


def figures_in(table: Listed) -> list[str]:
    return [
        key
        for key, column in table.read_as.items()
        if column.holds in ("numbers", "amounts", "percentages")
        and not re.fullmatch(names.NO_FIGURE, key)
    ]

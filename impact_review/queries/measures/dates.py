"""Queries for one date: how far a measure's tables are loaded, and when a flag went live."""

from collections.abc import Iterable

from impact_review.queries.measures.times import Times
from impact_review.queries.measures.writer import Writer, enclosed, relation_of, select
from impact_review.review.measure import Rows

# So that the last row of a table that has stopped is still found by a query for a few days.
_DAYS_BEFORE = 8
# With fewer rows than this in the same hours a week earlier, a table may just be quiet.
_USUALLY_ROWS = 5
# A table is taken to be loaded for this long after its last row.
_GRACE_HOURS = 1


def freshness(writer: Writer, tables: Iterable[str]) -> str:
    """The last day that all of them have whole.

    A table's last row does not show that by itself: a small one has quiet nights and weekends.
    """
    last_days = [_last_whole_day(writer, name, number) for number, name in enumerate(tables, 1)]
    step = writer.step("last_days", "\nUNION ALL\n".join(last_days))
    return writer.query(select(["MIN(whole_until) AS loaded_until"], step))


def _last_whole_day(writer: Writer, name: str, number: int) -> str:
    rows, table = Rows(table=name), writer.tables[name]
    times, dates = writer.times_of(rows), Times(writer.spellings, "date")
    time, source = writer.time(rows, times), relation_of(table)
    loaded_to = f"{times.later(f'MAX({time})', 0, _GRACE_HOURS)} AS loaded_to"
    last = writer.step(
        f"last_row_{number}", select([loaded_to], source, writer.scan(table, -_DAYS_BEFORE, 1))
    )
    a_week_earlier = times.later(f"(SELECT loaded_to FROM {last})", -7)
    since = [*writer.scan(table, -_DAYS_BEFORE - 7, -7), f"{time} > {a_week_earlier}"]
    usual = writer.step(f"usual_rows_{number}", select(["COUNT(*) AS n"], source, since))
    # A table of dates may have as little as one row a day, and its last day is a whole one.
    quiet, part_day = (1, 0) if times.kind == "date" else (_USUALLY_ROWS, 1)
    # ClickHouse gives 1970 for the MAX of no rows.
    day = (
        f"CASE WHEN loaded_to IS NULL OR loaded_to < {times.bound('start', -_DAYS_BEFORE - 1)}\n"
        f"            THEN {dates.bound('start', -_DAYS_BEFORE)}\n"
        f"            WHEN n < {quiet} THEN {dates.bound('end', -1)}\n"
        f"            ELSE {dates.plus_days(times.day('loaded_to'), -part_day)} END"
    )
    return select([f"{day} AS whole_until"], f"{last} CROSS JOIN {usual}")


def first_exposure(writer: Writer, exposures: Rows, flag: str) -> str:
    table = writer.tables[exposures.table]
    where = [writer.is_among(enclosed(str(table.flag)), [flag])]
    where += [f"{enclosed(str(each))} IS NOT NULL" for each in (table.variant, table.unit)]
    day = {"row_day": writer.day(exposures)}
    rows = writer.read("exposure_rows", exposures, day, where=where, start=None)
    return writer.query(select(["MIN(row_day) AS first_exposure"], rows))

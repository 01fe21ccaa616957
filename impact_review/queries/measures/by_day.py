"""Measures whose rows count for the day that they happened on."""

from decimal import Decimal

from impact_review.queries.measures.writer import Writer, enclosed, select
from impact_review.review.measure import Measure, Rows


def capped(value: str, cap: float | None) -> str:
    """LEAST would turn a NULL into the cap on some databases."""
    return f"CASE WHEN {value} > {cap:.15g} THEN {cap:.15g} ELSE {value} END" if cap else value


def times_as_many(value: str, times: float | None) -> str:
    return f"{value} * {times:.15g}" if times else value


def mean_of(writer: Writer, value: str) -> list[str]:
    squares = f"SUM({writer.spellings.squared.format(value)}) AS sum_squares"
    return [f"SUM({value}) AS numerator", "COUNT(*) AS denominator", squares]


def total(writer: Writer, measure: Measure) -> str:
    """A count or a sum, by itself or for each active unit."""
    keys, counted = _keys(writer), measure.counted[0]
    if measure.form == "sum":
        rows, amount = _values(writer, measure), f"SUM({capped('row_value', measure.cap)})"
    elif measure.cap:
        rows = _rows_of_each_unit(writer, counted)
        amount = f"SUM(CASE WHEN row_unit IS NULL THEN n ELSE {capped('n', measure.cap)} END)"
    else:
        rows = writer.read("counted_rows", counted, {"row_day": writer.day(counted)})
        amount = "COUNT(*)"
    if not measure.per:
        return _daily(writer, [f"{amount} AS value"], rows)
    active, units = _active_units(writer, measure.per)
    both = _both_sides(
        writer,
        select([*keys, f"{amount} AS amount", "0 AS units"], rows, group_by=len(keys)),
        select([*keys, "0", units], active, group_by=len(keys)),
    )
    numerator = f"{times_as_many('SUM(amount)', measure.times)} AS numerator"
    return (
        _daily(writer, [numerator, "SUM(units) AS denominator"], both) + "\nHAVING SUM(units) > 0"
    )


def average(writer: Writer, measure: Measure) -> str:
    figures = mean_of(writer, capped("row_value", measure.cap))
    return _daily(writer, figures, _values(writer, measure))


def percentile(writer: Writer, measure: Measure) -> str:
    rows, keys, value = _values(writer, measure), _keys(writer), capped("row_value", measure.cap)
    percent = Decimal(f"{measure.percentile:.12g}")
    fraction = percent / 100
    # A database's own takes the rank after the right one if 0.28 * 25 comes to just over 7.
    rounds_up = Decimal(float(fraction)) / fraction - 1 > 2**-54
    if writer.spellings.percentile and not rounds_up:
        figure = writer.spellings.percentile.format(value, fraction=fraction)
        return _daily(writer, [f"{figure} AS value"], rows)
    alike = f"PARTITION BY {', '.join(keys)}"
    rank = f"ROW_NUMBER() OVER ({alike} ORDER BY row_value) AS row_rank"
    columns = [*keys, "row_value", rank, f"COUNT(*) OVER ({alike}) AS row_total"]
    ranked = writer.step("ranked_rows", select(columns, rows))
    far_enough = f"row_rank * 100 >= row_total * {percent}"
    return _daily(writer, [f"MIN({value}) AS value"], ranked, far_enough)


def active(writer: Writer, measure: Measure) -> str:
    keys, rows, days = _keys(writer), measure.counted[0], measure.days
    if days == 1:
        found, units = _active_units(writer, rows)
        return _daily(writer, [f"{units} AS value"], found)
    # Each of a unit's days keeps it active until its next. That saves counting units for each day.
    unit_days = _unit_days(writer, rows, start=-days)
    window = f"PARTITION BY {', '.join(['row_unit', *writer.segment])} ORDER BY row_day"
    next_day = f"{writer.spellings.lead.format('row_day', window=window)} AS next_day"
    spells = writer.step("unit_spells", select([*keys, next_day], unit_days))
    alike = ["row_day AS first_day", "next_day", *writer.segment]
    writer.step("spell_counts", select([*alike, "COUNT(*) AS units"], spells, group_by=len(alike)))
    writer.step("days_later", "\nUNION ALL ".join(f"SELECT {n} AS n" for n in range(days)))
    day = writer.spellings.plus_days.format("first_day", n="n", sign="+", size="n")
    columns = [f"{day} AS row_day", *alike[1:], "units"]
    covered = writer.step("covered_days", select(columns, "spell_counts CROSS JOIN days_later"))
    counts = ["(next_day IS NULL OR row_day < next_day)", "row_day >= :start", "row_day < :end"]
    return _daily(writer, ["SUM(units) AS value"], covered, *counts)


def adoption(writer: Writer, measure: Measure) -> str:
    """The units that each day is the first to see since :start, and its new adopters."""
    segment, units = writer.segment, _seen_and_used(writer, measure)
    alike = ["seen_on", "used_on", *segment]
    counts = writer.step("counts", select([*alike, "COUNT(*) AS n"], units, group_by=len(alike)))
    later = "CASE WHEN used_on > seen_on THEN used_on ELSE seen_on END"
    # For a unit that never adopted, ClickHouse gives 1970 in place of NULL.
    both = _both_sides(
        writer,
        select(["seen_on AS row_day", *segment, "0 AS adopted", "n AS seen"], counts),
        select([later, *segment, "n", "0"], counts, ["used_on >= :start"]),
    )
    return _daily(writer, ["SUM(adopted) AS numerator", "SUM(seen) AS denominator"], both)


def _seen_and_used(writer: Writer, measure: Measure) -> str:
    among, used = measure.among, measure.counted[0]
    assert among
    times = writer.times_of(among)
    columns = {"row_unit": writer.unit(among), "row_time": writer.time(among, times)}
    figures = {"seen_on": times.day("MIN(row_time)")}
    # Where every use is one of those rows, a single scan finds both.
    at_once = among == Rows(table=used.table) and measure.days == 1 and not writer.segment_by
    if at_once:
        is_use = " AND ".join(writer.conditions(used)) or "TRUE"
        columns["use_time"] = f"CASE WHEN {is_use} THEN {columns['row_time']} END"
        figures["used_on"] = times.day("MIN(use_time)")
    rows = writer.read("among_rows", among, columns, where=writer.has_unit(among), for_by_unit=True)
    seen = writer.by_unit("seen_units", among, rows, writer.segment, **figures)
    if at_once:
        return seen
    return writer.left_join(seen, _adopters(writer, measure), "adopter = row_unit")


def _adopters(writer: Writer, measure: Measure) -> str:
    used = measure.counted[0]
    columns = _unit_and_day(writer, used)
    uses = writer.read_plain("use_rows", used, columns)
    if measure.days == 1:
        first = select(["row_unit AS adopter", "MIN(row_day) AS used_on"], uses, group_by=1)
        return writer.step("adopters", first)
    nth = "ROW_NUMBER() OVER (PARTITION BY row_unit ORDER BY row_day) AS day_number"
    use_days = writer.step("use_days", select([*columns, nth], uses, group_by=2))
    enough = [f"day_number = {measure.days}"]
    return writer.step(
        "adopters", select(["row_unit AS adopter", "row_day AS used_on"], use_days, enough)
    )


def _keys(writer: Writer) -> list[str]:
    return ["row_day", *writer.segment]


def _daily(writer: Writer, figures: list[str], source: str, *where: str) -> str:
    keys = [f"{key} AS {key.removeprefix('row_')}" for key in _keys(writer)]
    return select([*keys, *figures], source, where, group_by=len(keys))


def _both_sides(writer: Writer, *sides: str) -> str:
    return writer.step("both_sides", "\nUNION ALL\n".join(sides))


def _values(writer: Writer, measure: Measure) -> str:
    rows, value = measure.counted[0], enclosed(str(measure.sum or measure.average or measure.value))
    # An expression may give text, as one that reads JSON does.
    as_summed = writer.spellings.as_summed if value == measure.sum else None
    number = (as_summed or writer.spellings.as_number).format(value)
    columns = {"row_day": writer.day(rows), "row_value": number}
    return writer.read("counted_rows", rows, columns, where=[f"{value} IS NOT NULL"])


def _active_units(writer: Writer, rows: Rows) -> tuple[str, str]:
    """A step, and the figure that counts a day's units in it."""
    if writer.spellings.groups_first:
        return _unit_days(writer, rows), "COUNT(*)"
    found = writer.read(
        "active_rows", rows, _unit_and_day(writer, rows), where=writer.has_unit(rows)
    )
    return found, "COUNT(DISTINCT row_unit)"


def _unit_days(writer: Writer, rows: Rows, start: int = 0) -> str:
    columns, where = _unit_and_day(writer, rows), writer.has_unit(rows)
    found = writer.read("active_rows", rows, columns, where=where, start=start, for_by_unit=True)
    return writer.by_unit("unit_days", rows, found, _keys(writer))


def _unit_and_day(writer: Writer, rows: Rows) -> dict[str, str]:
    return {"row_unit": writer.unit(rows), "row_day": writer.day(rows)}


def _rows_of_each_unit(writer: Writer, rows: Rows) -> str:
    counted = writer.read("counted_rows", rows, _unit_and_day(writer, rows), for_by_unit=True)
    count = writer.spellings.as_number.format("COUNT(*)")
    return writer.by_unit("unit_counts", rows, counted, _keys(writer), n=count)

"""Measures whose rows count for the day that they happened on."""

from impact_review.queries.measures.times import Times
from impact_review.queries.measures.writer import Writer, enclosed, select
from impact_review.review.measure import Measure, Rows


def capped(value: str, cap: float | None) -> str:
    """LEAST would turn a NULL into the cap on some databases."""
    return f"CASE WHEN {value} > {cap:.15g} THEN {cap:.15g} ELSE {value} END" if cap else value


def times_as_many(value: str, times: float | None) -> str:
    return f"{value} * {times:.15g}" if times else value


def total(writer: Writer, measure: Measure) -> str:
    """A count or a sum, by itself or for each active unit."""
    keys, count = _keys(writer), len(_keys(writer))
    if measure.form == "sum":
        rows, amount = _values(writer, measure), f"SUM({capped('row_value', measure.cap)})"
    elif measure.cap:
        rows = _rows_of_each_unit(writer, measure.counted[0])
        amount = f"SUM(CASE WHEN row_unit IS NULL THEN n ELSE {capped('n', measure.cap)} END)"
    else:
        day = {"row_day": writer.day(measure.counted[0])}
        rows, amount = writer.read("counted_rows", measure.counted[0], day), "COUNT(*)"
    if not measure.per:
        return select([*_named(writer), f"{amount} AS value"], rows, group_by=count)
    active = _unit_rows(writer, "per_rows", measure.per)
    sides = (
        select([*keys, f"{amount} AS amount", "0 AS units"], rows, group_by=count),
        select([*keys, "0", "COUNT(DISTINCT row_unit)"], active, group_by=count),
    )
    both = writer.step("both_sides", "\nUNION ALL\n".join(sides))
    numerator = times_as_many("SUM(amount)", measure.times)
    columns = [*_named(writer), f"{numerator} AS numerator", "SUM(units) AS denominator"]
    return f"{select(columns, both, group_by=count)}\nHAVING SUM(units) > 0"


def average(writer: Writer, measure: Measure) -> str:
    value = capped("row_value", measure.cap)
    figures = [f"SUM({value}) AS numerator", "COUNT(*) AS denominator"]
    figures.append(f"SUM({value} * {value}) AS sum_squares")
    return select(
        [*_named(writer), *figures], _values(writer, measure), group_by=len(_keys(writer))
    )


def percentile(writer: Writer, measure: Measure) -> str:
    rows, keys, value = _values(writer, measure), _keys(writer), capped("row_value", measure.cap)
    assert measure.percentile
    if own := writer.spellings.percentile:
        figure = own.format(value, fraction=f"{measure.percentile / 100:.12g}")
        return select([*_named(writer), f"{figure} AS value"], rows, group_by=len(keys))
    alike = f"PARTITION BY {', '.join(keys)}"
    rank = f"ROW_NUMBER() OVER ({alike} ORDER BY row_value) AS row_rank"
    columns = [*keys, "row_value", rank, f"COUNT(*) OVER ({alike}) AS row_total"]
    ranked = writer.step("ranked_rows", select(columns, rows))
    far_enough = [f"row_rank * 100 >= row_total * {measure.percentile:.12g}"]
    figures = [*_named(writer), f"MIN({value}) AS value"]
    return select(figures, ranked, far_enough, group_by=len(keys))


def active(writer: Writer, measure: Measure) -> str:
    keys, days = _keys(writer), measure.days
    if days == 1:
        rows = _unit_rows(writer, "active_rows", measure.counted[0])
        figures = [*_named(writer), "COUNT(DISTINCT row_unit) AS value"]
        return select(figures, rows, group_by=len(keys))
    # Each of a unit's days keeps it active until its next. That saves counting units for each day.
    rows = _unit_rows(writer, "active_rows", measure.counted[0], start=-days)
    unit_days = writer.step("unit_days", select([*keys, "row_unit"], rows, group_by=len(keys) + 1))
    window = f"PARTITION BY {', '.join(['row_unit', *keys[1:]])} ORDER BY row_day"
    next_day = f"{writer.spellings.lead.format('row_day', window=window)} AS next_day"
    spells = writer.step("unit_spells", select([*keys, next_day], unit_days))
    grouped = select([*keys, "next_day", "COUNT(*) AS units"], spells, group_by=len(keys) + 1)
    writer.step("spell_counts", grouped)
    dates = Times(writer.spellings, "date")
    each_day = (
        f"SELECT {', '.join([f'{dates.plus_days(keys[0], n)} AS active_day', *keys[1:]])}, "
        "next_day, units FROM spell_counts"
        for n in range(days)
    )
    covered = writer.step("covered_days", "\nUNION ALL ".join(each_day))
    counts = ["(next_day IS NULL OR active_day < next_day)", "active_day >= :start"]
    figures = ["active_day AS day", *_named(writer)[1:], "SUM(units) AS value"]
    return select(figures, covered, [*counts, "active_day < :end"], group_by=len(keys))


def adoption(writer: Writer, measure: Measure) -> str:
    """The units that each day is the first to see since :start, and its new adopters."""
    assert measure.among
    segment, used = _keys(writer)[1:], measure.counted[0]
    count = len(segment)
    among = _unit_rows(writer, "among_rows", measure.among)
    first = select(
        ["row_unit AS seen_unit", *segment, "MIN(row_day) AS seen_on"], among, group_by=1 + count
    )
    seen = writer.step("seen_units", first)
    uses = writer.read_plain(
        "use_rows", used, {"row_unit": writer.unit(used), "row_day": writer.day(used)}
    )
    enough = []
    if measure.days > 1:
        nth = "DENSE_RANK() OVER (PARTITION BY row_unit ORDER BY row_day) AS day_number"
        uses = writer.step("use_days", select(["row_unit", "row_day", nth], uses))
        enough = [f"day_number = {measure.days}"]
    writer.step(
        "adopters", select(["row_unit", "MIN(row_day) AS used_on"], uses, enough, group_by=1)
    )
    later = "CASE WHEN used_on > seen_on THEN used_on ELSE seen_on END"
    sides = (
        select(
            ["seen_on AS row_day", *segment, "0 AS adopted", "COUNT(*) AS seen"],
            seen,
            group_by=1 + count,
        ),
        select(
            [later, *segment, "COUNT(*)", "0"],
            f"{seen}\nJOIN adopters ON row_unit = seen_unit",
            group_by=1 + count,
        ),
    )
    both = writer.step("both_sides", "\nUNION ALL\n".join(sides))
    figures = [*_named(writer), "SUM(adopted) AS numerator", "SUM(seen) AS denominator"]
    return select(figures, both, group_by=1 + count)


def _keys(writer: Writer) -> list[str]:
    return ["row_day", "row_segment"] if writer.segment_by else ["row_day"]


def _named(writer: Writer) -> list[str]:
    return [f"{key} AS {key.removeprefix('row_')}" for key in _keys(writer)]


def _values(writer: Writer, measure: Measure) -> str:
    rows, value = measure.counted[0], enclosed(str(measure.sum or measure.average or measure.value))
    columns = {"row_day": writer.day(rows), "row_value": writer.spellings.as_number.format(value)}
    return writer.read("counted_rows", rows, columns, where=[f"{value} IS NOT NULL"])


def _unit_rows(writer: Writer, name: str, rows: Rows, start: int = 0) -> str:
    columns = {"row_unit": writer.unit(rows), "row_day": writer.day(rows)}
    return writer.read(name, rows, columns, where=[f"{writer.unit(rows)} IS NOT NULL"], start=start)


def _rows_of_each_unit(writer: Writer, rows: Rows) -> str:
    columns = {"row_unit": writer.unit(rows), "row_day": writer.day(rows)}
    counted, keys = writer.read("counted_rows", rows, columns), [*_keys(writer), "row_unit"]
    return writer.step("unit_counts", select([*keys, "COUNT(*) AS n"], counted, group_by=len(keys)))

"""Turn a query's result into checked daily rows, as the query contract describes them."""

import math
import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import numpy as np
import pandas as pd

from impact_review.queries.errors import QueryFailed, QueryRefused
from impact_review.queries.moments import assume_utc, read_moment, start_of_day
from impact_review.queries.numbers import BadNumbers, quoted, read_numbers
from impact_review.queries.run import Bindings
from impact_review.queries.session import Table
from impact_review.review.measure import ELSEWHERE
from impact_review.review.metric import Kind
from impact_review.review.receipts import NO_LABEL, BadRow

MAX_SEGMENTS = 200

_LABELS = ("segment", "variant")
_READY_MADE = {"rate", "ratio", "share", "percent", "pct", "avg", "average", "mean", "value"}

_Key = tuple[date, tuple[str, ...]]


@dataclass(frozen=True)
class DailyRows:
    """In `frame`, NaN stands for a NULL, and for every number of a day that has a bad row."""

    frame: pd.DataFrame
    bad: tuple[BadRow, ...]


@dataclass(frozen=True)
class _Layout:
    """Where in a row each column of the contract is."""

    day: int
    labels: dict[str, int]
    numbers: dict[str, int]
    ignored: list[str]


def daily_rows(
    table: Table,
    kind: Kind,
    bindings: Bindings,
    *,
    needs: Collection[str] = (),
    sql: str = "",
    running: bool = False,
) -> DailyRows:
    """Read the rows in the bound range. `needs` names optional columns that must be there.

    A day may add more to the numerator of a `running` share than to its denominator.
    """
    layout = _find_columns(table.columns, kind, needs)
    zone = _zone_of_the_days([row[layout.day] for row in table.rows], bindings, sql)
    rows: dict[_Key, list[float]] = {}
    bad = []
    for row in table.rows:
        day = _read_day(row[layout.day], zone)
        if day is None:
            bad.append(BadRow(day=None, problem=_day_problem(row[layout.day])))
        elif bindings.start <= day < bindings.end:
            key = (day, tuple(_read_label(row[at]) for at in layout.labels.values()))
            if key in rows:
                bad.append(_bad_row(key, layout, _repeat_problem(layout)))
            try:
                cells = {name: row[at] for name, at in layout.numbers.items()}
                rows[key] = read_numbers(cells, "level" if running else kind)
            except BadNumbers as problem:
                rows[key] = []
                bad.append(_bad_row(key, layout, str(problem)))
    _refuse_too_many_segments(rows, layout)
    frame = _build_frame(rows, layout, bad_days={each.day for each in bad})
    in_order = sorted(set(bad), key=lambda each: (each.day or date.min, each.problem))
    return DailyRows(frame, tuple(in_order))


def loaded_until(table: Table, timezone: str) -> datetime:
    """The instant, in UTC, up to which a `freshness` query says the data is loaded."""
    advice = "It must return one timestamp or date, as in SELECT max(loaded_at) FROM events."
    if len(table.columns) != 1 or len(table.rows) > 1:
        shape = f"{len(table.rows)} row(s) of {len(table.columns)} column(s)"
        raise QueryRefused(f"The freshness query returned {shape}. {advice}")
    if not table.rows or table.rows[0][0] is None:
        nothing = "NULL" if table.rows else "no rows"
        raise QueryFailed(f"The freshness query returned {nothing}. {advice}")
    moment = read_moment(table.rows[0][0])
    # The first and last years are placeholders, and overflow when their zone is changed.
    if moment is None or not date.min.year < moment.year < date.max.year:
        raise QueryRefused(f"The freshness query returned {quoted(table.rows[0][0])}. {advice}")
    if isinstance(moment, datetime):
        return assume_utc(moment).astimezone(UTC)
    return start_of_day(moment + timedelta(days=1), timezone)


def _find_columns(columns: Sequence[str], kind: Kind, needs: Collection[str]) -> _Layout:
    returned = [column.lower() for column in columns]
    numbers = ["value"] if kind in ("count", "level") else ["numerator", "denominator"]
    wanted = ["day", *numbers, *sorted(needs)]
    if kind == "mean" and "sum_squares" in returned:
        numbers.append("sum_squares")
    numbers += [name for name in needs if name.startswith("step_")]
    missing = [name for name in wanted if name not in returned]
    repeated = [name for name in ("day", *_LABELS, *numbers) if returned.count(name) > 1]
    if missing or repeated:
        fault = f"has no `{missing[0]}` column" if missing else f"has `{repeated[0]}` twice"
        raise QueryRefused(
            f"The query {fault}. A {kind} needs {', '.join(wanted)}; "
            f"it returned {', '.join(columns) or 'no columns'}. {_advice(returned, missing)}"
        )
    return _Layout(
        day=returned.index("day"),
        labels={name: returned.index(name) for name in _LABELS if name in returned},
        numbers={name: returned.index(name) for name in numbers},
        ignored=[name for name in returned if name not in ("day", *_LABELS, *numbers)],
    )


def _advice(returned: list[str], missing: list[str]) -> str:
    ready_made = any(_READY_MADE.intersection(name.split("_")) for name in returned)
    if ready_made and {"numerator", "denominator"}.intersection(missing):
        return (
            "Return the two sums instead of dividing them: a ready-made rate hides how many it "
            "rests on, so days cannot be added up and there is no telling a change from noise."
        )
    return "Name each column with AS."


def _zone_of_the_days(cells: list[object], bindings: Bindings, sql: str) -> ZoneInfo:
    """Days cut at midnight in UTC, or in a zone that the SQL names, arrive in the session's."""
    moments = map(read_moment, {cell for cell in cells if isinstance(cell, datetime | str)})
    instants = [each for each in moments if isinstance(each, datetime) and each.tzinfo]
    if not instants:
        return ZoneInfo(bindings.timezone)
    for name in ["UTC", *re.findall(r"[A-Z][a-z]+/[\w/+-]+", f"{sql} {bindings.params}")]:
        with suppress(ZoneInfoNotFoundError, ValueError, OverflowError):
            if all(each.astimezone(ZoneInfo(name)).time() == time.min for each in instants):
                return ZoneInfo(name)
    return ZoneInfo(bindings.timezone)


def _read_day(cell: object, zone: ZoneInfo) -> date | None:
    moment = read_moment(cell)
    if not isinstance(moment, datetime):
        return moment
    # A timestamp at midnight is a day that the query has already cut, in whichever zone.
    if moment.tzinfo is None or moment.time() == time.min:
        return moment.date()
    try:
        return moment.astimezone(zone).date()
    except OverflowError:
        return None


def _day_problem(cell: object) -> str:
    return "the day is NULL" if cell is None else f"the day ({quoted(cell)}) is not a date"


def _repeat_problem(layout: _Layout) -> str:
    if layout.ignored and "segment" not in layout.labels:
        hint = f"if {quoted(layout.ignored[0])} splits it, name that column `segment`"
        return f"the day appears more than once ({hint})"
    return "the day appears more than once"


def _read_label(cell: object) -> str:
    if cell is None:
        return NO_LABEL
    if isinstance(cell, bytes):
        # MySQL gives BIT as bytes, and binary text too.
        text = cell.decode(errors="replace")
        return text if text.isprintable() else str(int.from_bytes(cell))
    return str(cell).lower() if isinstance(cell, bool) else str(cell)


def _bad_row(key: _Key, layout: _Layout, problem: str) -> BadRow:
    day, labels = key
    where = [f"{name} {quoted(label)}" for name, label in zip(layout.labels, labels, strict=True)]
    return BadRow(day=day, problem=f"{problem} for {' and '.join(where)}" if where else problem)


def _refuse_too_many_segments(keys: Collection[_Key], layout: _Layout) -> None:
    if "segment" not in layout.labels:
        return
    count = len({labels[0].removeprefix(ELSEWHERE) for _, labels in keys})
    if count > MAX_SEGMENTS:
        raise QueryRefused(
            f"The query returned {count:,} segments, and the limit is {MAX_SEGMENTS}. "
            "Group the small ones as 'other'."
        )


def _build_frame(
    rows: dict[_Key, list[float]], layout: _Layout, bad_days: set[date | None]
) -> pd.DataFrame:
    keys = sorted(rows)
    blank = [math.nan] * len(layout.numbers)
    numbers = [blank if key[0] in bad_days else rows[key] for key in keys]
    days = np.array([day.isoformat() for day, _ in keys], dtype="datetime64[ns]")
    columns: dict[str, object] = {"day": days}
    for at, name in enumerate(layout.labels):
        columns[name] = pd.Series([labels[at] for _, labels in keys], dtype=str)
    for at, name in enumerate(layout.numbers):
        columns[name] = np.array([row[at] for row in numbers], dtype=float)
    return pd.DataFrame(columns)

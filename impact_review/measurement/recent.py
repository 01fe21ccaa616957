"""Reads only the recent days of a query, and joins them to the rows of its last reading."""

import math
from collections.abc import Iterable
from dataclasses import replace
from datetime import date

from impact_review.measurement.fetch import Fetcher, Query
from impact_review.review.calendar import Span, days
from impact_review.review.receipts import Cell, Receipt

# The last reading's newest days may have had rows added since.
_UNSETTLED_DAYS = 3
# The days before those are read again too, and have to come out the same.
_COMPARED_DAYS = 4
# A day that changes by more than this part was still loading.
_STILL_LOADING = 0.05


def read_recent(
    fetcher: Fetcher, query: Query, kept: Receipt | None, gaps: Iterable[date]
) -> Receipt:
    """Gives the rows that a whole reading would, unless only older days have been restated.

    `gaps` are the first days of stretches that people have been told are missing.
    """
    # A later day can change any of the rows of an experiment, or of a running figure.
    if kept is None or query.runs:
        return fetcher.fetch(query)
    rows_end = date.fromisoformat(str(kept.rows[-1][0])) + days(1) if kept.rows else kept.end
    # A gap is read until it is filled.
    unfilled = [day for day in gaps if not _on(Span(day, day + days(1)), kept)]
    settled = min(rows_end, query.span.end, *unfilled) - days(
        query.metric.matures_after + _UNSETTLED_DAYS
    )
    compared = Span(settled - days(_COMPARED_DAYS), settled)
    if compared.start <= query.span.start:
        return fetcher.fetch(query)
    if unchanged := _if_still_stopped(
        fetcher, query, kept, Span(compared.start, rows_end + days(1))
    ):
        return unchanged
    recent = fetcher.fetch(replace(query, span=Span(compared.start, query.span.end)))
    if recent.failure:
        return recent
    # If not, the data was restated, or the SQL needs a longer run-up than it was given.
    if recent.columns != kept.columns or not _agree(_on(compared, kept), _on(compared, recent)):
        return fetcher.fetch(query)
    rows = kept.before(compared.start).rows + recent.rows
    bad_rows = [each for each in kept.bad_rows if each.day and each.day < compared.start]
    whole = {"rows": rows, "returned": len(rows), "bad_rows": (*bad_rows, *recent.bad_rows)}
    return recent.model_copy(update=whole)


def _if_still_stopped(fetcher: Fetcher, query: Query, kept: Receipt, edge: Span) -> Receipt | None:
    """A long gap is looked at from its two ends, or it would cost more every day."""
    newest = Span(query.span.end - days(1), query.span.end)
    if len(Span(edge.end, newest.start)) < _COMPARED_DAYS:
        return None
    for span in (edge, newest):
        found = fetcher.fetch(replace(query, span=span))
        if found.failure or not _agree(_on(span, kept), found.rows):
            return None
    return found.model_copy(
        update=kept.model_dump(include={"rows", "returned"}) | {"bad_rows": kept.bad_rows}
    )


def noting_late_rows(query: Query, receipt: Receipt, kept: Receipt | None) -> Receipt:
    """A table whose newest day was only partly there last time may be so again."""
    if (
        kept is None
        or query.original
        or query.metric.is_running
        or receipt.failure
        or receipt.end < kept.end
    ):
        return receipt
    loading = kept.days_still_loading if receipt.end == kept.end else 0
    mature_until = kept.end - days(query.metric.matures_after)
    for age in range(1, _UNSETTLED_DAYS + 1):
        day = Span(mature_until - days(age), mature_until - days(age - 1))
        then, now = (_totals(_on(day, each)) for each in (kept, receipt))
        if any(then) and not _agree([then], [now], _STILL_LOADING):
            loading = max(loading, age)
    return receipt.model_copy(update={"days_still_loading": loading})


def _on(span: Span, receipt: Receipt) -> list[list[Cell]]:
    start, end = str(span.start), str(span.end)
    rows = (row for row in receipt.rows if start <= str(row[0]) < end)
    return sorted(rows, key=lambda row: [cell for cell in row if isinstance(cell, str)])


def _totals(rows: list[list[Cell]]) -> list[Cell]:
    columns = zip(*rows, strict=True)
    return [sum(cell for cell in each if isinstance(cell, int | float)) for each in columns]


def _agree(first: list[list[Cell]], second: list[list[Cell]], tolerance: float = 1e-6) -> bool:
    """A database may add floats up in another order each time."""
    ours, theirs = ([cell for row in rows for cell in row] for rows in (first, second))
    return len(ours) == len(theirs) and all(
        math.isclose(one, other, rel_tol=tolerance)
        if isinstance(one, int | float) and isinstance(other, int | float)
        else one == other
        for one, other in zip(ours, theirs, strict=True)
    )

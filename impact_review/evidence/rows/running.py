"""A figure that runs from day 1, such as adoption. Each day's row holds what that day added."""

from dataclasses import replace
from datetime import date

import pandas as pd

from impact_review.review.calendar import Span, Windows, days

_FIGURES = ["numerator", "denominator"]


def running_totals(rows: pd.DataFrame, windows: Windows) -> pd.DataFrame:
    """A row for every day, with the totals so far. They start afresh on day 1."""
    if rows.empty:
        return rows
    has_segments, parts = "segment" in rows, []
    for segment, own in rows.groupby("segment") if has_segments else [(None, rows)]:
        for span in (windows.history, windows.live):
            each_day = pd.DatetimeIndex(span.dates(), name="day")
            totals = own.set_index("day")[_FIGURES].reindex(each_day, fill_value=0).cumsum()
            parts.append(totals.reset_index().assign(segment=segment))
    return pd.concat(parts, ignore_index=True)[list(rows.columns)]


def until(unloaded: date, windows: Windows) -> Windows:
    """It is read on its last loaded day, and compared with as many days before the launch."""
    short_by = windows.live.end - unloaded
    if not windows.live.start < unloaded < windows.live.end:
        return windows
    baseline, observed = (
        Span(it.end - short_by - days(1), it.end - short_by)
        for it in (windows.history, windows.live)
    )
    return replace(windows, baseline=baseline, observed=observed)

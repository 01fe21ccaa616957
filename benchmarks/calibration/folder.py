"""A folder of CSV files in the query contract's columns, read as series."""

from pathlib import Path

import pandas as pd

from impact_review.evidence.rows.series import Series
from impact_review.review.calendar import Span, days
from impact_review.review.metric import Kind


class UnreadableSeries(Exception):
    pass


def read_folder(folder: Path) -> dict[str, Series]:
    return {name: series_of(frame) for name, frame in read_frames(folder).items()}


def read_frames(folder: Path) -> dict[str, pd.DataFrame]:
    found = {}
    for path in sorted(folder.glob("*.csv")):
        try:
            found[path.stem] = _read(path)
        except (KeyError, ValueError) as error:
            raise UnreadableSeries(
                f"{path.name} cannot be read ({error}). It needs rows of `day` with `value`, or "
                "with `numerator` and `denominator`."
            ) from error
    if not found:
        raise UnreadableSeries(f"{folder} holds no CSV files. Name a folder of daily series.")
    return found


def series_of(frame: pd.DataFrame) -> Series:
    span = Span(frame["day"].min().date(), frame["day"].max().date() + days(1))
    return Series.of(frame, _kind_of(frame), span, absent_is_zero=False)


def source_of(name: str) -> str:
    return name.replace("-", " ").replace("_", " ").split()[0]


def _read(path: Path) -> pd.DataFrame:
    frame = pd.read_csv(path).rename(columns=str.lower)
    if frame.empty:
        raise ValueError("it has no rows")
    frame["day"] = pd.to_datetime(frame["day"])
    _kind_of(frame)  # Raises if a column is missing.
    return frame.sort_values("day")


def _kind_of(frame: pd.DataFrame) -> Kind:
    if "numerator" not in frame:
        return "count" if _are_counts(frame["value"]) else "level"
    fits = _are_counts(frame["numerator"]) and not (frame["numerator"] > frame["denominator"]).any()
    return "share" if fits and "sum_squares" not in frame else "mean"


def _are_counts(column: "pd.Series[float]") -> bool:
    known = column.dropna()
    return bool(((known >= 0) & (known % 1 == 0)).all())

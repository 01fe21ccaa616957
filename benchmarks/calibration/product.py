"""A file's rows as the product meets them: in a plan, on a receipt."""

from collections.abc import Iterator
from datetime import date

import pandas as pd

from benchmarks.calibration.folder import series_of
from benchmarks.calibration.launches import Reading, fake_launches
from impact_review.evidence.daily import Daily
from impact_review.review.calendar import Occasion, days, instant, reading_time
from impact_review.review.plan import Plan
from impact_review.review.receipts import RECEIPT_VERSION, Receipt

_COLUMNS = ("day", "segment", "value", "numerator", "denominator", "sum_squares")


class File:
    def __init__(self, frame: pd.DataFrame) -> None:
        self.series = series_of(frame)
        self.frame = frame[[name for name in _COLUMNS if name in frame]].assign(
            day=frame["day"].dt.strftime("%Y-%m-%d")
        )

    def launches(self, reading: Reading, count: int, seed: int) -> Iterator[date]:
        for _, windows in fake_launches(self.series, reading, count, seed):
            yield windows.live.start

    def plan(self, metric: dict[str, object] | None = None, **keys: object) -> Plan:
        rise = "10% relative" if self.series.kind == "share" else "10%"
        sql = "SELECT * FROM daily WHERE day >= :start AND day < :end"
        written = {"name": "it", "kind": self.series.kind, "sql": sql, "expect": {"rise": rise}}
        about = {"id": "trial", "title": "Trial", "hypothesis": "None.", "owner": "a@example.com"}
        metrics = [written | (metric or {})]
        return Plan.model_validate(about | {"source": "folder", "metrics": metrics} | keys)

    def daily(self, plan: Plan, launch: date, day: int) -> Daily:
        """Day 0 is the history alone, as `check` reads it."""
        metric = plan.primary
        windows = Occasion.checkpoint(plan, instant(launch, plan.zone), day).windows(plan, metric)
        span = windows.queried
        first, last = self.frame["day"].searchsorted([str(span.start), str(span.end)])
        receipt = Receipt.model_construct(
            metric=metric.name,
            source="folder",
            sql=metric.sql,
            bound={},
            ran_at=reading_time(plan, launch + days(day)),
            columns=tuple(self.frame),
            rows=self.frame.iloc[first:last].to_numpy(dtype=object).tolist(),
            version=RECEIPT_VERSION,
        )
        return Daily(plan, metric, windows, receipt)

"""A file's rows as the product meets them: in a plan, on a receipt."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date

import numpy as np
import pandas as pd

from benchmarks.calibration.folder import series_of
from benchmarks.calibration.launches import Reading, fake_launches
from impact_review.evidence.findings.result import Evidence
from impact_review.evidence.inference.methods import METHODS
from impact_review.evidence.rows.daily import Daily
from impact_review.measurement.doubts import doubts_about
from impact_review.review.brief import Change
from impact_review.review.calendar import Occasion, days, instant, reading_time
from impact_review.review.methods import CURRENT_METHOD
from impact_review.review.metric import Kind
from impact_review.review.plan import Plan
from impact_review.review.receipts import RECEIPT_VERSION, Receipt

_COLUMNS = ("day", "segment", "variant", "value", "numerator", "denominator", "sum_squares")


@dataclass(frozen=True)
class Lift:
    """Multiplies the values or numerators from a day on: in every segment, or in one."""

    factor: float
    since: date
    segment: str | None = None
    # The part of the effect that reaches the other segments.
    spill: float = 0

    def on(self, rows: pd.DataFrame, kind: Kind) -> pd.DataFrame:
        reached = np.where(rows["segment"] == self.segment, 1, self.spill) if self.segment else 1
        factor = 1 + (self.factor - 1) * reached * (rows["day"] >= str(self.since))
        name = "value" if "value" in rows else "numerator"
        values = rows[name] * factor
        if kind in ("count", "share"):
            # On the running total, so that small days get their part of the lift.
            groups = rows["segment"] if "segment" in rows else np.zeros(len(rows))
            running = np.floor(values.groupby(groups).cumsum() + 0.5)
            values = running - running.groupby(groups).shift(fill_value=0)
        if kind == "share":
            values = np.minimum(values, rows["denominator"])
        squares = {"sum_squares": rows["sum_squares"] * factor**2} if "sum_squares" in rows else {}
        return rows.assign(**{name: values}, **squares)


def evidence_of(daily: Daily) -> Evidence:
    return Evidence(daily, METHODS[CURRENT_METHOD], doubts=doubts_about(daily))


def change_in(daily: Daily) -> Change | None:
    """None where there is no range, which is neither right nor wrong."""
    evidence = evidence_of(daily)
    change = evidence.fit.estimate(daily.windows).change if evidence.fit else None
    return change if change and change.low is not None and not evidence.doubts else None


class File:
    def __init__(self, frame: pd.DataFrame) -> None:
        self.series = series_of(frame)
        self.frame = frame[[name for name in _COLUMNS if name in frame]].assign(
            day=frame["day"].dt.strftime("%Y-%m-%d")
        )

    def only(self, segment: str) -> "File":
        rows = self.frame[self.frame["segment"] == segment]
        return File(rows.assign(day=pd.to_datetime(rows["day"])))

    def launches(self, reading: Reading, count: int, seed: int) -> Iterator[date]:
        for _, windows in fake_launches(self.series, reading, count, seed):
            yield windows.live.start

    def plan(self, metric: dict[str, object] | None = None, **keys: object) -> Plan:
        rise = "10% relative" if self.series.kind == "share" else "10%"
        sql = "SELECT * FROM daily WHERE day >= :start AND day < :end"
        written = {"name": "it", "kind": self.series.kind, "sql": sql, "expect": {"rise": rise}}
        about = {"id": "trial", "title": "Trial", "hypothesis": "None.", "owner": "a@example.com"}
        metrics = [written | {"absent_days": "missing"} | (metric or {})]
        if "guardrail" in metrics[0]:
            metrics = [metrics[0] | {"expect": None}, written | {"name": "unread"}]
        return Plan.model_validate(about | {"source": "folder", "metrics": metrics} | keys)

    def daily(self, plan: Plan, launch: date, day: int, lift: Lift | None = None) -> Daily:
        """Day 0 is the history alone, as `check` reads it."""
        metric = plan.metrics[0]
        windows = Occasion.checkpoint(plan, instant(launch, plan.zone), day).windows(plan, metric)
        span = windows.queried
        first, last = self.frame["day"].searchsorted([str(span.start), str(span.end)])
        rows = self.frame.iloc[first:last]
        receipt = Receipt.model_construct(
            metric=metric.name,
            source="folder",
            sql=metric.sql,
            bound={},
            ran_at=reading_time(plan, launch + days(day)),
            columns=tuple(self.frame),
            rows=(lift.on(rows, self.series.kind) if lift else rows)
            .to_numpy(dtype=object)
            .tolist(),
            version=RECEIPT_VERSION,
        )
        return Daily(plan, metric, windows, receipt)

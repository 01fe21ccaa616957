"""How long one metric takes, from its receipt to its row of the brief."""

import time
from statistics import median

from benchmarks.calibration.launches import Reading
from impact_review.evidence.daily import Daily
from impact_review.evidence.methods import Method
from impact_review.evidence.result import Evidence
from impact_review.evidence.series import Series
from impact_review.review.calendar import Windows, reading_time
from impact_review.review.plan import Plan
from impact_review.review.receipts import Cell, Receipt

_REPEATS = 9


def milliseconds(series: Series, windows: Windows, reading: Reading, method: Method) -> float:
    plan = _plan(series, reading)
    receipt = _receipt(series, plan, windows)
    taken = []
    for _ in range(_REPEATS):
        started = time.perf_counter()
        _ = Evidence(Daily(plan, plan.primary, windows, receipt), method).result
        taken.append(time.perf_counter() - started)
    return 1000 * median(taken)


def _plan(series: Series, reading: Reading) -> Plan:
    metric = {"name": "timed", "kind": series.kind, "sql": "SELECT 1", "expect": {"to": 0.5}}
    about = {"id": "timing", "title": "Timing", "hypothesis": "None.", "owner": "a@example.com"}
    return Plan.model_validate(about | {"history_days": reading.history_days, "metrics": [metric]})


def _receipt(series: Series, plan: Plan, windows: Windows) -> Receipt:
    columns = {"value": series.numerator}
    if plan.primary.is_ratio:
        columns = {"numerator": series.numerator, "denominator": series.denominator}
    if series.squares is not None:
        columns["sum_squares"] = series.squares
    rows: list[list[Cell]] = [
        [day.isoformat(), *(float(column[series.index(day)]) for column in columns.values())]
        for day in series.dates(series.usable)
    ]
    return Receipt(
        metric=plan.primary.name,
        source="folder",
        sql=plan.primary.sql,
        bound={},
        ran_at=reading_time(plan, windows.live.end),
        columns=("day", *columns),
        rows=rows,
    )

"""The rows behind a brief, as CSV."""

import csv
import io
from collections.abc import Iterator
from itertools import groupby

from impact_review.evidence.findings.points import day_points
from impact_review.evidence.findings.result import Evidence
from impact_review.measurement.compose import Reading
from impact_review.templates.escaping import for_spreadsheet

_COLUMNS = (
    *("metric", "day", "use", "segment", "variant"),
    *("numerator", "denominator", "sum_squares", "value"),
    *("query_sha256", "ran_at", "method"),
)


def as_csv(reading: Reading) -> str:
    """A metric that failed has no rows: blank ones would pass for days with no data."""
    page = io.StringIO()
    writer = csv.DictWriter(page, _COLUMNS, lineterminator="\n")
    writer.writeheader()
    for evidence in reading.evidence:
        daily = evidence.daily
        if daily.receipt.failure:
            continue
        origin = {
            "metric": daily.metric.name,
            "query_sha256": daily.metric.query_sha256,
            "ran_at": daily.receipt.ran_at.isoformat(timespec="seconds"),
            "method": reading.sealed.method,
        }
        for row in _rows(evidence):
            writer.writerow({name: for_spreadsheet(cell) for name, cell in (origin | row).items()})
    return page.getvalue()


def _rows(evidence: Evidence) -> Iterator[dict[str, object]]:
    """The query's own rows, and one for each day that had none, to show how it was read."""
    daily = evidence.daily
    by_day = {day: list(rows) for day, rows in groupby(daily.receipt.rows, lambda row: row[0])}
    for point in day_points(evidence):
        rows = by_day.get(point.day.isoformat(), [])
        for row in rows:
            yield dict(zip(daily.receipt.columns, row, strict=True)) | {"use": point.use}
        if not rows:
            yield {"day": point.day, "use": point.use, "value": point.value}

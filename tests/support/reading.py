"""A brief from a list of rows, through a real SQLite query."""

from dataclasses import replace
from datetime import date
from pathlib import Path

from impact_review import Settings, preview
from impact_review.measurement.preview import read_unpinned, unpinned_brief
from impact_review.review.seal import SealedPlan
from tests.support.plans import LAUNCH, a_plan, day, write_table

COLUMNS = {
    "share": ["day", "numerator", "denominator"],
    "mean": ["day", "numerator", "denominator", "sum_squares"],
    "count": ["day", "value"],
    "level": ["day", "value"],
}
HISTORY = range(-199, 1)
WEEK, MONTH = range(1, 8), range(1, 31)


def steady(numbers, *cells):
    return [(day(number), *cells) for number in numbers]


def read(kind, rows, metric=None, *, on=7, extra=(), launch: date = LAUNCH, method=None, **plan):
    """The metric under test comes first; a goal that needs no table is added if it is not one."""
    write_table(Path("rows.db"), "rows", [*COLUMNS[kind], *extra], rows)
    metrics = [{"name": "it", "kind": kind, "sql": "SELECT * FROM rows"} | (metric or {})]
    if "expect" not in metrics[0]:
        sql = """WITH RECURSIVE days(day) AS (
            SELECT :start UNION ALL SELECT date(day, '+1 day') FROM days WHERE day < :end
        ) SELECT day, 50 AS value FROM days"""
        metrics.append({"name": "goal", "kind": "level", "sql": sql, "expect": {"rise": 1}})
    asked = a_plan(metrics=metrics, **plan), on, launch, {"warehouse": "sqlite:///rows.db"}
    if method is None:
        return preview(*asked)
    reading = read_unpinned(*asked, Settings())
    sealed = SealedPlan.of(reading.sealed.plan, method)
    return unpinned_brief(replace(reading, sealed=sealed), Settings())


def caveats(brief):
    return {each.code: each.text for each in brief.caveats if each.metric in ("it", None)}

"""A brief from a list of rows, through a real SQLite query."""

from datetime import date
from pathlib import Path

from impact_review import preview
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


def read(kind, rows, metric=None, *, on=7, extra=(), launch: date = LAUNCH, **plan):
    """The metric under test comes first; a goal that needs no table is added if it is not one."""
    write_table(Path("rows.db"), "rows", [*COLUMNS[kind], *extra], rows)
    metrics = [{"name": "it", "kind": kind, "sql": "SELECT * FROM rows"} | (metric or {})]
    if "expect" not in metrics[0]:
        sql = """WITH RECURSIVE days(day) AS (
            SELECT :start UNION ALL SELECT date(day, '+1 day') FROM days WHERE day < :end
        ) SELECT day, 50 AS value FROM days"""
        metrics.append({"name": "goal", "kind": "level", "sql": sql, "expect": {"rise": 1}})
    return preview(a_plan(metrics=metrics, **plan), on, launch, {"warehouse": "sqlite:///rows.db"})


def caveats(brief):
    return {each.code: each.text for each in brief.caveats if each.metric in ("it", None)}

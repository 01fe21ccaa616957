"""A shop on each database: 110 orders a day, half in each of two shops, and nothing changes."""

from datetime import date

import pytest

from impact_review import ImpactReviewError, preview
from impact_review.measurement.check import check_plan
from impact_review.measurement.fetch import Fetcher
from impact_review.settings import Settings
from tests.support.plans import LAUNCH, a_plan, day

DAYS = range(-62, 31)


class Shop:
    def __init__(self, warehouse, engine):
        self.warehouse, self.engine = warehouse, engine
        self.sources = {"warehouse": warehouse.source.url}
        self.table("calendar", "day date", [(day(n),) for n in DAYS])
        rows = [(day(n), shop, 55, ms) for n in DAYS for shop, ms in (("east", 120), ("west", 240))]
        self.table("sales", "day date, shop varchar(9), n integer, took integer", rows)

    def table(self, name, columns, rows):
        def literal(cell):
            return "NULL" if cell is None else f"'{cell}'" if isinstance(cell, str | date) else cell

        values = ", ".join(f"({', '.join(str(literal(cell)) for cell in row)})" for row in rows)
        self.warehouse.execute(
            f"CREATE TABLE {name} ({columns})", f"INSERT INTO {name} VALUES {values}"
        )

    def plan(self, sql, kind="count", plan=(), **metric):
        target = {} if {"expect", "guardrail"} & metric.keys() else {"expect": {"fall": "10%"}}
        sql = sql[self.engine] if isinstance(sql, dict) else sql
        metrics = [{"name": "it", "kind": kind, "sql": sql} | target | metric]
        return a_plan(metrics=metrics, **{"history_days": 56} | dict(plan))

    def read(self, *args, on=7, **metric):
        return preview(self.plan(*args, **metric), on, LAUNCH, self.sources).metrics[0]

    def refusal(self, *args, **metric):
        """Empty if `check` passes."""
        fetcher = Fetcher(self.sources, Settings().query_timeout)
        try:
            check_plan(self.plan(*args, **metric), fetcher, dry_run=True)
        except ImpactReviewError as error:
            return str(error)
        return ""


@pytest.fixture(params=["sqlite", "postgres", "mariadb", "duckdb"])
def shop(request):
    return Shop(request.getfixturevalue(request.param), request.param)

"""Runs a metric's pinned SQL and keeps the receipt."""

import threading
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date, timedelta

import pandas as pd

from impact_review.bounded import bounded
from impact_review.queries.daily_rows import daily_rows, loaded_until
from impact_review.queries.errors import QueryCancelled, QueryError, SourceUnreachable
from impact_review.queries.run import Bindings, Source, run_query
from impact_review.queries.session import Options, Table
from impact_review.review.calendar import Occasion, Span
from impact_review.review.clock import Clock, real_clock
from impact_review.review.metric import Metric
from impact_review.review.plan import Plan
from impact_review.review.receipts import RECEIPT_VERSION, Cell, FileRead, Receipt
from impact_review.settings import Settings
from impact_review.text.english import listed
from impact_review.text.parsing import printable

_MOST_BAD_ROWS = 1000


@dataclass(frozen=True)
class Query:
    plan: Plan
    metric: Metric
    span: Span
    original: bool = False

    @classmethod
    def on(
        cls, occasion: Occasion, plan: Plan, metric: Metric, *, original: bool = False
    ) -> "Query":
        return cls(plan, metric, occasion.windows(plan, metric).queried, original)

    @property
    def source(self) -> str:
        return self.plan.source_of(self.metric)


@dataclass(frozen=True)
class Fetcher:
    sources: Mapping[str, str] = field(repr=False)
    timeout: timedelta
    cancel: threading.Event | None = None
    options: Mapping[str, Options] = field(default_factory=dict, repr=False)
    now: Clock = real_clock

    @classmethod
    def of(
        cls, settings: Settings, cancel: threading.Event | None = None, clock: Clock = real_clock
    ) -> "Fetcher":
        options = {
            source: {name: value.get_secret_value() for name, value in table.items()}
            for source, table in settings.source_options.items()
        }
        return cls(settings.source_urls, settings.query_timeout, cancel, options, clock)

    def source(self, name: str) -> Source:
        if name not in self.sources:
            known = f" There is {listed(self.sources)}." if self.sources else ""
            raise SourceUnreachable(
                f'No source is named "{name}" in the settings.{known} Add it under [sources] in '
                f"impact-review.toml, or set IMPACT_REVIEW_SOURCES__{name.upper()}."
            )
        return Source(name, self.sources[name], self.options.get(name, {}))

    def dialect_of(self, name: str | None) -> str | None:
        return self.source(name).dialect if name and name in self.sources else None

    def has_sources_of(self, plan: Plan) -> bool:
        return all(plan.source_of(metric) in self.sources for metric in plan.queried)

    def fetch(self, query: Query) -> Receipt:
        """A failure is part of the receipt, as it costs only this metric's row of the brief."""
        plan, metric, span = query.plan, query.metric, query.span
        bindings = Bindings(span.start, span.end, plan.zone.key, plan.params_of(metric))
        receipt = Receipt(
            metric=metric.name,
            source=query.source,
            original=query.original,
            sql=metric.sql,
            bound={name: _plain(value) for name, value in bindings.values().items()},
            ran_at=self.now(),
            version=RECEIPT_VERSION,
        )

        def read() -> Receipt:
            try:
                return receipt.model_copy(update=self._read(receipt.source, metric, bindings))
            except QueryError as error:
                unreachable = isinstance(error, SourceUnreachable | QueryCancelled)
                failed = receipt.failed(printable(str(error)))
                return failed.model_copy(update={"unreachable": unreachable})

        return bounded(read, receipt.failed)

    def _read(self, source: str, metric: Metric, bindings: Bindings) -> dict[str, object]:
        files: list[FileRead] = []

        def run(sql: str) -> Table:
            where = self.source(source)
            table = run_query(where, sql, bindings, timeout=self.timeout, cancel=self.cancel)
            files.extend(table.files)
            return table

        # Freshness goes first: a load that lands between the two then cannot be over-counted.
        loaded = metric.freshness and loaded_until(run(metric.freshness), bindings.timezone)
        table, needs = run(metric.sql), _columns_needed(metric)
        rows = daily_rows(table, metric.kind, bindings, needs=needs, sql=metric.sql)
        return {
            "loaded_until": loaded or None,
            "returned": len(table.rows),
            "dialect": self.dialect_of(source),
            "columns": tuple(rows.frame.columns),
            "rows": _cells(rows.frame),
            "bad_rows": rows.bad[:_MOST_BAD_ROWS],
            "files": tuple(dict.fromkeys(files)),
        }


def _columns_needed(metric: Metric) -> list[str]:
    needed = {
        "variant": metric.control,
        "sum_squares": metric.design == "holdout" and metric.kind == "mean",
        "segment": metric.total_segment or metric.launched_in,
    }
    return [column for column, wanted in needed.items() if wanted]


def _cells(frame: pd.DataFrame) -> list[list[Cell]]:
    columns = [frame["day"].to_numpy(dtype="datetime64[D]").astype(str).tolist()]
    columns += [frame[name].tolist() for name in frame.columns[1:]]
    # Only NaN differs from itself, and JSON has no way to write it.
    return [[cell if cell == cell else None for cell in row] for row in zip(*columns, strict=True)]


def _plain(value: object) -> bool | int | float | str:
    if isinstance(value, bool | int | float):
        return value
    return value.isoformat() if isinstance(value, date) else str(value)

"""Runs a metric's pinned SQL and keeps the receipt."""

import threading
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import date, timedelta

import pandas as pd

from impact_review.bounded import bounded
from impact_review.database_urls import variable_of_source
from impact_review.queries.daily_rows import daily_rows, loaded_until
from impact_review.queries.errors import QueryCancelled, QueryError, SourceUnreachable
from impact_review.queries.run import Bindings, Source, run_query
from impact_review.queries.session import Options, Table
from impact_review.review.calendar import Occasion, Span, Windows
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
    # The parts of the span that the SQL is run for, if that is not just the whole.
    runs: tuple[Span, ...] = ()

    @classmethod
    def on(
        cls, occasion: Occasion, plan: Plan, metric: Metric, *, original: bool = False
    ) -> "Query":
        return cls.of(occasion.windows(plan, metric), plan, metric, original=original)

    @classmethod
    def of(cls, windows: Windows, plan: Plan, metric: Metric, *, original: bool = False) -> "Query":
        runs: tuple[Span, ...] = ()
        if metric.is_running:
            runs = (windows.history, windows.live)
        elif metric.is_in_an_experiment:
            runs = (windows.live,)
        return cls(plan, metric, windows.queried, original, runs)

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
                f"impact-review.toml, or set {variable_of_source(name)}."
            )
        return Source(name, self.sources[name], self.options.get(name, {}))

    def dialect_of(self, name: str | None) -> str | None:
        return self.source(name).dialect if name and name in self.sources else None

    def has_sources_of(self, plan: Plan) -> bool:
        return all(plan.source_of(metric) in self.sources for metric in plan.queried)

    def with_breakdowns(self, query: Query, receipt: Receipt) -> Receipt:
        """One that fails costs only its own dimension, unless the source has gone down."""
        metric, found = query.metric, {}
        if receipt.failure or metric.compiled is None:
            return receipt
        for dimension, sql in metric.compiled.breakdowns.items():
            split = metric.model_copy(update={"sql": sql, "freshness": None})
            found[dimension] = part = self.fetch(replace(query, metric=split))
            if part.unreachable:
                return receipt.failed(str(part.failure)).model_copy(update={"unreachable": True})
        return receipt.model_copy(update={"breakdowns": found})

    def fetch(self, query: Query) -> Receipt:
        """A failure is part of the receipt, as it costs only this metric's row of the brief."""
        plan, metric, span = query.plan, query.metric, query.span
        bindings = Bindings(span.start, span.end, plan.zone.key, plan.params_of(metric))
        bound = {name: _plain(value) for name, value in bindings.values().items()}
        if query.runs:
            bound["run for"] = ", ".join(f"{each.start} to {each.end}" for each in query.runs)
        receipt = Receipt(
            metric=metric.name,
            source=query.source,
            original=query.original,
            sql=metric.sql,
            bound=bound,
            ran_at=self.now(),
            version=RECEIPT_VERSION,
        )

        def read() -> Receipt:
            try:
                return receipt.model_copy(update=self._read(query, bindings))
            except QueryError as error:
                unreachable = isinstance(error, SourceUnreachable | QueryCancelled)
                failed = receipt.failed(printable(str(error)))
                return failed.model_copy(update={"unreachable": unreachable})

        return bounded(read, receipt.failed)

    def _read(self, query: Query, bindings: Bindings) -> dict[str, object]:
        metric, files = query.metric, list[FileRead]()

        def run(sql: str, values: Bindings) -> Table:
            where = self.source(query.source)
            table = run_query(where, sql, values, timeout=self.timeout, cancel=self.cancel)
            files.extend(table.files)
            return table

        # Freshness goes first: a load that lands between the two then cannot be over-counted.
        loaded = metric.freshness and loaded_until(
            run(metric.freshness, bindings), bindings.timezone
        )
        parts = (replace(bindings, start=it.start, end=it.end) for it in query.runs or [query.span])
        tables = [run(metric.sql, each) for each in parts]
        table = Table(tables[0].columns, [row for each in tables for row in each.rows])
        rows = daily_rows(
            table,
            metric.kind,
            bindings,
            needs=_columns_needed(metric),
            sql=metric.sql,
            running=metric.is_running,
        )
        return {
            "loaded_until": loaded or None,
            "returned": len(table.rows),
            "dialect": self.dialect_of(query.source),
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
    steps = metric.compiled.step_columns if metric.compiled else []
    return [*(column for column, wanted in needed.items() if wanted), *steps]


def _cells(frame: pd.DataFrame) -> list[list[Cell]]:
    columns = [frame["day"].to_numpy(dtype="datetime64[D]").astype(str).tolist()]
    columns += [frame[name].tolist() for name in frame.columns[1:]]
    # Only NaN differs from itself, and JSON has no way to write it.
    return [[cell if cell == cell else None for cell in row] for row in zip(*columns, strict=True)]


def _plain(value: object) -> bool | int | float | str:
    if isinstance(value, bool | int | float):
        return value
    return value.isoformat() if isinstance(value, date) else str(value)

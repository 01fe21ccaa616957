"""Compiles a metric with MetricFlow, from semantic_manifest.json alone: no dbt, no connection."""

import json
import logging
import math
import re
from collections.abc import Iterator
from contextlib import contextmanager
from textwrap import indent
from types import SimpleNamespace
from typing import Any, cast

from metricflow.engine.metricflow_engine import MetricFlowEngine, MetricFlowQueryRequest
from metricflow.protocols.sql_client import SqlClient, SqlEngine
from metricflow.sql.render.big_query import BigQuerySqlPlanRenderer
from metricflow.sql.render.databricks import DatabricksSqlPlanRenderer
from metricflow.sql.render.duckdb_renderer import DuckDbSqlPlanRenderer
from metricflow.sql.render.postgres import PostgresSQLSqlPlanRenderer
from metricflow.sql.render.redshift import RedshiftSqlPlanRenderer
from metricflow.sql.render.snowflake import SnowflakeSqlPlanRenderer
from metricflow.sql.render.trino import TrinoSqlPlanRenderer
from metricflow_semantics.model.dbt_manifest_parser import (
    parse_manifest_from_dbt_generated_manifest,
)
from metricflow_semantics.model.semantic_manifest_lookup import SemanticManifestLookup

from impact_review.errors import ImpactReviewError
from impact_review.review.metric import LONGEST_RAMP
from impact_review.review_files.dbt.manifest import Manifest
from impact_review.text.english import listed, shortened
from impact_review.text.fields import nearest

# By the name of dbt's adapter.
_RENDERERS = {
    "bigquery": BigQuerySqlPlanRenderer,
    "databricks": DatabricksSqlPlanRenderer,
    "duckdb": DuckDbSqlPlanRenderer,
    "postgres": PostgresSQLSqlPlanRenderer,
    "redshift": RedshiftSqlPlanRenderer,
    "snowflake": SnowflakeSqlPlanRenderer,
    "trino": TrinoSqlPlanRenderer,
}
_PARTS = ("numerator", "denominator")
_SUMS = ("sum", "sum_boolean", "count")
_COUNTS = (*_SUMS, "count_distinct")
_MOST_DAYS_IN = {"day": 1, "week": 7, "month": 31, "quarter": 92, "year": 366}
_DAY = "metric_time__day"
# MetricFlow's own time range would write literal dates into the SQL.
_IN_RANGE = [
    "CAST({{ TimeDimension('metric_time', 'day') }} AS DATE) " + bound
    for bound in (">= :start", "< :end")
]
_ALIAS = re.compile(r"\b(?:subq_\d+|[a-z]{2,3}_\d+_cte|\w+_src_\d{5})\b")
_ZONE_CAUTION = (
    "dbt's days are not converted to the review's time zone: a column in UTC gives UTC days."
)

# With no handler set, what MetricFlow logs would land on the user's terminal.
for _package in ("metricflow", "metricflow_semantics", "metricflow_semantic_interfaces"):
    logging.getLogger(_package).addHandler(logging.NullHandler())


class SemanticLayer:
    def __init__(self, semantic_manifest: bytes, manifest: Manifest) -> None:
        self._manifest = manifest
        client = _client(manifest.metadata.adapter_type)
        with _explained("read semantic_manifest.json", "Run `dbt parse` to write it again."):
            definitions = json.loads(semantic_manifest)
            self._names = [metric["name"] for metric in definitions["metrics"]]
            ratios = [metric for metric in definitions["metrics"] if metric["type"] == "ratio"]
            definitions["metrics"] += [_part(ratio, part) for ratio in ratios for part in _PARTS]
            parsed = parse_manifest_from_dbt_generated_manifest(json.dumps(definitions))
            self._metrics = {metric.name: metric for metric in parsed.metrics}
            self._engine = MetricFlowEngine(SemanticManifestLookup(parsed), client)

    def daily_query(self, name: str, kind: str, segment_by: str | None) -> tuple[str, list[str]]:
        """The SQL, and what its author should beware of."""
        self._check_name(name)
        self._check_kind(name, kind)
        cautions = [_ZONE_CAUTION]
        with _explained(f'compile "{name}" by day', "Correct it in dbt, or write a `query`."):
            if segment_by:
                self._check_segment(name, segment_by)
            sql = self._select(name, kind, segment_by)
        if segment_by and not self._adds_up(name):
            cautions.append(
                f'"{name}" may not add up across {segment_by}, so the sum of its segments can '
                "differ from dbt's total. Leave out `segment_by` to get that total."
            )
        if any(each.offset_window or each.offset_to_grain for each in self._inputs(name)):
            cautions.append(
                f'"{name}" compares each day with an earlier one. A lasting change stops showing '
                "in it once both days are after the launch."
            )
        return sql, cautions

    def ramp_days(self, name: str) -> int | str:
        """How many earlier days a day's figure covers, at most."""
        names = [name, *(each.name for each in self._inputs(name))]
        earlier = max(map(self._days_covered, names)) - 1
        return "all" if earlier > LONGEST_RAMP else int(earlier)

    def _days_covered(self, name: str) -> float:
        metric = self._metrics[name]
        if metric.type.value != "cumulative":
            return 1
        # Older manifests have these keys one level up.
        places = [
            it for it in (metric.type_params.cumulative_type_params, metric.type_params) if it
        ]
        if window := next((it.window for it in places if it.window), None):
            return window.count * _most_days_in(window.granularity)
        grain = next((it.grain_to_date for it in places if it.grain_to_date), None)
        return _most_days_in(grain) if grain else math.inf

    def _inputs(self, name: str) -> Iterator[Any]:
        """Every metric that it is made from, at any depth."""
        for each in self._metrics[name].input_metrics:
            yield each
            yield from self._inputs(each.name)

    def _select(self, name: str, kind: str, segment_by: str | None) -> str:
        columns = [f"CAST({_DAY} AS DATE) AS day"]
        if segment_by:
            columns.append(f"{segment_by} AS segment")
        if kind in ("share", "mean"):
            # The parts are outer-joined, so a day with no hits has a NULL, which would be missing.
            metrics = [_part_name(name, part) for part in _PARTS]
            columns += [f"COALESCE({_part_name(name, part)}, 0) AS {part}" for part in _PARTS]
        else:
            metrics = [name]
            columns += [f"{name} AS value"]
        request = MetricFlowQueryRequest.create(
            metric_names=metrics,
            group_by_names=[_DAY, segment_by] if segment_by else [_DAY],
            where_constraints=_IN_RANGE,
        )
        inner = _renumbered(self._engine.explain(request).sql_statement.without_descriptions.sql)
        # A time spine gives an empty day a NULL. With no row instead, `absent_days` decides.
        where = f"WHERE {name} IS NOT NULL\n" if kind == "count" else ""
        select = indent(",\n".join(columns), "  ")
        return f"SELECT\n{select}\nFROM (\n{inner}\n) AS dbt_metric\n{where}"

    def _check_name(self, name: str) -> None:
        if self._manifest.disagrees_about(name, self._names):
            raise ImpactReviewError(
                f'Only one of dbt\'s two manifests has the metric "{name}", so '
                "semantic_manifest.json is not from the same run as manifest.json. "
                f"{self._manifest.how_to_write_metrics}."
            )
        if name in self._names:
            return
        if self._manifest.disables_metric(name):
            fault = "is disabled in dbt. Enable it and run `dbt parse`, or use another."
        else:
            near = nearest(name, self._names)
            hint = f'Did you mean "{near}"?' if near else "Check the name."
            fault = f"is not in dbt's manifest. {hint} If it is new, run `dbt parse`."
        raise ImpactReviewError(f'The metric "{name}" {fault}')

    def _check_kind(self, name: str, kind: str) -> None:
        what, parts = self._aggregation(name), self._aggregations_of_parts(name)
        if what in _COUNTS:
            kinds = ["count", "level"]
        elif parts and parts <= {*_COUNTS, "derived"}:
            kinds = ["share", "mean"]
        else:
            kinds = ["level"]
        if kind not in kinds:
            what += f" of {listed(sorted(parts))}" if parts else ""
            raise ImpactReviewError(
                f'The dbt metric "{name}" ({what}) cannot be a {kind}. '
                f"Set `kind` to {listed(kinds, 'or')}."
            )

    def _check_segment(self, name: str, segment_by: str) -> None:
        dimensions = self._engine.simple_dimensions_for_metrics([name])
        choices = sorted(it.dunder_name for it in dimensions if it.type.value == "categorical")
        if segment_by in choices:
            return
        unprefixed = (each for each in choices if each.endswith(f"__{segment_by}"))
        if near := next(unprefixed, None) or nearest(segment_by, choices):
            fix = f'Did you mean "{near}"?'
        else:
            fix = f"Use {listed(choices, 'or')}." if choices else "Leave out `segment_by`."
        raise ImpactReviewError(
            f'The dbt metric "{name}" has no categorical dimension "{segment_by}". {fix}'
        )

    def _adds_up(self, name: str) -> bool:
        return (self._aggregations_of_parts(name) or {self._aggregation(name)}) <= set(_SUMS)

    def _aggregation(self, name: str) -> str:
        """Such as "sum" or "average" for a simple metric, and its type for any other."""
        metric = self._metrics[name]
        simple = metric.type_params.metric_aggregation_params
        if metric.type.value != "simple" or not simple:
            return str(metric.type.value)
        return "non-additive" if simple.non_additive_dimension else str(simple.agg.value)

    def _aggregations_of_parts(self, name: str) -> set[str]:
        """Empty, unless it is a ratio."""
        parts = (getattr(self._metrics[name].type_params, part) for part in _PARTS)
        return {self._aggregation(part.name) for part in parts if part}


def _most_days_in(grain: object) -> int:
    """Anything under a day stays within one. MetricFlow allows no custom grain here."""
    return _MOST_DAYS_IN.get(str(getattr(grain, "value", grain)).lower(), 1)


def _part(ratio: dict[str, Any], part: str) -> dict[str, Any]:
    """One side of a ratio as a metric of its own, under both the ratio's filter and that side's."""
    alias = f"{part}_input"
    return {
        "name": _part_name(ratio["name"], part),
        "type": "derived",
        "filter": ratio.get("filter"),
        "type_params": {"expr": alias, "metrics": [{**ratio["type_params"][part], "alias": alias}]},
    }


def _part_name(ratio: str, part: str) -> str:
    return f"review_{part}_of_{ratio}"


def _renumbered(sql: str) -> str:
    """MetricFlow numbers aliases across the project, so any new model would change sealed SQL."""
    numbers = {alias: at for at, alias in enumerate(dict.fromkeys(_ALIAS.findall(sql)), start=1)}
    return _ALIAS.sub(lambda alias: re.sub(r"\d+(?=\D*$)", str(numbers[alias[0]]), alias[0]), sql)


def _client(adapter: str | None) -> SqlClient:
    """All that MetricFlow asks of a connection when it only compiles."""
    if adapter not in _RENDERERS:
        raise ImpactReviewError(
            f"dbt's metrics cannot be compiled for {adapter}, only for "
            f"{listed(_RENDERERS, most=len(_RENDERERS))}. Write a `query` with ref() instead."
        )
    engine, renderer = SqlEngine[adapter.upper()], _RENDERERS[adapter]()
    return cast(SqlClient, SimpleNamespace(sql_engine_type=engine, sql_plan_renderer=renderer))


@contextmanager
def _explained(action: str, fix: str) -> Iterator[None]:
    try:
        yield
    except ImpactReviewError:
        raise
    except Exception as error:  # MetricFlow's have no common base: some are bare assertions.
        cause = shortened(" ".join(str(error).split()), 400).rstrip(".")
        raise ImpactReviewError(f"MetricFlow cannot {action}: {cause}. {fix}") from None

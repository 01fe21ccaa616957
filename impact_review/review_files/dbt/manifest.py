"""The little that is needed from dbt's manifest.json: which table each name stands for."""

from collections.abc import Iterable
from datetime import datetime
from itertools import chain
from typing import Self

from pydantic import BaseModel, ConfigDict, ValidationError

from impact_review.errors import ImpactReviewError
from impact_review.review_files.dbt.jinja import Reference
from impact_review.text.english import listed
from impact_review.text.fields import nearest

_HAVE_TABLES = ("model", "seed", "snapshot", "source")


class _Metadata(BaseModel):
    generated_at: datetime
    adapter_type: str | None = None
    dbt_version: str | None = None


class _Metric(BaseModel):
    name: str


class _Node(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    resource_type: str
    package_name: str
    name: str
    source_name: str | None = None
    version: str | None = None
    latest_version: str | None = None
    relation_name: str | None = None

    def answers_to(self, reference: Reference) -> bool:
        return (
            self.resource_type in _HAVE_TABLES
            and (self.source_name, self.name) == (reference.source, reference.name)
            and reference.package in (None, self.package_name)
            and self.version == (reference.version or self.latest_version)
        )


class Manifest(BaseModel):
    metadata: _Metadata
    nodes: dict[str, _Node]
    sources: dict[str, _Node]
    disabled: dict[str, list[_Node]] | None = None
    metrics: dict[str, _Metric] | None = None

    @classmethod
    def parse(cls, content: bytes) -> Self:
        try:
            return cls.model_validate_json(content)
        except ValidationError:
            raise ImpactReviewError(
                "The manifest.json in `dbt_target` is cut short, or is not dbt's. "
                "Run `dbt parse` to write it again."
            ) from None

    def table(self, reference: Reference) -> str:
        found = [node for node in self._enabled if node.answers_to(reference)]
        if not found:
            raise ImpactReviewError(f"{reference} {self._why_missing(reference)}")
        if len(found) > 1:
            packages = sorted(node.package_name for node in found)
            exact = Reference(reference.name, packages[0], reference.version)
            fix = "Write the table's own name" if reference.source else f"Name one, as in {exact}"
            raise ImpactReviewError(
                f"{reference} is ambiguous: it is in the packages {listed(packages)}. {fix}."
            )
        if not found[0].relation_name:
            raise ImpactReviewError(
                f"{reference} is ephemeral, so it has no table. Materialize it as a view in dbt."
            )
        return found[0].relation_name

    def tables_in(self, sql: str) -> list[str]:
        """Those that MetricFlow's SQL reads. It writes a space on each side of a table."""
        names = {node.relation_name for node in self._enabled if node.relation_name}
        return sorted(name for name in names if f" {name} " in sql)

    @property
    def how_to_write_metrics(self) -> str:
        """The next step when semantic_manifest.json is missing or out of date."""
        if (self.metadata.dbt_version or "1.").startswith("1."):
            return "Run `dbt parse` to write it"
        return (
            "dbt 2 does not write it while a package defines metrics in the legacy YAML. Migrate "
            "them with `dbt-autofix deprecations --semantic-layer` and run `dbt parse`"
        )

    def disagrees_about(self, metric: str, semantic_names: list[str]) -> bool:
        """Whether only one of dbt's two manifests has the metric."""
        if self.metrics is None:
            return False
        return any(each.name == metric for each in self.metrics.values()) != (
            metric in semantic_names
        )

    def disables_metric(self, name: str) -> bool:
        return any((node.resource_type, node.name) == ("metric", name) for node in self._disabled)

    @property
    def _enabled(self) -> list[_Node]:
        nodes = chain(self.nodes.values(), self.sources.values())
        return [node for node in nodes if node.resource_type in _HAVE_TABLES]

    @property
    def _disabled(self) -> Iterable[_Node]:
        return chain.from_iterable((self.disabled or {}).values())

    def _why_missing(self, reference: Reference) -> str:
        if any(node.answers_to(reference) for node in self._disabled):
            return "is disabled in dbt. Enable it and run `dbt parse`, or use another."
        # By name alone, since the words around it would make any two calls look alike.
        calls = {
            node.name.lower(): Reference(
                node.name, None, reference.version and node.latest_version, node.source_name
            )
            for node in sorted(self._enabled, key=lambda it: _resembles(it, reference))
        }
        near = nearest(reference.name, calls)
        hint = f"Did you mean {calls[near]}?" if near else "Check the name."
        return f"is not in dbt's manifest. {hint} If it is new, run `dbt parse`."


def _resembles(node: _Node, reference: Reference) -> tuple[bool, bool]:
    return bool(node.source_name) == bool(reference.source), node.source_name == reference.source

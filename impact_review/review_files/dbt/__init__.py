"""dbt's models and metrics as plain SQL, made when a review is loaded. Measuring needs no dbt."""

from datetime import UTC, datetime, timedelta
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from impact_review.errors import ImpactReviewError
from impact_review.review_files.dbt.jinja import find_references
from impact_review.review_files.dbt.manifest import Manifest

if TYPE_CHECKING:
    from impact_review.review_files.dbt.metrics import SemanticLayer

# One run of dbt may write a manifest as it starts, and the other as it ends.
_LONGEST_RUN = timedelta(hours=1)


class Dbt:
    """dbt's `target/` folder. Each manifest is read when it is first needed, and only once.

    `resolve` and `compile` return SQL, and sentences that say what the names resolved to.
    """

    def __init__(self, target: Path | None) -> None:
        self._target = target
        self._modified: dict[str, datetime] = {}

    def resolve(self, sql: str) -> tuple[str, list[str]]:
        """Replaces each ref() and source() with its table, and changes nothing else."""
        pieces, notes, position = [], [], 0
        for (start, end), reference in find_references(sql):
            table = self._manifest.table(reference)
            pieces += [sql[position:start], table]
            notes.append(f"{reference} is {table}, {self._provenance}.")
            position = end
        return "".join(pieces) + sql[position:], list(dict.fromkeys(notes))

    def compile(self, name: str, kind: str, segment_by: str | None) -> tuple[str, list[str]]:
        """The daily query for one of dbt's metrics, with the columns that `kind` calls for."""
        sql, cautions = self._semantic_layer.daily_query(name, kind, segment_by)
        written = self._modified["semantic_manifest.json"]
        # Only a caution, since copying a file can change its date too.
        if self._modified["manifest.json"] - written > _LONGEST_RUN:
            cautions.append(
                "The metric's definition may be stale: semantic_manifest.json, of "
                f"{written:%Y-%m-%d %H:%M} UTC, is older than manifest.json. "
                f"{self._manifest.how_to_write_metrics}."
            )
        tables = " and ".join(self._manifest.tables_in(sql))
        return sql, [f'The dbt metric "{name}" reads {tables}, {self._provenance}.', *cautions]

    def ramp_days(self, name: str) -> int | str:
        """As a review file would say it, for a metric that compiles."""
        return self._semantic_layer.ramp_days(name)

    @property
    def _provenance(self) -> str:
        return f"in dbt's manifest of {self._manifest.metadata.generated_at:%Y-%m-%d %H:%M} UTC"

    @cached_property
    def _manifest(self) -> Manifest:
        return Manifest.parse(self._read("manifest.json", "Run `dbt parse` to write it"))

    @cached_property
    def _semantic_layer(self) -> "SemanticLayer":
        manifest = self._manifest
        definitions = self._read("semantic_manifest.json", manifest.how_to_write_metrics)
        try:
            # MetricFlow is optional, and takes seconds to import.
            from impact_review.review_files.dbt.metrics import SemanticLayer
        except ImportError as error:
            raise ImpactReviewError(
                f"A dbt metric needs the `dbt` extra, and {error.name} cannot be imported. "
                'In your clone of impact-review, run pip install ".[dbt]".'
            ) from None
        return SemanticLayer(definitions, manifest)

    def _read(self, name: str, fix: str) -> bytes:
        if self._target is None:
            raise ImpactReviewError(
                "dbt's names cannot be looked up, because `dbt_target` is not set. "
                "In the settings, set it to your dbt project's target/ folder."
            )
        path = self._target / name
        try:
            self._modified[name] = datetime.fromtimestamp(path.stat().st_mtime, UTC)
            return path.read_bytes()
        except OSError as error:
            raise ImpactReviewError(
                f"{path} cannot be read: {error.strerror}. "
                f"{fix}, or correct `dbt_target` in the settings."
            ) from None

"""Builds this project with real dbt. After a change, rewrite the manifests in `target/`:

.engines/venv/bin/python -m tests.dbt.project
"""

import json
import os
import shutil
import subprocess
from datetime import date, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb

from impact_review.queries.daily_rows import daily_rows
from impact_review.queries.run import Bindings, Source, run_query

PROJECT = Path(__file__).parent
TARGET = PROJECT / "target"
PROGRAMS = PROJECT.parents[1] / ".engines/dbt/bin"

_METADATA = ("dbt_schema_version", "dbt_version", "generated_at", "project_name", "adapter_type")
_NODE = (
    *("resource_type", "package_name", "source_name", "name"),
    *("version", "latest_version", "relation_name"),
)


def run(folder, program, *arguments):
    done = subprocess.run(
        [PROGRAMS / program, *arguments],
        cwd=folder,
        env={**os.environ, "DO_NOT_TRACK": "1", "DBT_PROFILES_DIR": str(folder)},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr


def build(folder):
    shutil.copytree(PROJECT, folder, ignore=shutil.ignore_patterns("target"), dirs_exist_ok=True)
    with duckdb.connect(folder / "shop.duckdb") as database:
        database.execute((PROJECT / "raw.sql").read_text())
    run(folder, "dbt", "run")


def figures(url, sql, kind, start=date(2026, 6, 1), end=date(2026, 6, 7)):
    """Each row's numbers, by its day of the month and its segment if it has one."""
    bindings = Bindings(start, end, "America/Lima")
    table = run_query(Source("shop", url), sql, bindings, timeout=timedelta(minutes=1))
    assert daily_rows(table, kind, bindings).bad == ()
    first = 2 if "segment" in table.columns else 1
    return {(row[0].day, *row[1:first]): tuple(row[first:]) for row in table.rows}


def trimmed_manifests(target):
    """Without dbt's own macros and docs, and whatever differs from one machine to the next."""

    def only(keys, entry):
        return {key: entry[key] for key in keys if key in entry}

    whole = json.loads((target / "manifest.json").read_text())
    return {
        "manifest.json": {
            "metadata": only(_METADATA, whole["metadata"]),
            "nodes": {key: only(_NODE, node) for key, node in whole["nodes"].items()},
            "sources": {key: only(_NODE, node) for key, node in whole["sources"].items()},
            "metrics": {key: only(["name"], metric) for key, metric in whole["metrics"].items()},
            "disabled": {
                key: [only(_NODE, node) for node in nodes]
                for key, nodes in whole["disabled"].items()
            },
        },
        "semantic_manifest.json": json.loads((target / "semantic_manifest.json").read_text()),
    }


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        build(Path(scratch))
        TARGET.mkdir(exist_ok=True)
        for name, manifest in trimmed_manifests(Path(scratch, "target")).items():
            (TARGET / name).write_text(json.dumps(manifest, indent=1, sort_keys=True) + "\n")

"""Real dbt builds tests/dbt on DuckDB, and `mf query` is the reference for our figures."""

import csv
import json
from datetime import datetime

import pytest

from impact_review.review_files.dbt import Dbt
from tests.dbt.project import TARGET, build, figures, run, trimmed_manifests

# `mf query`, without the check for a newer release that `mf` itself makes over the network.
MF_QUERY = ("python", "-c", "from dbt_metricflow.cli.main import query; query()")


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dbt")
    build(folder)
    return folder


def mf_query(project, name, segments):
    groups = ",".join(["metric_time__day", *segments])
    run(project, *MF_QUERY, "--metrics", name, "--group-by", groups, "--csv", "out.csv")
    _, *rows = csv.reader((project / "out.csv").read_text().splitlines())
    # Where a ratio has no hits, MetricFlow gives NULL and we give 0.
    return {
        (datetime.fromisoformat(day).day, *labels): float(value or 0)
        for day, *labels, value in rows
    }


@pytest.mark.parametrize(
    ("name", "kind", "segment_by"),
    [
        ("revenue", "count", None),
        ("direct_share", "share", None),
        ("revenue", "count", "store__city"),
        ("direct_share", "share", "store__city"),
    ],
)
def test_daily_figures_equal_metricflows(project, name, kind, segment_by):
    sql, _ = Dbt(project / "target").compile(name, kind, segment_by)
    ours = {
        key: numbers[0] / numbers[1] if kind == "share" else numbers[0]
        for key, numbers in figures(f"duckdb:///{project}/shop.duckdb", sql, kind).items()
    }
    assert len(ours) == (12 if segment_by else 6)
    assert ours == pytest.approx(mf_query(project, name, [segment_by] if segment_by else []))


def test_the_committed_manifests_are_current(project):
    for name, fresh in trimmed_manifests(project / "target").items():
        committed = json.loads((TARGET / name).read_text())
        assert {**committed, "metadata": None} == {**fresh, "metadata": None}

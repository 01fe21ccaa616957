"""Measures over a folder of files, and for the warehouses that no test can run."""

import pytest
from sqlglot import TokenType

from impact_review.queries.statement import inspect_sql
from impact_review.queries.tokens import tokenize
from tests.support.measures import CASES, PARAMS, Database
from tests.support.raw_events import ODD_NAMES, save_as_csv

WAREHOUSES = ("bigquery", "snowflake", "redshift", "databricks")


def quick(*names):
    """All the cases, of which only these are in `make test`."""
    return [it if it in names else pytest.param(it, marks=pytest.mark.slow) for it in CASES]


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    save_as_csv(folder := tmp_path_factory.mktemp("exports"))
    return Database(f"files:///{folder}", folder)


@pytest.mark.parametrize("name", quick("conversion in a test", "retention from utc to instant"))
def test_csv_files_give_the_same_figures(files, name):
    files.agrees_on(CASES[name])


@pytest.fixture(scope="module", params=WAREHOUSES)
def never_run(request, tmp_path_factory):
    return Database(f"{request.param}://account/app", tmp_path_factory.mktemp(request.param))


@pytest.mark.parametrize("name", CASES)
def test_a_warehouses_sql_parses(never_run, name):
    metric = never_run.metric(CASES[name])
    compiled = metric.compiled
    queries = [metric.sql, metric.freshness, compiled.first_exposure, *compiled.breakdowns.values()]
    for sql in filter(None, queries):
        statement = inspect_sql(sql, never_run.dialect, PARAMS)
        assert statement.warnings == ()
        assert statement.tables <= {"users", "events", "exposures"}


def test_names_stay_text_in_a_warehouses_sql(never_run):
    sql = never_run.metric(CASES["odd names"]).sql
    tokens = tokenize(sql, never_run.dialect).tokens
    texts = [each.text for each in tokens if each.token_type is TokenType.STRING]
    # A few are written in two pieces.
    assert "".join(ODD_NAMES) in "".join(texts)

import subprocess
import sys
import time

import pytest

from impact_review.queries.errors import QueryRefused
from impact_review.queries.statement import MAX_NESTING, inspect_sql
from impact_review.queries.tokens import tokenize


@pytest.mark.parametrize("dialect", ["postgres", "sqlite", "mysql", "duckdb", None])
@pytest.mark.parametrize(
    "sql",
    [
        "SELECT :start, :end, :start_utc, :end_utc, :timezone, :from",
        "SELECT ' :abc', '12:30', '/*! text */' -- see :note",
        "SELECT 1 FROM t WHERE email LIKE '%@example.com';; -- done",
        "(SELECT 1) UNION ALL (SELECT 2)",
        "SELECT 'delete', today, date(created_at) FROM t",
    ],
)
def test_a_plain_select_passes_without_warnings(sql, dialect):
    assert inspect_sql(sql, dialect, ["from"]).warnings == ()


@pytest.mark.parametrize("dialect", ["postgres", None])
@pytest.mark.parametrize(
    ("sql", "reason"),
    [
        ("-- nothing", "empty"),
        ("DELETE FROM t", "not a SELECT"),
        ("VACUUM t", "not a SELECT"),
        ("WITH gone AS (DELETE FROM t RETURNING *) SELECT * FROM gone", "contains DELETE"),
        ("SELECT * INTO copy FROM t", "INTO"),
        ("SELECT * FROM t FOR UPDATE", "locks rows"),
        ("SELECT 1; SELECT 2", "2 statements"),
        ("SELECT 1 /*!50000 INTO OUTFILE 'x' */", "run as code"),
        ("SELECT 1; /*M! DROP TABLE t */", "run as code"),
        ("SELECT pg_catalog.nextval('ids')", "calls nextval"),
        ("SELECT :strat", "unknown parameter, :strat. Use :start, :end"),
        ("SELECT ?", "not written as :name"),
        ("SELECT 'open", "never closed"),
        ("SELECT 1\nFROM t WHERE", "line 2"),
        ("SELECT 1\0", "NUL"),
    ],
)
def test_anything_else_is_refused_with_the_reason(sql, reason, dialect):
    with pytest.raises(QueryRefused, match=reason):
        inspect_sql(sql, dialect)


def test_an_unknown_source_accepts_any_common_dialect():
    assert inspect_sql("SELECT `a b` FROM `my table`", None).tables == {"my table"}


def test_tables_leave_out_ctes_and_table_functions():
    sql = """
        WITH Recent AS (SELECT * FROM App.Signups), events AS (SELECT * FROM events)
        SELECT * FROM recent, events, generate_series(1, 2) WHERE id IN (SELECT id FROM Invites)
    """
    assert inspect_sql(sql, "postgres").tables == {"app.signups", "events", "invites"}


@pytest.mark.parametrize("dialect", ["postgres", "sqlite", None])
@pytest.mark.parametrize(
    "call",
    [
        "NOW()",
        "current_date",
        "random()",
        "date('now')",
        "date()",
        "strftime('%s')",
        "age(f(a, b))",
    ],
)
def test_the_clock_and_chance_get_one_warning(call, dialect):
    (warning,) = inspect_sql(f"SELECT {call}, {call}", dialect).warnings
    assert "a rerun will differ" in warning
    assert ":end" in warning


@pytest.mark.parametrize("dialect", ["sqlite", None])
def test_localtime_is_pointed_to_local_day(dialect):
    (warning,) = inspect_sql("SELECT date(created_at, 'localtime') FROM t", dialect).warnings
    assert "local_day" in warning


def nested(opening, closing, depth):
    return f"SELECT {opening * depth}1{closing * depth}"


def test_nesting_is_allowed_up_to_the_limit():
    assert inspect_sql(nested("(SELECT ", " FROM t)", MAX_NESTING), None).tables == {"t"}


@pytest.mark.parametrize(
    "sql",
    [
        nested("(", ")", MAX_NESTING + 1),
        nested("(", ")", 5000),
        nested("CASE WHEN a THEN ", " END", 500),
        nested("date(", ")", MAX_NESTING),
    ],
    ids=["one over", "far over", "no brackets", "backtracking"],
)
def test_deeper_nesting_is_refused_quickly(sql):
    started = time.process_time()
    with pytest.raises(QueryRefused, match="nested"):
        inspect_sql(sql, "postgres")
    assert time.process_time() - started < 2


def test_checking_sql_does_not_load_pandas():
    code = "import sys, impact_review.queries.statement; print('pandas' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"


@pytest.mark.parametrize(
    ("sql", "dialect"),
    [
        ("SELECT @sum := @sum + x FROM t", "mysql"),
        ("SELECT $1, t.$2, payload:plan::string FROM t", "snowflake"),
        ("SELECT `col`:field, raw:owner.name FROM t", "databricks"),
        ("SELECT {'a':x}, items[1:n] FROM t", "duckdb"),
        ("SELECT '{{1,2},{3,4}}'::int[]", "postgres"),
    ],
)
def test_a_dialects_own_signs_are_not_parameters(sql, dialect):
    assert inspect_sql(sql, dialect).warnings == ()
    assert tokenize(sql, dialect).parameters == ()


@pytest.mark.parametrize("dialect", ["postgres", "sqlite", "mysql", "duckdb"])
@pytest.mark.parametrize(
    "bound", ["{{ start_date }}", "'{{start}}'", "date :start", "TIMESTAMP :start", "${start}"]
)
def test_another_tools_parameter_is_refused_showing_ours(bound, dialect):
    with pytest.raises(QueryRefused, match=":start"):
        inspect_sql(f"SELECT 1 FROM t WHERE day >= {bound}", dialect)

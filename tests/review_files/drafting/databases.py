"""Small databases to draft from, and a way to see that what was drafted works."""

from datetime import UTC, datetime, timedelta
from pathlib import Path

from ruamel.yaml import YAML

from impact_review import Settings
from impact_review.measurement.fetch import Fetcher
from impact_review.queries.run import Bindings, run_query
from impact_review.review_files.load import ReviewLoader
from tests.engines.conftest import administer
from tests.support.cli import run

URL = "sqlite:///app.db"
NOON = datetime.now(UTC).replace(hour=12, minute=0, second=0, microsecond=0)


def ago(days, form="%Y-%m-%d %H:%M:%S"):
    return (NOON - timedelta(days=days)).strftime(form)


def epoch(days, ticks=1):
    return int((NOON - timedelta(days=days)).timestamp()) * ticks


def _literal(value):
    if isinstance(value, str):
        return "'" + value.replace("'", "''") + "'"
    return "NULL" if value is None else str(value)


def create(tables, url=URL, before=(), after=()):
    """`tables` has the rows of each, under its name and columns as CREATE TABLE takes them."""
    statements = [*before]
    for table, rows in tables.items():
        statements.append(f"CREATE TABLE {table}")
        if values := ", ".join(f"({', '.join(map(_literal, row))})" for row in rows):
            statements.append(f"INSERT INTO {table.partition(' (')[0]} VALUES {values}")
    administer(url, *statements, *after)
    return url


def init(url=URL, name="review"):
    result = run("init", name, "--source", url, "--json")
    assert result.status == 0, result.err
    return result.json


def read(path):
    return YAML(typ="safe").load(Path(path))


def measure(name):
    return read(f"metrics/{name}.yaml")["measure"]


def total(name):
    """Over the last 400 days: the sum of its values, or of its numerators and denominators."""
    settings, today = Settings(), NOON.date()
    metric, span = ReviewLoader(settings).metric(name), (today - timedelta(days=400), today)
    source = Fetcher.of(settings).source(metric.source)
    table = run_query(source, metric.sql, Bindings(*span, "UTC"), timeout=timedelta(minutes=1))
    sums = tuple(sum(row[at] for row in table.rows) for at in range(1, len(table.columns)))
    return sums[:2] if metric.is_ratio else sums[0]


def assert_passes_check():
    for command in (("metrics", "--check"), ("check", "review.yaml")):
        result = run(*command)
        assert result.status == 0, result.err


def product(end=0):
    """Twelve users, of whom 0 and 6 are staff. The even ones create a project the next day."""
    return {
        "users (id int, created_at timestamp, country varchar(9), plan varchar(9), "
        "email varchar(30), is_staff boolean)": [
            (n, ago(end + 20), "DF"[n % 2], "ab"[n % 2], f"{n}@example.com", n % 6 == 0 or None)
            for n in range(12)
        ],
        "events (user_id int, name varchar(30), occurred_at timestamp)": [
            *((n, "page_view", ago(end + day)) for n in range(12) for day in (20, 1)),
            *((n, "project_created", ago(end + 19)) for n in range(0, 12, 2)),
        ],
    }

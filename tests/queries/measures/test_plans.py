"""What a measure's query costs: the days that it scans, and how it joins."""

from dataclasses import replace
from datetime import timedelta

import pytest

from tests.support import raw_events
from tests.support.measures import FORMS, PROMPT, Case, Database, timed
from tests.support.raw_events import DAY, END, START


@pytest.fixture(scope="module")
def partitioned(postgres_server, tmp_path_factory):
    """Makes a copy of the events, of which a query that touches any other day fails."""
    raw_events.load(url := postgres_server.create_database(), "postgres")
    raw_events.run_as_owner(
        url,
        "CREATE FOREIGN DATA WRAPPER unreadable",
        "CREATE SERVER nowhere FOREIGN DATA WRAPPER unreadable",
    )

    def copy(column, first, last):
        name = f"by_{column}_{first:%m%d}_{last:%m%d}"
        first, last = (
            int(raw_events.midnight(it, "UTC").timestamp()) if "epoch" in column else f"'{it}'"
            for it in (first, last)
        )
        part = f"PARTITION OF {name} FOR VALUES FROM"
        raw_events.run_as_owner(
            url,
            f"CREATE TABLE IF NOT EXISTS {name} (LIKE events) PARTITION BY RANGE ({column})",
            f"CREATE TABLE IF NOT EXISTS {name}_needed {part} ({first}) TO ({last})",
            f"CREATE FOREIGN TABLE IF NOT EXISTS {name}_before {part} (MINVALUE) TO ({first})"
            " SERVER nowhere",
            f"CREATE FOREIGN TABLE IF NOT EXISTS {name}_after {part} ({last}) TO (MAXVALUE)"
            " SERVER nowhere",
        )
        return name

    yield Database(url, tmp_path_factory.mktemp("partitioned")), copy
    postgres_server.drop_database(url)


# The days before the range and after it that each needs, with one to spare for a clock change.
NEEDS = {
    **dict.fromkeys(("count", "capped sum per", "percentile", "active", "adoption"), (0, 0)),
    "weekly active": (7, 0),
    "funnel": (0, 8),
    "value": (0, 8),
    "retention": (-1, 8),
}


def scan(partitioned, form, column, earlier, later, **keys):
    database, copy = partitioned
    events = {"from": copy(column, START - earlier * DAY, END + later * DAY), **keys}
    database.figures(Case(FORMS[form], changes={"events": events}, zone="UTC"))


@pytest.mark.parametrize("form", NEEDS)
def test_only_the_days_that_are_needed_are_scanned(partitioned, form):
    scan(partitioned, form, "at_utc", *NEEDS[form])


@pytest.mark.parametrize("kind", ["local", "date", "epoch_s"])
def test_that_holds_for_other_kinds_of_time(partitioned, kind):
    scan(partitioned, "funnel", f"at_{kind}", *NEEDS["funnel"], **timed(kind))


def test_a_partition_filter_limits_the_scan_by_another_column(partitioned):
    with pytest.raises(AssertionError, match="has no handler"):
        scan(partitioned, "funnel", "at_date", 1, 9)
    scan(partitioned, "funnel", "at_date", 1, 9, partition="at_date >= :start AND at_date < :end")


JOINS = {
    **{it: Case(FORMS[it]) for it in ("count per", "funnel", "funnel from events", "value")},
    **{f"{it} by channel": Case(FORMS[it], "channel") for it in ("sum", "weekly active")},
    "adoption": Case(FORMS["adoption on 2 days"], launched_in=("channel", ["ads"])),
    "a test": Case(FORMS["conversion"], "channel", experiment=PROMPT),
    "an expression": Case(FORMS["conversion"], changes={"events": {"unit": "ABS(user_id)"}}),
}


def unindexed(url, dialect, analysed):
    """If it was `analysed`, that was before any of these events or days were known."""
    time = "datetime" if dialect == "mysql" else "timestamp"
    at = "'2026-03-25 12:00:00'" if dialect == "sqlite" else "TIMESTAMP '2026-03-25 12:00:00'"
    digits = " UNION ALL ".join(f"SELECT {n} AS n" for n in range(200))
    columns = {
        "users": "channel varchar(9), is_internal boolean",
        "events": "event varchar(9), amount integer",
        "exposures": "flag varchar(9), variant varchar(9)",
    }
    statements = [f"CREATE TABLE digits AS {digits}"]
    for name, own in columns.items():
        options = " WITH (autovacuum_enabled = off)" if dialect == "postgres" else ""
        statements.append(f"CREATE TABLE {name} (user_id integer, at_utc {time}, {own}){options}")
        if analysed:
            cells = {"users": "'old', FALSE", "events": "'old', 1", "exposures": "'old', 'A'"}[name]
            statements.append(f"INSERT INTO {name} SELECT -n, '2025-01-01', {cells} FROM digits")
            statements.append(f"ANALYZE {'TABLE ' if dialect == 'mysql' else ''}{name}")
    rows = [("users", "'ads', b.n < 20"), ("exposures", "'prompt', 'A'")]
    rows += [("events", f"'{name}', 1") for name in ("visit", "create", "invite", "pay")]
    for name, cells in rows:
        units = f"SELECT a.n * 200 + b.n, {at}, {cells} FROM digits a, digits b"
        statements.append(f"INSERT INTO {name} {units}")
    raw_events.run_as_owner(url, *statements)


@pytest.mark.slow
@pytest.mark.parametrize("analysed", [False, True], ids=["no statistics", "old statistics"])
@pytest.mark.parametrize("engine", ["sqlite", "postgres", "mariadb"])
def test_no_join_compares_every_row_with_every_other(request, tmp_path, engine, analysed):
    """That would be 1.6 billion comparisons, which take minutes."""
    database = Database(request.getfixturevalue(engine).source.url, tmp_path, timedelta(seconds=20))
    unindexed(database.url, database.dialect, analysed)
    for case in JOINS.values():
        assert database.figures(replace(case, zone="UTC"))

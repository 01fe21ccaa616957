"""One set of cases, on every engine that can be run."""

from collections import namedtuple
from contextlib import contextmanager, nullcontext
from datetime import UTC, date, datetime, timedelta
from pathlib import Path

import pytest
from sqlalchemy import NullPool, create_engine, make_url

from impact_review.queries.daily_rows import MAX_SEGMENTS, daily_rows, loaded_until
from impact_review.queries.errors import QueryFailed
from impact_review.queries.run import MAX_BYTES, MAX_ROWS, Bindings, Source
from impact_review.temporal.process import free_port
from tests.engines import process
from tests.engines.conftest import administer
from tests.engines.programs import haproxy

# The first use of an engine fetches and starts it.
pytestmark = pytest.mark.timeout(900)

MINUTE = timedelta(minutes=1)
PARAMS = {"plan": "o'clock \\ 100% :x", "n": -3, "fee": 0.125, "on": True}
JUNE = Bindings(date(2026, 6, 1), date(2026, 6, 3), "Europe/Berlin", PARAMS)

# As in docs/reference/databases.md: a column that holds UTC, and its day in the review's zone.
Recipe = namedtuple("Recipe", "column day long_text", defaults=["repeat('x', 20000)"])
_MYSQL = Recipe("datetime", "DATE(CONVERT_TZ(seen, '+00:00', :timezone))")
_POSTGRES = Recipe("timestamp", "(seen AT TIME ZONE 'UTC')::date")
RECIPES = {
    "sqlite": Recipe("text", "local_day(seen)", "hex(zeroblob(10000))"),
    "duckdb": _POSTGRES,
    "postgresql": _POSTGRES,
    "redshift": Recipe("timestamp", "(seen AT TIME ZONE 'UTC' AT TIME ZONE :timezone)::date"),
    "mariadb": _MYSQL,
    "mysql": _MYSQL,
    # The column's zone is neither UTC nor the review's.
    "clickhouse": Recipe("DateTime('Asia/Tokyo')", "toDate(seen, :timezone)"),
    "trino": Recipe("timestamp", "date(seen AT TIME ZONE :timezone)", "rpad('x', 20000, 'x')"),
}
# Berlin is two hours ahead in June. These are a second before and at the start of 1, 2 and 3 June.
EDGES = [
    datetime(2026, 5, 31, 22, tzinfo=UTC) + timedelta(days=day, seconds=second)
    for day in range(3)
    for second in (-1, 0)
]
# One an hour around each change of the clocks.
HOURS = [
    datetime(2026, month, day, tzinfo=UTC) + timedelta(hours=hour)
    for month, day in ((3, 27), (10, 23))
    for hour in range(5 * 24)
]
ENDLESS = "SELECT max(a.i + b.i + c.i + d.i) FROM thousand a, thousand b, thousand c, thousand d"
Engine = namedtuple("Engine", "name owner source recipe")


@pytest.fixture(scope="module", params=RECIPES)
def engine(request):
    name, recipe = request.param, RECIPES[request.param]
    owner, reader = request.getfixturevalue(f"{name}_urls")
    literal = {"trino": "TIMESTAMP '{}'", "clickhouse": "toDateTime('{}', 'UTC')"}.get(name, "'{}'")
    moments = (literal.format(f"{each:%Y-%m-%d %H:%M:%S}") for each in EDGES + HOURS)
    storage = " ENGINE = MergeTree ORDER BY tuple()" * (name == "clickhouse")
    administer(
        owner,
        f"CREATE TABLE events (seen {recipe.column}){storage}",
        f"INSERT INTO events VALUES {', '.join(f'({each})' for each in moments)}",
        f"CREATE TABLE thousand (i integer){storage}",
        f"INSERT INTO thousand VALUES {', '.join(f'({i})' for i in range(1000))}",
    )
    return Engine(name, owner, Source("warehouse", reader), recipe)


@pytest.fixture(scope="module")
def workers():
    with process.worker("America/Los_Angeles") as west, process.worker("Asia/Kolkata") as east:
        yield {"west": west, "east": east}


@pytest.fixture(params=["west", "east"])
def read(request, workers, engine):
    def read(sql, bindings=JUNE, timeout=MINUTE, source=engine.source, checked=True):
        job = workers[request.param].submit(process.read, source, sql, bindings, timeout, checked)
        return job.result()

    return read


def counts(read, engine, bindings):
    sql = f"""SELECT {engine.recipe.day} AS day, count(*) AS value FROM events
              WHERE seen >= :start_utc AND seen < :end_utc GROUP BY 1"""
    table = read(sql, bindings)
    assert not isinstance(table, str), table
    frame = daily_rows(table, "count", bindings).frame
    assert len(frame) == len(table.rows), "The filter let in a row from outside the days"
    return frame["value"].tolist()


def test_a_day_holds_its_first_and_last_second(read, engine):
    assert counts(read, engine, JUNE) == [2, 2]


@pytest.mark.parametrize(("day", "hours"), [(date(2026, 3, 29), 23), (date(2026, 10, 25), 25)])
def test_a_change_of_the_clocks_moves_one_hour(read, engine, day, hours):
    around = Bindings(day - timedelta(days=1), day + timedelta(days=2), "Europe/Berlin")
    assert counts(read, engine, around) == [24, hours, 24]


def test_freshness_is_the_same_instant_everywhere(read):
    assert loaded_until(read("SELECT max(seen) FROM events"), "Europe/Berlin") == HOURS[-1]
    with pytest.raises(QueryFailed, match="NULL"):
        loaded_until(read("SELECT max(seen) FROM events WHERE 1 = 0"), "Europe/Berlin")


def test_values_and_signs_arrive_as_written(read):
    sql = "SELECT :plan AS a, 1-:n AS b, 1 / :fee AS c, '%s %% :n' AS d WHERE :on -- :note"
    assert read(sql).rows == [(PARAMS["plan"], 4, 8, "%s %% :n")]


def test_columns_come_back_with_no_rows(read):
    table = read("SELECT seen AS day, 1 AS value FROM events WHERE 1 = 0")
    assert (table.columns, table.rows) == (("day", "value"), [])


def test_a_mistake_is_no_outage_and_is_named(read):
    error = read("SELECT sean FROM events")
    assert error.startswith("QueryFailed")
    assert "sean" in error


def test_a_query_that_times_out_is_stopped(read, engine):
    error = read(ENDLESS, timeout=timedelta(seconds=2))
    assert "timed out after 2 s and was stopped" in error
    listing = {
        "postgresql": "pg_stat_activity WHERE state = 'active' AND query",
        "mariadb": "information_schema.processlist WHERE info",
        "mysql": "information_schema.processlist WHERE info",
        "trino": "system.runtime.queries WHERE state = 'RUNNING' AND query",
    }
    if running := listing.get(engine.name):
        assert read(f"SELECT count(*) FROM {running} LIKE 'SELECT max%'").rows == [(0,)]


def test_a_cancel_stops_the_query_before_the_servers_own_time_out(workers, engine):
    job = workers["west"].submit(process.cancelled, engine.source, ENDLESS, JUNE, MINUTE)
    assert job.result() == 'The query on source "warehouse" was cancelled.'


@pytest.mark.parametrize("sql", ["INSERT INTO thousand SELECT 1", "DROP TABLE thousand"])
def test_a_write_is_refused_by_the_check_and_by_the_engine(read, sql):
    assert read(sql).startswith("QueryRefused")
    assert read(sql, checked=False).startswith("QueryFailed")
    assert read("SELECT count(*) FROM thousand").rows == [(1000,)]


@contextmanager
def moved(path, to):
    path.rename(to)
    try:
        yield
    finally:
        to.rename(path)


def test_an_outage_is_an_outage_until_it_ends(read, engine, tmp_path):
    url, down, up = make_url(engine.source.url), nullcontext(), nullcontext()
    if url.port:
        url = url.set(port=free_port())
        up = haproxy(tmp_path, url.port, f"server it 127.0.0.1:{make_url(engine.owner).port}")
    elif url.database:
        down = moved(Path(url.database), tmp_path / "elsewhere")
    else:
        # chdb has no server to stop, but lets only one process have its folder.
        down = create_engine(url, poolclass=NullPool).connect()
    source = Source("warehouse", url.render_as_string(hide_password=False))
    with down:
        assert read("SELECT count(*) FROM thousand", source=source).startswith("SourceUnreachable")
    with up:
        assert read("SELECT count(*) FROM thousand", source=source).rows == [(1000,)]


def test_twice_each_limit_is_refused_within_2_gb(engine):
    def rows(count, columns):
        tables = f"thousand a, thousand b WHERE b.i < {count // 1000}"
        return f"SELECT :start AS day, {columns} FROM {tables}"

    long_rows = f"a.i AS value, {engine.recipe.long_text} AS note"
    segments = (
        f"SELECT :start AS day, i AS segment, 1 AS value FROM thousand WHERE i < {2 * MAX_SEGMENTS}"
    )
    cases = [
        (rows(2 * MAX_ROWS, "a.i AS value"), "over 200,000 rows"),
        (segments, "400 segments, and the limit is 200"),
        (rows(2 * MAX_BYTES // 20_000, long_rows), "over 250 MB"),
        (rows(200_000, long_rows), "over 250 MB"),
    ]
    with process.worker(memory=2 * 10**9) as capped:
        for sql, words in cases:
            assert (
                words
                in capped.submit(process.refusal, engine.source, sql, JUNE, 3 * MINUTE).result()
            )
        assert capped.submit(
            process.read, engine.source, "SELECT 1", JUNE, MINUTE
        ).result().rows == [(1,)]

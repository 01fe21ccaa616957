"""Each form of measure, as it is compiled and as it is best written by hand."""

import json
import math
import time
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from datetime import date, timedelta
from pathlib import Path

import duckdb
import psycopg
from sqlalchemy import make_url

from benchmarks.speed.rig import Row
from impact_review.queries.databases.duckdb import DuckdbSession
from impact_review.queries.databases.postgres import PostgresSession
from impact_review.queries.run import MAX_BYTES, MAX_ROWS, Bindings
from impact_review.queries.session import QueryRequest
from impact_review.queries.tokens import tokenize
from impact_review.review.measure import Experiment
from impact_review.review_files.load import ReviewLoader
from impact_review.settings import Settings
from tests.support.postgres import PostgresServer

_IN_DUCKDB, _IN_POSTGRES = 10_000_000, 1_000_000
# A quarter of the year that the data covers. Berlin's clocks change in it.
_START, _END = date(2026, 2, 1), date(2026, 5, 2)
_REPEATS = 5
_AT_MOST, _FOR_TEN_TIMES_THE_ROWS = 1.25, 12

_DATA = """
CREATE MACRO chance(n, salt) AS hash(hash(n) % 1000003 + n * 7919, salt) % 1000000 / 1e6;
CREATE TABLE users AS
  SELECT n AS user_id, TIMESTAMP '2025-07-01' + to_seconds(n * 31536000 // {users}) AS signed_up_at,
         ['search', 'ads', 'referral', 'social'][1 + floor(4 * chance(n, 1))::int] AS channel,
         chance(n, 2) < 0.02 AS is_internal
  FROM range({users}) AS numbers(n);
CREATE TABLE events AS
  SELECT user_id, signed_up_at + to_seconds((chance(n, 3) ^ 3 * 90 * 86400)::int) AS ts,
         ['visit', 'visit', 'visit', 'visit', 'visit', 'visit', 'create', 'invite', 'pay', 'export']
           [1 + floor(10 * chance(n, 4))::int] AS event,
         (100 * chance(n, 5))::decimal(10, 2) AS amount, (5000 * chance(n, 6) ^ 2)::int AS millis
  FROM range({users} * 20) AS numbers(n) JOIN users ON user_id = n // 20 ORDER BY ts;
CREATE TABLE exposures AS
  SELECT user_id, ts, ['prompt', 'other'][1 + (chance(user_id, 7) < 0.3)::int] AS flag,
         ['A', 'B', 'C'][1 + floor(3 * chance(user_id + (millis < 1)::int, 8))::int] AS variant
  FROM events WHERE event = 'visit' AND ts >= '2026-01-31' AND millis < 500 ORDER BY ts;
"""
_COLUMNS = {
    "users": "user_id bigint PRIMARY KEY, signed_up_at {}, channel text, is_internal boolean",
    "events": "user_id bigint, ts {}, event text, amount numeric(10, 2), millis integer",
    "exposures": "user_id bigint, ts {}, flag text, variant text",
}
_INDEXES = ("users (signed_up_at)", "events (ts)", "events (user_id, ts)", "exposures (ts)")

_DAYS = "ts >= :start AND ts < :end"
_OUTSIDE = "user_id NOT IN (SELECT user_id FROM users WHERE is_internal)"
_NEW_USERS = "NOT is_internal AND signed_up_at >= :start AND signed_up_at < :end"
_WEEK = "INTERVAL '168 hours'"
_PIECES = {
    "days": _DAYS,
    "outside": _OUTSIDE,
    "new_users": _NEW_USERS,
    "week": _WEEK,
    "follow_up": "e.ts >= :start AND e.ts < :end + 8",
    "first_week": f"e.ts >= signed_up_at AND e.ts < signed_up_at + {_WEEK}",
    "fourth_week": "e.ts >= signed_up_at + INTERVAL '504 hours' "
    "AND e.ts < signed_up_at + INTERVAL '672 hours' AND e.ts >= :start + 20 AND e.ts < :end + 29",
    "unit_days": f"""(SELECT * FROM (SELECT DISTINCT ts::date AS day, user_id FROM events
        WHERE ts >= :start - 6 AND ts < :end) AS everyone WHERE {_OUTSIDE}) AS unit_days""",
    "daily_users": f"""(SELECT day, count(*) AS users FROM (SELECT DISTINCT ts::date AS day, user_id
        FROM events WHERE {_DAYS}) AS unit_days WHERE {_OUTSIDE} GROUP BY 1) AS daily_users""",
    "seen": f"""(SELECT * FROM (SELECT user_id, min(ts)::date AS seen_on FROM events WHERE {_DAYS}
        GROUP BY 1) AS everyone WHERE {_OUTSIDE}) AS seen""",
    "exposed": f"""(SELECT * FROM (SELECT user_id, min(ts) AS entered,
        CASE WHEN min(ts) < :start THEN '(before launch)'
             WHEN min(variant) <> max(variant) THEN '(several)' ELSE min(variant) END AS variant
        FROM exposures WHERE flag = 'prompt' AND ts < :end GROUP BY 1) AS everyone
        WHERE {_OUTSIDE}) AS u""",
}


def _conversions(window: str) -> list[str]:
    return [
        f"""SELECT signed_up_at::date, count(*) FILTER (WHERE EXISTS (SELECT 1 FROM events e
            WHERE e.user_id = u.user_id AND {window})), count(*)
        FROM users u WHERE {{new_users}} GROUP BY 1""",
        f"""SELECT signed_up_at::date, count(DISTINCT e.user_id), count(DISTINCT u.user_id)
        FROM users u LEFT JOIN events e ON e.user_id = u.user_id AND {window}
        WHERE {{new_users}} GROUP BY 1""",
        f"""SELECT day, coalesce(converted, 0), entered
        FROM (SELECT signed_up_at::date AS day, count(*) AS entered FROM users
              WHERE {{new_users}} GROUP BY 1) AS a
        LEFT JOIN (SELECT signed_up_at::date AS day, count(*) AS converted FROM users u
              WHERE {{new_users}} AND EXISTS (SELECT 1 FROM events e
                WHERE e.user_id = u.user_id AND {window}) GROUP BY 1) AS b USING (day)""",
    ]


def _adoption(adopters: str) -> str:
    return f"""WITH units AS (SELECT seen_on, used_on, count(*) AS n
        FROM {{seen}} LEFT JOIN ({adopters}) AS adopters USING (user_id) GROUP BY 1, 2)
    SELECT day, sum(adopted), sum(seen) FROM (
        SELECT seen_on AS day, 0 AS adopted, n AS seen FROM units UNION ALL
        SELECT greatest(seen_on, used_on), n, 0 FROM units WHERE used_on IS NOT NULL) AS sides
    GROUP BY 1"""


@dataclass(frozen=True)
class _Form:
    measure: dict
    # The quickest of these is the baseline.
    by_hand: list[str]
    segment_by: str | None = None
    experiment: Experiment | None = None


_FORMS = {
    "Count": _Form(
        {"count": "events.visit"},
        [
            """SELECT ts::date, count(*) FROM events WHERE event = 'visit' AND {days} AND {outside}
            GROUP BY 1"""
        ],
    ),
    "Count by a unit's dimension": _Form(
        {"count": "events.visit"},
        [
            """SELECT ts::date, channel, count(*) FROM events LEFT JOIN users USING (user_id)
            WHERE event = 'visit' AND {days} AND is_internal IS NOT TRUE GROUP BY 1, 2"""
        ],
        segment_by="channel",
    ),
    "Sum": _Form(
        {"sum": "amount", "of": "events"},
        ["SELECT ts::date, sum(amount) FROM events WHERE {days} AND {outside} GROUP BY 1"],
    ),
    "Count for each active unit": _Form(
        {"count": "events.invite", "per": "events", "times": 1000},
        [
            """SELECT day, 1000 * coalesce(n, 0), users FROM {daily_users} LEFT JOIN (
              SELECT ts::date AS day, count(*) AS n FROM events
              WHERE event = 'invite' AND {days} AND {outside} GROUP BY 1) AS counts USING (day)""",
            """SELECT day, 1000 * sum(n), count(*) FROM (
              SELECT ts::date AS day, user_id, count(*) FILTER (WHERE event = 'invite') AS n
              FROM events WHERE {days} GROUP BY 1, 2) AS unit_days WHERE {outside} GROUP BY 1""",
        ],
    ),
    "Average": _Form(
        {"average": "amount", "of": "events"},
        [
            """SELECT ts::date, sum(amount), count(amount), sum(amount * amount) FROM events
            WHERE {days} AND {outside} GROUP BY 1"""
        ],
    ),
    "Percentile": _Form(
        {"percentile": 95, "value": "millis", "of": "events"},
        [
            """SELECT ts::date, percentile_disc(0.95) WITHIN GROUP (ORDER BY millis) FROM events
            WHERE {days} AND {outside} GROUP BY 1"""
        ],
    ),
    "Daily active units": _Form(
        {"active": "events"},
        [
            """SELECT ts::date, count(DISTINCT user_id) FROM events WHERE {days} AND {outside}
            GROUP BY 1""",
            "SELECT * FROM {daily_users}",
        ],
    ),
    "Weekly active units": _Form(
        {"active": "events", "days": 7},
        [
            """SELECT day + n::int, sum(units) FROM (
              SELECT day, least(gap, 7) AS covers, count(*) AS units FROM (
                SELECT day, lead(day) OVER (PARTITION BY user_id ORDER BY day) - day AS gap
                FROM {unit_days}) AS gaps GROUP BY 1, 2) AS spells
            JOIN generate_series(0, 6) AS later(n) ON n < covers
            WHERE day + n::int >= :start AND day + n::int < :end GROUP BY 1""",
        ],
    ),
    "Conversion": _Form(
        {"from": "users", "to": "events.create", "within": 7},
        _conversions("event = 'create' AND {first_week} AND {follow_up}"),
    ),
    "Retention": _Form(
        {"from": "users", "to": "events.visit", "after": 21, "within": 28},
        _conversions("event = 'visit' AND {fourth_week}"),
    ),
    "Conversion from a first event": _Form(
        {"from": "events.create", "to": "events.pay", "within": 7},
        [
            """SELECT entered::date, count(*) FILTER (WHERE paid), count(*) FROM (
              SELECT entered, count(e.ts) > 0 AS paid FROM (
                SELECT user_id, min(ts) AS entered FROM events WHERE event = 'create' AND ts < :end
                GROUP BY 1 HAVING min(ts) >= :start) AS u
              LEFT JOIN events e ON e.user_id = u.user_id AND event = 'pay' AND {follow_up}
                AND e.ts >= entered AND e.ts < entered + {week}
              WHERE u.{outside} GROUP BY u.user_id, entered) AS units GROUP BY 1"""
        ],
    ),
    "Funnel of three steps": _Form(
        {"from": "users", "to": ["events.create", "events.invite", "events.pay"], "within": 7},
        [
            """WITH one AS (SELECT u.user_id, signed_up_at, min(ts) AS reached FROM users u
              JOIN events e ON e.user_id = u.user_id AND event = 'create' AND {first_week}
              WHERE {new_users} AND {follow_up} GROUP BY 1, 2),
            two AS (SELECT u.user_id, signed_up_at, min(ts) AS reached FROM one u
              JOIN events e ON e.user_id = u.user_id AND event = 'invite' AND {follow_up}
              WHERE ts >= reached AND ts < signed_up_at + {week} GROUP BY 1, 2),
            three AS (SELECT signed_up_at FROM two u WHERE EXISTS (SELECT 1 FROM events e
              WHERE e.user_id = u.user_id AND event = 'pay' AND {follow_up}
                AND ts >= reached AND ts < signed_up_at + {week}))
            SELECT signed_up_at::date, count(*) FILTER (WHERE step = 3),
              count(*) FILTER (WHERE step = 0), count(*) FILTER (WHERE step = 1),
              count(*) FILTER (WHERE step = 2)
            FROM (SELECT signed_up_at, 0 AS step FROM users WHERE {new_users}
              UNION ALL SELECT signed_up_at, 1 FROM one UNION ALL SELECT signed_up_at, 2 FROM two
              UNION ALL SELECT signed_up_at, 3 FROM three) AS steps GROUP BY 1"""
        ],
    ),
    "Value for each entrant": _Form(
        {"from": "users", "sum": "amount", "of": "events.pay", "within": 7, "cap": 150},
        [
            """SELECT signed_up_at::date, sum(total), count(*), sum(total * total) FROM (
              SELECT signed_up_at, least(coalesce(sum(amount), 0), 150) AS total FROM users u
              LEFT JOIN events e ON e.user_id = u.user_id AND event = 'pay' AND {first_week}
                AND {follow_up}
              WHERE {new_users} GROUP BY u.user_id, signed_up_at) AS units GROUP BY 1"""
        ],
    ),
    "Adoption": _Form(
        {"adoption": "events.export", "among": "events"},
        [
            _adoption(
                """SELECT user_id, min(ts)::date AS used_on FROM events
                WHERE event = 'export' AND {days} GROUP BY 1"""
            ),
            """WITH units AS (SELECT seen_on, used_on, count(*) AS n FROM (
              SELECT user_id, min(ts)::date AS seen_on,
                (min(ts) FILTER (WHERE event = 'export'))::date AS used_on
              FROM events WHERE {days} GROUP BY 1) AS everyone WHERE {outside} GROUP BY 1, 2)
            SELECT day, sum(adopted), sum(seen) FROM (
              SELECT seen_on AS day, 0 AS adopted, n AS seen FROM units UNION ALL
              SELECT used_on, n, 0 FROM units WHERE used_on IS NOT NULL) AS sides GROUP BY 1""",
        ],
    ),
    "Adoption on 3 days": _Form(
        {"adoption": "events.export", "among": "events", "days": 3},
        [
            _adoption(
                """SELECT user_id, day AS used_on FROM (
                  SELECT user_id, day, row_number() OVER (PARTITION BY user_id ORDER BY day) AS n
                  FROM (SELECT DISTINCT user_id, ts::date AS day FROM events
                        WHERE event = 'export' AND {days}) AS use_days) AS numbered WHERE n = 3"""
            )
        ],
    ),
    "Count in an experiment": _Form(
        {"count": "events.invite"},
        [
            """SELECT greatest(entered::date, :start), variant, sum(n), count(*), sum(n * n) FROM (
              SELECT entered, variant, count(e.ts) AS n FROM {exposed}
              LEFT JOIN events e ON e.user_id = u.user_id AND event = 'invite' AND {follow_up}
                AND e.ts >= entered AND e.ts < entered + {week}
              GROUP BY u.user_id, entered, variant) AS units GROUP BY 1, 2"""
        ],
        experiment=Experiment(flag="prompt", control="A"),
    ),
}


@dataclass(frozen=True)
class _Database:
    url: str
    zone: str = "UTC"

    def compiled(self, form: _Form, folder: Path) -> str:
        row = {
            "unit": "user_id",
            "time": "ts",
            "time_is": "utc" if self.zone == "UTC" else "instant",
        }
        users = {"time": "signed_up_at", "where": "NOT is_internal", "describes_units": True}
        tables = {
            "users": row | users | {"dimensions": ["channel"]},
            "events": row | {"event": "event"},
            "exposures": row | {"flag": "flag", "variant": "variant"},
        }
        (path := folder / "tables.yaml").write_text(json.dumps(tables))
        loader = ReviewLoader(Settings(sources={"app": self.url}, tables=path, library=folder))
        keys = {"name": "figure", "measure": form.measure, "segment_by": form.segment_by}
        metric = loader.metric_of(keys, form.experiment)
        return metric.compiled.breakdowns[form.segment_by] if form.segment_by else metric.sql

    def run(self, sql: str) -> tuple[float, list]:
        """On a new connection, as in a reading. Connecting is not timed: it would hide a gap."""
        is_duckdb = self.url.startswith("duckdb")
        values = Bindings(_START, _END, self.zone).values()
        tokens = tokenize(sql, "duckdb" if is_duckdb else "postgres")
        request = QueryRequest(tokens, values, self.zone, timedelta(minutes=5), MAX_ROWS, MAX_BYTES)
        connect = DuckdbSession if is_duckdb else PostgresSession
        with closing(connect(make_url(self.url), 10, {})) as session:
            began = time.perf_counter()
            rows = session.fetch(request).rows
            return time.perf_counter() - began, sorted(rows)


def measure(folder: Path) -> Iterator[Row]:
    files = {n: _generate(folder, n) for n in {_IN_DUCKDB, _IN_POSTGRES, _IN_POSTGRES // 10}}
    large, small = (_Database(f"duckdb:///{files[n]}") for n in (_IN_DUCKDB, _IN_DUCKDB // 10))
    yield from _race("DuckDB", folder, large, small)
    with PostgresServer() as server:
        large, small = (_copy(files[n], server) for n in (_IN_POSTGRES, _IN_POSTGRES // 10))
        yield from _race("PostgreSQL", folder, large, small)
        in_berlin = _copy(files[_IN_POSTGRES], server, "Europe/Berlin")
        yield from _race("PostgreSQL in Berlin", folder, in_berlin)


def _race(
    name: str, folder: Path, large: _Database, small: _Database | None = None
) -> Iterator[Row]:
    growth = {}
    for work, form in _FORMS.items():
        sql = large.compiled(form, folder)
        runs = [(large, sql), *((large, each.format(**_PIECES)) for each in form.by_hand)]
        _require_the_same_figures(work, [large.run(each)[1] for _, each in runs])
        runs += [(small, sql)] if small else []
        # In turns, so that whatever else the machine is doing falls on all.
        rounds = [[database.run(each)[0] for database, each in runs] for _ in range(_REPEATS)]
        ours, *others = map(min, zip(*rounds, strict=True))
        if small:
            growth[work] = ours / others.pop()
        best, target = min(others), f"at most {_AT_MOST}"
        times = f"{ours * 1000:.0f} ms", f"{best * 1000:.0f} ms"
        yield Row(f"{name}: {work}", *times, ours / best, target, ours <= _AT_MOST * best)
    if growth:
        worst, limit = max(growth, key=growth.get), _FOR_TEN_TIMES_THE_ROWS
        work = f"{name}: ten times the rows, at worst"
        yield Row(work, worst, "", growth[worst], f"at most {limit}", growth[worst] <= limit)


def _require_the_same_figures(work: str, results: list[list]) -> None:
    ours, *others = ([cell for row in rows for cell in row] for rows in results)
    assert ours, work
    for theirs in others:
        for one, other in zip(ours, theirs, strict=True):
            same = one == other if isinstance(one, date | str) else math.isclose(one, other)
            assert same, f"{work}: {one} is not {other}"


def _generate(folder: Path, events: int) -> Path:
    with duckdb.connect(path := folder / f"events_{events}.duckdb") as connection:
        connection.execute(_DATA.format(users=events // 20))
    return path


def _copy(path: Path, server: PostgresServer, zone: str = "UTC") -> _Database:
    url, export = server.create_database(), path.with_suffix(".csv")
    with (
        duckdb.connect(path, read_only=True) as source,
        psycopg.connect(url.replace("+psycopg", ""), autocommit=True) as target,
    ):
        for table, columns in _COLUMNS.items():
            kind = "timestamp" if zone == "UTC" else "timestamptz"
            target.execute(f"CREATE TABLE {table} ({columns.format(kind)})")
            source.table(table).to_csv(str(export), header=False)
            with target.cursor().copy(f"COPY {table} FROM STDIN (FORMAT csv)") as copy:
                copy.write(export.read_bytes())
        for index in _INDEXES:
            target.execute(f"CREATE INDEX ON {index}")
        target.execute("VACUUM ANALYZE")
        # Compiling a plan to machine code only slows queries as short as these.
        target.execute(f"ALTER DATABASE {target.info.dbname} SET jit = off")
    return _Database(url, zone)

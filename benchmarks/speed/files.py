"""One query on a 100 MB CSV file, as a `files:///` source and in DuckDB alone."""

import statistics
import sys
import time
from datetime import date, timedelta
from pathlib import Path

import duckdb
import psutil

from benchmarks.speed import rig
from benchmarks.speed.rig import Row
from impact_review.queries.run import Bindings, Source, run_query

_SQL = """SELECT created_at::date AS day, sum(amount) AS numerator, count(*) AS denominator
FROM {table} WHERE created_at >= {start} AND created_at < {end} AND plan <> 'free' GROUP BY 1"""
_YEAR = Bindings(date(2026, 1, 1), date(2027, 1, 1), "UTC")
_ROWS = 1_640_000
_RUNS = 5


def measure(folder: Path) -> list[Row]:
    path, tenth = _orders(folder / "orders.csv", _ROWS), _orders(folder / "tenth.csv", _ROWS // 10)
    # In turns, so that whatever else the machine is doing falls on each.
    turns = [
        (_timed(_as_a_source, path), _timed(_in_duckdb_alone, path), _timed(_as_a_source, tenth))
        for _ in range(_RUNS)
    ]
    ours, alone, small = map(statistics.median, zip(*turns, strict=True))
    peak = _peak_memory(path)
    return [
        Row(
            f"One query on a CSV file of {path.stat().st_size / 1e6:.0f} MB",
            f"{ours * 1000:.0f} ms",
            f"{alone * 1000:.0f} ms",
            ours / alone,
            "under 2",
            ours < 2 * alone,
        ),
        Row("Peak memory for it", f"{peak:.0f} MB", target="under 1 GB", met=peak < 1000),
        Row(
            "The same query, against a tenth of the rows",
            f"{ours * 1000:.0f} ms",
            f"{small * 1000:.0f} ms",
            ours / small,
            "at most 12",
            ours <= 12 * small,
        ),
    ]


def _orders(path: Path, rows: int) -> Path:
    duckdb.sql(
        f"""SELECT i AS id, timestamp '2026-01-01' + to_seconds(i * 7919 % 31536000) AS created_at,
            'user' || i % 99991 || '@example.com' AS email,
            ['free', 'team', 'business'][i % 3 + 1] AS plan, i % 9973 / 100 AS amount
        FROM range({rows}) AS rows(i)"""
    ).to_csv(str(path))
    return path


def _timed(work, path: Path) -> float:
    began = time.perf_counter()
    assert len(work(path)) == 365
    return time.perf_counter() - began


def _as_a_source(path: Path) -> list:
    sql = _SQL.format(table=path.stem, start=":start", end=":end")
    source = Source("exports", f"files:///{path.parent}")
    return run_query(source, sql, _YEAR, timeout=timedelta(minutes=5)).rows


def _in_duckdb_alone(path: Path) -> list:
    sql = _SQL.format(table=f"read_csv('{path}')", start="?", end="?")
    with duckdb.connect() as connection:
        return connection.execute(sql, [_YEAR.start, _YEAR.end]).fetchall()


def _peak_memory(path: Path) -> float:
    peak = 0
    with rig.process(["-m", __name__, str(path)], path.parent, {}) as reader:
        while reader.status() != psutil.STATUS_ZOMBIE:
            peak = max(peak, reader.memory_info().rss)
            time.sleep(0.01)
    return peak / 1e6


if __name__ == "__main__":
    _as_a_source(Path(sys.argv[1]))

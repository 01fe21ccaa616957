"""How many days of data one review asks its warehouse for, from its pin to its last brief."""

import asyncio
from collections.abc import Callable, Iterator
from pathlib import Path
from unittest.mock import patch

from benchmarks.speed.rig import Row
from impact_review.measurement import fetch
from tests.support.driver import Driver
from tests.support.plans import day, run_sql, write_table

_TABLES = ("signups", "orders", "tickets", "errors", "refunds")
_MOST_DAYS = 5000
# The trouble lasts over day 7's checkpoint.
_BEGINS, _ENDS = 5, 10


def _load(path: Path, tables: tuple[str, ...] = _TABLES, last: int = 40) -> None:
    for table in tables:
        rows = [(day(n), 1000 + n * 37 % 50) for n in range(-200, last + 1)]
        write_table(path, table, ["day", "value"], rows)


_TROUBLES: dict[str, tuple[Callable[[Path], object], bool]] = {
    "its source is down for five days": (Path.unlink, True),
    "every table is five days late": (lambda path: _load(path, last=_BEGINS - 1), True),
    "every table stops for good": (lambda path: _load(path, last=_BEGINS - 1), False),
    "a table is dropped for five days": (lambda path: run_sql(path, "DROP TABLE orders"), True),
}


def measure(folder: Path) -> Iterator[Row]:
    usual = asyncio.run(_days_scanned(folder / "usual", lambda path: None, mended=False))
    yield Row(
        "Days of data read by a review of five metrics",
        f"{usual:,}",
        target=f"at most {_MOST_DAYS:,}",
        met=usual <= _MOST_DAYS,
    )
    for name, (strike, mended) in _TROUBLES.items():
        scanned = asyncio.run(_days_scanned(folder / name, strike, mended=mended))
        ratio = scanned / usual
        yield Row(
            f"The same if {name}", f"{scanned:,}", f"{usual:,}", ratio, "at most 2", ratio <= 2
        )


async def _days_scanned(folder: Path, strike: Callable[[Path], object], *, mended: bool) -> int:
    """Only statements that ran count: a source that is down scans nothing."""
    folder.mkdir()
    driver, scanned, real = Driver(folder), [], fetch.run_query
    _load(driver.warehouse)
    goal, *guardrails = (
        {
            "name": it,
            "kind": "count",
            "sql": f"SELECT * FROM {it} WHERE day >= :start AND day < :end",
        }
        for it in _TABLES
    )
    limited = (each | {"guardrail": {"falls_at_most": "20%"}} for each in guardrails)
    await driver.start(on=day(0), metrics=[goal | {"expect": {"rise": "10%"}}, *limited])

    def run_query(source, sql, bindings, **options):
        table = real(source, sql, bindings, **options)
        scanned.append((bindings.end - bindings.start).days)
        return table

    with patch.object(fetch, "run_query", run_query):
        await driver.play_to(day(_BEGINS))
        strike(driver.warehouse)
        await driver.play_to(day(_ENDS))
        if mended:
            _load(driver.warehouse)
        await driver.until_asked()
    return sum(scanned)

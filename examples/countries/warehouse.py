"""Writes a synthetic warehouse: daily bookings in eight countries. README.md states the model."""

import math
import sqlite3
import sys
from collections.abc import Iterator
from contextlib import closing
from datetime import date, timedelta
from pathlib import Path

import numpy as np

LAUNCH = date(2026, 4, 27)
BOOKINGS_A_DAY = {
    "DE": 4000,
    "AT": 2500,
    "FR": 3500,
    "NL": 2000,
    "ES": 3000,
    "IT": 3000,
    "PL": 1500,
    "SE": 1000,
}
GERMAN_HOLIDAYS = {
    date(2026, 4, 3),
    date(2026, 4, 6),
    date(2026, 5, 1),
    date(2026, 5, 14),
    date(2026, 5, 25),
}
PLANTED_LIFT = 0.15
BROKEN_DAYS = (2, 3, 4)


def rows() -> Iterator[tuple[str, str, int, int, int]]:
    random, season = np.random.default_rng(1), 0.0
    for number in range(-199, 61):
        day = LAUNCH + timedelta(days=number - 1)
        season = 0.97 * season + random.normal(0, 0.05)
        for country, usual in BOOKINGS_A_DAY.items():
            launched = country == "DE" and number >= 1
            holiday = country == "DE" and day in GERMAN_HOLIDAYS
            bookings = random.poisson(usual * (0.7 if day.weekday() > 4 else 1))
            direct = 0.2 * math.exp(season + random.normal(0, 0.02))
            direct *= (1 + PLANTED_LIFT * launched) * (1.4 if holiday else 1)
            errors = 0.15 if launched and number in BROKEN_DAYS else 0.01
            counts = bookings, random.binomial(bookings, direct), random.binomial(bookings, errors)
            yield str(day), country, *map(int, counts)


def build(path: Path) -> None:
    """Replaces any file at `path`."""
    path.unlink(missing_ok=True)
    with closing(sqlite3.connect(path)) as database, database:
        database.execute("CREATE TABLE daily (day, country, bookings, direct, payment_errors)")
        database.executemany("INSERT INTO daily VALUES (?, ?, ?, ?, ?)", rows())


if __name__ == "__main__":
    target = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).with_name("warehouse.db")
    build(target)
    print(f"Wrote {target}")

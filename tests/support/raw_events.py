"""Seeded raw tables, with the rows that measures get wrong, and their loading into a database."""

import csv
import random
from datetime import UTC, date, datetime, timedelta
from functools import cache
from itertools import count, product
from zoneinfo import ZoneInfo

from sqlalchemy import NullPool, create_engine
from sqlglot import exp

from impact_review.database_urls import parse_url

# Berlin's clocks go forward on 29 March. Santiago's go back at the midnight that ends 4 April.
BERLIN, SANTIAGO = "Europe/Berlin", "America/Santiago"
ZONES = (BERLIN, "UTC", SANTIAGO)
START, END = date(2026, 3, 23), date(2026, 4, 8)
DAY, TICK = timedelta(days=1), timedelta(milliseconds=1)

ODD_NAMES = (
    *("o'clock", 'say "hi"', "back\\slash", "ends in \\", "100%", "%s", "%(x)s", "a_b", "$1", "?"),
    *(":start", "a :b", "-- note", "/* note", "{{x}}", "${x}", "{0}", "today", "now", "a, b"),
    *("größe", "注册 🎉", "two\nlines", "x'); DROP TABLE events; --"),
)
# A careless match would take each of these for one of the names above.
LOOKALIKES = ("O'CLOCK", "backslash", "1000", "axb", "Today", "grösse", "große", "two\n  lines")

KINDS = ("utc", "instant", "local", "date", "epoch_s", "epoch_ms", "epoch_us")
_TIMES = {f"at_{kind}": kind for kind in KINDS}
COLUMNS = {
    "users": {"user_id": "int", "channel": "text", "is_internal": "bool", "pays": "bool", **_TIMES},
    "events": {
        **{"id": "int", "user_id": "int", "event": "text", "platform": "text"},
        **{"amount": "money", "millis": "int", **_TIMES},
    },
    "exposures": {"user_id": "int", "flag": "text", "variant": "text", **_TIMES},
    "beats": {"hour_number": "int", **_TIMES},
}
_TYPES = {
    **{"int": "integer", "text": "varchar(80)", "bool": "boolean", "money": "decimal(10, 2)"},
    **{"utc": "timestamp", "instant": "timestamp with time zone", "local": "timestamp"},
    **{"date": "date", "epoch_s": "integer", "epoch_ms": "bigint", "epoch_us": "bigint"},
}
_OWN_TYPES = {
    "sqlite": dict.fromkeys(("utc", "instant", "local", "date"), "text"),
    "mysql": {"utc": "datetime(3)", "instant": "timestamp(3) NULL", "local": "datetime(3)"},
    # Its times cannot be NULL, so that a join which finds no row gives 1970.
    "clickhouse": {
        **{"int": "Nullable(Int32)", "text": "Nullable(String)", "bool": "Nullable(Bool)"},
        **{"money": "Nullable(Decimal(10, 2))", "local": "Nullable(DateTime64(3, 'UTC'))"},
        **{"utc": "DateTime64(3, 'UTC')", "instant": "DateTime64(3, 'Asia/Tokyo')"},
    },
}
# The server is given only the rules that these days need.
_SANTIAGO_IN_MYSQL = (
    "INSERT IGNORE INTO mysql.time_zone VALUES (2, 'N')",
    f"INSERT IGNORE INTO mysql.time_zone_name VALUES ('{SANTIAGO}', 2)",
    "INSERT IGNORE INTO mysql.time_zone_transition_type"
    " VALUES (2, 0, -14400, 0, '-04'), (2, 1, -10800, 1, '-03')",
    "INSERT IGNORE INTO mysql.time_zone_transition VALUES (2, 1757217600, 1), (2, 1775358000, 0)",
)


def midnight(day, zone):
    return datetime(day.year, day.month, day.day, tzinfo=ZoneInfo(zone)).astimezone(UTC)


def _times(moment):
    """One moment in every kind of column. `local` and `date` are as Berlin has them."""
    in_berlin = moment.astimezone(ZoneInfo(BERLIN))
    wall = in_berlin.replace(tzinfo=None)
    millis = (moment - datetime.fromtimestamp(0, UTC)) // TICK
    # No database can know which of its two instants such a time stands for.
    happens_twice_in_santiago = (wall.date(), wall.hour) == (date(2026, 4, 4), 23)
    return {
        "at_utc": moment.replace(tzinfo=None),
        "at_instant": in_berlin,
        "at_local": None if happens_twice_in_santiago else wall,
        "at_date": wall.date(),
        "at_epoch_s": millis // 1000,
        "at_epoch_ms": millis,
        "at_epoch_us": millis * 1000,
    }


class _Company:
    def __init__(self):
        self.chance, self.ids, self.units = random.Random(22), count(1), count(0)
        self.tables = {name: [] for name in COLUMNS}

    def add(self, table, moment, *cells):
        self.tables[table].append(dict(zip(COLUMNS[table], cells, strict=False)) | _times(moment))

    def after(self, moment, days):
        return moment + self.chance.randrange(days * DAY // TICK) * TICK

    def user(self, unit, moment, is_internal=False):
        channel = self.chance.choice(["ads", "Ads", "o'clock", "Österreich", "(none)", None])
        self.add("users", moment, unit, channel, is_internal, self.chance.random() < 0.4)

    def event(self, unit, moment, name, sent_again_after=()):
        chance = self.chance
        # Rows of the same second share it, so that "the first row's" has one answer.
        platform = ("web", "ios", "iOS", None, "(none)")[int(moment.timestamp()) % 7 % 5]
        amount = chance.choice([None, 0, -5.25, *(chance.randrange(9000) / 100 for _ in range(5))])
        # Its square does not fit in 32 bits.
        millis = chance.choice([None, *(chance.randrange(100_000) for _ in range(9))])
        key = next(self.ids) if sent_again_after or chance.random() < 0.9 else None
        for delay in (timedelta(), *sent_again_after):
            self.add("events", moment + delay, key, unit, name, platform, amount, millis)

    def ordinary_user(self):
        """Some are internal, some are not listed, and some have rows from before they signed up."""
        chance, unit = self.chance, next(self.units)
        joined = self.after(midnight(START - 12 * DAY, "UTC"), 30)
        if chance.random() < 0.9:
            self.user(unit, joined, chance.choice([False] * 8 + [True, None]))
        for _ in range(chance.randrange(22)):
            moment = self.after(joined - DAY, chance.choice([2, 9, 20]))
            name = chance.choice(["visit"] * 4 + ["create", "invite", "pay"] * 2 + ["Create"])
            self.event(unit, moment, name, [timedelta()] if chance.random() < 0.1 else [])
        variant = chance.choice("ABC")
        for _ in range(chance.randrange(4)):
            seen_in = chance.choice([variant] * 8 + ["a", None])
            flag = chance.choice(["prompt"] * 4 + ["Prompt", ODD_NAMES[0]])
            self.add("exposures", self.after(joined, 12), unit, flag, seen_in)

    def user_on_an_edge(self, entered, acts_after):
        """It enters in every way at once, and does all else at one moment."""
        unit, acted = next(self.units), entered + acts_after
        self.user(unit, entered)
        self.event(unit, entered, "visit")
        self.add("exposures", entered, unit, "prompt", self.chance.choice("ABC"))
        self.event(unit, acted, "create")
        self.event(unit, acted - unit % 2 * TICK, "invite")
        if unit % 3:
            self.event(unit, acted, "pay")


@cache
def raw_tables():
    company = _Company()
    for _ in range(70):
        company.ordinary_user()
    first = midnight(START, "UTC")
    # An internal user with no id makes a plain NOT IN drop every row.
    company.user(None, first + DAY, is_internal=True)
    company.user(None, first + DAY)
    company.add("exposures", first - 20 * DAY, None, "prompt", "A")
    for _ in range(40):
        company.event(None, company.after(first, 16), company.chance.choice(["visit", "pay"]))
    for name in (*ODD_NAMES, *LOOKALIKES):
        company.event(next(company.units), company.after(first + DAY, 14), name)
    window_edges = [days * DAY - early * TICK for days in (0, 2, 7) for early in (0, 1)]
    for zone in ZONES:
        start, end = midnight(START, zone), midnight(END, zone)
        # The last two have a clock change in their windows.
        entries = [start - TICK, start, end - TICK, end, start + 5 * DAY, start + 12 * DAY]
        for entered, acts_after in product(entries, window_edges):
            company.user_on_an_edge(entered, acts_after)
        for edge in (start, start + 3 * DAY, end):
            company.event(next(company.units), edge - TICK, "pay", [timedelta(seconds=7)])
    # Half past each hour, from four weeks before the range until after it.
    for hour in range(-28 * 24, 18 * 24):
        company.add("beats", first + timedelta(hours=hour, minutes=30), hour)
    for rows in company.tables.values():
        company.chance.shuffle(rows)
    return company.tables


def _literal(value, dialect):
    if value is None or isinstance(value, int | float):
        return "NULL" if value is None else str(value)
    if isinstance(value, str):
        return exp.Literal.string(value).sql(dialect)
    if not isinstance(value, datetime):
        return f"DATE '{value}'" if dialect == "trino" else f"'{value}'"
    if value.tzinfo and dialect in ("mysql", "clickhouse"):
        zone = ZoneInfo("UTC" if dialect == "mysql" else "Asia/Tokyo")
        value = value.astimezone(zone).replace(tzinfo=None)
    # SQLite's tables hold times in more than one form.
    is_plain = dialect != "sqlite" or value.second % 2
    text = value.isoformat(" " if is_plain else "T", "milliseconds")
    if dialect == "sqlite":
        text = text.replace(".000", "")
    return f"TIMESTAMP '{text}'" if dialect == "trino" else f"'{text}'"


def run_as_owner(url, *statements):
    engine = create_engine(parse_url(url, "the database"), poolclass=NullPool)
    with engine.execution_options(no_parameters=True).begin() as connection:
        for sql in statements:
            connection.exec_driver_sql(sql)


def load(url, dialect):
    types = _TYPES | _OWN_TYPES.get(dialect, {})
    storage = {"clickhouse": "ENGINE = MergeTree ORDER BY tuple()", "mysql": "CHARSET utf8mb4"}
    statements = ["SET time_zone = '+00:00'", *_SANTIAGO_IN_MYSQL] if dialect == "mysql" else []
    for name, rows in raw_tables().items():
        columns = ", ".join(f"{column} {types[kind]}" for column, kind in COLUMNS[name].items())
        statements.append(f"CREATE TABLE {name} ({columns}) {storage.get(dialect, '')}")
        values = [", ".join(_literal(cell, dialect) for cell in row.values()) for row in rows]
        for at in range(0, len(values), 400):
            statements.append(f"INSERT INTO {name} VALUES ({'), ('.join(values[at : at + 400])})")
    run_as_owner(url, *statements)


def save_as_csv(folder):
    for name, rows in raw_tables().items():
        with (folder / f"{name}.csv").open("w", newline="", encoding="utf-8") as file:
            writer = csv.DictWriter(file, COLUMNS[name])
            writer.writeheader()
            writer.writerows(rows)

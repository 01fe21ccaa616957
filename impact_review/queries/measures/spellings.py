"""What each database spells in its own way. `{}` stands for the value that a spelling is given.

Time arithmetic is written out for each, because transpiling it gives wrong days and no error.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from impact_review.queries.databases.hints import NO_BLIND_LOOPS
from impact_review.review.measure import TimeIs


@dataclass(frozen=True, kw_only=True)
class Spellings:
    # Times of different kinds are compared as this kind.
    common: TimeIs = "utc"
    to_common: Mapping[TimeIs, str]
    from_microseconds: str
    # Of a time of the common kind.
    to_seconds: str
    # The review's day. A kind that is not here is first made the common one.
    day: Mapping[TimeIs, str]
    # :start_utc as a time of this kind. A kind that is not here is compared with :start.
    bound: Mapping[TimeIs, str] = field(default_factory=lambda: {"utc": "{}", "instant": "{}"})
    # These two also get `n`, which may be negative or a column, and its `sign` and `size`.
    plus_hours: str = "{} {sign} INTERVAL '{size}' HOUR"
    plus_days: str = "{} {sign} {size}"
    as_text: str = "CAST({} AS VARCHAR)"
    as_number: str = "CAST({} AS DOUBLE PRECISION)"
    # A column that is only added up, where making each decimal a double would be slow.
    as_summed: str | None = None
    squared: str = "{0} * {0}"
    # A text value, so that it matches only in the same case.
    exactly: str = "{}"
    not_dropped: str = "NOT EXISTS (SELECT 1 FROM dropped_units WHERE dropped_unit = {})"
    lead: str = "LEAD({}) OVER ({window})"
    # The value at the nearest rank, where the database has that. It gets the `fraction`.
    percentile: str | None = None
    # It counts units sooner by grouping them than with COUNT(DISTINCT).
    groups_first: bool = False
    # Times are text in many forms, which sort rightly only by their dates.
    times_are_text: bool = False
    # A LEFT JOIN may compare times, and gives NULLs where it finds no row.
    joins_on_times: bool = True
    # These keep a join from comparing every row with every other. One goes above a query that has
    # a join, and the other below the step that is joined.
    above_joins: str = ""
    below_joined: str = ""
    # If not, a unit that is an expression can be joined by an index only once all units are text.
    indexes_expressions: bool = True


_PERCENTILE = "PERCENTILE_DISC({fraction}) WITHIN GROUP (ORDER BY {})"
# For those that would run NOT EXISTS again for each row, or not at all.
_NOT_IN = "({0} IS NULL OR {0} NOT IN (SELECT dropped_unit FROM dropped_units))"
_NO_LIMIT = "\nLIMIT {} -- No limit. It has these rows set aside and indexed for the join."
_SQLITE_TIME = "strftime('%Y-%m-%d %H:%M:%f', {})"

_POSTGRES = Spellings(
    to_common={
        "instant": "({} AT TIME ZONE 'UTC')",
        "local": "({} AT TIME ZONE :timezone AT TIME ZONE 'UTC')",
    },
    from_microseconds="(TIMESTAMP '1970-01-01' + {} * INTERVAL '1 microsecond')",
    to_seconds="CAST(EXTRACT(EPOCH FROM {}) AS BIGINT)",
    day={
        # Changing zones takes longer than all the rest, and the planner drops the unused branch.
        "utc": "CAST(CASE WHEN :timezone = 'UTC' THEN {0} "
        "ELSE {0} AT TIME ZONE 'UTC' AT TIME ZONE :timezone END AS DATE)",
        # The session is in the review's zone.
        "instant": "CAST({} AS DATE)",
        "local": "CAST({} AS DATE)",
    },
    bound={"utc": "CAST({} AS TIMESTAMP)", "instant": "CAST({} AS TIMESTAMPTZ)"},
    percentile=_PERCENTILE,
)

# By sqlglot's name.
SPELLINGS = {
    "postgres": replace(
        _POSTGRES,
        # It makes a double of a REAL, whose own sum would lose digits.
        as_summed="({} + CAST(0 AS BIGINT))",
        squared="POWER({}, 2)",
        above_joins=NO_BLIND_LOOPS,
    ),
    "duckdb": replace(
        _POSTGRES,
        from_microseconds="MAKE_TIMESTAMP(CAST({} AS BIGINT))",
        as_summed="{}",
        groups_first=True,
    ),
    "sqlite": Spellings(
        to_common={
            "utc": _SQLITE_TIME,
            "instant": _SQLITE_TIME,
            "local": _SQLITE_TIME.format("from_local({})"),
        },
        from_microseconds=_SQLITE_TIME.format("{} / 1e6, 'unixepoch'"),
        to_seconds="CAST(strftime('%s', {}) AS INTEGER)",
        day={"utc": "local_day({})", "instant": "local_day({})", "local": "date({})"},
        bound={"utc": _SQLITE_TIME, "instant": _SQLITE_TIME},
        plus_hours=_SQLITE_TIME.format("{}, '{n:+} hours'"),
        plus_days="date({}, {n} || ' days')",
        as_text="CAST({} AS TEXT)",
        as_number="CAST({} AS REAL)",
        not_dropped=_NOT_IN,
        times_are_text=True,
        below_joined=_NO_LIMIT.format(-1),
        indexes_expressions=False,
    ),
    # An `instant` is a TIMESTAMP column, which reads as local time in the session's zone.
    "mysql": Spellings(
        to_common={
            "instant": "(TIMESTAMP '1970-01-01 00:00:00' "
            "+ INTERVAL UNIX_TIMESTAMP({}) * 1000000 MICROSECOND)",
            "local": "CONVERT_TZ({}, :timezone, '+00:00')",
        },
        from_microseconds="(TIMESTAMP '1970-01-01 00:00:00' + INTERVAL {} MICROSECOND)",
        to_seconds="TIMESTAMPDIFF(SECOND, '1970-01-01', {})",
        day={
            "utc": "DATE(CONVERT_TZ({}, '+00:00', :timezone))",
            "instant": "DATE({})",
            "local": "DATE({})",
        },
        bound={"utc": "{}"},
        plus_days="{} {sign} INTERVAL {size} DAY",
        as_text="CONVERT({} USING utf8mb4) COLLATE utf8mb4_bin",
        as_number="CAST({} AS DOUBLE)",
        exactly="{} COLLATE utf8mb4_bin",
        not_dropped=_NOT_IN,
        below_joined=_NO_LIMIT.format(10**18),
    ),
    # Every DateTime is an instant, so none is `local`.
    "clickhouse": Spellings(
        to_common={"instant": "{}"},
        from_microseconds="fromUnixTimestamp64Micro(toInt64({}), 'UTC')",
        to_seconds="toUnixTimestamp({})",
        day={"utc": "toDate({}, :timezone)"},
        plus_hours="addHours({}, {n})",
        plus_days="addDays({}, {n})",
        # Or a join that finds no row would give an empty text in place of NULL.
        as_text="CAST({} AS Nullable(String))",
        as_number="toFloat64({})",
        not_dropped=_NOT_IN,
        lead="leadInFrame(toNullable({})) OVER ({window} ROWS BETWEEN CURRENT ROW AND 1 FOLLOWING)",
        joins_on_times=False,
    ),
    "trino": Spellings(
        common="instant",
        to_common={"utc": "WITH_TIMEZONE({}, 'UTC')", "local": "WITH_TIMEZONE({}, :timezone)"},
        from_microseconds="FROM_UNIXTIME_NANOS(CAST({} AS BIGINT) * 1000)",
        to_seconds="CAST(TO_UNIXTIME({}) AS BIGINT)",
        day={"instant": "CAST(AT_TIMEZONE({}, :timezone) AS DATE)", "local": "CAST({} AS DATE)"},
        bound={"utc": "CAST({} AS TIMESTAMP)", "instant": "{}"},
        plus_days="DATE_ADD('day', {n}, {})",
    ),
    # `utc` and `local` are DATETIME columns, and `instant` a TIMESTAMP.
    "bigquery": Spellings(
        common="instant",
        to_common={"utc": "TIMESTAMP({}, 'UTC')", "local": "TIMESTAMP({}, :timezone)"},
        from_microseconds="TIMESTAMP_MICROS(CAST({} AS INT64))",
        to_seconds="UNIX_SECONDS({})",
        day={"instant": "DATE({}, :timezone)", "local": "DATE({})"},
        bound={"utc": "CAST({} AS DATETIME)", "instant": "TIMESTAMP({})"},
        plus_hours="{} {sign} INTERVAL {size} HOUR",
        plus_days="DATE_ADD({}, INTERVAL {n} DAY)",
        as_text="CAST({} AS STRING)",
        as_number="CAST({} AS FLOAT64)",
    ),
    "snowflake": Spellings(
        to_common={
            "instant": "CAST(CONVERT_TIMEZONE('UTC', {}) AS TIMESTAMP_NTZ)",
            "local": "CONVERT_TIMEZONE(:timezone, 'UTC', {})",
        },
        from_microseconds="TO_TIMESTAMP_NTZ(CAST({} AS BIGINT), 6)",
        to_seconds="DATE_PART(EPOCH_SECOND, {})",
        day={"utc": "TO_DATE(CONVERT_TIMEZONE('UTC', :timezone, {}))", "local": "TO_DATE({})"},
        bound={"utc": "CAST({} AS TIMESTAMP_NTZ)", "instant": "{}"},
        plus_hours="DATEADD(HOUR, {n}, {})",
        plus_days="DATEADD(DAY, {n}, {})",
        percentile=_PERCENTILE,
    ),
    # The session is in UTC, as are those of the two below.
    "redshift": Spellings(
        to_common={
            "instant": "CAST({} AS TIMESTAMP)",
            "local": "CONVERT_TIMEZONE(:timezone, 'UTC', {})",
        },
        from_microseconds="DATEADD(MICROSECOND, CAST({} AS BIGINT), TIMESTAMP '1970-01-01')",
        to_seconds="CAST(EXTRACT(EPOCH FROM {}) AS BIGINT)",
        day={
            "utc": "CAST(CONVERT_TIMEZONE('UTC', :timezone, {}) AS DATE)",
            "local": "CAST({} AS DATE)",
        },
        bound={"utc": "CAST({} AS TIMESTAMP)", "instant": "{}"},
        plus_hours="{} {sign} INTERVAL '{size} hours'",
    ),
    "databricks": Spellings(
        to_common={"instant": "{}", "local": "TO_UTC_TIMESTAMP({}, :timezone)"},
        from_microseconds="TIMESTAMP_MICROS(CAST({} AS BIGINT))",
        to_seconds="UNIX_SECONDS({})",
        day={"utc": "TO_DATE(FROM_UTC_TIMESTAMP({}, :timezone))", "local": "TO_DATE({})"},
        plus_days="DATE_ADD({}, {n})",
        as_text="CAST({} AS STRING)",
        as_number="CAST({} AS DOUBLE)",
        percentile=_PERCENTILE,
    ),
}

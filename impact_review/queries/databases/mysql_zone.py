"""Put a MySQL or MariaDB session in the review's zone, or refuse rather than misplace a day."""

from collections.abc import Iterator
from datetime import UTC, date, datetime, timedelta
from functools import lru_cache
from typing import Any, cast
from zoneinfo import ZoneInfo

import sqlglot
from sqlglot import exp

from impact_review.queries.errors import QueryFailed, QueryRefused
from impact_review.queries.moments import start_of_day
from impact_review.queries.session import QueryRequest

# A query may look far outside its own days, say for each user's first order, so an offset stands
# in for a zone only if it has been right for as long as data is likely to go back.
_STEADY_SINCE = 2000
_UTC_BOUNDS = ("_start_utc", "_end_utc")
_LOAD_TABLES = "Load current zone tables with mariadb-tzinfo-to-sql or mysql_tzinfo_to_sql"
_COLUMN_TYPE = """
    SELECT data_type = 'timestamp' FROM information_schema.columns
    WHERE table_schema = coalesce(nullif(%s, ''), database())
      AND table_name = %s AND column_name = %s
"""


def enter_zone(cursor: Any, request: QueryRequest) -> str:
    """Set the session's zone, and return what the server calls it: a name or an offset."""
    start, end = (cast("date", request.values[name]) for name in ("start", "end"))
    zone = _steady_offset(request.timezone, end.year)
    if zone is None:
        zone = request.timezone
        _require_current_rules(cursor, zone, start, end)
    cursor.execute("SET SESSION time_zone = %s", (zone,))
    words = {token.text.lower() for token in request.sql.tokens}
    if words & {"convert_tz", "start_utc", "end_utc"}:
        text = request.sql.substitute(lambda parameter: f"_{parameter.name}")
        query = sqlglot.parse_one(text, read="mysql")
        _refuse_unknown_zones(cursor, query, request)
        if zone != "+00:00":
            _refuse_utc_bounds_on_timestamps(cursor, query)
    return zone


@lru_cache(maxsize=64)
def _steady_offset(timezone: str, last_year: int) -> str | None:
    """The zone as `+HH:MM`, or None if its clocks change."""
    zone, first = ZoneInfo(timezone), datetime(_STEADY_SINCE, 1, 1, tzinfo=UTC)
    days = range(366 * max(last_year + 2 - _STEADY_SINCE, 1))
    if len({(first + timedelta(days=day)).astimezone(zone).utcoffset() for day in days}) > 1:
        return None
    offset = f"{first.astimezone(zone):%z}"
    return f"{offset[:3]}:{offset[3:]}"


def _require_current_rules(cursor: Any, zone: str, start: date, end: date) -> None:
    """Missing tables convert to NULL, and old ones put some midnight at the wrong instant."""
    checks, arguments = [], []
    for number in range(max((end - start).days, 0) + 1):
        instant = start_of_day(start + timedelta(days=number), zone)
        checks.append("CONVERT_TZ(%s, '+00:00', %s) = %s")
        # The driver writes a datetime without its offset.
        arguments += [instant, zone, instant.astimezone(ZoneInfo(zone))]
    cursor.execute(f"SELECT {' AND '.join(checks)}", arguments)
    (agrees,) = cursor.fetchone()
    if not agrees:
        fault = "does not know" if agrees is None else "has out-of-date rules for"
        raise QueryFailed(
            f"The database {fault} the zone {zone}, so days would be cut at the wrong hour. "
            f"{_LOAD_TABLES}, or run the review in UTC."
        )


def _refuse_unknown_zones(cursor: Any, query: exp.Expr, request: QueryRequest) -> None:
    """CONVERT_TZ gives NULL for a zone it does not know, and a filter then drops every row."""
    params = {f"_{name}": value for name, value in request.values.items() if name != "timezone"}
    for call in query.find_all(exp.ConvertTimezone):
        for argument in filter(None, (call.args.get("source_tz"), call.args.get("target_tz"))):
            zone = argument.name if argument.is_string else params.get(argument.name)
            if zone is None:
                continue
            cursor.execute("SELECT CONVERT_TZ('2020-01-01', '+00:00', %s)", (zone,))
            if cursor.fetchone()[0] is None:
                raise QueryFailed(
                    f"The SQL gives CONVERT_TZ the zone '{zone}', which the database does not "
                    f"know. Write '+00:00' for UTC and :timezone for the review's zone."
                )


def _refuse_utc_bounds_on_timestamps(cursor: Any, query: exp.Expr) -> None:
    """A TIMESTAMP is compared in the session's zone, and no literal can say that it is UTC."""
    for column in _compared_with_utc_bounds(query):
        select = column.parent_select or query
        for table in select.find_all(exp.Table):
            if column.table not in ("", table.alias_or_name):
                continue
            cursor.execute(_COLUMN_TYPE, (table.db, table.name, column.name))
            if table.parent_select is select and any(row[0] for row in cursor.fetchall()):
                raise QueryRefused(
                    f"The SQL compares the TIMESTAMP column `{column.name}` with a UTC bound, "
                    "but the database reads it in the review's zone. Use :start and :end."
                )


def _compared_with_utc_bounds(query: exp.Expr) -> Iterator[exp.Column]:
    for bound in query.find_all(exp.Column):
        if bound.name in _UTC_BOUNDS and (comparison := bound.find_ancestor(exp.Predicate)):
            for side in comparison.iter_expressions():
                if isinstance(side, exp.Column) and side.name not in _UTC_BOUNDS:
                    yield side

"""Days are cut in the review's zone, here across the night that Berlin's clocks go forward."""

from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, date, datetime, timedelta

import pytest

from impact_review.queries.daily_rows import loaded_until
from impact_review.queries.errors import QueryFailed, QueryRefused
from impact_review.queries.run import Bindings, run_query

SATURDAY, SUNDAY, MONDAY = date(2026, 3, 28), date(2026, 3, 29), date(2026, 3, 30)
# In Berlin: late on Friday, early and late on Saturday, late on Sunday, early on Monday.
INSTANTS = ["27 22:30", "27 23:30", "28 22:30", "29 21:30", "29 22:30"]
BY_DAY = "SELECT CAST(zoned AS date) FROM events WHERE zoned >= :start AND zoned < :end ORDER BY 1"


def read(warehouse, sql, zone="Europe/Berlin"):
    bindings = Bindings(SATURDAY, MONDAY, zone, {"theirs": "Asia/Dubai"})
    return run_query(warehouse.source, sql, bindings, timeout=timedelta(minutes=1))


def days(warehouse, sql, zone="Europe/Berlin"):
    return [day for (day,) in read(warehouse, sql, zone).rows]


@pytest.fixture(params=["postgres", "mariadb", "duckdb"])
def events(request):
    warehouse = request.getfixturevalue(request.param)
    mysql = request.param == "mariadb"
    zoned, plain = ("timestamp", "datetime") if mysql else ("timestamptz", "timestamp")
    warehouse.execute(f"CREATE TABLE events (zoned {zoned}, in_utc {plain})")
    values = ", ".join(
        f"('2026-03-{at}:00{'' if mysql else '+00'}', '2026-03-{at}:00')" for at in INSTANTS
    )
    in_utc = "SET STATEMENT time_zone = '+00:00' FOR " if mysql else ""
    warehouse.execute(f"{in_utc}INSERT INTO events VALUES {values}")
    return warehouse


on_mariadb = pytest.mark.parametrize("events", ["mariadb"], indirect=True)


def test_reviews_in_different_zones_each_get_their_own_days(events):
    with ThreadPoolExecutor() as pool:
        zones = ["Europe/Berlin", "UTC", "Asia/Kolkata"] * 2
        found = list(pool.map(lambda zone: days(events, BY_DAY, zone), zones))
    berlin, utc = [SATURDAY, SATURDAY, SUNDAY], [SATURDAY, SUNDAY, SUNDAY]
    assert found == [berlin, utc, [SATURDAY, SATURDAY, SUNDAY]] * 2


def test_a_column_kept_in_utc_is_cut_at_the_same_instants(events):
    mysql = events.source.dialect == "mysql"
    local = "CONVERT_TZ(in_utc, '+00:00', :timezone)" if mysql else "in_utc AT TIME ZONE 'UTC'"
    sql = f"""SELECT CAST({local} AS date) FROM events
              WHERE in_utc >= :start_utc AND in_utc < :end_utc ORDER BY 1"""
    assert days(events, sql) == [SATURDAY, SATURDAY, SUNDAY]
    assert days(events, sql, "Asia/Tokyo") == [SATURDAY, SATURDAY, SUNDAY]


@pytest.mark.parametrize("column", ["zoned", "in_utc"])
def test_freshness_is_the_same_instant_from_either_type(events, column):
    table = read(events, f"SELECT max({column}) FROM events")
    assert loaded_until(table, "Europe/Berlin") == datetime(2026, 3, 29, 22, 30, tzinfo=UTC)


@on_mariadb
@pytest.mark.parametrize(
    ("zone", "fault"), [("America/New_York", "does not know"), ("Europe/London", "out-of-date")]
)
def test_a_zone_that_the_server_would_get_wrong_fails(events, zone, fault):
    with pytest.raises(QueryFailed, match=f"{fault}.*{zone}.*tzinfo"):
        read(events, BY_DAY, zone)


@on_mariadb
@pytest.mark.parametrize("zone", ["'UTC'", ":theirs"])
def test_convert_tz_cannot_drop_rows_unnoticed(events, zone):
    sql = f"SELECT count(*) FROM events WHERE CONVERT_TZ(in_utc, {zone}, :timezone) >= :start"
    with pytest.raises(QueryFailed, match="CONVERT_TZ the zone"):
        read(events, sql)


@on_mariadb
def test_a_utc_bound_against_a_local_timestamp_is_refused(events):
    sql = "SELECT count(*) FROM events e WHERE e.zoned >= :start_utc"
    with pytest.raises(QueryRefused, match="TIMESTAMP column `zoned`"):
        read(events, sql)
    assert read(events, sql, "UTC").rows == [(3,)]

"""Measures against an independent computation. tests/engines runs these on other databases too."""

from datetime import date, datetime, timedelta

import pytest

from impact_review.errors import ImpactReviewError
from impact_review.measurement.raw_tables import Probe
from impact_review.queries.errors import QueryFailed
from impact_review.queries.moments import read_moment
from impact_review.queries.run import Bindings, run_query
from tests.support.figures import Figures, grouped
from tests.support.measures import CASES, FORMS, PARAMS, PROMPT, TABLES, Case, cases_for, timed
from tests.support.raw_events import BERLIN, DAY, END, KINDS, SANTIAGO, START, ZONES, midnight

BINDINGS = Bindings(START, END, BERLIN, PARAMS)
EVERY_CASE = {f"{name}, {zone}": it for zone in ZONES for name, it in cases_for(zone).items()}


def kinds_in(database):
    return [kind for kind in KINDS if (kind, database.dialect) != ("local", "clickhouse")]


def check(database, case):
    if case.has_local_times and "local" not in kinds_in(database):
        with pytest.raises(ImpactReviewError, match="every time in this database is an instant"):
            database.metric(case)
    else:
        database.agrees_on(case)


@pytest.mark.parametrize("name", CASES)
def test_the_figures_are_right(database, name):
    check(database, CASES[name])


@pytest.mark.slow
@pytest.mark.parametrize("name", EVERY_CASE)
def test_they_are_right_in_every_zone_and_kind_of_time(database, name):
    check(database, EVERY_CASE[name])


def test_a_percentile_has_its_rank_where_floats_round_up(database):
    """In floating point, 0.28 * 25 is just over 7."""
    hours = {"from": "SELECT * FROM beats WHERE hour_number < 25", **timed("date")}
    tables = {"beats": hours | {"time": "(SELECT MAX(at_date) FROM beats WHERE hour_number = 5)"}}
    tables["beats"]["where"] = "hour_number >= 0"
    measure = {"percentile": 28, "value": "hour_number + 1", "of": "beats"}
    metric = database.loader(tables).metric_of({"name": "rank", "measure": measure})
    receipt = database.fetch(metric.model_copy(update={"freshness": None}), BERLIN)
    assert receipt.rows == [[START.isoformat(), 7]]


def before(day, hour=0, zone=BERLIN):
    return f"at_epoch_s < {(midnight(day, zone) + timedelta(hours=hour)).timestamp():.0f}"


def whole_until(database, rows, kind="utc", zone=BERLIN, beside="1 = 1"):
    """The first day that is not whole, of a table with a row an hour until `rows` stop."""
    tables = {
        name: {"from": f"SELECT * FROM beats WHERE {kept}", "unit": "hour_number", **timed(kind)}
        for name, kept in (("counted", rows), ("other", beside))
    }
    measure = {"count": "counted", "per": "other"}
    metric = database.loader(tables).metric_of({"name": "beats", "measure": measure})
    sql, source = metric.freshness, database.fetcher.source("warehouse")
    [[day]] = run_query(source, sql, Bindings(START, END, zone), timeout=database.timeout).rows
    day = read_moment(day)
    assert not isinstance(day, datetime), "A timestamp would be taken for the instant itself"
    return day + DAY


FRESHNESS = {
    "still loading": ("1 = 1", "instant", END),
    "loaded to the last midnight": (before(END), "utc", END),
    "loaded to an earlier midnight": (before(END - 2 * DAY), "epoch_ms", END - 2 * DAY),
    "stopped in the last day": (before(END - DAY, hour=12), "utc", END - DAY),
    "stopped for two weeks": (before(END - 14 * DAY, hour=12), "epoch_s", END - 14 * DAY),
    # Its last row is four days before the end, and such a gap is usual.
    "small and quiet": ("hour_number IN (-290, -160, -30, 40, 150, 280)", "utc", END),
    "dates to the last day": (before(END), "date", END),
    "dates that stopped": (before(END - 3 * DAY), "date", END - 3 * DAY),
}


@pytest.mark.parametrize("name", FRESHNESS)
def test_freshness_is_the_last_whole_day(database, name):
    rows, kind, expected = FRESHNESS[name]
    assert whole_until(database, rows, kind) == expected


@pytest.mark.parametrize("rows", ["1 = 0", before(START - 21 * DAY)], ids=["empty", "long ago"])
def test_a_table_with_no_recent_rows_has_no_whole_day(database, rows):
    assert whole_until(database, rows) <= START


def test_a_measure_is_as_fresh_as_its_latest_table(database):
    stopped = before(date(2026, 4, 5), hour=12, zone=SANTIAGO)
    assert whole_until(database, "1 = 1", zone=SANTIAGO, beside=stopped) == date(2026, 4, 5)


@pytest.mark.slow
@pytest.mark.parametrize("zone", ZONES)
def test_freshness_is_the_same_in_every_kind_of_time(database, zone):
    # `local` and `date` are as Berlin has them.
    for kind in kinds_in(database):
        stopped = before(END - 2 * DAY, zone=BERLIN if kind in ("local", "date") else zone)
        assert whole_until(database, stopped, kind, zone) == END - 2 * DAY, kind


@pytest.mark.parametrize("flag", ["prompt", "PROMPT"])
def test_the_first_exposure_is_that_of_a_unit_that_counts(database, flag):
    metric = database.metric(Case(FORMS["active"], experiment=PROMPT | {"flag": flag}))
    sql, source = metric.compiled.first_exposure, database.fetcher.source("warehouse")
    [[day]] = run_query(source, sql, BINDINGS, timeout=database.timeout).rows
    days = [row.day for row in Figures(TABLES, BERLIN).exposures(flag)]
    assert read_moment(day) == min(days, default=None)


def probe(database, name, **changes):
    table = database.loader({name: TABLES[name] | changes}).tables.named(name)
    return Probe(database.fetcher, table, BINDINGS)


def test_a_probe_knows_the_columns(database):
    events = probe(database, "events")
    assert events.columns[:3] == ("id", "user_id", "event")
    events.try_out(["amount", "millis - 500"])
    with pytest.raises(QueryFailed):
        events.try_out(["amount", "no_such_column"])


def test_a_probe_tells_the_kinds_of_time_apart(database):
    clocks = {"utc", "local", "instant"}
    for kind in kinds_in(database):
        found = probe(database, "events", **timed(kind)).times()
        assert len(found) == 100
        for _, kinds in found:
            assert kind in kinds
            assert set(kinds) <= (clocks if kind in clocks else {kind})


def test_a_probe_finds_names_exactly_as_written(database):
    events = probe(database, "events")
    everyone = TABLES | {"events": {**timed("utc")}}
    recent = (row for row in Figures(everyone, BERLIN).rows("events") if START <= row.day < END)
    counts = {name: len(it) for name, it in grouped(recent, lambda it: it.cells["event"]).items()}
    found = events.names_in("event")
    assert found == counts
    assert next(iter(found)) == "visit"
    assert events.values_of("event") == len(counts)
    names = [":odd", "today", "VISIT"]
    assert [events.has("event", name) for name in names] == [True, True, False]


def test_a_probe_finds_a_unit_that_is_listed_twice(database):
    assert probe(database, "users").unit_listed_twice() is None
    twice = "SELECT * FROM users UNION ALL SELECT * FROM users WHERE user_id = 150"
    assert probe(database, "users", **{"from": twice}).unit_listed_twice() == 150

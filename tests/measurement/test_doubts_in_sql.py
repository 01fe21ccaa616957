"""Queries as analysts write them, on every database. Each kind of fault has several spellings."""

import re
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import get_args

import pytest
from ruamel.yaml import YAML

from impact_review import Settings
from impact_review.measurement.compose import Reading
from impact_review.measurement.fetch import Fetcher, Query
from impact_review.review.brief import DoubtCode
from impact_review.review.calendar import Occasion, instant
from impact_review.review.seal import SealedPlan
from impact_review.review_files.load import ReviewLoader
from tests.support.plans import LAUNCH, day

BY_SHOP = "SELECT day, shop AS segment, sum(n) AS value FROM sales GROUP BY day, shop"
ON_THE_CALENDAR = "FROM calendar c LEFT JOIN sales s ON s.day = c.day GROUP BY c.day"
ZERO_FILLED = f"SELECT c.day, coalesce(sum(n), 0) AS value {ON_THE_CALENDAR}"
HOLDOUT = {"variant": "off", "randomized": True, "share": "50%"}
ARMS = "day date, variant varchar(9), numerator integer, denominator integer"


def only_on(*engines):
    return pytest.mark.parametrize("shop", engines, indirect=True)


def codes(result):
    return [each.code for each in result.doubts]


def assert_refused(shop, sql, code, naming, **metric):
    assert naming in shop.refusal(sql, **metric), sql
    result = shop.read(sql, on=30, **metric)
    assert (code in codes(result), result.verdict, result.change) == (True, "no_data", None), sql


def test_late_days_in_disguise_confirm_nothing(shop):
    shop.warehouse.execute(f"DELETE FROM sales WHERE day >= '{day(6)}'")
    visits = {"kind": "share", "expect": {"fall": "5pp"}}
    for sql, metric, figure in [
        (ZERO_FILLED, {}, 550 / 7),
        (ZERO_FILLED, {"kind": "level"}, 550 / 7),
        (f"SELECT c.day, 50 * count(n) AS value {ON_THE_CALENDAR}", {}, 500 / 7),
        ("SELECT day, sum(n) AS value FROM sales GROUP BY day", {"absent_days": "zero"}, 550 / 7),
        (
            f"SELECT c.day, coalesce(sum(n), 0) AS numerator, 200 AS denominator {ON_THE_CALENDAR}",
            visits,
            550 / 1400,
        ),
    ]:
        result = shop.read(sql, **metric)
        assert result.observed.value == pytest.approx(figure)
        assert (codes(result), result.verdict) == (["zero_tail"], "met_unconfirmed"), sql
        assert "10 to 11 March. Those days are either not loaded or truly" in result.doubts[0].text
    honest = shop.read(ZERO_FILLED, freshness="SELECT max(day) FROM sales")
    assert (honest.observed.value, honest.doubts) == (110, ())


def test_one_shop_that_is_late_confirms_nothing_but_a_renamed_one_is_fine(shop):
    shop.warehouse.execute(f"UPDATE sales SET shop = 'pier' WHERE day >= '{day(3)}' AND took = 240")
    assert shop.read(BY_SHOP).doubts == ()
    shop.warehouse.execute("DELETE FROM sales WHERE shop = 'pier'")
    result = shop.read(BY_SHOP)
    assert (result.verdict, '"west" reads zero' in result.doubts[0].text) == (
        "met_unconfirmed",
        True,
    )


def test_a_freshness_that_cannot_be_true_vouches_for_nothing(shop):
    shop.warehouse.execute(f"DELETE FROM sales WHERE day >= '{day(6)}'")
    shop.table("bookings", "day date", [("2099-01-01",)])
    for freshness in ("SELECT current_timestamp", "SELECT :end", "SELECT max(day) FROM bookings"):
        assert "its `freshness`" in shop.refusal(ZERO_FILLED, freshness=freshness)
        result = shop.read(ZERO_FILLED, freshness=freshness)
        assert (codes(result), result.verdict) == (
            ["false_freshness", "zero_tail"],
            "met_unconfirmed",
        )


@only_on("postgres")
def test_a_freshness_that_is_only_a_guess_is_accepted_but_cannot_vouch_for_zeros(shop):
    guess = {"freshness": "SELECT now() - interval '3 hours'"}
    assert shop.refusal(ZERO_FILLED, **guess) == ""
    shop.warehouse.execute(f"DELETE FROM sales WHERE day >= '{day(6)}'")
    assert codes(shop.read(ZERO_FILLED, **guess)) == ["zero_tail"]


@only_on("sqlite")
def test_check_refuses_zeros_that_reach_today(shop):
    today = datetime.now(UTC).date()
    rows = [(today - timedelta(back), 100 * (back > 2)) for back in range(60)]
    shop.table("recent", "day date, value integer", rows)
    assert "`freshness`" in shop.refusal("SELECT * FROM recent", plan={"launch": None})


def test_rows_that_are_not_days_are_refused(shop):
    week = {
        "sqlite": "date(day, 'weekday 0', '-6 days')",
        "mariadb": "date_sub(day, INTERVAL weekday(day) DAY)",
    }.get(shop.engine, "date_trunc('week', day)")
    month = {
        "sqlite": "date(day, 'start of month')",
        "mariadb": "date_format(day, '%Y-%m-01')",
    }.get(shop.engine, "CAST(date_trunc('month', day) AS date)")
    weekly = f"SELECT {week} AS day, sum(n) AS value FROM sales GROUP BY 1"
    for sql in (
        weekly,
        f"SELECT min(day) AS day, sum(n) AS value FROM sales GROUP BY {week}",
        f"""SELECT c.day, coalesce(w.value, 0) AS value
            FROM calendar c LEFT JOIN ({weekly}) w ON w.day = c.day""",
    ):
        assert_refused(shop, sql, "not_daily", "trailing 7 days")
    shop.warehouse.execute("INSERT INTO sales VALUES ('2025-11-03', 'east', 55, 1)")
    monthly = f"SELECT {month} AS day, sum(n) AS value FROM sales GROUP BY 1"
    assert_refused(shop, monthly, "not_daily", "a month", plan={"history_days": 182})
    running = "SELECT day, sum(sum(n)) OVER (ORDER BY day {}) AS value FROM sales GROUP BY day"
    assert_refused(shop, running.format(""), "not_daily", "running total")
    trailing = shop.read(running.format("ROWS 6 PRECEDING"), kind="level")
    assert (trailing.observed.value, trailing.doubts) == (770, ())


def test_a_total_among_the_segments_is_refused_until_it_is_named(shop):
    union = BY_SHOP + " UNION ALL SELECT day, {}, sum(n) FROM sales GROUP BY day"
    totals = {union.format("'All shops'"): "all shops", union.format("NULL"): "(none)"}
    select = "SELECT day, {} AS segment, sum(n) AS value FROM sales GROUP BY "
    if shop.engine == "mariadb":
        rolled_up = select.format("shop") + "day, shop WITH ROLLUP"
        totals[f"SELECT * FROM ({rolled_up}) t WHERE day IS NOT NULL"] = "(none)"
    elif shop.engine != "sqlite":
        totals[select.format("shop") + "day, ROLLUP (shop)"] = "(none)"
        sets = "GROUPING SETS ((day, shop), (day))"
        totals[select.format("coalesce(shop, 'both')") + sets] = "both"
    for sql, name in totals.items():
        assert_refused(shop, sql, "total_in_segments", "total_segment")
        named = shop.read(sql, total_segment=name)
        assert (named.observed.value, named.doubts) == (110, ())
        assert {each.segment: each.observed for each in named.segments} == {"east": 55, "west": 55}
    assert '"east" or "west"' in shop.refusal(BY_SHOP, total_segment="all")
    assert (shop.refusal(BY_SHOP), shop.read(BY_SHOP).observed.value) == ("", 110)


def test_figures_that_cannot_be_added_are_refused(shop):
    p95 = {
        "postgres": "percentile_cont(0.95) WITHIN GROUP (ORDER BY took)",
        "duckdb": "quantile_cont(took, 0.95)",
    }.get(shop.engine, "max(took)")
    select = "SELECT day, shop AS segment, {} AS value FROM sales GROUP BY day, shop"
    for sql in (
        select.format(p95),
        select.format("round(avg(took))"),
        select.format("sum(took) / count(*)"),
        f"WITH t AS ({select.format(p95)}) SELECT day, segment, value FROM t",
        """SELECT day, shop AS segment, p95 AS value
           FROM (SELECT day, shop, took AS p95 FROM sales) t""",
    ):
        assert_refused(shop, sql, "cannot_be_added", "total_segment", kind="level")
    overall = select.format(p95) + " UNION ALL SELECT day, 'all', 230 FROM calendar"
    assert shop.read(overall, kind="level", total_segment="all").observed.value == 230
    revenue = shop.read(select.format("sum(n) / 10.0"), kind="level")
    assert (revenue.observed.value, revenue.doubts) == (11, ())


def test_a_limit_on_the_result_is_refused(shop):
    ordered = f"{BY_SHOP} ORDER BY segment, day"
    ends = ["LIMIT 150", "LIMIT :most", "LIMIT 150 OFFSET 1"]
    for end in ends + ["FETCH FIRST 150 ROWS ONLY"] * (shop.engine != "sqlite"):
        params = {"params": {"most": 150}}
        assert_refused(shop, f"{ordered} {end}", "rows_cut_short", "LIMIT", plan=params)
    assert codes(shop.read(f"SELECT * FROM ({ordered} LIMIT 150) t", on=30))[0] == "rows_cut_short"
    top = """SELECT day, sum(n) AS value FROM sales
        JOIN (SELECT DISTINCT shop FROM sales LIMIT 5) t USING (shop) GROUP BY day"""
    assert (shop.refusal(top), shop.read(top).doubts) == ("", ())
    # A review that was pinned with one loses nothing until the limit is reached.
    assert shop.read(f"{ordered} LIMIT 9000").doubts == ()


def test_a_stray_variant_is_named(shop):
    arms = [("on", 100, 500), ("off", 100, 500), ("saw_both", 20, 20)]
    shop.table("arms", ARMS, [(day(n), *arm) for n in range(1, 31) for arm in arms])
    metric = {"kind": "share", "expect": {"rise": "1pp"}, "on": 30}
    for label in ("saw_both", "", "unknown"):
        sql = f"""SELECT day, replace(variant, 'saw_both', '{label}') AS variant, numerator,
            denominator FROM arms"""
        stray = shop.read(sql, control=HOLDOUT, **metric)
        assert (stray.verdict, f'"{label}"' in stray.doubts[0].text) == ("no_data", True)
        assert "control.treated" in stray.doubts[0].fix
        named = shop.read(sql, control=HOLDOUT | {"treated": "on"}, **metric)
        assert (named.observed.value, named.reference, named.doubts) == (0.2, 0.2, ())
    markets = """SELECT day, shop AS variant, n AS value FROM sales
        UNION ALL SELECT day, 'all', 110 FROM calendar"""
    assert_refused(shop, markets, "unknown_variant", "control.treated", control={"variant": "west"})
    assert shop.read(markets, control={"variant": "west", "treated": "east"}).observed.value == 55


def test_a_split_that_moves_gets_no_verdict_until_it_is_declared(shop):
    rows = []
    for n in range(1, 31):
        on, percent = (200, 1000, 1800)[(n - 1) // 10], 10 + n // 2
        rows += [
            (day(n), name, units * percent // 100, units)
            for name, units in (("on", on), ("off", 2000 - on))
        ]
    shop.table("arms", ARMS, rows)
    metric = {"kind": "share", "expect": {"rise": "2pp"}, "on": 30}
    for where in ("", f"WHERE day > '{day(10)}'", f"WHERE day <= '{day(20)}' OR variant = 'on'"):
        sql = f"SELECT * FROM arms {where}"
        fixed = shop.read(sql, control=HOLDOUT, **metric)
        assert (fixed.verdict, "share: varies" in fixed.doubts[-1].fix) == ("no_data", True)
        varies = shop.read(sql, control=HOLDOUT | {"share": "varies"}, **metric)
        assert (varies.change.estimate, varies.moved, varies.verdict) == (0, "unclear", "missed")


@only_on("postgres", "duckdb")
def test_a_day_cut_in_another_zone_keeps_its_date(shop):
    shop.warehouse.execute(f"UPDATE sales SET n = 405 WHERE day = '{day(1)}'")
    for cut, review in [
        ("UTC", "America/Denver"),
        ("Asia/Tokyo", "UTC"),
        ("Europe/Berlin", "America/Denver"),
    ]:
        sql = f"""SELECT CAST(day AS timestamp) AT TIME ZONE '{cut}' AS day, sum(n) AS value
            FROM sales GROUP BY 1"""
        result = shop.read(sql, plan={"timezone": review})
        assert (result.baseline.value, result.observed.value) == (110, 210)


def test_an_optional_filter_runs(shop):
    sql = """SELECT day, sum(n) AS value FROM sales
        WHERE (:shop IS NULL OR shop = :shop) AND :note <> 'x' AND :least IS NOT NULL
        GROUP BY day"""
    params = {"shop": "east", "note": "it's \\'; --", "least": 3}
    assert shop.read(sql, plan={"params": params}).observed.value == 55


@only_on("postgres")
@pytest.mark.parametrize(
    ("value", "cast"),
    [("CAST(sum(n) AS money)", "AS numeric"), ("sum(n) * interval '1 s'", "extract(epoch")],
)
def test_a_drivers_own_number_type_has_its_cast_named(shop, value, cast):
    assert cast in shop.refusal(f"SELECT day, {value} AS value FROM sales GROUP BY day")


@only_on("duckdb")
def test_pivot_runs_in_a_subquery_and_at_the_top(shop):
    since = "(SELECT day, shop, n FROM sales WHERE day >= :start AND day < :end)"
    for sql in (
        f"SELECT day, east AS value FROM (PIVOT {since} ON shop USING sum(n))",
        f"""WITH s AS (SELECT day, 'value' AS name, n FROM {since} WHERE shop = 'east')
            PIVOT s ON name IN ('value') USING sum(n)""",
        f"PIVOT {since} ON replace(shop, 'east', 'value') USING sum(n) GROUP BY day",
        "UNPIVOT (SELECT day, 50 AS a, 5 AS b FROM calendar) ON a, b INTO NAME segment VALUE value",
    ):
        assert (shop.refusal(sql), shop.read(sql).observed.value) == ("", 55)


@only_on("mariadb")
def test_a_session_variable_is_left_alone(shop):
    sql = "SELECT day, @sum := @sum + 0 AS value FROM calendar, (SELECT @sum := 7) i"
    assert shop.read(sql, kind="level").observed.value == 7
    assert "not written as :name" in shop.refusal(f"{BY_SHOP} HAVING day >= @start")


def test_a_variant_is_read_as_meant_whatever_its_type(shop):
    kinds = {"mariadb": ["bit(1)", "boolean"], "sqlite": ["real"]}.get(shop.engine, ["float"])
    for at, kind in enumerate([*kinds, "decimal(3, 1)"]):
        rows = [(day(n), on, on, 100 + 50 * on, 500) for n in range(1, 8) for on in (0, 1)]
        columns = (
            f"day date, variant {kind}, segment {kind}, numerator integer, denominator integer"
        )
        shop.table(f"flags{at}", columns, rows)
        for variant in ("0", "false", "0.0"):
            sql = f"SELECT day, variant, numerator, denominator FROM flags{at}"
            metric = {"kind": "share", "expect": {"rise": "5pp"}}
            result = shop.read(sql, control=HOLDOUT | {"variant": variant}, **metric)
            assert (result.reference, result.observed.value) == (0.2, 0.3)
    if shop.engine == "mariadb":
        segments = shop.read("SELECT * FROM flags0", **metric).segments
        assert [each.segment for each in segments] == ["0", "1"]


GUIDE = (Path(__file__).parents[2] / "docs/guides/query-traps.md").read_text()
TRAPS = re.findall(r"\(`(\w+)`\)\n.*?```yaml\n(.*?)```.*?```yaml\n(.*?)```", GUIDE, re.DOTALL)


def doubts_of_a_measure(shop, metric):
    """As for a pinned review, since `preview` would refuse an event that is not there."""
    Path("tables.yaml").write_text("sales: {time: day, time_is: date, event: shop}")
    loader = ReviewLoader(Settings(sources=shop.sources))
    measured = loader.metric_of({"name": "it", "expect": {"to": "5"}} | metric)
    plan = shop.plan("SELECT 1").model_copy(update={"metrics": (measured,)})
    occasion = Occasion.checkpoint(plan, instant(LAUNCH, plan.zone), 7)
    fetcher = Fetcher(shop.sources, Settings().query_timeout)
    receipt = fetcher.fetch(Query.on(occasion, plan, measured))
    (evidence,) = Reading(SealedPlan.of(plan), occasion, [receipt]).evidence
    return codes(evidence.result)


@only_on("postgres")
@pytest.mark.parametrize(("code", "trap", "fixed"), TRAPS, ids=[each[0] for each in TRAPS])
def test_each_trap_in_the_guide_is_doubted_and_its_fix_is_not(shop, code, trap, fixed):
    arms = [
        (day(n), *arm)
        for n in range(1, 31)
        for arm in (("on", 100, 500), ("off", 100, 500), ("saw_both", 20, 20))
    ]
    shop.table("exposures", ARMS, arms)
    ramp = [
        (day(n), *arm)
        for n in range(1, 31)
        for arm in (("on", n, 30 * n), ("off", 31 - n, 930 - 30 * n))
    ]
    shop.table("rollout", ARMS, ramp)
    users = [(day(1), ("on", "off")[user % 2], user % 3 // 2) for user in range(60)]
    shop.table("users", "entered_on date, variant varchar(9), active integer", users)
    shop.warehouse.execute(f"DELETE FROM sales WHERE day >= '{day(29)}'")

    def doubts(text):
        metric = YAML(typ="base").load(text)
        if "measure" in metric:
            return doubts_of_a_measure(shop, metric)
        return codes(shop.read(on=30, expect={"rise": "10% relative"}, **metric))

    assert (code in doubts(trap), doubts(fixed)) == (True, [])


def test_the_guide_shows_every_doubt():
    assert {each[0] for each in TRAPS} == set(get_args(DoubtCode))

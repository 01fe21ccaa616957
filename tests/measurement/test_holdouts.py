"""Randomized tests: enrolment that ends, units that recur, and several arms."""

import random
from itertools import accumulate

import pytest

from impact_review import ImpactReviewError
from impact_review.measurement.check import check_plan
from impact_review.measurement.compose import Reading
from impact_review.measurement.fetch import Fetcher
from impact_review.measurement.preview import read_unpinned
from impact_review.review import events
from impact_review.review.seal import SealedPlan
from impact_review.settings import Settings
from tests.support import watch
from tests.support.plans import LAUNCH, a_plan, day, write_table
from tests.support.reading import COLUMNS, MONTH, caveats, read

HALF = {"variant": "off", "randomized": True, "share": "50%"}
GOAL = {"control": HALF, "expect": {"rise": "2pp"}}
SOURCES = {"warehouse": "sqlite:///rows.db"}


def entering(numbers=MONTH, rate=lambda n, arm: 0.2, arms=("on", "off"), weights=lambda n: None):
    """About 1,000 new units a day, split at random."""
    chance, rows = random.Random(1), []
    for n in numbers:
        drawn = chance.choices(arms, weights(n), k=chance.randint(900, 1100))
        for arm in (each for each in arms if each in drawn):
            rows.append((day(n), round(drawn.count(arm) * rate(n, arm)), drawn.count(arm), arm))
    return rows


def cut_off(n, arm):
    """Loading stopped after day 30, and a unit converts on any of its first 15 days."""
    return 0.2 * min(31 - n, 15) / 15


def brief_of(rows, on=30, **metric):
    return read("share", rows, GOAL | metric, on=on, extra=["variant"], history_days=28)


def doubts(rows, on=30, **metric):
    return [each.code for each in brief_of(rows, on, **metric).metrics[0].doubts]


def plan_of(sql="SELECT * FROM rows", launch=LAUNCH, **metric):
    metrics = [{"name": "it", "kind": "share", "sql": sql} | GOAL | metric]
    return a_plan(metrics=metrics, launch=launch, history_days=28)


def reading_of(plan, on, method=None):
    found = read_unpinned(plan, on, None, SOURCES, Settings())
    if method:
        found = Reading(SealedPlan.of(found.sealed.plan, method), found.occasion, found.receipts)
    return found.evidence[0]


def refusal(plan, **options):
    try:
        check_plan(plan, Fetcher(SOURCES, Settings().query_timeout), dry_run=True, **options)
    except ImpactReviewError as error:
        return str(error)
    return ""


@pytest.mark.parametrize(
    ("on", "metric"),
    [
        (45, {"matures_after": 14}),
        (60, {"matures_after": 14}),
        (45, {"matures_after": 14, "absent_days": "zero"}),
        (45, {"absent_days": "zero"}),
        (45, {"freshness": f"SELECT '{day(50)}'"}),
    ],
)
def test_a_test_that_has_stopped_enrolling_is_read_on_all_its_days(on, metric):
    rows = entering(rate=lambda n, arm: 0.3 if arm == "on" else 0.2)
    brief = brief_of(rows, on, **metric)
    result, treated = brief.metrics[0], sum(row[2] for row in rows if row[3] == "on")
    assert (result.observed.days, result.observed.denominator) == (30, treated)
    assert (result.verdict, list(caveats(brief))) == ("met", ["immature"])
    assert "nobody has entered the test since 3 April" in caveats(brief)["immature"]
    assert not reading_of(plan_of(**metric), on).is_late


def test_waiting_cannot_help_once_every_unit_has_matured():
    rows = entering(rate=lambda n, arm: 0.22 if arm == "on" else 0.2)
    assert brief_of(rows, 45, matures_after=14).metrics[0].waiting.width == 1


def test_an_older_method_reads_such_a_test_as_it_did():
    write_table("rows.db", "rows", [*COLUMNS["share"], "variant"], entering())
    assert reading_of(plan_of(matures_after=14), 45, "donors-1").result.observed.days == 30 - 14


@pytest.mark.parametrize(
    ("rows", "metric", "used"),
    [
        (entering(rate=cut_off), {"matures_after": 14}, 30 - 14),
        (entering(range(-60, 31)), {"matures_after": 14}, 30 - 14),
        (entering(), {"matures_after": 14, "freshness": f"SELECT '{day(41)}'"}, 41 - 14),
        (entering(), {}, 30),
    ],
    ids=["follow-up cut short", "rows from before the test", "freshness", "no way to tell"],
)
def test_a_table_that_stopped_loading_is_not_taken_for_the_end_of_enrolment(rows, metric, used):
    brief = brief_of(rows, 45, **metric)
    assert brief.metrics[0].observed.days == used
    assert caveats(brief).keys() & {"missing_days", "stale"}
    assert reading_of(plan_of(**metric), 45).is_late


def test_late_harm_in_one_arm_is_not_taken_for_missing_follow_up():
    rows = entering(rate=lambda n, arm: 0.02 if arm == "on" and n > 23 else 0.2)
    assert brief_of(rows, 45, matures_after=14).metrics[0].observed.days == 30


@pytest.mark.parametrize(("stops_loading", "news"), [(False, []), (True, [events.Unseen])])
async def test_the_watch_tells_the_end_of_enrolment_from_a_stopped_table(
    driver, stops_loading, news
):
    rows = entering(range(1, 11), lambda n, arm: 0.05 * min(11 - n, 4) if stops_loading else 0.2)
    write_table(driver.warehouse, "test", [*COLUMNS["share"], "variant"], rows)
    guardrail = {"name": "test", "kind": "share", "sql": watch.SQL.format("test"), "control": HALF}
    guardrail |= {"matures_after": 3, "guardrail": {"falls_at_most": "5pp"}}
    await watch.start(driver, guardrail, checkpoints=[16], history_days=28)
    review = await watch.through(driver, 16)
    assert [type(each) for each in review.all(events.GuardrailNews)] == news
    assert bool(review.all(events.Postponed)) == stops_loading


def same_units(on, off):
    chance = random.Random(2)
    sizes = zip(MONTH, on, off, strict=True)
    arms = ((n, arm) for n, *each in sizes for arm in zip(each, ("on", "off"), strict=True))
    return [
        (day(n), round(size * chance.uniform(0.19, 0.21)), size, name) for n, (size, name) in arms
    ]


def so_far(arm):
    return accumulate(row[2] for row in entering() if row[3] == arm)


@pytest.mark.parametrize("on", [7, 30])
@pytest.mark.parametrize(
    "rows",
    [same_units([5062] * 30, [4938] * 30), same_units(so_far("on"), so_far("off"))],
    ids=["never changes", "only grows"],
)
def test_units_that_are_counted_every_day_are_refused(rows, on):
    result = brief_of(rows, on).metrics[0]
    assert ([each.code for each in result.doubts], result.verdict) == (["units_recur"], "no_data")
    assert "Count each unit once" in refusal(plan_of())
    assert refusal(plan_of(), method="donors-1") == ""
    assert refusal(plan_of(control=HALF | {"counted_once": True})) == ""


def test_a_daily_quota_is_not_refused():
    brief = brief_of(same_units([500] * 30, [500] * 30))
    assert (brief.metrics[0].doubts, refusal(plan_of())) == ((), "")
    assert "exactly 500 cases every day" in caveats(brief)["units_recur"]
    chance = random.Random(3)
    on = [sum(chance.choices((0, 1), k=1000)) for _ in MONTH]
    assert caveats(brief_of(same_units(on, [1000 - each for each in on]))) == {}


def test_enrolment_that_only_speeds_up_is_not_refused():
    chance, totals = random.Random(3), [round(100 * 1.5**n) for n in range(7)]
    on = [sum(chance.choices((0, 1), k=each)) for each in totals]
    off = [total - each for total, each in zip(totals, on, strict=True)]
    assert doubts(same_units(on + [0] * 23, off + [0] * 23), on=7) == []


SELECT = "SELECT c.day, e.variant, 0 AS numerator, {} AS denominator FROM"
BY_DAY = "GROUP BY 1, 2"
SIZES = "(SELECT variant, count(*) AS n FROM exposures GROUP BY variant) e"


@pytest.mark.parametrize(
    ("denominator", "tables", "refused"),
    [
        ("count(*)", "calendar c CROSS JOIN exposures e", True),
        ("count(DISTINCT e.id)", "exposures e JOIN calendar c ON c.day >= e.at", True),
        ("count(*)", "calendar c, exposures e WHERE e.at <= c.day AND c.day >= :start", True),
        ("max(e.n)", f"calendar c CROSS JOIN {SIZES}", True),
        ("count(*)", "calendar c JOIN exposures e ON e.at = c.day", False),
        ("count(*)", "calendar c JOIN exposures e USING (id)", False),
        ("count(*)", "calendar c JOIN exposures e ON e.at >= c.day AND e.at < c.day + 1", False),
        ("count(x.id)", f"calendar c, {SIZES} LEFT JOIN exposures x ON x.at = c.day", False),
    ],
)
def test_before_any_unit_enters_the_sql_shows_that_they_will_recur(denominator, tables, refused):
    write_table("rows.db", "calendar", ["day", "id"], [])
    write_table("rows.db", "exposures", ["id", "at", "variant"], [])
    said = refusal(plan_of(f"{SELECT.format(denominator)} {tables} {BY_DAY}", launch=None))
    assert ("Count each unit once" in said, bool(said)) == (refused, refused)


THREE = ("b", "c", "off")


@pytest.mark.parametrize(
    ("share", "weights", "found"),
    [
        ("33%", lambda n: (1, 1, 1), []),
        ("50%", lambda n: (1, 4, 5), []),
        ("33%", lambda n: (9, 11, 10), ["split_mismatch"]),
        ("50%", lambda n: (1, 1, 2) if n < 15 else (0, 2, 2), ["split_varies"]),
        ("33%", lambda n: (1, 0, 1), ["unknown_variant"]),
    ],
    ids=["equal", "unequal on purpose", "unequal", "one is stopped", "one has no rows"],
)
def test_the_split_is_checked_across_all_the_arms(share, weights, found):
    control = HALF | {"share": share, "treated": ["B", "C"]}
    assert doubts(entering(arms=THREE, weights=weights), control=control) == found
    if found != ["unknown_variant"]:
        assert reading_of(plan_of(control=control), 30, "donors-1").doubts == ()


def test_a_third_may_be_written_as_33_percent_however_large_the_test():
    rows = [(day(n), 20_000, 100_000 + n % 2, arm) for n in MONTH for arm in THREE]
    assert doubts(rows, control=HALF | {"share": "33%", "treated": ["b", "c"]}) == []

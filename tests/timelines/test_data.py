"""What happens to a review when its data is late, restated or overlapped."""

import asyncio

from impact_review.review import events
from tests.support.plans import INVITES, TICKETS, day, run_sql


def texts(brief, code):
    return [each.text for each in brief.caveats if each.code == code]


async def test_a_view_redefined_midway_is_reported_from_what_to_what(driver):
    run_sql(driver.warehouse, "CREATE VIEW funnel AS SELECT * FROM invites")
    await driver.start(on=day(0), watch=False, metrics=[INVITES | {"sql": "SELECT * FROM funnel"}])
    await driver.until(lambda review: review.briefs)
    run_sql(driver.warehouse, "DROP VIEW funnel")
    run_sql(
        driver.warehouse,
        "CREATE VIEW funnel AS SELECT day, numerator, 800 AS denominator FROM invites",
    )
    await driver.until_asked()
    week, month = driver.briefs
    assert driver.review.frozen[0].baselines == {"invites": 0.2}
    assert texts(week, "baseline_restated") == []
    assert (
        "20.0% when first read and the same query now gives 25.0%"
        in texts(month, "baseline_restated")[0]
    )
    assert month.metrics[0].reference == 0.25


async def test_late_data_is_waited_for(driver):
    run_sql(driver.warehouse, "DELETE FROM tickets WHERE day > '2026-03-09'")
    await driver.start(on=day(0), watch=False, checkpoints=[7])
    review = await driver.until(lambda review: review.all(events.Postponed))
    assert review.last(events.Postponed).why == "Tickets has data only up to 9 March."
    run_sql(driver.warehouse, "INSERT INTO tickets VALUES ('2026-03-10', 40), ('2026-03-11', 40)")
    await driver.until_asked()
    assert (driver.briefs[0].metrics[1].observed.days, driver.briefs[0].caveats) == (7, ())


async def test_data_that_never_comes_is_reported_as_a_gap_after_the_wait(driver):
    run_sql(driver.warehouse, "DELETE FROM tickets WHERE day > '2026-03-09'")
    await driver.start(on=day(0), watch=False, checkpoints=[7], wait_for_data="6h")
    review = await driver.until_asked()
    assert review.all(events.Postponed)
    observed = driver.briefs[0].metrics[1].observed
    assert (observed.days, observed.value) == (5, 40)
    assert "10 to 11 March" in texts(driver.briefs[0], "missing_days")[0]


async def test_other_launches_and_logged_changes_are_named_if_they_fall_in_the_window(driver):
    await driver.reviews.change("Prices raised", day(3))
    await driver.reviews.change("An outage", day(31))
    other = driver.plan(id=f"{driver.id}-other", title="Dark mode", launch=day(10))
    await driver.reviews.start(other)
    await driver.reviews.start(other.model_copy(update={"title": "A trial"}), rehearse=0.01)
    await driver.start()
    await driver.until_asked()
    week, month = (texts(brief, "overlap")[0] for brief in driver.briefs)
    assert 'hold "Prices raised" on 7 March, and' in week
    assert 'hold "Prices raised" on 7 March and the launch of "Dark mode" on 14 March, and' in month
    assert "days after launch" in texts(driver.briefs[0], "pinned_late")[0]


async def test_a_pilot_gets_its_own_brief_and_the_baseline_comes_before_it(driver):
    pilot = {"start": day(1), "end": day(7)}
    await driver.start(launch=None, pilot=pilot, metrics=[INVITES, TICKETS])
    await driver.until(lambda review: review.briefs)
    (brief,) = driver.briefs
    assert (brief.occasion, brief.decision_needed, brief.metrics[0].observed.value) == (
        "pilot",
        False,
        0.3,
    )
    await driver.reviews.launch(driver.id, day(15))
    await driver.until_asked()
    result = driver.briefs[-1].metrics[0]
    assert (result.baseline.end, result.baseline.value, result.observed.value) == (
        day(1),
        0.2,
        0.22,
    )


async def test_a_brief_written_to_a_file_has_its_charts_beside_it(driver):
    driver.configure(charts=True)
    await driver.start(checkpoints=[7])
    await driver.until_asked()
    folder = driver.settings.home / "briefs" / driver.id
    page = await asyncio.to_thread((folder / "day-7.md").read_text)
    for name in ("day-7-chart-1.png", "day-7-chart-2.png"):
        assert f"]({name})" in page
        assert (folder / name).read_bytes().startswith(b"\x89PNG")


async def test_a_baseline_that_is_still_loading_is_not_frozen(driver):
    run_sql(driver.warehouse, "DELETE FROM tickets WHERE day > '2026-03-02'")
    await driver.start(wait_for_data=0)
    assert (await driver.until_asked()).frozen[0].baselines == {"invites": 0.2}

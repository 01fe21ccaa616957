"""A review's life, from its pin to its decision."""

from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from ruamel.yaml import YAML

from impact_review import ImpactReviewError, load_review
from impact_review.review import events
from tests.support.plans import INVITES, OUTSIDER, OWNER, REVIEWER, plan_fields, run_sql

DAY_30_SHARE = (7 * 300 + 23 * 220) / 30_000


async def test_a_rehearsal_runs_from_pin_to_decision(driver):
    await driver.start(rehearse=0.3, watch=False)
    await driver.until(lambda review: review.briefs)
    assert (await driver.reviews.early_read(driver.id, "Promising.")).status == "recorded"
    await driver.until_asked()
    week, month = driver.briefs
    assert [week.metrics[0].observed.value, month.metrics[0].observed.value] == [0.3, DAY_30_SHARE]
    assert month.since_last.changes[0] == "Invites went from 30.0% to 23.9%."
    assert [each.text for each in month.early_reads] == ["Promising."]
    assert (week.decision_needed, month.decision_needed, month.rehearsal) == (False, True, True)
    assert "23.9%" in (driver.settings.home / f"briefs/{driver.id}/day-30.md").read_text()

    await driver.reviews.decide(driver.id, "iterate", "Explain roles.", consulted=["Support"])
    result = await driver.result()
    assert result["status"] == "decided"
    assert result["decision"].items() >= {"by": OWNER, "consulted": ["Support"]}.items()


@pytest.mark.parametrize("spoil", [Path.unlink, lambda path: path.write_text("SELECT 1")])
async def test_the_sql_file_stops_mattering_at_start(driver, spoil):
    Path("invites.sql").write_text(INVITES["sql"])
    metric = {key: value for key, value in INVITES.items() if key != "sql"}
    fields = plan_fields(id=driver.id, metrics=[metric | {"query": "invites.sql"}])
    YAML().dump(fields, Path("review.yaml"))
    await driver.reviews.start(load_review("review.yaml"))
    spoil(Path("invites.sql"))
    await driver.until_asked()
    assert driver.briefs[-1].metrics[0].observed.value == DAY_30_SHARE


async def test_day_30_needs_no_early_read_and_then_only_a_person_closes_the_review(driver):
    await driver.start()
    await driver.until_asked()
    assert driver.briefs[-1].early_reads == ()
    driver.now += timedelta(days=400)
    await driver.settle()
    await driver.reviews.note(driver.id, "keep")
    assert (await driver.reviews.status(driver.id))["status"] == "awaiting_decision"
    assert not driver.run.step.finished

    await driver.reviews.cancel(driver.id, "The feature was dropped.")
    assert (await driver.result())["status"] == "cancelled"


async def test_it_waits_for_the_launch_and_the_first_launch_stands(driver):
    await driver.start(launch=None)
    assert (await driver.reviews.status(driver.id))["next_due"] is None
    assert driver.review.status(datetime.now(UTC)) == "pinned"
    assert (await driver.reviews.launch(driver.id, "5 March 2026", by="deploy")).changed
    await driver.until_asked()
    await driver.reviews.decide(driver.id, "keep", "Good enough.")
    await driver.result()
    again = await driver.reviews.launch(driver.id, by="deploy")
    assert (again.status, again.changed) == ("recorded", False)
    assert driver.review.launch == datetime(2026, 3, 5, tzinfo=UTC)


async def test_a_launch_replaces_the_planned_date(driver):
    await driver.start(launch="2036-06-01")
    await driver.reviews.launch(driver.id, "2036-06-05")
    assert (await driver.reviews.status(driver.id))["next_due"] == "2036-06-12T09:00:00+00:00"


async def test_launching_now_is_not_pinning_late(driver):
    await driver.reviews.start(driver.plan(launch=None), launch="now")
    assert driver.review.launch == driver.review.pin.pinned_at


async def test_a_failed_query_costs_its_own_row(driver):
    await driver.start(launch=None)
    run_sql(driver.warehouse, "ALTER TABLE tickets RENAME TO cases")
    await driver.reviews.launch(driver.id, "2026-03-05")
    await driver.until_asked()
    brief = driver.briefs[-1]
    assert [each.verdict for each in brief.metrics] == ["missed", "no_data"]
    assert brief.caveats[0].code == "query_failed"
    assert "no such table: tickets" in brief.caveats[0].text


async def test_a_warehouse_that_is_down_delays_the_brief_and_holds_up_no_command(driver):
    await driver.start(launch=None)
    away = driver.warehouse.rename("elsewhere.db")
    await driver.reviews.launch(driver.id, "2026-03-05")
    await driver.until(lambda review: review.all(events.Postponed))
    assert (await driver.reviews.note(driver.id, "The warehouse is down.")).changed
    assert driver.briefs == []
    away.rename(driver.warehouse)
    await driver.until_asked()
    assert driver.briefs[-1].metrics[0].observed.value == DAY_30_SHARE


async def test_the_same_plan_again_changes_nothing_and_another_is_refused(driver):
    first, again = await driver.start(launch=None), await driver.start(launch=None)
    assert (first.changed, again.changed, again.seal) == (True, False, first.seal)
    with pytest.raises(ImpactReviewError, match="already pinned with a different plan"):
        await driver.start(hypothesis="Something else.")


async def test_before_the_last_brief_only_reconsider_is_accepted(driver):
    await driver.start(launch="2036-03-05")
    early = await driver.reviews.decide(driver.id, "keep", "Looks good.")
    assert early.status == "refused"
    assert "comes on 4 April 2036" in early.message
    assert (await driver.reviews.decide(driver.id, "reconsider", "Wrong idea.")).changed


async def test_a_closed_review_takes_notes_and_tells_a_late_decider_whose_stands(driver):
    await driver.start(launch=None)
    await driver.reviews.decide(driver.id, "reconsider", "Wrong idea.")
    await driver.result()
    assert (await driver.reviews.note(driver.id, "For the record.")).changed
    late = await driver.reviews.decide(driver.id, "keep", "But wait.", by=REVIEWER)
    assert late.status == "refused"
    assert f"{OWNER} decided reconsider" in late.message


async def test_input_that_could_never_be_accepted_is_not_sent(driver):
    with pytest.raises(ImpactReviewError, match="not one of the choices"):
        await driver.reviews.decide(driver.id, "kepp", "Typo.")


@pytest.mark.parametrize("posing", [{"slack_member": OWNER}, {"by": OWNER}])
async def test_a_forms_fields_cannot_say_who_is_acting(driver, posing):
    await driver.start(launch=None)
    fields = {"reason": "Not mine to cancel."}
    with pytest.raises(ImpactReviewError, match="not one of its fields"):
        await driver.reviews.act(driver.id, "cancel", fields | posing, by=OUTSIDER)
    assert (await driver.reviews.act(driver.id, "cancel", fields, by=OUTSIDER)).status == "refused"
    assert (await driver.reviews.act(driver.id, "cancel", fields, by=OWNER)).changed

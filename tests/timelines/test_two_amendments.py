"""Two amendments that were made from the same plan."""

import pytest

from impact_review.client.amending import propose
from impact_review.review.amendments import version_of
from tests.support.plans import HEAD, INVITES, OUTSIDER, OWNER, REVIEWER, TICKETS

LOWER = {"metrics": [INVITES | {"expect": {"from": "20%", "to": "22%"}}, TICKETS]}


@pytest.fixture
async def amend(driver):
    await driver.start(launch=None)

    async def amending(by, base=None, **changes):
        plan = driver.plan(launch=None, **changes)
        return await driver.reviews.amend(plan, "Better.", base=base, by=by)

    return amending


def prepared(driver, **changes):
    return propose(driver.review, driver.plan(launch=None, **changes), driver.settings).fields


@pytest.mark.parametrize(
    ("first", "shown"), [(LOWER, "22%"), ({"escalate_to": OUTSIDER}, OUTSIDER)]
)
async def test_the_second_is_refused_and_shown_the_first(driver, amend, first, shown):
    second = prepared(driver, title="Renamed")
    await amend(OWNER, **first)
    outcome = await driver.reviews.send(driver.id, "amend", reason="Clearer.", **second)
    assert (outcome.status, len(driver.review.versions)) == ("refused", 2)
    assert shown in outcome.message


async def test_the_same_amendment_twice_changes_nothing(driver, amend):
    second = prepared(driver, **LOWER)
    await amend(OWNER, **LOWER)
    outcome = await driver.reviews.send(driver.id, "amend", reason="Again.", **second)
    assert (outcome.status, outcome.changed) == ("recorded", False)


async def test_a_signal_with_no_base_is_accepted_and_says_what_it_undoes(driver, amend):
    second = prepared(driver, title="Renamed") | {"base": None}
    await amend(REVIEWER, **LOWER)
    outcome = await driver.reviews.send(driver.id, "amend", reason="Clearer.", **second)
    assert (outcome.changed, driver.review.plan.title) == (True, "Renamed")
    assert f"undoing a change by {REVIEWER}" in outcome.message


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (LOWER, {"title": "Renamed"}),
        ({"metrics": [INVITES]}, {"title": "Renamed"}),
        ({"reviewers": [REVIEWER, HEAD]}, {"reviewers": [REVIEWER, OUTSIDER]}),
    ],
)
async def test_an_older_copy_of_the_file_is_refused_unless_it_is_meant(
    driver, amend, first, second
):
    await amend(REVIEWER, **first)
    outcome, current = await amend(OWNER, **second), version_of(driver.review.sealed)
    assert outcome.status == "refused"
    assert f"{REVIEWER} amended since" in outcome.message
    assert f"--base {current}" in outcome.message
    assert (await amend(OWNER, base=current, **second)).changed


async def test_building_on_an_amendment_or_only_taking_it_back_is_accepted(amend):
    await amend(REVIEWER, **LOWER)
    built_on = await amend(OWNER, title="Renamed", **LOWER)
    assert (built_on.changed, "undoing" in built_on.message) == (True, False)
    assert f"undoing a change by {REVIEWER}" in (await amend(OWNER, title="Renamed")).message
    assert (await amend(OWNER, hypothesis="With my own title taken back.")).changed


async def test_a_named_base_catches_two_changes_to_one_key(driver, amend):
    pinned = version_of(driver.review.sealed)
    await amend(REVIEWER, title="Theirs")
    assert "to Theirs" in (await amend(OWNER, base=pinned, title="Mine")).message
    assert "has no version typo" in (await amend(OWNER, base="typo", title="Mine")).message
    assert driver.review.plan.title == "Theirs"

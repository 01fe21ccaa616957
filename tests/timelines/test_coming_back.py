"""Someone is handed over from, and an amendment later names them."""

import pytest

from tests.support.plans import HEAD, OUTSIDER, OWNER, REVIEWER


@pytest.mark.parametrize(
    ("person", "place"),
    [
        (OWNER, {"reviewers": [REVIEWER, OWNER]}),
        (HEAD, {"reviewers": [REVIEWER, HEAD]}),
        (REVIEWER, {"escalate_to": REVIEWER}),
        (REVIEWER, {"owner": REVIEWER}),
    ],
)
async def test_someone_amended_back_in_may_decide_beside_their_successor(driver, person, place):
    await driver.start(launch=None)
    await driver.reviews.handover(person, OUTSIDER, "Away.")
    await driver.reviews.amend(driver.plan(launch=None, **place), "Back.", by=OUTSIDER)
    assert OUTSIDER in driver.review.deciders
    assert (await driver.reviews.decide(driver.id, "reconsider", "No.", by=person)).changed


async def test_a_hand_over_stands_until_the_name_is_taken_out_and_put_back(driver):
    async def reviewers_after(**changes):
        assert (await driver.reviews.amend(driver.plan(launch=None, **changes), "Why.")).changed
        return driver.review.reviewers

    await driver.start(launch=None)
    await driver.reviews.handover(REVIEWER, OUTSIDER, "Away.")
    assert await reviewers_after(title="Renamed") == (OUTSIDER,)
    assert REVIEWER not in driver.review.deciders
    assert await reviewers_after(reviewers=[OUTSIDER]) == (OUTSIDER,)
    assert await reviewers_after(reviewers=[OUTSIDER, REVIEWER]) == (OUTSIDER, REVIEWER)
    await driver.reviews.handover(REVIEWER, HEAD, "Away again.")
    assert driver.review.reviewers == (OUTSIDER, HEAD)

"""An upgrade never disturbs a pinned file. The seals here were made by the releases."""

from pathlib import Path

import pytest

from impact_review import ImpactReviewError, Plan, Reviews, Settings, load_review
from impact_review.review.metric import Metric
from impact_review.review.requests.start import Start
from impact_review.review.seal import SealedPlan
from impact_review.review_files.writing import review_file
from tests.support.history import pinned
from tests.support.plans import OWNER, TICKETS, a_plan, plan_fields

FILES = Path(__file__).with_name("review_files")
SHORTEST = "1e7c4fa972699b7715bf08cb80ba575a141ae553a15de671b6f938a943e1bd68"
SEALS = [
    (FILES / "shortest.yaml", "replay-2", SHORTEST),
    (FILES / "defaults-spelt-out.yaml", "replay-2", SHORTEST),
    (
        FILES / "every-key.yaml",
        "replay-1",
        "18cfb70b1104e0614a15669cb68fbc2e5aaf597390486a1a551277847acde4c3",
    ),
    (
        FILES / "every-key.yaml",
        "replay-2",
        "3b9ef5ea0b49a13d943e66a3c8341d2fdfa16ca2a2978473adf839c913ce09d8",
    ),
    (
        FILES / "onboarding/onboarding-checklist.yaml",
        "replay-2",
        "e5051e6b1707f95e23e84e45f3f818c5ea396f39a592b4c8f9fdf6fa9d5c7731",
    ),
    (
        FILES / "shortest.yaml",
        "donors-1",
        "78764d02c0c5b5cd3364670bf90e993334f826549d15def9b99b464a3424a168",
    ),
    (
        FILES / "every-key.yaml",
        "donors-1",
        "f9044ed328347577c7cb1577ec7df53cb31c506ec497a144211237c6810b1663",
    ),
    (
        FILES / "second-release-keys.yaml",
        "donors-1",
        "ad7fd18c212e0186ec25c28d14133c6de81e2498025b239403a97eef2d7aee6a",
    ),
]


@pytest.mark.parametrize(("file", "method", "seal"), SEALS)
def test_a_file_keeps_its_released_seal(file, method, seal):
    plan = load_review(file)
    assert SealedPlan.of(plan, method).seal == seal
    assert SealedPlan.of(plan).seal_under(method) == seal


@pytest.mark.parametrize(
    ("defaults", "seal"),
    [
        ([], "7841cca62563ccef35c5b72be84d8a35a8bc0f04a828a260471ae0b0c1da8c2d"),
        (["tickets"], "1712cf198dedee9f1d09dd0cc5efa4c4dd9806a1cf6ba2a8df61c3f0749dfc02"),
    ],
)
def test_a_file_that_uses_the_library_keeps_its_released_seal(defaults, seal):
    settings = Settings(library=FILES / "metrics", default_guardrails=defaults)
    plan = load_review(FILES / "from-the-library.yaml", settings=settings)
    assert SealedPlan.of(plan, "donors-1").seal == seal


class LaterMetric(Metric):
    smoothing: int = 7


class LaterPlan(Plan):
    metrics: tuple[LaterMetric, ...]
    season: str = "none"


def test_a_new_key_is_sealed_when_it_is_used_and_stores_nothing_until_then():
    def later(**changes):
        return SealedPlan.of(LaterPlan.model_validate(plan_fields(**changes)))

    released = SealedPlan.of(a_plan())
    assert later() == later(season="none") == released
    assert later(season="summer").seal != released.seal
    metrics = plan_fields()["metrics"]
    assert later(metrics=[metrics[0], TICKETS | {"smoothing": 3}]).seal != released.seal


@pytest.fixture
async def pinned_by_an_older_method(working):
    plan = working.plan(launch=None).with_defaults(["warehouse"])
    start = Start(id=plan.id, plan=SealedPlan.of(plan, "replay-1"), by=OWNER)
    await working.client.start_workflow(**start.arguments(), task_queue=working.settings.task_queue)
    await working.until(lambda review: len(review.events) > 1)
    return plan, start.plan.seal


@pytest.mark.parametrize("ledger", ["in reach", "out of reach"])
async def test_starting_a_pinned_file_again_compares_under_its_own_method(
    working, pinned_by_an_older_method, ledger, tmp_path
):
    plan, seal = pinned_by_an_older_method
    elsewhere = {} if ledger == "in reach" else {"home": tmp_path / "pipeline"}
    reviews = Reviews(working.client, working.settings.model_copy(update=elsewhere))
    again = await reviews.start(plan)
    assert (again.status, again.changed, again.seal) == ("recorded", False, seal)
    with pytest.raises(ImpactReviewError, match="already pinned"):
        await reviews.start(plan.model_copy(update={"ramp_days": 1}))
    assert not (await working.reviews.amend(plan, "Nothing is different.")).changed
    assert working.review.seals == [seal]


async def test_a_worker_takes_the_same_file_for_a_review_whose_run_is_lost(
    working, pinned_by_an_older_method, tmp_path
):
    plan, seal = pinned_by_an_older_method
    await working.handle.terminate()
    pipeline = working.settings.model_copy(update={"home": tmp_path / "pipeline"})
    again = await Reviews(working.client, pipeline).start(plan)
    assert (again.status, again.changed, again.seal) == ("recorded", False, seal)


@pytest.mark.parametrize("file", sorted({file for file, _, _ in SEALS}))
def test_the_file_written_from_a_pinned_review_has_its_seal(file, tmp_path):
    review = pinned(load_review(file))
    (tmp_path / "again.yaml").write_text(review_file(review, Settings()))
    assert SealedPlan.of(load_review(tmp_path / "again.yaml")).seal == review.sealed.seal

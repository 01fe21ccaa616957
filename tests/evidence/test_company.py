import pytest

from benchmarks.company.play import Played, Truth, play
from benchmarks.company.reviews import REVIEWS
from impact_review.review.methods import CURRENT_METHOD

NAMED = {each.name: each for each in REVIEWS}
# They expect a fall of 30%, a rise of 4 points, and 15% from nothing.
FASTER = "image_cache: p90_load_time"
MIX = "phone_check: first_order"
NEW = "shopping_list: list_use"


@pytest.mark.parametrize(
    ("name", "without", "with_it", "right"),
    [
        (FASTER, 100, 60, {"improved"}),
        (FASTER, 100, 80, {"improved", "improved_less", "flat"}),
        (FASTER, 100, 100, {"flat"}),
        (FASTER, 100, 120, {"worsened"}),
        (MIX, 0.3, 0.4, {"flat"}),
        (NEW, 0, 0.2, {"improved"}),
        (NEW, 0, 0.1, {"improved_less"}),
    ],
)
def test_a_brief_is_graded_by_its_effect_and_the_truth(name, without, with_it, right):
    truth = Truth.of(NAMED[name], with_it, without)

    def grade(effect):
        return Played(1, NAMED[name], CURRENT_METHOD, "", effect, truth).grade

    assert grade("cannot_tell") == "no help"
    for effect in ("improved", "improved_less", "flat", "worsened"):
        assert grade(effect) == ("right" if effect in right else "misleading")


@pytest.mark.slow
def test_the_truth_is_what_was_planted_and_a_large_effect_is_found():
    reviews = [NAMED[FASTER], NAMED["bank_payments: first_order"], NAMED["gift_cards: basket"]]

    faster, large, nothing = play(1, reviews, [CURRENT_METHOD])

    # Every load takes 0.8 of its time, rounded to a millisecond in about a thousand.
    assert faster.truth.with_it / faster.truth.without == pytest.approx(0.8, abs=0.001)
    assert (large.found, large.grade) == (True, "right")
    assert nothing.truth.gain == 0

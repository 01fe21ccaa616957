"""Briefs from raw tables, in which what the launch did is planted."""

import random

import pytest

from impact_review.review.wording.view import BriefView
from tests.support.plans import day
from tests.support.raw_tables import ACTIVATION, at

GOAL = ACTIVATION | {"expect": {"rise": "10pp"}}
ADOPTION = {
    "name": "adoption",
    "measure": {"adoption": "events.exported", "among": "events"},
    "expect": {"to": "20%"},
}
TEST = {"flag": "prompt", "control": "A"}
SHORT = {"history_days": 70}


def caveats(brief):
    return {each.code: each.text for each in brief.caveats}


def sign_ups(product, rate, ads=lambda number: 0.1, each_day=60):
    """`rate` gets the day, the channel and the platform."""
    chance = random.Random(1)
    for number in range(-78, 33):
        for place in range(each_day):
            channel = "ads" if chance.random() < ads(number) else "search"
            platform = ("web", "ios", "android")[place % 3]
            user = product.join(number, channel=channel, platform=platform)
            if chance.random() < rate(number, channel, platform):
                product.does(user, "built", number)
    return product.save()


def by_channel(number, channel, platform):
    return 0.1 if channel == "ads" else 0.7


def campaign(number):
    return 0.6 if number >= 1 else 0.1


def test_a_campaign_is_found_in_whichever_dimension_it_is_in(product):
    brief = sign_ups(product, by_channel, campaign).brief(GOAL, **SHORT)
    alike = brief.metrics[0].like_for_like
    assert (alike.dimension, alike.segment, alike.moved) == ("channel", "ads", "unclear")
    # Half of all sign-ups went from a rate of 70% to one of 10%.
    assert alike.mix == pytest.approx(-0.3, abs=0.04)
    assert "because of a change of mix: channel ads went from" in brief.headline_lines[0]
    assert product.brief(GOAL | {"explain_by": []}, **SHORT).metrics[0].like_for_like is None


def test_a_segment_stands_out_by_its_dimension(product):
    def rate(number, channel, platform):
        return 0.8 if number >= 1 and platform == "ios" else 0.3

    brief = sign_ups(product, rate).brief(GOAL, **SHORT)
    assert [(it.dimension, it.segment) for it in brief.metrics[0].standouts] == [
        ("platform", "ios")
    ]
    assert "It moved differently in platform ios" in brief.headline

    there = product.brief(GOAL | {"segment_by": "platform", "launched_in": "iOS"}, **SHORT)
    assert there.metrics[0].observed.denominator == 23 * 20
    assert there.metrics[0].change.estimate == pytest.approx(0.5, abs=0.07)


def test_a_campaign_that_reached_the_other_segments_too_is_not_taken_out_twice(product):
    def ads(number):
        return 0.6 if number >= 1 else 0.1 + 0.3 * (number // 9 % 2)

    in_one = GOAL | {"segment_by": "platform", "launched_in": "ios"}
    result = sign_ups(product, by_channel, ads, each_day=150).brief(in_one, **SHORT).metrics[0]
    assert not result.fell_back
    assert abs((result.like_for_like or result).change.estimate) < 0.06
    assert result.effect in ("flat", "cannot_tell")


def test_each_step_of_a_funnel_is_a_share_of_all_who_entered(product):
    for number in range(-78, 33):
        for place in range(20):
            user = product.join(number)
            if place < 10:
                product.does(user, "built", number)
            if place < (8 if number >= 1 else 4):
                product.does(user, "shared", number, 13)
    funnel = ACTIVATION["measure"] | {"to": ["events.built", "events.shared"]}
    brief = product.save().brief(GOAL | {"measure": funnel}, **SHORT)
    steps = [(it.name, it.reference, it.observed, it.moved) for it in brief.metrics[0].steps]
    assert steps == [
        ("built", pytest.approx(0.5), 0.5, "unclear"),
        ("shared", pytest.approx(0.2), 0.4, "up"),
    ]
    assert BriefView(brief).essentials[0].lines == [
        "Activation: of all who entered, built 50.0% (no clear change), "
        "then shared 40.0% (+20.0 pt)."
    ]


def exporters(product, first=1, last=30):
    """200 users come on every day. On each from `first` to `last`, two more of them export."""
    users = [product.join(-60) for _ in range(200)]
    for number in range(-31, 33):
        for user in users[number % 2 :: 2] if number not in (1, -29) else users:
            product.does(user, "visit", number)
        if first <= number <= last:
            for user in users[2 * (number - first) :][:2]:
                product.does(user, "exported", number)
    return product.save()


def test_adoption_counts_each_unit_once_from_day_one(product):
    brief = exporters(product).brief(ADOPTION, holidays="US", exclude_days=[str(day(30))])
    result = brief.metrics[0]
    assert brief.headline_lines[0] == (
        "Adoption: 30.0% (60 of 200), which reaches the target of 20%. It is still climbing."
    )
    assert [week.value for week in result.weeks] == [0.07, 0.14, 0.21, 0.28, 0.3]
    assert (result.effect, result.observed.days, result.per_month) == ("improved", 30, None)
    assert brief.caveats == ()
    assert product.brief(ADOPTION, on=7).metrics[0].observed.value == 0.07


def test_adoption_that_has_levelled_off_is_not_climbing(product):
    result = exporters(product, last=10).brief(ADOPTION).metrics[0]
    assert (result.observed.value, result.verdict, result.still_climbing) == (0.1, "missed", False)


def test_a_feature_that_was_already_in_use_is_not_credited_to_the_launch(product):
    brief = exporters(product, first=-29).brief(ADOPTION)
    assert brief.metrics[0].effect == "cannot_tell"
    assert "but was already 30.0% over as many days before the launch" in brief.headline_lines[0]


def test_adoption_is_read_up_to_its_last_loaded_day(product):
    # Its rows stop at noon on day 21, which may therefore be a part of a day.
    exporters(product).loaded_until(21)
    brief = product.brief(ADOPTION)
    assert (brief.metrics[0].observed.value, brief.metrics[0].observed.days) == (0.2, 20)
    assert "complete only up to 24 March, so the figure covers 20 days" in caveats(brief)["stale"]


def test_events_that_stop_loading_do_not_pass_for_a_fall(product):
    sign_ups(product, by_channel).loaded_until(19)
    brief = product.brief(GOAL, **SHORT)
    assert brief.metrics[0].observed.days == 18 - 7
    assert brief.metrics[0].moved == "unclear"
    assert "from only 11 of 23 days" in brief.headline_lines[0]


def test_a_rate_for_each_thousand_adds_up_to_the_events_themselves(product):
    users = [product.join(-90) for _ in range(50)]
    for number in range(-70, 32):
        for place, user in enumerate(users):
            product.does(user, "ticket" if place < (20 if number >= 1 else 10) else "visit", number)
    measure = {"count": "events.ticket", "per": "events", "times": 1000}
    goal = {"name": "tickets", "measure": measure, "expect": {"fall": "5%"}, "explain_by": []}
    result = product.save().brief(goal, **SHORT).metrics[0]
    assert (result.observed.value, result.per_month.estimate) == (400, pytest.approx(10 * 30))


def trial(product, rates, share_of_a=None, days=range(1, 31), each_day=60):
    """Its users all signed up long before. `share_of_a` gets the day, for two variants."""
    chance = random.Random(2)
    for number in days:
        for _ in range(each_day):
            user = product.join(-100)
            variant = chance.choice(list(rates))
            if share_of_a:
                variant = "A" if chance.random() < share_of_a(number) else "B"
            product.sees(user, variant, number)
            product.does(user, "built" if chance.random() < rates[variant] else "visit", number)
    for number in range(31, 40):
        product.does(0, "visit", number)
    return product.save()


def test_naming_a_flag_compares_its_arms_from_its_first_exposure(product):
    trial(product, {"A": 0.3, "B": 0.3, "C": 0.5})
    product.requests += [(at(number), 100) for number in range(-60, 32)]
    latency = {"name": "latency", "measure": {"average": "ms", "of": "requests"}}
    brief = product.save().brief(GOAL, latency, experiment=TEST, launch=None)
    result = brief.metrics[0]
    assert (brief.day_one, result.observed.days) == (day(1), 23)
    assert [(arm.variant, arm.moved) for arm in result.arms] == [("B", "unclear"), ("C", "up")]
    assert brief.headline_lines[0].startswith("Variant C raised Activation by")
    assert caveats(brief)["not_randomized"].startswith("Latency: it is not split by variant")


def test_a_count_in_an_experiment_says_that_it_is_for_each_unit(product):
    built = {"name": "built", "measure": {"count": "events.built"}, "expect": {"rise": "10%"}}
    brief = trial(product, {"A": 0.3, "B": 0.5}).brief(built, experiment=TEST)
    assert brief.headline.startswith("The launch raised Built (a head, in 7 days from exposure)")


def test_sign_ups_are_not_counted_from_an_exposure(product):
    joined = {
        "name": "joined",
        "measure": {"count": "users"},
        "guardrail": {"falls_at_most": "20%"},
    }
    brief = trial(product, {"A": 0.3, "B": 0.5}).brief(GOAL, joined, experiment=TEST)
    assert [each.design for each in brief.metrics] == ["holdout", "before_after"]


@pytest.mark.parametrize(("limit", "is_safe"), [("falls_at_most", False), ("rises_at_most", True)])
def test_a_floor_under_what_never_occurs_is_no_sign_of_safety(product, limit, is_safe):
    rows = {"table": "events", "where": "name = 'payed'"}
    paid = {"name": "paid", "measure": {"count": rows}, "guardrail": {limit: 5}}
    brief = sign_ups(product, by_channel, each_day=9).brief(GOAL, paid, **SHORT)
    assert ("No sign of harm" in brief.headline, "never_occurs" not in caveats(brief)) == (
        is_safe,
        is_safe,
    )


def test_units_in_two_variants_or_from_before_the_launch_are_left_out_and_counted(product):
    trial(product, {"A": 0.3, "B": 0.5})
    for user in range(5):
        product.sees(user, "A", 20)
        product.sees(user, "B", 20)
    for user in range(5, 8):
        product.sees(user, "A", -3)
    brief = product.save().brief(GOAL, experiment=TEST)
    assert caveats(brief)["units_left_out"] == (
        "Activation: the test leaves out 5 seen in more than one variant and 3 exposed before the "
        "launch."
    )


def test_those_exposed_on_the_afternoon_of_the_launch_count(product):
    trial(product, {"A": 0.3, "B": 0.5})
    brief = product.brief(GOAL, experiment=TEST, launch=f"{day(1)} 06:30")
    assert (brief.metrics[0].observed.start, brief.metrics[0].observed.days) == (day(1), 24)
    assert "units_left_out" not in caveats(brief)


@pytest.mark.parametrize(
    ("share_of_a", "split", "said"),
    [
        (
            lambda number: 0.9 if number < 10 else 0.3,
            "equal",
            "set `split: varies` under `experiment`",
        ),
        (lambda number: 0.9 if number < 10 else 0.3, "varies", None),
        (lambda number: 0.8, "equal", 'its variants are not equal ("A" has'),
        (lambda number: 0.8, {"A": "80%", "B": "20%"}, None),
        (lambda number: 0.5, {"A": "80%", "B": "20%"}, "its variants are not as stated"),
        (lambda number: 0, "equal", 'the flag has no units in "A", only in "B"'),
        (lambda number: 1, "equal", "the flag has no units in another variant"),
    ],
)
def test_the_split_is_held_to_what_was_said(product, share_of_a, split, said):
    trial(product, {"A": 0.3, "B": 0.5}, share_of_a)
    result = product.brief(GOAL, experiment=TEST | {"split": split}).metrics[0]
    assert [said in f"{it.text} {it.fix}" for it in result.doubts] == ([True] if said else [])
    assert result.effect == ("cannot_tell" if said else "improved")


def test_a_rollout_that_moves_its_active_controls_over_shows_nothing(product):
    trial(product, {"A": 0.3, "B": 0.3})
    built = {user for user, _, name, _ in product.events if name == "built"}
    product.exposures += [(user, at(30, 20), "prompt", "B") for user in built]
    result = product.save().brief(GOAL, experiment=TEST | {"split": "varies"}).metrics[0]
    assert result.effect == "cannot_tell"
    assert "were moved to another variant" in result.doubts[0].text

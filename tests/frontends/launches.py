"""Four launches as a product owner answers for them, and what their last briefs must say."""

from collections.abc import Callable
from dataclasses import dataclass

import pytest

from impact_review.frontends.new_review.questions import HARM, USE


@dataclass(frozen=True)
class Launch:
    # From today.
    in_days: int
    answers: dict
    # The part of the form that has to be opened.
    fold: str | None
    previewed: list[str]
    is_right: Callable
    on_its_page: str


def three_in_ten_use_it(brief):
    use = brief.metrics[0]
    assert (use.observed.value, use.effect) == (pytest.approx(0.3), "improved")
    assert use.observed.denominator == 30 * 30


def android_gains_30_points(brief):
    activation, latency = brief.metrics
    assert (activation.observed.value, activation.reference) == pytest.approx((0.7, 0.4), abs=0.01)
    assert (activation.effect, latency.design) == ("improved", "before_after")


def latency_is_half_as_much_again(brief):
    (latency,) = brief.metrics
    assert (latency.role, latency.effect) == ("guardrail", "worsened")
    assert latency.observed.value == pytest.approx(151, abs=0.1)


def only_c_gains(brief):
    arms = {each.variant: (each.observed, each.effect) for each in brief.metrics[0].arms}
    assert arms == {"B": (pytest.approx(0.2), "flat"), "C": (pytest.approx(0.6), "improved")}


LAUNCHES = {
    "a new feature": Launch(
        2,
        {"goal": USE, "amount": "20%", "event": "exported"},
        "Will people use it? Name its event",
        ["Use of exported: reaches 20%", 'no event "exported"', "the share who use it"],
        three_in_ten_use_it,
        "30.0% (270 of 900)",
    ),
    "some segments": Launch(
        -31,
        {"goal": "activation", "direction": "rise", "amount": "20pp", "others": ["latency"]}
        | {"segment_by": "platform", "launched_in": "Android"},
        "Only some segments get it",
        ['Activation: "android" after the launch, against', "is not split by segment"],
        android_gains_30_points,
        "Activation: rises by 20 pt, in android",
    ),
    "guardrails alone": Launch(
        -31,
        {"goal": HARM, "others": ["latency"]},
        None,
        ["Latency: rises by at most 10%", "looks only for harm"],
        latency_is_half_as_much_again,
        "Worsened, past its limit",
    ),
    "three arms": Launch(
        -31,
        {"goal": "invites", "direction": "rise", "amount": "100%", "launch": ""}
        | {"flag": "prompt", "control": "a"},
        "It is behind a flag",
        ['"B" and "C" against "A" of the flag "prompt"', "Nobody needs to mark the launch"],
        only_c_gains,
        "against variant A of the flag prompt, in the 7 days after each first exposure",
    ),
}


def answers_to(launch, team, day):
    title = team.id.replace("-", " ").capitalize()
    return {"title": title, "hypothesis": "It helps.", "launch": str(day)} | launch.answers

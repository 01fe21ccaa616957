"""forecast-1 gives the figures that it first gave, since `verify` recomputes stored briefs."""

import json
from pathlib import Path

import pytest

from impact_review.evidence.findings.result import Evidence
from impact_review.evidence.inference.methods import METHODS
from impact_review.review.effects import with_effect
from tests.frozen.cases import Case, counts, day, every, lifted, means, series, shares

# Never regenerated: a figure that differs is a fault in the code.
RECORDED = Path(__file__).with_name("forecast-1.json")
FIGURES = {
    *("reference", "change", "verdict", "effect", "per_month", "volume", "like_for_like"),
    *("standouts", "arms", "observed_range", "still_climbing", "forecast", "doubtful_donor"),
}


def case(kind, arms, on=14, **metric):
    goal = {"expect": {"rise": "10% relative"}}
    return Case(kind, arms, goal | metric, history=182, on=on, method="forecast-1")


def grown(arm, times):
    return arm | {n: tuple(times * it for it in arm[n]) for n in range(1, 15)}


OWN, A, B, C = (counts(4000 + 500 * seed, seed, shared=0.15) for seed in (1, 2, 3, 4))
THIRDS = {"variant": "A", "treated": ["B", "C"], "randomized": True, "share": "33.3%"}
CASES = {
    "a count that wanders": case("count", {"all": lifted(OWN, 1.2)}),
    "its first day": case("count", {"all": OWN}, on=1),
    "a steady share": case("share", {"all": shares(0.2, 3000)}),
    "a mean": case("mean", {"all": means(30, 400, shared=0.05)}),
    "a level around zero": case("level", {"all": {n: it - 100 for n, it in series(100).items()}}),
    "growth": case("count", {"all": {n: it + 2 * n for n, it in counts(1000).items()}}),
    "a freak day": case("count", {"all": lifted(OWN, 2.6, -40, -40)}),
    "a freak week": case("count", {"all": lifted(counts(1000), 1.8, -62, -56)}),
    "a spike after the launch": case("count", {"all": lifted(counts(1000), 4, 5, 5)}),
    "a stuck figure": case("count", {"all": counts(1000) | every(1, 14, 1100)}),
    "a late beginning": case("count", {"all": OWN | every(-199, -120, 0)}),
    "a known change": case("count", {"all": lifted(OWN, 1.5, -30)}, known_changes=[day(-30)]),
    "a comparison": case("count", {"on": OWN, "off": A}, control={"variant": "off"}),
    "a change of mix": case(
        "share", {"direct": shares(0.4, 3000), "ads": grown(shares(0.1, 1000, 2), 4)}
    ),
    "a standout": case("count", {"web": OWN, "ios": lifted(A, 1.6), "android": B}),
    "a broken donor": case(
        "count", {"de": OWN, "fr": A | every(3, 9, 0), "es": B, "it": C}, launched_in=["de"]
    ),
    "three arms": case(
        "share",
        {
            name: {n: it for n, it in shares(rate, 300, seed).items() if n > 0}
            for seed, (name, rate) in enumerate({"A": 0.2, "B": 0.21, "C": 0.25}.items())
        },
        control=THIRDS | {"counted_once": True},
    ),
    "a new feature": case(
        "count", {"all": every(-199, 0, 0) | {n: 20 * n for n in range(1, 15)}}, expect={"to": 50}
    ),
}


def figures(name):
    result = with_effect(Evidence(CASES[name].daily, METHODS["forecast-1"]).result)
    return dict(leaves(result.model_dump(mode="json", include=FIGURES)))


def leaves(value, path=""):
    if isinstance(value, dict | list):
        for key, each in value.items() if isinstance(value, dict) else enumerate(value):
            yield from leaves(each, f"{path}.{key}".lstrip("."))
    elif value is not None:
        yield path, value


@pytest.mark.parametrize("name", CASES)
def test_the_figures_are_the_recorded_ones(name):
    recorded = json.loads(RECORDED.read_text(encoding="utf-8"))[name]
    assert figures(name) == {
        path: pytest.approx(it, rel=1e-6, abs=1e-9) if isinstance(it, float) else it
        for path, it in recorded.items()
    }

"""What a brief says when it cannot be sure."""

import random
import re
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from impact_review.review.wording.view import BriefView
from impact_review.templates.documents import as_text
from tests.support.plans import day
from tests.support.reading import MONTH, read, steady

HOLDOUT = {"control": {"variant": "off", "randomized": True, "share": "50%"}}


def sections(brief):
    return {each.heading: each.lines for each in BriefView(brief).sections}


def held_out(on, expect):
    rows = steady(MONTH, on, 100, "on") + steady(MONTH, 20, 100, "off")
    return read("share", rows, HOLDOUT | {"expect": expect}, extra=["variant"], on=30)


def test_by_chance_is_the_tail_of_the_range_and_is_said_as_a_frequency():
    brief = held_out(22, {"rise": "1pp"})
    textbook = stats.chi2_contingency([[660, 2340], [600, 2400]], correction=False).pvalue
    assert brief.metrics[0].change.by_chance == pytest.approx(textbook, rel=0.01)
    first, second = BriefView(brief).opening
    assert first == (
        "It: cannot tell. It is 2.0 pt above the holdout, and chance alone gives a gap that large "
        "about 1 time in 17."
    )
    assert second.startswith(
        "The truth could be the 1 pt expected, or no effect at all (-0.1 to +4.1 pt)"
    )
    assert sections(brief)["Ruled out"] == [
        "A fall of more than 0.1 pt, or a rise of more than 4.1 pt."
    ]
    assert "less than 1 time in 20" in sections(held_out(40, {"rise": "1pp"}))["By chance"][0]


def test_a_holdout_says_which_day_would_settle_it():
    # The range reaches 2.1 pt. It must shrink to 1.6 pt, which takes 30 * (2.1 / 1.6)^2 = 52 days.
    waiting = held_out(23, {"rise": "1.4pp"}).metrics[0].waiting
    assert (waiting.day, waiting.settles, waiting.width) == (60, True, pytest.approx(0.5**0.5))


def test_waiting_does_not_help_a_metric_that_wanders():
    chance, level, rows = random.Random(1), 10_000, []
    for number in range(-199, 31):
        level *= chance.uniform(0.95, 1.05)
        rows.append((day(number), round(level)))
    brief = read("count", rows, {"expect": {"rise": "1%"}}, on=30)
    assert brief.headline.endswith("Waiting would not settle it; a holdout could.")


def test_an_early_verdict_does_not_sound_final():
    rows = steady(range(-199, 1), 1000) + steady(MONTH, 2000)
    week, month = (read("count", rows, {"expect": {"rise": "5%"}}, on=on) for on in (7, 30))
    assert ("So far" in week.headline, "so far" in month.headline.lower()) == (True, False)


@given(
    seed=st.integers(0, 999),
    size=st.sampled_from([0.03, 1, 70, 4000]),
    kind=st.sampled_from(["level", "share"]),
)
def test_a_row_adds_up_on_its_face_and_needs_no_glossary(seed, size, kind):
    chance, units = random.Random(seed), (10_000,) * (kind == "share")
    rows = [(day(n), size * chance.uniform(0.8, 1.2), *units) for n in range(-60, 5)]
    brief = read(kind, rows, {"expect": {"rise": "5% relative"}}, on=4)
    row = BriefView(brief).rows[0]
    without, change, observed = (
        Decimal(re.match(r"[-+\d.]+", each.replace(",", ""))[0])
        for each in (row.without_launch, row.change, row.observed)
    )
    assert without + change == observed
    assert re.findall("units|reference|occasion", as_text(brief)) == []

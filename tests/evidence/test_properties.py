import json
import random
import re
import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from impact_review.review.wording.view import row_of
from impact_review.templates.documents import as_text
from tests.support.plans import day
from tests.support.reading import read


@st.composite
def shares(draw):
    chance = random.Random(draw(st.integers(0, 10_000)))
    units, history = draw(st.sampled_from([3, 40, 2000])), draw(st.sampled_from([0, 20, 90]))
    before, after = draw(st.floats(0, 1)), draw(st.floats(0, 1))
    absent = draw(st.sampled_from([0, 0, 0.1, 0.7]))
    rows = []
    for number in range(1 - history, 8):
        rate = min(max((before if number < 1 else after) + chance.gauss(0, 0.02), 0), 1)
        if chance.random() >= absent:
            rows.append((day(number), round(rate * units), units))
    return rows


def totals(brief):
    return brief.metrics[0].model_dump(exclude={"segments"})


@given(rows=shares(), chance=st.randoms(use_true_random=False))
def test_row_order_changes_nothing(rows, chance):
    assert totals(read("share", chance.sample(rows, len(rows)))) == totals(read("share", rows))


@given(rows=shares(), part=st.floats(0, 1))
def test_splitting_a_day_into_segments_changes_no_total(rows, part):
    split = []
    for when, successes, units in rows:
        first, failures = round(successes * part), (units - successes) // 2
        split.append((when, first, first + failures, "a"))
        split.append((when, successes - first, units - first - failures, "b"))
    by_segment, whole = totals(read("share", split, extra=["segment"])), totals(read("share", rows))
    only_with_segments = {"standouts"}
    if by_segment["like_for_like"]:
        only_with_segments |= {"like_for_like", "effect", "per_month", "verdict", "waiting"}
    assert {name for name in whole if by_segment[name] != whole[name]} <= only_with_segments


@settings(max_examples=15)
@given(
    rows=shares(), zone=st.sampled_from(["Pacific/Kiritimati", "America/Adak", "Asia/Kathmandu"])
)
def test_the_workers_time_zone_changes_nothing(rows, zone):
    stamped = [(f"{when} 23:30:00", *numbers) for when, *numbers in rows]
    metric = {"sql": "SELECT local_day(day) AS day, numerator, denominator FROM rows"}
    at_home = totals(read("share", stamped, metric, timezone="Europe/Madrid"))
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TZ", zone)
        time.tzset()
        away = totals(read("share", stamped, metric, timezone="Europe/Madrid"))
    time.tzset()
    assert away == at_home


TARGETS = st.sampled_from(
    [
        {"expect": {"from": "20%", "to": "50%"}},
        {"expect": {"from": "80%", "to": "50%"}},
        {"expect": {"rise": "5pp"}},
        {"expect": {"fall": "10% relative"}},
        {"guardrail": {"at_most": "50%"}},
        {"guardrail": {"falls_at_most": "5pp"}},
    ]
)
ONLY_WHEN = {
    r"\bMet\b|Guardrail held|Even at worst": {"met"},
    r"\bMissed|Guardrail broken|That rules out": {"missed"},
    r"At target|Within its limit": {"met_unconfirmed"},
    r"Short of target|may be broken|could be chance": {"missed_unconfirmed"},
    r"No sign of harm|within its limit of|That reaches": {"met", "met_unconfirmed"},
    r"past its limit|That is (less than|short of)": {"missed", "missed_unconfirmed"},
    r"No verdict|not be checked": {"no_data"},
}


@pytest.mark.slow
@settings(max_examples=150)
@given(rows=shares(), target=TARGETS)
def test_no_sentence_contradicts_the_verdict(rows, target):
    brief = read("share", rows, target, questions=[{"text": "Well?", "metric": "it"}])
    result, row = brief.metrics[0], row_of(brief.metrics[0])
    about_it = brief.headline_lines[-1] if "guardrail" in target else brief.headline
    for words, verdicts in ONLY_WHEN.items():
        if re.search(words, about_it) or re.search(words, row.outcome):
            assert result.verdict in verdicts
    said = f"{row.outcome} {brief.questions[0].answer}"
    assert ("rose" in said, "fell" in said) == (result.moved == "up", result.moved == "down")
    if result.role == "goal" and result.verdict == "met_unconfirmed":
        claimed = re.search(r"It (rose|fell) [^:]* against", brief.headline_lines[0])
        assert bool(claimed) == (result.moved in ("up", "down"))
    assert not re.search("(?<!, or )no effect", " ".join(as_text(brief).lower().split()))
    json.dumps(brief.model_dump(mode="json"), allow_nan=False)

    if result.verdict != "no_data":
        observed, expected = (
            float(re.match(r"[-\d.]+", each)[0]) for each in (row.observed, row.expected)
        )
        shown_as_reached = (
            observed >= expected if result.good_direction == "up" else observed <= expected
        )
        assert shown_as_reached == result.verdict.startswith("met")
    if result.change and result.change.low is not None:
        assert result.change.low <= result.change.estimate <= result.change.high
        assert ("(+" in row.change) == (result.moved == "up")

import json
from datetime import date, timedelta
from pathlib import Path

import pytest
from holidays import list_supported_countries

from impact_review import Reviews
from impact_review.review import plan as plan_module
from impact_review.review.amendments import next_version
from impact_review.review.holidays import gaps_in
from impact_review.review.seal import SealedPlan
from tests.support.cli import run
from tests.support.history import pinned
from tests.support.plans import a_plan, plan_fields
from tests.support.reading import caveats, read

THANKSGIVING = date(2025, 11, 27)
YEAR_END = [date(2025, 12, 22) + timedelta(n) for n in range(12)]
EVERY_DAY = [date(2025, 4, 1) + timedelta(n) for n in range(320)]
ROWS = [(day, 10 if day in (THANKSGIVING, *YEAR_END) else 100) for day in EVERY_DAY]


@pytest.mark.parametrize("typed", ["US", "us-ca", ["US", "DE"]])
def test_holidays_and_the_turn_of_the_year_are_left_out_everywhere(typed):
    brief = read("count", ROWS, launch=date(2025, 12, 15), on=30, holidays=typed)
    result = brief.metrics[0]
    assert (result.baseline.value, result.observed.value, result.observed.days) == (100, 100, 18)
    assert (list(brief.holidays), caveats(brief)) == (YEAR_END, {})


def test_a_week_of_holidays_has_no_figure_and_check_says_so():
    brief = read("count", ROWS, {"expect": {"to": 1}}, launch=date(2025, 12, 23), holidays="US")
    assert "no figure (every day so far is a holiday or excluded)" in brief.headline
    Path("it.yaml").write_text(json.dumps(plan_fields(launch="2025-12-23", holidays="US")))
    assert "leave day 7 with 0 of its 7 days" in run("check", "it.yaml", "--offline").words
    Path("it.yaml").write_text(json.dumps(plan_fields(launch=None, holidays="XX")))
    assert "none are known for XX" in run("check", "it.yaml", "--offline").err


def test_a_newer_list_of_holidays_changes_neither_the_seal_nor_a_pinned_review(monkeypatch):
    review = pinned(a_plan(holidays="US"))
    stored = review.sealed.model_dump_json()
    monkeypatch.setattr(plan_module, "public_holidays", lambda codes: {date(2026, 3, 6)})
    assert SealedPlan.of(a_plan(holidays="US")).seal == review.sealed.seal
    amended = next_version(review, a_plan(holidays="US", ramp_days=1))
    for plan in (SealedPlan.model_validate_json(stored).plan, amended.plan):
        assert (plan.is_holiday(THANKSGIVING), plan.is_holiday(date(2026, 3, 6))) == (True, False)


@pytest.mark.parametrize("home", ["home", "pipeline"])
async def test_the_settings_give_a_new_review_its_holidays_and_disturb_no_other(working, home):
    await working.start(launch=None)
    changes = {"holidays": ("DE",), "home": working.folder / home}
    reviews = Reviews(working.client, working.settings.model_copy(update=changes))
    assert not (await reviews.start(working.plan(launch=None))).changed
    new = await reviews.start(working.plan(id=f"{working.id}-2", launch=None))
    assert (working.review.plan.holidays, working.ledger.load(new.id).plan.holidays) == (
        None,
        ("DE",),
    )


def checked(holidays):
    Path("it.yaml").write_text(json.dumps(plan_fields(launch="2027-03-01", holidays=holidays)))
    return run("check", "it.yaml", "--offline")


@pytest.mark.parametrize(
    ("holidays", "gap", "fix"),
    [
        ("GB", "GB alone omits Easter Monday and Late Summer Bank Holiday", "GB-ENG"),
        ("CH", "Good Friday", "CH-ZH"),
        (["US", "CA"], "Thanksgiving", "CA-ON"),
        ("UA", "UA has none listed for 2026 and 2027", "`exclude_days`"),
    ],
)
def test_check_warns_of_holidays_that_a_code_omits(holidays, gap, fix):
    result = checked(holidays)
    assert (result.status, gap in result.words, fix in result.words) == (0, True, True)


@pytest.mark.parametrize("codes", [("DE",), ("US",), ("JP",), ("GB-ENG",), ("GB", "GB-SCT")])
def test_a_code_that_covers_its_holidays_gets_no_warning(codes):
    assert list(gaps_in(codes, range(2026, 2028))) == []


def test_every_region_is_accepted_however_it_is_spelt():
    countries = list_supported_countries(include_aliases=False)
    for country, regions in countries.items():
        for region in (each for each in regions if each != each.upper()):
            codes = a_plan(holidays=f"{country} {region}").holidays
            assert a_plan(holidays=codes).holidays == codes
            assert list(gaps_in(codes, range(2026, 2027))) == []
    peace_festival = date(2026, 8, 8)
    stored = SealedPlan.of(a_plan(holidays="DE-Augsburg")).model_dump_json()
    assert SealedPlan.model_validate_json(stored).plan.is_holiday(peace_festival)
    assert not a_plan(holidays="DE-BY").is_holiday(peace_festival)


def test_an_unknown_region_is_shown_the_known_ones():
    assert "none are known for GB-XX. Give GB, or GB-ENG, GB-NIR" in checked("gb-xx").err

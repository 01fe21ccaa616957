"""A brief's words for figures that are given by hand, so that each sentence can be checked."""

from datetime import UTC, date, datetime

import pytest

from impact_review.review.brief import Brief, MetricResult
from impact_review.review.effects import with_effect
from impact_review.review.wording.figures import Scale
from impact_review.review.wording.headline import with_headline
from impact_review.review.wording.view import BriefView
from impact_review.templates.documents import as_markdown, as_text
from tests.support.plans import a_plan, day
from tests.support.reading import HISTORY, WEEK, read, steady

NOW = datetime(2026, 10, 1, tzinfo=UTC)
DAYS = {"start": day(1), "end": day(31), "days": 30}


def change(estimate, margin):
    return {"estimate": estimate, "low": estimate - margin, "high": estimate + margin}


def measured(estimate, margin):
    moved = "unclear" if abs(estimate) <= margin else "up" if estimate > 0 else "down"
    return {"change": change(estimate, margin), "moved": moved}


def goal(estimate, margin, verdict, **fields):
    """A share of 5,000 a month. It would have been 40%, and is expected to rise by 10 pt."""
    value = 0.4 + estimate
    return {
        "name": "activation",
        "title": "Activation",
        "unit": None,
        "kind": "share",
        "role": "goal",
        "design": "before_after",
        "forecast": True,
        "query_sha256": "",
        "baseline": DAYS | {"value": 0.4},
        "observed": DAYS | {"value": value, "numerator": round(value * 5000), "denominator": 5000},
        "reference": 0.4,
        "expected": 0.5,
        "good_direction": "up",
        "verdict": verdict,
        **measured(estimate, margin),
    } | fields


def tickets(estimate, margin, verdict, **fields):
    """They would have been 200 a day, and may rise by 15%."""
    return goal(estimate, margin, verdict) | {
        "name": "tickets",
        "title": "Tickets",
        "kind": "count",
        "role": "guardrail",
        "baseline": DAYS | {"value": 200},
        "observed": DAYS | {"value": 200 + estimate, "denominator": 30},
        "reference": 200,
        "expected": 230,
        "good_direction": "down",
        **fields,
    }


def told(*results, expect=None, **fields):
    metric = {"name": "activation", "kind": "share", "sql": "SELECT 1"}
    plan = a_plan(metrics=[metric | {"expect": expect or {"rise": "10pp"}}])
    brief = Brief.model_validate(
        {
            **{"review": "it", "title": "It", "hypothesis": "More.", "headline": "", "caveats": []},
            **{"occasion": "checkpoint", "day": 30, "day_one": day(1), "decision_needed": True},
            **{"seal": "", "method": "forecast-1", "pinned": "before_launch", "provenance": ""},
            **{"rehearsal": False, "measured_at": NOW, "metrics": results},
        }
        | fields
    )
    metrics = tuple(with_effect(each, brief.alerts) for each in brief.metrics)
    return with_headline(brief.model_copy(update={"metrics": metrics}), plan)


GAIN = goal(0.046, 0.033, "missed")
SEPTEMBER = {"metric": "tickets", "since": date(2026, 9, 22), "date": date(2026, 9, 27)}
ALERT = SEPTEMBER | {"value": 290, "limit": 226, "text": "Against a limit of 226."}


def test_a_real_gain_is_never_called_a_failure():
    brief = told(GAIN | {"unit": "users"}, tickets(0, 40, "met_unconfirmed"))
    # 4.6 pt of 5,000, from 1.3 pt to 7.9 pt.
    assert brief.headline_lines == (
        "Activation rose 4.6 pt against its forecast, to 44.6%: about 230 more users a month "
        "(60 to 400).",
        "That is less than the 10 pt expected.",
        "No sign of harm to Tickets, but the data cannot rule out harm past the limit.",
    )
    row = BriefView(brief).rows[0]
    assert (row.effect, row.outcome) == ("Improved, by less than expected", "Missed; rose")


@pytest.mark.parametrize(
    ("result", "fields", "opening"),
    [
        (goal(0.11, 0.12, "met_unconfirmed"), {}, "Activation: cannot tell. It is 11 pt above"),
        (
            goal(0.01, 0.03, "missed"),
            {},
            "Activation: no clear change against its forecast. The true change could be anything "
            "from -2.0 to +4.0 pt. That rules out the 10 pt expected, but not a smaller",
        ),
        (GAIN | {"design": "holdout"}, {}, "The launch raised Activation by 4.6 pt, to 44.6%"),
        (GAIN | {"forecast": False}, {}, "Activation rose 4.6 pt against the weeks before launch"),
        (GAIN, {"occasion": "rollback"}, "Before the rollback, Activation rose"),
        (GAIN, {"occasion": "pilot", "early": True}, "In the pilot, Activation rose"),
    ],
)
def test_the_opening_claims_no_more_than_the_figures(result, fields, opening):
    assert told(result, **fields).headline.startswith(opening)


def test_money_adds_up_over_a_month_and_other_means_do_not():
    mean = tickets(20, 10, "met_unconfirmed", name="activation", role="goal", kind="mean")
    mean |= {"good_direction": "up", "expected": 220}
    assert "about $600 more a month ($300 to $900)" in told(mean | {"unit": "$"}).headline
    assert "a month" not in told(mean).headline


def test_a_change_of_mix_gives_both_figures():
    mix = {"dimension": "channel", "segment": "paid", "share_before": 0.1, "share_after": 0.43}
    alike = mix | {"mix": -0.122, **measured(0.011, 0.03)}
    brief = told(goal(-0.111, 0.04, "missed", like_for_like=alike))
    assert brief.headline_lines[0] == (
        "Activation fell 11.1 pt against its forecast, but because of a change of mix: channel "
        "paid went from 10% to 43% of the total."
    )
    assert "Like for like there is no clear change (-1.9 to +4.1 pt)." in brief.headline_lines[1]
    assert BriefView(brief).rows[0].effect == "No clear change, like for like"


def test_a_rate_that_rose_on_fewer_people_promises_no_more_of_them():
    fewer = {
        "denominator": {"reference": 200, **measured(-50, 10)},
        "numerator": {"reference": 80, **measured(-12.8, 5)},
    }
    first = told(GAIN | {"volume": fewer}).headline_lines[0]
    assert first.endswith(
        "It covers 25% fewer cases than usual, because of the launch or something else. "
        "As a total, it fell 16%."
    )
    assert "month" not in first
    assert "25% fewer users than usual" in told(GAIN | {"volume": fewer, "unit": "users"}).headline


@pytest.mark.parametrize(
    ("code", "words"),
    [("overlap", "A sale."), ("shared_move", "same way"), ("trend", "trend"), ("year_end", "year")],
)
def test_another_cause_stands_beside_a_clear_change_unless_it_has_a_holdout(code, words):
    caveats = [{"code": code, "metric": None, "text": "A sale."}]
    assert words in told(GAIN, caveats=caveats).headline_lines[0]
    assert words not in told(GAIN | {"design": "holdout"}, caveats=caveats).headline


def test_a_doubtful_donor_and_a_standout_are_named():
    standout = {"dimension": "os", "segment": "ios", "reference": 0.4, "change": change(0.09, 0.02)}
    unsure = goal(0.06, 0.07, "missed_unconfirmed", doubtful_donor="FR", standouts=[standout])
    assert all(words in told(unsure).headline for words in ("whether FR is", "os ios (+9.0 pt)"))


def test_a_new_feature_at_half_its_target_does_not_sound_like_a_success():
    new = goal(-0.349, 0, "missed", reference=None, change=None, moved="no_data", expected=0.1)
    new |= {
        "observed_range": (0.045, 0.057),
        "still_climbing": True,
        "baseline": DAYS | {"value": None},
    }
    brief = told(new, expect={"to": "10%"})
    assert brief.headline_lines[0] == (
        "Activation: 5.1% (255 of 5,000), short of the target of 10%. It is still climbing."
    )
    assert not any(word in as_text(brief).lower() for word in ("rose", "improved"))


def test_each_variant_has_its_own_words_and_its_own_row():
    arms = [
        {"variant": name, "observed": 0.4 + gap, "units": 2500, **measured(gap, 0.055)}
        for name, gap in (("B", 0.002), ("C", 0.09))
    ]
    brief = told(goal(0.046, 0.04, "missed_unconfirmed", design="holdout", arms=arms))
    assert brief.headline_lines[0] == (
        "Variant C raised Activation by 9.0 pt (3.5 to 14.5). B made no clear change."
    )
    assert [(row.title, row.observed, row.effect) for row in BriefView(brief).rows] == [
        ("Activation, variant B", "40.2%", "No clear change"),
        ("Activation, variant C", "49.0%", "Improved"),
    ]


def test_a_typed_figure_is_credited_and_judged_plainly():
    entries = [{"value": 0.52, "before": False, "by": "ana", "at": NOW}]
    typed = goal(0.12, 0, "met_unconfirmed", manual=True, entries=entries)
    assert told(typed | {"change": {"estimate": 0.12}}).headline_lines[0] == (
        "Activation: 52.0%, as typed by ana. That reaches the target of 50%."
    )


def test_missing_days_are_in_the_first_line_and_holidays_are_not():
    partial = GAIN | {"observed": GAIN["observed"] | {"days": 9}}
    stale = [{"code": "stale", "metric": "activation", "text": "Late."}]
    assert told(partial, caveats=stale).headline_lines[0].endswith("from only 9 of 30 days.")
    assert "only" not in told(partial).headline


def test_a_second_goal_that_worsened_is_in_the_headline():
    other = goal(-0.05, 0.02, "missed", name="retention", title="Retention")
    assert told(GAIN, other).headline_lines[1].endswith("Retention: worsened.")


@pytest.mark.parametrize(
    ("guardrail", "alerts", "said"),
    [
        (
            tickets(68, 20, "missed"),
            [ALERT],
            "Tickets rose 34%, to 268 a day (alert on 27 September), past its limit of 230.",
        ),
        (
            tickets(16, 10, "met"),
            [],
            "Tickets rose 8%, to 216 a day: worse, but within its limit of 230.",
        ),
        (
            tickets(40, 60, "missed_unconfirmed"),
            [],
            "Tickets stood at 240 a day, past its limit of 230, though that could be chance.",
        ),
        (
            tickets(10, 30, "met_unconfirmed"),
            [ALERT | {"recovered_on": date(2026, 10, 3)}],
            "Tickets stayed within its limit of 230 on average, at 210 a day (alert on "
            "27 September, over by 3 October).",
        ),
    ],
)
def test_a_guardrail_in_trouble_has_its_alert_and_one_limit(guardrail, alerts, said):
    brief = told(GAIN, guardrail, alerts=alerts)
    assert (brief.headline_lines[2], "226" in as_text(brief)) == (said, False)


def test_guardrails_alone_lead_with_the_harm_or_with_what_is_not_ruled_out():
    latency = tickets(0, 40, "met_unconfirmed", name="latency", title="Latency")
    assert told(latency, tickets(68, 20, "missed")).headline.startswith("Tickets rose 34%")
    assert told(latency).headline_lines == (
        "No sign of harm to Latency, but the data cannot rule out harm past the limit.",
    )


def test_a_bad_day_is_set_against_the_limit_that_it_broke():
    worst = {"date": day(2), "value": 220, "limit": 115, "clear": True}
    said = told(GAIN, tickets(0, 10, "met", worst_day=worst)).headline
    assert "hit 220 on 6 March, past that day's limit of 115" in said


def test_a_message_cuts_remarks_but_never_a_doubt_and_says_where_the_rest_is():
    notes = [{"by": "ana", "text": f"Note {number}"} for number in range(9)]
    caveats = [{"code": "amended", "metric": None, "text": f"Amended {n}"} for n in range(7)]
    for count, shown in ((2, [2, 3]), (7, [7])):
        view = BriefView(told(GAIN, notes=notes, caveats=caveats[:count]))
        assert [len(each.lines) for each in view.essentials] == shown
    assert "9 more lines from your team: impact-review brief it --day 30" in as_text(view.brief)
    assert "Note 8" in as_markdown(view.brief)


def test_a_brief_stored_without_effects_keeps_its_headline_and_gains_them_in_its_rows():
    stored = {"metrics": (MetricResult.model_validate(GAIN),), "headline_lines": ("Missed.",)}
    view = BriefView(told(GAIN).model_copy(update=stored))
    assert (view.opening, view.rows[0].effect) == (("Missed.",), "Improved, by less than expected")


@pytest.mark.parametrize(
    ("result", "method", "said"),
    [
        (GAIN | {"known_changes": [day(-20)]}, "forecast-1", "what changed on 12 February"),
        (GAIN | {"launched_in": ["DE"], "fell_back": True}, "replay-2", "replay-2, cannot compare"),
    ],
)
def test_what_it_was_compared_with(result, method, said):
    assert said in as_markdown(told(result, method=method))


@pytest.mark.parametrize(
    ("kind", "value", "written"),
    [("level", 8420.02, "8,420"), ("count", 687.75, "688"), ("share", 0.9995, "99.95%")],
)
def test_a_target_has_no_more_digits_than_a_person_would_state(kind, value, written):
    assert Scale(kind, None, 0).target(value) == written


def test_a_preview_and_an_alert_use_words_that_fit_them():
    falls = {"guardrail": {"falls_at_most": "25%"}}
    (alert,) = read("count", steady(HISTORY, 917) + steady(WEEK, 3), falls).alerts
    assert alert.text == "It fell to 3 on 5 March, against a limit of 688 for that day."
    unread = goal(0.01, 0.2, "missed_unconfirmed")
    stale = [{"code": "stale", "metric": "activation", "text": "Late."}]
    assert told(unread, caveats=stale, pinned="no").headline.endswith("preview it again.")

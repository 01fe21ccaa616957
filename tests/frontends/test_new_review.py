"""What the form makes of its answers, and the file that it gives back."""

import re
from pathlib import Path

import pytest

from impact_review import Settings, load_review
from impact_review.client.records import Records
from impact_review.frontends import new_review
from impact_review.frontends.flows import Sender, Starting
from impact_review.review.requests.forms import MistakesError
from impact_review.review_files.writing import review_file
from tests.support.board import store
from tests.support.history import pinned
from tests.support.library import write_library
from tests.support.plans import OWNER, REVIEWER, write_warehouse

ANSWERS = {
    "title": "Saved carts",
    "hypothesis": "More teams invite.",
    "goal": "invites",
    "direction": "rise",
    "amount": "3pp",
}


@pytest.fixture
def records(tmp_path):
    write_library(tmp_path / "metrics")
    return Records(Settings(sources={"warehouse": write_warehouse(tmp_path / "warehouse.db")}))


def draft(records, owner=OWNER, **changes):
    return new_review.draft(records, ANSWERS | changes, owner)


def request(records, owner=OWNER, shown="", **changes):
    return Starting(records, Sender(owner, "board")).request(ANSWERS | changes, shown)


def add_to(metric, keys):
    with Path(f"metrics/{metric}.yaml").open("a") as file:
        file.write(f"{keys}\n")


def test_two_drafts_never_share_an_id(records):
    titles = ("Поиск", "Оплата", "決済 2.0", "検索 2.0", "!", "?")
    assert len({draft(records, title=each).plan.id for each in titles}) == len(titles)
    first, second = (request(records, each).fingerprint for each in (OWNER, REVIEWER))
    store(records.ledger, pinned(records.settings.fill_in(draft(records).plan)))
    assert request(records, shown=first).fingerprint == first
    assert "/saved-carts-2/" in request(records, REVIEWER, second).fingerprint


@pytest.mark.parametrize(
    ("answers", "said"),
    [
        # Today 22% invite, and there are 40 tickets a day.
        ({}, "a rise of 3.0 pt, to 25.0%"),
        ({"direction": "to", "amount": "5%"}, "a fall of 17.0 pt, to 5.0%"),
        ({"direction": "to", "amount": "5%"}, "Do you mean a fall?"),
        ({"launch": "2026-03-05"}, "written down afterwards"),
        ({"last_day": "day 60"}, "Briefs come on days 7 and 60"),
    ],
)
def test_the_preview_says_what_the_answers_come_to(records, answers, said):
    assert said in str(draft(records, **answers).preview(records))


@pytest.mark.parametrize(
    ("answers", "question", "said"),
    [
        ({"amount": "90pp"}, "amount", "comes to 112.0%, which cannot be"),
        ({"goal": "tickets", "direction": "fall", "amount": "150%"}, "amount", "comes to -20"),
        ({"last_day": "2"}, "last_day", "too soon"),
        ({"last_day": "soon"}, "last_day", "not a number"),
    ],
)
def test_what_no_launch_could_do_is_refused(records, answers, question, said):
    with pytest.raises(MistakesError) as refusal:
        draft(records, **answers).preview(records)
    assert said in refusal.value.mistakes[question]


def test_whether_it_could_be_confirmed_comes_first_with_advice_that_the_form_can_take(records):
    yes, *_ = draft(records).preview(records)
    assert (yes.heading, yes.lines[0][:4]) == ("Could this be confirmed?", "Yes.")
    no, *rest = draft(records, amount="0.01pp").preview(records)
    assert no.lines[0].startswith("Probably not. The target is a change of 0.010 pt")
    assert no.lines[-1].startswith("Only if you believe it, aim for a change of")
    assert not re.search("holdout|comparison series|launched_in", str([no, *rest]))


@pytest.mark.parametrize(
    ("unit", "amount", "means"),
    [
        ("$", "$2", 2),
        ("USD", "$2.50", 2.5),
        ("€", "2,5 €", 2.5),
        ("ms", "50ms", 50),
        ("seats", "3 Seats", 3),
        (None, "50 ms", 50),
        ("s", "50ms", "measured in s"),
        ("€", "$2", "measured in €"),
        (None, "2k", "not a number"),
    ],
)
def test_an_amount_may_carry_its_unit(records, unit, amount, means):
    add_to("tickets", f'unit: "{unit}"' if unit else "")
    if isinstance(means, str):
        with pytest.raises(MistakesError, match=means):
            draft(records, goal="tickets", amount=amount)
    else:
        assert (
            draft(records, goal="tickets", amount=amount).plan.primary.expect.rise.amount == means
        )


def test_a_name_with_a_comma_is_one_choice(records):
    Path("metrics/tickets.yaml").rename("metrics/tickets, urgent.yaml")
    (others,) = (it for it in new_review.form(records.settings).questions if it.name == "others")
    plan = draft(records, others=", ".join(others.options)).plan
    assert [each.use for each in plan.metrics] == ["invites", "tickets, urgent"]


def test_a_mistaken_amount_is_not_blamed_on_the_library(records):
    with pytest.raises(MistakesError, match=r"Write 10pp or 10% relative.$"):
        draft(records, amount="10%")


def test_a_goal_that_matures_slowly_is_read_later(records):
    add_to("invites", "matures_after: 30")
    assert "days 7 and 37" in str(draft(records).preview(records))


def test_a_metric_that_is_only_followed_is_no_second_goal(records):
    add_to("invites", "expect: {rise: 1pp}")
    plan = draft(records, goal="tickets", amount="10%", others="invites").plan
    assert [each.role for each in plan.metrics] == ["goal", "watch"]
    Path("a.yaml").write_text(review_file(pinned(records.settings.fill_in(plan)), records.settings))
    assert [each.role for each in load_review("a.yaml").metrics] == ["goal", "watch"]


def test_the_file_gives_the_pinned_plan_after_the_library_has_changed(records):
    drafted = draft(records, goal="tickets", amount="10%", others="invites")
    plan = pinned(records.settings.fill_in(drafted.plan)).plan

    def metrics_of_its_file():
        Path("a.yaml").write_text(review_file(pinned(plan), records.settings))
        return pinned(load_review("a.yaml")).plan.metrics

    add_to("invites", "matures_after: 2\nunit: teams\nguardrail: {at_least: 5%}")
    assert metrics_of_its_file() == plan.metrics
    Path("metrics/tickets.yaml").unlink()
    assert metrics_of_its_file()[0] == plan.metrics[0].model_copy(update={"use": None})

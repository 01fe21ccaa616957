"""What only the database can find wrong with a measure."""

from pathlib import Path

import pytest

from impact_review import ImpactReviewError
from impact_review.measurement.check import check_plan
from impact_review.measurement.fetch import Fetcher
from tests.support.plans import run_sql
from tests.support.raw_tables import ACTIVATION, TABLES

GOAL = ACTIVATION | {"expect": {"rise": "3pp"}}


@pytest.fixture
def small(product):
    for number in range(-20, 20):
        user = product.join(number)
        product.does(user, "built", number)
        product.sees(user, "A", number)
    return product.save()


def warnings(product, *metrics, **keys):
    plan = product.settings.fill_in(product.plan(*metrics, **keys))
    return check_plan(plan, Fetcher.of(product.settings), dry_run=True).warnings


def refusal(product, *metrics, **keys):
    with pytest.raises(ImpactReviewError) as refused:
        warnings(product, *metrics, **keys)
    with pytest.raises(ImpactReviewError) as previewed:
        product.brief(*metrics, **keys)
    assert str(previewed.value) == str(refused.value)
    return str(refused.value)


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        (
            "event: name",
            "event: nme",
            "tables.yaml:10: events: event: events has no column nme. Did you mean name?",
        ),
        ("event: name", "event: '\"nme\"'", 'events has no column "nme". Did you mean name?'),
        (
            "events:\n",
            "events:\n  from: event_log\n",
            "tables.yaml:8: events: from: it cannot be read.",
        ),
        ("NOT internal", "NOT staff", "tables.yaml:4: users: where: NOT staff fails."),
        ("[channel,", "[chanel,", "tables.yaml:5: users: dimensions: users has no column chanel."),
        (
            "time: created_at",
            "time: created_at\n  time_is: epoch_ms",
            'tables.yaml:4: users: time_is: created_at holds "2026-02-12 06:00:00", which is not '
            "what `time_is: epoch_ms` means. Write `time_is: utc`.",
        ),
        ("time: created_at", "time: unixepoch(created_at) * 1000", "Write `time_is: epoch_ms`."),
        ("time: created_at", "time: date(created_at)", "Write `time_is: date`."),
        ("time: created_at", "time: created_at || ' UTC'", "Make it a timestamp"),
        (
            "unit: id",
            "unit: id / 2",
            'tables.yaml:6: users: describes_units: the unit "0" is listed twice.',
        ),
    ],
)
def test_a_table_that_is_not_as_described(small, old, new, said):
    Path("tables.yaml").write_text(TABLES.replace(old, new))
    (line,) = refusal(small, GOAL, GOAL | {"name": "other"}).splitlines()
    assert said in line


def test_a_measures_own_column_is_told_at_its_own_line(small):
    revenue = {
        "name": "revenue",
        "measure": {"sum": "amont", "of": "events"},
        "expect": {"rise": 5},
    }
    assert (
        refusal(small, revenue)
        == "it.yaml:7: revenue: events has no column amont. Did you mean amount?"
    )


def test_a_dimension_with_too_many_values(small):
    for number in range(201):
        small.join(-5, channel=f"campaign {number}")
    said = refusal(small.save(), GOAL)
    assert said.startswith(
        "tables.yaml:5: users: dimensions: channel has 202 values, and the limit is 200."
    )


def test_an_event_that_never_occurs_is_a_mistake_after_the_launch_and_a_note_before(small):
    measure = ACTIVATION["measure"] | {"to": "events.:feature"}
    goal, params = GOAL | {"measure": measure}, {"feature": "Built!"}
    said = refusal(small, goal, params=params)
    assert said.startswith('it.yaml:9: activation: events has no event "Built!" since ')
    assert 'Did you mean "built"?' in said

    run_sql(small.path, "UPDATE events SET at = datetime('now', '-1 day')")
    assert any(
        'Did you mean "built"?' in it for it in warnings(small, goal, params=params, launch=None)
    )


def test_what_a_guardrail_counts_may_never_have_happened(small):
    crashes = {"name": "crashes", "measure": {"count": "events.crash"}, "guardrail": {"at_most": 1}}
    assert any('has no event "crash"' in each for each in warnings(small, GOAL, crashes))


def test_a_flag_that_nobody_was_exposed_to(small):
    said = refusal(small, GOAL, experiment={"flag": "promt", "control": "A"})
    assert said.startswith('it.yaml:5: experiment: exposures has no flag "promt"')
    assert 'Did you mean "prompt"?' in said

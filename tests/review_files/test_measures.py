"""Loading a measure: what follows from it, and each mistake that needs no database."""

from pathlib import Path

import jsonschema
import pytest

from impact_review import ImpactReviewError, Settings, load_review
from impact_review.review.seal import SealedPlan
from impact_review.review_files.library import Library
from impact_review.review_files.load import review_schema
from tests.support.cli import run
from tests.support.raw_tables import ACTIVATION, TABLES, library

GOAL = ACTIVATION | {"expect": {"rise": "3pp"}}
TEST = {"flag": "prompt", "control": "A"}


def refusal(product, *metrics, **keys):
    with pytest.raises(ImpactReviewError) as refused:
        product.plan(*metrics, **keys)
    return str(refused.value)


@pytest.mark.parametrize(
    ("measure", "alone", "in_a_test"),
    [
        ({"count": "events"}, ("count", 0, 0), ("mean", 7, 0)),
        ({"sum": "amount", "of": "events.paid"}, ("level", 0, 0), ("mean", 7, 0)),
        ({"count": "events.paid", "per": "events"}, ("mean", 0, 0), ("mean", 7, 0)),
        ({"average": "amount", "of": "events"}, ("mean", 0, 0), None),
        ({"percentile": 95, "value": "amount", "of": "events"}, ("level", 0, 0), None),
        ({"count": "requests"}, ("count", 0, 0), None),
        ({"active": "events", "days": 7}, ("level", 0, 6), ("share", 7, 0)),
        ({"from": "users", "to": "events", "after": 21, "within": 28}, *[("share", 28, 0)] * 2),
        ({"from": "users", "sum": "amount", "of": "events", "within": 30}, *[("mean", 30, 0)] * 2),
        ({"adoption": "events.built", "among": "events"}, ("share", 0, 0), ("share", 7, 0)),
    ],
)
def test_the_kind_the_maturity_and_the_ramp_follow(product, measure, alone, in_a_test):
    for keys, expected in (({}, alone), ({"experiment": TEST}, in_a_test or alone)):
        plan = product.plan(GOAL, {"name": "it", "measure": measure}, **keys)
        metric = plan.metrics[1]
        assert (metric.kind, metric.matures_after, metric.ramp_days) == expected
        assert (metric.design == "holdout") == bool(keys and in_a_test)
        assert SealedPlan.of(plan).plan.metrics[1].measure == metric.measure


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        (
            {"measure": {"count": "event"}},
            "tables.yaml has no table named event. Did you mean events?",
        ),
        (
            {"measure": {"count": "users.built"}},
            "needs the `event` of users, which has none. See tables.yaml:1",
        ),
        ({"measure": {"active": "requests"}}, "needs the `unit` of requests"),
        ({"measure": {"from": "users", "to": "events"}}, "it needs `within` too"),
        ({"measure": {"from": "users", "to": [], "within": 7}}, "it needs `to` too"),
        ({"measure": {"from": "users", "to": "events", "witin": 7}}, "Did you mean within?"),
        ({"measure": {"count": "events", "days": 7}}, "days: it does not go with `count`"),
        ({"measure": {"count": "events", "times": 1000}}, "it needs `per`"),
        ({"measure": {"of": "events"}}, "it does not say what to measure"),
        ({"measure": "count"}, "it must be a set of keys and values"),
        (
            {"measure": {"from": "users", "to": "events", "after": 7, "within": 7}},
            "`after` must be less",
        ),
        ({"measure": {"from": "events.a", "to": "events.a", "within": 7}}, "Add `after`"),
        ({"measure": {"sum": "net amount", "of": "events"}}, "net amount: it is not valid SQL"),
        ({"kind": "count"}, "kind: this measure's is share"),
        ({"matures_after": 3}, "this measure needs at least 7"),
        ({"launched_in": "ios"}, "Add `segment_by` with channel or platform"),
        ({"explain_by": ["chanel"]}, "no dimension chanel. Did you mean channel?"),
        ({"control": {"variant": "A"}}, "Give the review an `experiment`"),
        ({"sql": "SELECT 1", "kind": "count"}, "measure is given too"),
        (
            {
                "measure": {"adoption": "events.a", "among": "events"},
                "guardrail": {"at_least": "5%"},
            },
            "adoption grows until the checkpoint",
        ),
    ],
)
def test_a_mistake_in_a_measure_is_told_once_with_its_line(product, keys, said):
    (line,) = refusal(product, GOAL, ACTIVATION | {"name": "it"} | keys).splitlines()
    assert said in line
    assert line.startswith("it.yaml:")
    assert int(line.split(":")[1]) >= 13  # The second metric's first line.


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        (
            "  event: name",
            "  evnt: name",
            "tables.yaml:10: events: evnt: there is no such key. Did you mean event?",
        ),
        ("  time: at\n", "", "tables.yaml:7: events: it has no `time`"),
        ("  unit: id\n", "", "tables.yaml:1: users: it has no `unit`"),
        (
            "time: at}",
            "time: at, time_is: unix}",
            'tables.yaml:11: requests: time_is: "unix" is not one',
        ),
        ("time: created_at", "time: created at", "tables.yaml:3: users: time: it is not valid SQL"),
        (", variant: variant", "", "needs both `flag` and `variant`"),
        ("requests: {", "requests: {from: DELETE FROM users, ", "tables.yaml:11: requests: from:"),
        ("requests: {", "requests: {source: other, ", "as in `dialect: postgres`"),
    ],
)
def test_a_mistake_in_the_tables_is_told_once_with_its_line(product, old, new, said):
    Path("tables.yaml").write_text(TABLES.replace(old, new))
    (line,) = refusal(product, GOAL, GOAL | {"name": "other"}).splitlines()
    assert said in line


def test_a_mistake_in_a_librarys_measure_names_the_librarys_line(product):
    library(visits="title: Visits\nmeasure: {count: visits}\n")
    assert "See metrics/visits.yaml:2." in refusal(product, GOAL, {"use": "visits"})


def test_without_tables_it_says_how_to_get_them(product):
    Path("tables.yaml").unlink()
    assert "`impact-review init --source URL` drafts it" in refusal(product, GOAL)


def test_a_pipeline_with_no_source_gets_the_same_seal_from_a_stated_dialect(product):
    with_a_source = product.settings.fill_in(product.plan(GOAL, source="warehouse"))
    stated = TABLES.replace("\n  unit:", "\n  source: warehouse\n  dialect: sqlite\n  unit:")
    Path("tables.yaml").write_text(stated.replace(": {", ": {source: warehouse, dialect: sqlite, "))
    without = load_review("it.yaml", settings=Settings())
    assert SealedPlan.of(without).seal == SealedPlan.of(with_a_source).seal


@pytest.mark.parametrize(
    ("test", "said"),
    [
        ({"flag": "prompt"}, "experiment.control: it is missing"),
        (TEST | {"split": {"A": "50%", "B": "30%"}}, "add up to 100%"),
        (TEST | {"split": {"B": "50%", "C": "50%"}}, "must list the control, A"),
        (TEST | {"split": "ramp"}, "write `varies`"),
    ],
)
def test_a_mistake_in_an_experiment(product, test, said):
    (line,) = refusal(product, GOAL, experiment=test).splitlines()
    assert said in line


def test_a_splits_variants_keep_their_spelling(product):
    test = {"flag": "prompt", "control": "Old-UI", "split": {"Old-UI": "80%", "New UI": "20%"}}
    control = product.plan(GOAL, experiment=test).metrics[0].control
    assert (control.variant, control.treated, control.share) == ("Old-UI", ("New UI",), 0.8)


def test_an_experiment_that_would_compare_nothing_is_refused(product):
    latency = {"name": "ms", "measure": {"average": "ms", "of": "requests"}, "expect": {"fall": 5}}
    assert "no metric can be compared by variant" in refusal(product, latency, experiment=TEST)


def test_a_librarys_limit_keeps_its_meaning_in_an_experiment(product):
    library(
        weekly="measure: {active: events, days: 7}\nguardrail: {falls_at_most: 2%}\n",
        tickets="measure: {count: events.ticket}\nguardrail: {at_most: 50}\n",
    )
    _, weekly, tickets = product.plan(
        GOAL, {"use": "weekly"}, {"use": "tickets"}, experiment=TEST
    ).metrics
    assert (weekly.design, weekly.guardrail.expected(0.5)) == ("holdout", 0.49)
    # Fifty a day would be no limit at all on one user's tickets.
    assert (tickets.design, tickets.kind) == ("before_after", "count")


def test_the_library_knows_an_event_that_each_review_must_name(product):
    library(
        adoption="measure: {adoption: 'events.:feature', among: events}\n",
        plain="measure: {count: 'events.app:open'}\n",
    )
    found = Library(Path("metrics"))
    assert [found.unfilled_parameters(name) for name in found.files] == [["feature"], []]


def test_metrics_prints_a_measures_sql(product, monkeypatch):
    monkeypatch.setenv("IMPACT_REVIEW_SOURCES__WAREHOUSE", f"sqlite:///{product.path}")
    library(built="measure: {count: events.built}\n")
    assert "name = 'built'" in run("metrics", "--sql", "built").out
    assert run("metrics", "--sql", "built", "--json").json["sql"].startswith("WITH ")
    assert "Did you mean built?" in run("metrics", "--sql", "bilt").err


def test_the_schema_takes_the_short_forms():
    funnel = {"from": "users", "to": ["events.a", {"table": "events", "event": "b"}], "within": 7}
    metrics = [GOAL, {"name": "funnel", "measure": funnel, "explain_by": ["channel"]}]
    review = {"title": "It", "hypothesis": "More.", "owner": "a@example.com", "metrics": metrics}
    jsonschema.validate(review | {"experiment": TEST | {"split": "varies"}}, review_schema())

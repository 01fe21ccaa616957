from datetime import date, time, timedelta
from pathlib import Path

import jsonschema
import pytest
from ruamel.yaml import YAML

from impact_review import ImpactReviewError, load_review
from impact_review.review.seal import SealedPlan
from impact_review.review_files.load import review_schema

FILE = """\
title: Café checklist
hypothesis: More workspaces invite a teammate.
owner: product@example.com
source: warehouse
metrics:
  - name: invites
    kind: share
    query: invites.sql
    expect: {from: 20%, to: 25%}
"""
SECOND_METRIC = "  - name: tickets\n    kind: count\n    query: invites.sql\n"
SQL = "-- café\nSELECT day, numerator, denominator\nFROM invites\n"


def load(text=FILE, sql=SQL, encoding="utf-8", newline="\n", name="checklist.yaml"):
    Path(name).write_text(text, encoding, newline=newline)
    Path("invites.sql").write_text(sql, encoding, newline=newline)
    return load_review(name)


def refusal(text, **options):
    with pytest.raises(ImpactReviewError) as refused:
        load(text, **options)
    return str(refused.value)


def seal(plan):
    return SealedPlan.of(plan).seal


def test_defaults():
    plan = load()
    assert (plan.id, plan.checkpoints, plan.read_at) == ("checklist", (7, 30), time(9))
    assert (plan.baseline_days, plan.history_days) == (28, 182)
    assert plan.wait_for_data == timedelta(hours=24)
    assert plan.primary.sql == SQL.strip()


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    "encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
)
def test_how_a_file_was_saved_changes_neither_plan_nor_seal(encoding, newline):
    clean, saved = load(), load(encoding=encoding, newline=newline)
    assert saved == clean
    assert seal(saved) == seal(clean)


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_an_accent_at_the_end_of_the_largest_file_is_read(encoding):
    sql = "-- padding\n" * 23_000 + "SELECT 'café'"
    assert load(sql=sql, encoding=encoding).primary.sql == sql


def test_a_short_file_with_a_dos_end_mark_is_read():
    assert load(sql="SELECT 'é'\x1a").primary.sql == "SELECT 'é'"


@pytest.mark.parametrize(
    ("typed", "share"), [("25 %", 0.25), ("25,5%", 0.255), ("0.25", 0.25), ('"0,25"', 0.25)]
)
def test_a_share_is_read_as_meant(typed, share):
    assert load(FILE.replace("25%", typed)).primary.expect.to == share


@pytest.mark.parametrize(
    ("line", "field", "meant"),
    [
        ("launch: 5 March 2026", "launch", date(2026, 3, 5)),
        ("launch: March 5, 2026", "launch", date(2026, 3, 5)),
        ("launch: 25/03/2026", "launch", date(2026, 3, 25)),
        ("launch: 2026/03/05", "launch", date(2026, 3, 5)),
        ("read_at: 9:00", "read_at", time(9)),
        ("read_at: 2:30 pm", "read_at", time(14, 30)),
        ("id: 2026", "id", "2026"),
        ("id: Checklist-V2", "id", "checklist-v2"),
        ("timezone: europe/madrid", "timezone", "Europe/Madrid"),
        ("wait_for_data: 0", "wait_for_data", timedelta()),
        ("wait_for_data: 1 day 6h", "wait_for_data", timedelta(hours=30)),
        ("checkpoints: 30, 7", "checkpoints", (7, 30)),
        ("reviewers: Eng@Example.com", "reviewers", ("eng@example.com",)),
        ("channel: Growth", "channel", "#growth"),
        (
            "params: {plan: No, seats: 3, zip: 01234}",
            "params",
            {"plan": "No", "seats": 3, "zip": "01234"},
        ),
    ],
)
def test_a_value_is_read_as_meant(line, field, meant):
    assert getattr(load(f"{FILE}{line}\n"), field) == meant


def test_words_are_not_mistaken_for_booleans_and_case_is_ignored():
    plan = load(FILE.replace("Café checklist", "No").replace("share", "Share"))
    assert (plan.title, plan.primary.kind) == ("No", "share")


@pytest.mark.parametrize(
    ("old", "new", "line", "says"),
    [
        ("25%}\n", f"25%}}\n{SECOND_METRIC}    gaurdrail: 1", 13, "Did you mean guardrail?"),
        ("source: warehouse", "title: Again", 4, "appears twice"),
        ("    kind", "\tkind", 7, "tab"),
        ("to: 25%", "to: 25", 9, "Write 25% or 0.25"),
        ("from: 20%, to: 25%", "rise: 5%", 9, "Write 5pp or 5% relative"),
        ("from: 20%, to: 25%", "rise: 5pp, to: 25%", 9, "exactly one"),
        ("source: warehouse", "launch: 03/05/2026", 4, "05 March (2026-03-05) or 03 May"),
        ("source: warehouse", "launch: March 2026", 4, "not a whole date"),
        ("source: warehouse", "launch: 2026-03-05 10:00 CST", 4, "not a whole date"),
        ("source: warehouse", "timezone: CST", 4, "America/Chicago, Asia/Shanghai"),
        ("source: warehouse", "timezone: Madrid", 4, "Europe/Madrid"),
        ("source: warehouse", "channel: #growth", 4, "reads #growth as a comment"),
        ("Café checklist", "Be the #1 tool", 1, "reads #1 as a comment"),
        ("source: warehouse", "wait_for_data: 24", 4, "Give a unit"),
        ("source: warehouse", "id: ../../etc", 4, "cannot be an id"),
        ("source: warehouse", "checkpoints: [0]", 4, "too small"),
        ("source: warehouse", "params: {start: 1}", 4, "set by the review itself"),
        ("source: warehouse", "questions: [{text: Why, metric: nope}]", 4, "no metric is named"),
        ("product@example.com", "The product team", 3, "e-mail address or a Slack member id"),
        ("invites.sql", "absent.sql", 8, "absent.sql cannot be read"),
        ("expect: {from: 20%, to: 25%}", "unit: x", 5, "none has a goal"),
    ],
)
def test_a_mistake_is_given_its_file_line_cause_and_mend(old, new, line, says):
    message = refusal(FILE.replace(old, new))
    assert message.startswith(f"checklist.yaml:{line}: ")
    assert says in message


def test_every_mistake_is_reported_at_once():
    text = FILE.replace("owner", "onwer").replace("25%", "25").replace("invites.sql", "no.sql")
    lines = refusal(f"{text}timezone: CST\n").splitlines()
    assert [int(line.split(":")[1]) for line in lines] == [1, 3, 8, 9, 10]


@pytest.mark.parametrize(
    ("key", "misspelt"), [("expect", "expcet"), ("query", "qurey"), ("to", "too")]
)
def test_a_misspelt_key_is_one_mistake(key, misspelt):
    (line,) = refusal(FILE.replace(f"{key}:", f"{misspelt}:")).splitlines()
    assert line.endswith(f"Did you mean {key}?")


@pytest.mark.parametrize(
    ("old", "new", "says"),
    [
        ("    kind", "    guardrail_note: Ask support.\n    kind", "no such key"),
        ("to: 25%", "to: 25%, risk: high", "no such key"),
        ("from: 20%, to: 25%", "to: ", "exactly one"),
        ("from: 20%", "start: 20%", "no such key"),
        ("query:", "sql:", "under `query:`"),
        ("25%}\n", f"25%}}\n{SECOND_METRIC}    guardrail: {{at_most: 5%}}", "`rises_at_most: 10%`"),
        ("source: warehouse", "params: {plans: [a, b]}", "a single value"),
        ("invites.sql", '"sql\\01_invites.sql"', "forward slashes"),
        (FILE.partition("metrics:")[2], " [invites]", "a set of keys"),
    ],
)
def test_one_mistake_gives_one_line(old, new, says):
    (line,) = refusal(FILE.replace(old, new)).splitlines()
    assert says in line


def test_a_bad_value_does_not_hide_a_mistake_between_keys():
    lines = refusal(f"""{FILE.replace("to: 25%", "to: 25, rise: 5pp")}\
  - name: invites
    kind: count
    matures_after: soon
    control: {{variant: held, randomized: true, share: 10%}}
    expect: {{rise: 1}}
    guardrail: {{at_most: lots, at_least: 1}}
questions:
  - {{text: Why, metric: invite}}
  - {{text: How, metric: tickets}}
params: {{start: 1, 2nd: 2}}
pilot: {{start: 2026-03-05, end: 2026-03-01, people: 40}}
""").splitlines()
    expected = [
        (9, "Write 25% or 0.25"),
        (9, "exactly one of to"),
        (10, "two are named invites"),
        (10, "both expect and guardrail"),
        (10, "has no SQL"),
        (12, '"soon" is not a number'),
        (13, "a holdout needs units"),
        (15, '"lots" is not a number'),
        (15, "exactly one of at_most"),
        (17, "no metric is named invite."),
        (18, "no metric is named tickets."),
        (19, '"2nd" cannot be bound'),
        (19, "set by the review itself"),
        (20, "cannot run from 2026-03-05 to 2026-03-01"),
        (20, "no such key"),
    ]
    assert len(lines) == len(expected)
    for number, says in expected:
        assert any(each.startswith(f"checklist.yaml:{number}:") and says in each for each in lines)


@pytest.mark.parametrize("key", ["metrics", "questions", "params"])
@pytest.mark.parametrize("shape", ["[[a]]", "{a: [b]}", "[{name: [a], metric: {b: c}, sql: [d]}]"])
def test_a_value_of_the_wrong_shape_is_refused_with_its_line(key, shape):
    text = FILE.partition("metrics:")[0] if key == "metrics" else FILE
    line = text.count("\n") + 1
    assert f"checklist.yaml:{line}: {key}" in refusal(f"{text}{key}: {shape}\n")


@pytest.mark.parametrize("text", ["", "just words", "- a list"])
def test_a_file_with_no_review_points_to_init(text):
    assert "impact-review init" in refusal(text)


@pytest.mark.parametrize(
    "extra", ["launch: 2026-04-01", "reviewers: [U0123ABCD]", 'channel: "#other"', "id: other"]
)
def test_the_seal_leaves_out_the_launch_the_people_and_the_channel(extra):
    assert seal(load(f"{FILE}{extra}\n")) == seal(load())


@pytest.mark.parametrize(
    "changed",
    [
        {"sql": SQL + "WHERE numerator > 0"},
        {"text": FILE.replace("25%", "24%")},
        {"text": FILE.replace("More", "Fewer")},
        {"text": FILE.replace("warehouse", "replica")},
        {"text": FILE + "timezone: Asia/Tokyo"},
        {"text": FILE + "checkpoints: [7, 31]"},
        {"text": FILE + "params: {seats: 3}"},
        {"text": FILE + "exclude_days: [2026-03-07]"},
    ],
)
def test_the_seal_covers_whatever_could_change_a_figure(changed):
    assert seal(load(**changed)) != seal(load())


def test_a_sealed_plan_reads_back_as_it_was():
    plan = load(FILE.replace("from: 20%, to: 25%", "rise: 10% relative") + "wait_for_data: 90m")
    stored = SealedPlan.model_validate_json(SealedPlan.of(plan).model_dump_json())
    assert stored.plan.primary.expect == plan.primary.expect
    assert stored.plan.wait_for_data == timedelta(minutes=90)
    assert seal(stored.plan) == stored.seal


def test_the_schema_accepts_a_review_and_refuses_a_misspelt_key():
    jsonschema.validate(YAML(typ="safe").load(FILE), review_schema())
    with pytest.raises(jsonschema.ValidationError, match="expcet"):
        jsonschema.validate(
            YAML(typ="safe").load(FILE.replace("expect", "expcet")), review_schema()
        )

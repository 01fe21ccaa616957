"""What the form asks of a team with raw tables, and what it makes of the answers."""

import shutil
from pathlib import Path

import pytest

from impact_review import ImpactReviewError, Settings, load_review
from impact_review.client.records import Records
from impact_review.frontends import new_review
from impact_review.frontends.new_review.questions import EVERYONE, HARM, USE
from impact_review.review.requests.forms import MistakesError
from impact_review.review.seal import SealedPlan
from impact_review.review_files.writing import review_file
from tests.support.history import pinned
from tests.support.plans import OWNER
from tests.support.product import ODD_EVENT, TABLES, from_today, write_product

RISE = {"goal": "activation", "direction": "rise", "amount": "3pp"}
USING = {"goal": USE, "amount": "10%", "event": "exported"}
FLAG = {"flag": "prompt", "control": "A"}
ANDROID = {"segment_by": "platform", "launched_in": "android"}


@pytest.fixture(scope="module")
def product(tmp_path_factory):
    return write_product(tmp_path_factory.mktemp("product"), from_today(-10))


@pytest.fixture
def records(product):
    shutil.copytree(product["library"], "metrics")
    Path("tables.yaml").write_text(TABLES)
    return Records(Settings(sources=product["sources"]))


def draft(records, answers):
    return new_review.draft(records, {"title": "T", "hypothesis": "H"} | answers, OWNER)


def previewed(records, answers):
    sections = draft(records, answers).preview(records)
    return "\n".join(line for each in sections for line in (each.heading, *each.lines))


@pytest.mark.parametrize(
    ("answers", "question", "said"),
    [
        ({"goal": "activation", "amount": "3pp"}, "direction", "Choose one."),
        ({"goal": "activation", "direction": "rise"}, "amount", "Write something"),
        (RISE | {"event": "exported"}, "event", "Choose that, or clear this."),
        (USING | {"direction": "fall"}, "direction", "Reach the level"),
        (USING | {"amount": "3pp"}, "amount", "who should use it, such as 10%"),
        (USING | {"amount": "0%"}, "amount", "who should use it, such as 10%"),
        (USING | {"event": "x" * 501}, "event", "limit of 500"),
        ({"goal": HARM, "others": "active"}, "others", "has a limit: Latency."),
        ({"goal": HARM, "others": "latency", "amount": "5%"}, "amount", "Clear this."),
        (RISE | {"segment_by": "platform"}, "launched_in", "Name them"),
        (RISE | {"launched_in": "android"}, "segment_by", "how they are chosen"),
        (RISE | ANDROID | {"segment_by": EVERYONE}, "segment_by", "how they are chosen"),
        (RISE | ANDROID | {"launched_in": "ios, tv"}, "launched_in", '"android", "ios" and "web"'),
        (RISE | ANDROID | {"launched_in": "web,ios,android"}, "launched_in", "none to compare"),
        (RISE | ANDROID | {"goal": "latency"}, "segment_by", "None of the chosen metrics"),
        (RISE | ANDROID | FLAG, "launched_in", "The flag already says"),
        (RISE | {"control": "A"}, "flag", "Name the flag"),
        (RISE | {"flag": "prompt"}, "control", "Name the variant"),
        (RISE | FLAG | {"control": "off"}, "control", '"A", "B" and "C"'),
        (RISE | FLAG | {"split": "stated"}, "shares", "each variant's share"),
        (RISE | FLAG | {"split": "varies", "shares": "A 50%, B 50%"}, "shares", "or clear them"),
        (RISE | FLAG | {"shares": "50/25/25"}, "shares", "as in A 80%, B 20%"),
        (RISE | FLAG | {"shares": "A 50%, B 50%"}, "shares", 'the share of "C"'),
        (RISE | FLAG | {"shares": "A 50%, B 25%, C 5%"}, "shares", "add up to 100%"),
        (RISE | FLAG | {"goal": "latency", "amount": "5%"}, "flag", "compared by variant"),
        (RISE | FLAG | {"goal": "invites", "amount": "250"}, "amount", "for each person"),
        (RISE | FLAG | {"goal": "active", "amount": "5%"}, "amount", "5% relative"),
    ],
)
def test_a_mistake_is_answered_at_its_question(records, answers, question, said):
    with pytest.raises(MistakesError) as raised:
        draft(records, answers)
    assert list(raised.value.mistakes) == [question]
    assert said in raised.value.mistakes[question]
    assert "`" not in raised.value.mistakes[question]


@pytest.mark.parametrize(
    ("tables", "asked"),
    [
        ("", set()),
        ("events: {time: at, evnt: name}", set()),
        ("requests: {time: at, dimensions: [path]}", {"segment_by"}),
        ("events: {unit: user_id, time: at, event: name}", {"event"}),
        (TABLES, {"event", "segment_by", "flag"}),
    ],
)
def test_only_what_the_tables_can_answer_is_asked(records, tables, asked):
    Path("tables.yaml").write_text(tables)
    names = {each.name for each in new_review.form(records.settings).questions}
    assert names & {"event", "event_table", "segment_by", "flag"} == asked


def test_with_no_library_a_mistake_in_the_tables_is_named(records):
    shutil.rmtree("metrics")
    Path("tables.yaml").write_text("events: {unit: user_id, time: at, evnt: name}")
    with pytest.raises(ImpactReviewError, match="Did you mean event"):
        new_review.form(records.settings)


def test_a_misspelt_event_is_a_note_before_the_launch_and_a_mistake_after_it(records):
    answers = USING | {"event": "exportd ", "launch": str(from_today(2))}
    assert 'Did you mean "exported"?' in previewed(records, answers)
    with pytest.raises(MistakesError) as raised:
        previewed(records, answers | {"launch": str(from_today(-10))})
    assert 'Did you mean "exported"?' in raised.value.mistakes["event"]


def test_a_note_on_a_librarys_event_or_a_new_flag_names_no_file(records):
    Path("metrics/invites.yaml").write_text("title: Invites\nmeasure: {count: events.invitd}")
    said = previewed(records, RISE | {"others": "invites", "flag": "promt", "control": "off"})
    assert ('Did you mean "invited"?' in said, 'Did you mean "prompt"?' in said) == (True, True)
    assert ".yaml" not in said


@pytest.mark.parametrize(
    "answers",
    [
        USING | {"event": ODD_EVENT},
        USING | {"event": ":wave", "flag": ":new", "control": "off", "shares": "off 90%, on 10%"},
        RISE | {"segment_by": "country", "launched_in": "korea,south"},
        {"goal": HARM, "others": "latency, active"},
    ],
)
def test_its_file_has_the_same_seal(records, answers):
    plan = records.settings.fill_in(draft(records, answers).plan)
    Path("a.yaml").write_text(review_file(pinned(plan), records.settings))
    saved = records.settings.fill_in(load_review("a.yaml", settings=records.settings))
    assert SealedPlan.of(saved).seal == SealedPlan.of(plan).seal


def test_a_flag_that_is_already_live_has_baselines_from_before_it(records):
    said = previewed(records, RISE | FLAG | {"others": "latency"})
    assert ("The baseline is 101" in said, "written down afterwards" in said) == (True, True)


def test_a_name_that_looks_like_a_parameter_stays_text(records):
    said = previewed(records, USING | {"event": ":wave", "flag": ":new", "control": "off"})
    assert ('no event ":wave"' in said, 'of the flag ":new"' in said) == (True, True)


def test_segments_apply_to_each_measure_that_has_them(records):
    korea = {"segment_by": "country", "launched_in": "korea,south", "others": "latency, active"}
    metrics = draft(records, RISE | korea).plan.metrics
    assert [each.launched_in for each in metrics] == [("Korea, South",), (), ("Korea, South",)]


@pytest.mark.parametrize(
    ("answers", "split"),
    [
        ({}, "equal"),
        ({"split": "varies"}, "varies"),
        ({"shares": "A: 50%; B=25 % and C 25%"}, {"A": 0.5, "B": 0.25, "C": 0.25}),
    ],
)
def test_the_split(records, answers, split):
    assert draft(records, RISE | FLAG | answers).plan.experiment.split == split


def test_to_ask_about_harm_is_to_choose_the_default_guardrails(records, product):
    records = Records(Settings(sources=product["sources"], default_guardrails="latency"))
    plan = draft(records, {"goal": HARM, "direction": "rise"}).plan
    assert [(each.name, each.role) for each in plan.metrics] == [("latency", "guardrail")]


def test_among_several_tables_of_events_only_a_new_event_needs_its_table(records):
    Path("tables.yaml").write_text(
        f"{TABLES}seen: {{from: exposures, unit: user_id, time: at, event: flag}}"
    )
    for answers in ({"event": "prompt"}, {"event": "new", "event_table": "seen"}):
        assert draft(records, USING | answers).plan.primary.measure.among.table == "seen"
    with pytest.raises(MistakesError, match="none of these yet"):
        draft(records, USING | {"event": "new"})

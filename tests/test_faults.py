"""The fault benchmark at a small size, and proof that each of its counts can rise."""

import copy
import json
import re
import shutil
import subprocess
import sys
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from random import Random

import pytest

from benchmarks.faults.__main__ import main
from benchmarks.faults.counts import failures, work_done
from benchmarks.faults.data_faults import BREACH, LATE, Planted
from benchmarks.faults.faults import KINDS
from benchmarks.faults.news import as_posted, briefs_in, mails_on
from benchmarks.faults.play import play
from benchmarks.faults.warehouse import Warehouse
from tests.support.postgres import find_binaries

# Longer than the benchmark's own limits, so that a stall is reported as a count.
pytestmark = pytest.mark.timeout(600)

needs_postgres = pytest.mark.skipif(
    find_binaries() is None, reason="needs PostgreSQL servers that it can restart"
)


def nonzero(run):
    return {name: count for name, count in failures(run).items() if count}


def in_slack_alone(run):
    """A review whose data was left alone, and whose Slack messages no mail repeats."""
    plain = (it for it in run.plans.items() if it[0] not in run.planted)
    return next((name, plan) for name, plan in plain if "email" not in plan.notify)


def spoiled(run):
    """For each count, the same aftermath with that one thing wrong."""
    review_id, plan = in_slack_alone(run)
    mailed = next(each for each in run.plans.values() if "email" in each.notify)
    decisions, never = mails_on(run.mails, mailed, "Decided"), (5, datetime.now(UTC))
    notice = f"Rehearsal · {plan.title}: The guardrail Tickets cannot be watched."
    notices = [{"ts": ts, "text": f"{notice} {ts}", "edits": []} for ts in ("1.0", "2.0")]
    pin, (brief,) = run.messages[0], briefs_in(run.messages, plan, 7)
    accepted = next(each for each in run.answers if each.status != "refused")
    other = accepted.fields | {"request_id": "other"}
    unheard = replace(accepted, status="queued", fields=other, sent=datetime.now(UTC))
    changes = {
        "Briefs lost": {"messages": [each for each in run.messages if each is not brief]},
        "Briefs repeated": {"messages": [*run.messages, brief | {"ts": "1.0"}]},
        "Briefs with wrong figures": {"warehouse": Warehouse(Random(0))},
        "Pins and decisions missing from Slack": {"messages": run.messages[1:]},
        "Other messages repeated": {"messages": [*run.messages, pin | {"ts": "1.0"}]},
        "Briefs, alerts and decisions never mailed": {
            "mails": [each for each in run.mails if each != decisions[0]]
        },
        "Mails with more than three copies": {"mails": [*run.mails, *decisions[:1] * 3]},
        "Breaches that nobody was told of": {
            "planted": run.planted | {review_id: Planted(BREACH, breach=never)}
        },
        "Stopped guardrails that nobody was told of": {
            "planted": run.planted | {review_id: Planted(LATE, stop=never)}
        },
        "Changes of state announced twice": {"messages": [*run.messages, *notices]},
        "Accepted decisions lost": {"answers": [*run.answers, unheard]},
        "Stalled runs": {"unfinished": {review_id}},
    }
    return {name: replace(run, **change) for name, change in changes.items()}


def with_a_digit_added_in_slack(run):
    (brief,) = briefs_in(run.messages, in_slack_alone(run)[1], 7)
    text = re.sub(r"(Invites: [\d.]+)", r"\g<1>9", as_posted(brief))
    misprinted = brief | {"text": text, "edits": []}
    return replace(run, messages=[misprinted if each is brief else each for each in run.messages])


def with_briefs_of_data_that_had_changed(run):
    """As if every table had been given other rows before any brief was due."""
    tables = copy.deepcopy(run.tables)
    for table in tables.values():
        first = table.versions[0]
        rows = {day: value + 1 for day, value in first.rows.items()}
        table.versions.append(replace(table.versions[-1], rows=rows, since=first.since))
        for each in table.versions[:-1]:
            each.until = first.since
    return replace(run, tables=tables)


def with_one_reader_not_told_of_a_breach(run):
    plan = next(run.plans[name] for name, each in run.planted.items() if each.breach)
    if "slack" in plan.notify:
        return replace(run, messages=json.loads(json.dumps(run.messages).replace(" fell to ", " ")))
    mails = [
        replace(each, text=each.text.replace(" fell to ", " ")) if each.to == plan.owner else each
        for each in run.mails
    ]
    return replace(run, mails=mails)


def check_that_each_count_can_rise(run):
    def risen(aftermath):
        return [name for name, count in failures(aftermath).items() if count > before[name]]

    before = failures(run)
    for name, aftermath in spoiled(run).items():
        assert risen(aftermath) == [name]
    for spoil in (with_a_digit_added_in_slack, with_briefs_of_data_that_had_changed):
        assert risen(spoil(run)) == ["Briefs with wrong figures"]
    assert "Breaches that nobody was told of" in risen(with_one_reader_not_told_of_a_breach(run))


@needs_postgres
@pytest.mark.slow
def test_every_kind_of_fault_loses_and_repeats_nothing(tmp_path):
    run = play(tmp_path, reviews=len(KINDS), faults=len(KINDS), seed=1)
    assert {each.kind for each in run.injected} == set(KINDS)
    assert len(run.answers) > len(run.plans) == len(KINDS)
    assert work_done(run)["Those with a brief still to come at the upgrade"]
    check_that_each_count_can_rise(run)
    assert nonzero(run) == {}


@needs_postgres
@pytest.mark.slow
def test_without_the_guard_a_dropped_reply_is_a_repeat():
    command = [sys.executable, "-m", "benchmarks.faults", "--reviews", "1", "--faults", "1"]
    result = subprocess.run(
        [*command, "--without-guard"], cwd=Path(__file__).parents[1], capture_output=True, text=True
    )
    repeats = re.findall(r"repeated \| (\d+) \|", result.stdout)
    assert (result.returncode, sum(map(int, repeats)) > 0) == (1, True), result
    shutil.rmtree(re.search(r"Logs are in (.+), which", result.stdout)[1])


@pytest.mark.parametrize("faults", ["0", "4"])
def test_every_fault_needs_a_review_to_strike(faults, capsys):
    with pytest.raises(SystemExit):
        main(["--reviews", "3", "--faults", faults])
    assert "at least 1 and no more than --reviews (3)" in capsys.readouterr().err

"""The fault benchmark at a small size, and proof that each of its counts can rise."""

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
from benchmarks.faults.counts import failures
from benchmarks.faults.faults import KINDS
from benchmarks.faults.people import as_posted, briefs_in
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


def spoiled(run):
    """For each count, the same aftermath with that one thing wrong."""
    review_id, plan = next(iter(run.plans.items()))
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
        "Accepted decisions lost": {"answers": [*run.answers, unheard]},
        "Stalled runs": {"unfinished": {review_id}},
    }
    return {name: replace(run, **change) for name, change in changes.items()}


def with_a_digit_added_in_slack(run):
    (brief,) = briefs_in(run.messages, next(iter(run.plans.values())), 7)
    text = re.sub(r"(Invites: [\d.]+)", r"\g<1>9", as_posted(brief))
    misprinted = brief | {"text": text, "edits": []}
    return replace(run, messages=[misprinted if each is brief else each for each in run.messages])


@needs_postgres
@pytest.mark.slow
def test_every_kind_of_fault_loses_and_repeats_nothing(tmp_path):
    run = play(tmp_path, reviews=len(KINDS), faults=len(KINDS), seed=1)
    assert nonzero(run) == {}
    assert {each.kind for each in run.injected} == set(KINDS)
    assert len(run.answers) > len(run.plans) == len(KINDS)
    for name, aftermath in spoiled(run).items():
        assert list(nonzero(aftermath)) == [name]
    assert list(nonzero(with_a_digit_added_in_slack(run))) == ["Briefs with wrong figures"]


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

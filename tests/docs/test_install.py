"""A newcomer's first minutes, through the installed command and with no set-up.

`make test-wheel` runs these against a built wheel in a new environment.
"""

import json
import os
import subprocess
from pathlib import Path

from impact_review import Settings
from impact_review.ledger.store import Ledger
from tests.dbt.project import TARGET
from tests.docs.tutorial import INSTALLED, command, follow_the_tutorial
from tests.support.ledgers import close


def test_the_demo_plays_the_example_to_a_decision(temporal_binary):
    review = json.loads(command("demo", "--json"))
    week, month = review["briefs"]
    assert week["metrics"][0]["observed"]["value"] > 0.25
    assert [each["verdict"] for each in month["metrics"]] == ["missed", "missed"]
    assert week["metrics"][0]["query_sha256"] == month["metrics"][0]["query_sha256"]
    assert month["early_reads"][0]["text"] == "Promising; watch support."
    assert "overlap" in [each["code"] for each in month["caveats"]]
    assert review["decision"]["decision"] == "iterate"
    (edited,) = Path(".impact-review").glob("demo-*/onboarding-checklist.yaml")
    assert "within: 30" in edited.read_text()


def test_the_tutorial_ends_in_a_decision_with_no_database(temporal_binary):
    follow_the_tutorial()


def test_a_metric_in_dbt_is_compiled_or_the_missing_extra_is_named():
    Path("r.yaml").write_text(
        "title: T\nhypothesis: H\nowner: product@example.com\n"
        "metrics: [{name: sales, kind: count, dbt_metric: revenue, expect: {rise: 5%}}]"
    )
    env = os.environ | {"IMPACT_REVIEW_DBT_TARGET": str(TARGET)}
    check = [INSTALLED / "impact-review", "check", "--offline", "r.yaml"]
    done = subprocess.run(check, env=env, capture_output=True, text=True)
    lacks_it = subprocess.run([INSTALLED / "python", "-c", "import metricflow"]).returncode
    assert (done.returncode, "[dbt]" in done.stderr) == (lacks_it, bool(lacks_it)), done.stderr


def completions(typed):
    asking = {
        "_IMPACT_REVIEW_COMPLETE": "complete_bash",
        "COMP_WORDS": f"impact-review {typed}",
        "COMP_CWORD": str(len(typed.split())),
    }
    return command(env=os.environ | asking).split()


def test_the_shell_completes_commands_and_ids():
    assert completions("rec") == ["recall", "recover"]
    assert completions("show on") == []
    for review_id in ("onboarding", "pricing"):
        close(Ledger(Settings().ledger_url), review_id)
    assert completions("show on") == ["onboarding"]


def test_the_package_ships_its_types_and_every_template():
    code = "import impact_review; print(impact_review.__path__[0])"
    found = subprocess.run(
        [INSTALLED / "python", "-c", code], capture_output=True, text=True, check=True
    )
    package, source = Path(found.stdout.strip()), Path(__file__).parents[2] / "impact_review"
    data = [path for path in source.rglob("*") if path.suffix in (".typed", ".j2", ".sql", ".css")]
    assert data
    assert [path for path in data if not (package / path.relative_to(source)).is_file()] == []


def test_the_second_demo_alerts_on_day_two_and_finds_the_planted_effect(temporal_binary):
    review = json.loads(command("demo", "--example", "countries", "--json"))
    assert [(each["metric"], each["date"]) for each in review["alerts"]] == [
        ("payment_errors", "2026-04-28")
    ]
    goal = review["briefs"][-1]["metrics"][0]
    planted = goal["observed"]["value"] * 0.15 / 1.15
    assert goal["change"]["low"] < planted < goal["change"]["high"]
    assert (goal["design"], review["decision"]["decision"]) == ("synthetic_control", "keep")

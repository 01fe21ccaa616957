import os
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from ruamel.yaml import YAML

from impact_review.cli import main
from tests.support.cli import run
from tests.support.plans import INVITES, OUTSIDER, TICKETS, plan_fields, run_sql, write_warehouse

BY_PLATFORM = "SELECT * FROM invites, (SELECT 'ios' AS platform UNION SELECT 'web')"


def write_review(**changes):
    YAML().dump(plan_fields(**changes), Path("review.yaml"))


@pytest.fixture
def warehouse(monkeypatch, tmp_path):
    monkeypatch.setenv("IMPACT_REVIEW_SOURCES__WAREHOUSE", write_warehouse(tmp_path / "w.db"))
    return tmp_path / "w.db"


@pytest.fixture
def cli(cli, team):
    """With the team's review file in the working folder."""
    write_review(id=team.id, launch=None)
    return cli


def test_help_loads_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "impact_review", "--help"]
    shown = subprocess.run(command, capture_output=True, text=True, check=True)
    loaded = {line.split("|")[-1].strip() for line in shown.stderr.splitlines()}
    assert "typer" in loaded
    assert not loaded & {"pandas", "temporalio", "sqlalchemy", "pydantic"}


def test_check_shows_the_baseline(warehouse):
    write_review()
    assert "20.0%" in run("check", "review.yaml").out
    (report,) = run("check", "review.yaml", "--json").json
    assert [each["baseline"] for each in report["metrics"]] == [0.2, 20]


@pytest.mark.parametrize(
    ("metric", "says"),
    [
        ({"sql": "SELECT day, 0.2 AS rate FROM invites"}, "numerator"),
        ({"sql": "DELETE FROM invites"}, "SELECT"),
        ({"sql": "SELECT * FROM absent"}, "no such table"),
        ({"sql": "SELECT day, 2 AS numerator, 1 AS denominator FROM invites"}, "above its denom"),
        ({"sql": "SELECT * FROM invites WHERE 0", "expect": {"to": "25%"}}, "Add `from`"),
        ({"sql": "SELECT :start_date, :end_date"}, "parameters, :start_date and :end_date"),
        ({"sql": BY_PLATFORM}, 'if "platform" splits it, name that column `segment`'),
        ({"source": "replica"}, 'No source is named "replica"'),
        ({"matures_after": 30}, "`checkpoints: [7, 37]`"),
    ],
)
def test_check_refuses_what_could_not_be_read(warehouse, metric, says):
    write_review(metrics=[INVITES | metric])
    result = run("check", "review.yaml")
    assert (result.status, result.out) == (1, "")
    assert result.err.startswith("review.yaml: ")
    assert says in result.err


def test_check_names_an_unknown_source_once_and_beside_a_mistake_in_the_sql(warehouse):
    write_review(source="replica", metrics=[INVITES, TICKETS | {"sql": "DELETE FROM tickets"}])
    source, sql = run("check", "review.yaml").err.splitlines()
    assert 'No source is named "replica"' in source
    assert "not a SELECT" in sql


@pytest.mark.parametrize(
    ("numerator", "warning"),
    [
        ("round(avg(numerator), 2)", "The numerator is an average"),
        ("0", "its baseline is zero"),
        ("avg(numerator) * count(*)", None),
        ("sum(numerator)", None),
    ],
)
def test_check_warns_of_a_numerator_that_is_probably_a_slip(warehouse, numerator, warning):
    sql = f"SELECT day, {numerator} AS numerator, count(*) AS denominator FROM invites GROUP BY 1"
    write_review(metrics=[{"name": "it", "kind": "mean", "sql": sql, "expect": {"rise": 1}}])
    (report,) = run("check", "review.yaml", "--json").json
    assert [warning in each for each in report["warnings"]] == ([True] if warning else [])


def test_the_version_is_the_projects():
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]
    assert run("--version").out == f"impact-review {project['version']}\n"


def test_an_offline_check_needs_no_database_and_warns_of_the_clock():
    write_review(metrics=[INVITES, TICKETS | {"sql": "SELECT current_date AS day, 1 AS value"}])
    result = run("check", "review.yaml", "--offline")
    assert result.status == 0
    assert ":end" in result.out


def test_preview_is_marked_as_not_pinned_and_stores_nothing(warehouse):
    write_review(launch=None)
    brief = run("preview", "review.yaml", "--day", 7, "--launch", "5 March 2026", "--json").json
    assert (brief["pinned"], brief["metrics"][0]["observed"]["value"]) == ("no", 0.3)
    assert "--launch" in run("preview", "review.yaml", "--day", 7).err
    assert run("preview", "review.yaml", "--day", 7, "--launch", "03/05/2026").status == 2
    assert run("list", "--json").json == []
    assert run("show", "checklist").status == 1
    assert not Path(".impact-review").exists()


def test_settings_are_found_from_a_subfolder_and_their_paths_follow_them(monkeypatch, tmp_path):
    write_warehouse(tmp_path / "w.db")
    Path("impact-review.toml").write_text('[sources]\nonly = "sqlite:///w.db"')
    Path("reviews").mkdir()
    monkeypatch.chdir("reviews")
    write_review(source=None)
    assert run("check", "review.yaml").status == 0


def test_a_misspelt_setting_is_named():
    Path("impact-review.toml").write_text('ledgr = "postgresql://me:hunter2@127.0.0.1/db"')
    result = run("list")
    assert (result.status, "hunter2" in result.err) == (1, False)
    assert "Did you mean ledger?" in result.err


async def test_a_review_from_start_to_decision(team, cli):
    queued = await cli("start", "review.yaml", "--json")
    assert (queued.status, queued.json["workflow_id"]) == (3, f"impact-review/{team.id}")
    async with team.working():
        assert (await cli("start", "review.yaml", "--json")).json["seal"] == queued.json["seal"]
        assert (await cli("launch", team.id, "--at", "2026-03-05")).status == 0
        await team.until_asked()
        assert (await cli("early-read", team.id, "Promising.")).status == 0
        assert (await cli("note", team.id, "\x1b[2J[bold]Sale[/bold]", "--by", "sales")).status == 0
        refused = await cli("cancel", team.id, "--reason", "Mine now.", "--by", OUTSIDER)
        assert (refused.status, "may not cancel" in refused.err) == (1, True)
        assert (await cli("decide", team.id, "kepp", "--reason", "Typo.")).status == 2
        assert (await cli("decide", team.id, "KEEP", "--reason", "It works.")).status == 0

    shown = (await cli("show", team.id, "--json")).json
    assert (shown["status"], shown["decision"]["via"]) == ("decided", "cli")
    assert [brief["day"] for brief in shown["briefs"]] == [7, 30]
    assert shown["briefs"][0] == (await cli("brief", team.id, "--day", 7, "--json")).json
    assert "Note from sales: [2J[bold]Sale[/bold]" in (await cli("show", team.id)).words
    assert "decided: keep" in (await cli("list")).out
    assert "Ask for day 7 or 30" in (await cli("brief", team.id, "--day", 8)).err


async def test_start_pins_nothing_when_the_check_fails(team, cli):
    run_sql(team.warehouse, "DROP TABLE tickets")
    result = await cli("start", "review.yaml")
    assert (result.status, "no such table" in result.err) == (1, True)
    assert "no review" in (await cli("note", team.id, "Hello?")).err


def test_numpy_gets_one_thread_unless_told_otherwise(monkeypatch):
    monkeypatch.delenv("OPENBLAS_NUM_THREADS")
    monkeypatch.setenv("MKL_NUM_THREADS", "4")
    with pytest.raises(SystemExit):
        main(["--version"])
    assert (os.environ["OPENBLAS_NUM_THREADS"], os.environ["MKL_NUM_THREADS"]) == ("1", "4")

"""Metrics that are defined once, and reviews that are kept in a repository."""

import asyncio
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from impact_review import ImpactReviewError, load_review, preview
from impact_review.frontends.new_review import form
from impact_review.ledger.caches import what_it_shares
from impact_review.settings import Settings
from tests.support.cli import run
from tests.support.plans import INVITES, LAUNCH, OWNER, TICKETS, write_warehouse

REVIEW = f"""\
title: A checklist
hypothesis: More people invite.
owner: {OWNER}
metrics:
  - use: invites
    expect: {{to: 25%}}
"""


def write(name, text):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text)


@pytest.fixture(autouse=True)
def library(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write("impact-review.toml", "")
    write("metrics/invites.sql", INVITES["sql"])
    write(
        "metrics/invites.yaml",
        "kind: share\nquery: invites.sql\ndescription: Of new teams.\nguardrail: {at_least: 5%}\n",
    )
    write("metrics/tickets.sql", TICKETS["sql"])
    write("metrics/tickets.yaml", "kind: count\nquery: tickets.sql\nguardrail: {at_most: 50}\n")
    write("reviews/a.yaml", REVIEW)


@pytest.fixture
def cli(team, monkeypatch):
    """Ask for it before `working`: setenv can crash a native thread that reads the environment."""
    for name, value in team.env.items():
        monkeypatch.setenv(name, value)
    write("reviews/a.yaml", f"id: {team.id}\n{REVIEW}")
    return lambda *arguments: asyncio.to_thread(run, *arguments)


def test_a_review_takes_a_metric_and_its_own_keys_override():
    (metric,) = load_review("reviews/a.yaml").metrics
    assert (metric.name, metric.kind, metric.sql) == ("invites", "share", INVITES["sql"].strip())
    assert (metric.expect.to, metric.guardrail) == (0.25, None)


def test_null_drops_a_key_of_the_library_and_a_blank_is_a_mistake():
    write("reviews/a.yaml", f"{REVIEW}  - use: tickets\n    guardrail: null\n")
    assert [each.role for each in load_review("reviews/a.yaml").metrics] == ["goal", "watch"]
    write("reviews/a.yaml", f"{REVIEW}  - use: tickets\n    guardrail:\n")
    with pytest.raises(ImpactReviewError, match="guardrail: it is empty"):
        load_review("reviews/a.yaml")


def test_a_command_in_a_subfolder_finds_the_library(monkeypatch):
    monkeypatch.chdir("reviews")
    assert load_review("a.yaml").metrics[0].kind == "share"


@pytest.mark.parametrize(
    ("file", "text", "says"),
    [
        ("reviews/a.yaml", REVIEW.replace("invites", "invits"), "a.yaml:5: .*Did you mean invites"),
        ("metrics/invites.yaml", "kind: shar\nquery: invites.sql", "See .*invites.yaml"),
        ("metrics/invites.yaml", "kind: share\nquery: gone.sql", "invites.yaml:2: query"),
        ("metrics/invites.yaml", "use: tickets", "cannot use another"),
        ("impact-review.toml", 'default_guardrails = ["tikets"]', "Did you mean tickets"),
    ],
)
def test_a_mistake_is_named_once_with_its_file(file, text, says):
    write(file, text)
    with pytest.raises(ImpactReviewError, match=says) as error:
        load_review("reviews/a.yaml")
    assert len(str(error.value).splitlines()) == 1


@pytest.mark.parametrize(
    ("more", "roles"),
    [
        ("", ["goal", "guardrail"]),
        ("default_guardrails: false\n", ["goal"]),
        ("  - {use: tickets, expect: {to: 1, from: 5}}\n", ["goal", "goal"]),
    ],
)
def test_default_guardrails_are_added_unless_the_review_says_otherwise(more, roles):
    write("impact-review.toml", 'default_guardrails = ["tickets", "invites"]')
    write("reviews/a.yaml", REVIEW + more)
    assert [each.role for each in load_review("reviews/a.yaml").metrics] == roles


def test_a_guardrail_of_its_own_is_enough_and_a_default_one_is_not():
    write("impact-review.toml", 'default_guardrails = ["tickets"]')
    write("reviews/a.yaml", REVIEW.replace("    expect: {to: 25%}\n", ""))
    plan = load_review("reviews/a.yaml")
    assert (plan.has_goal, plan.primary.name) == (False, "invites")
    write("reviews/a.yaml", REVIEW.replace("expect: {to: 25%}", "guardrail: null"))
    with pytest.raises(ImpactReviewError, match="none has a goal or a guardrail"):
        load_review("reviews/a.yaml")


def test_reviews_share_a_metric_whose_sql_has_changed_but_not_a_default_guardrail():
    write("impact-review.toml", 'default_guardrails = ["tickets"]')
    before = what_it_shares(load_review("reviews/a.yaml"))
    write("metrics/invites.sql", INVITES["sql"].replace("FROM invites", "FROM invites_v2"))
    assert before & what_it_shares(load_review("reviews/a.yaml")) == {"metric:invites"}


async def test_metrics_are_listed_with_their_baselines(ledger_cli):
    write("metrics/broken.yaml", "kind: count\nsql: SELECT day, value FROM nowhere")
    listed, checked = await ledger_cli("metrics"), await ledger_cli("metrics", "--check", "--json")
    assert (listed.status, "Of new teams." in listed.out) == (0, True)
    assert [(each["name"], each["ok"]) for each in checked.json] == [
        ("broken", False),
        ("invites", True),
        ("tickets", True),
    ]
    assert (checked.status, "baseline" in checked.json[1]) == (1, True)


@pytest.mark.parametrize("has_the_ledger", [True, False])
async def test_new_defaults_do_not_disturb_a_pinned_file(cli, working, monkeypatch, has_the_ledger):
    write("impact-review.toml", 'default_guardrails = ["tickets"]')
    first = (await cli("start", "reviews/a.yaml", "--json")).json
    if not has_the_ledger:
        monkeypatch.setenv("IMPACT_REVIEW_HOME", "pipeline")
    write("metrics/more.yaml", Path("metrics/tickets.yaml").read_text())
    for defaults in ('["tickets", "more"]', "[]"):
        write("impact-review.toml", f"default_guardrails = {defaults}")
        again = (await cli("start", "reviews/a.yaml", "--json")).json
        assert (again["changed"], again["seal"]) == (False, first["seal"])
        assert (await cli("check", "reviews", "--offline", "--strict")).status == 0
    assert [each.name for each in working.review.plan.metrics] == ["invites", "tickets"]


async def test_an_edit_to_the_library_changes_no_pinned_review_and_shows_as_drift(cli, working):
    await cli("start", "reviews")
    write("metrics/invites.sql", INVITES["sql"] + " AND denominator > 7")
    found = await cli("check", "reviews", "--offline")
    assert (found.status, "differs from the pinned plan" in found.words) == (0, True)
    assert any(line.startswith("+") and "> 7" in line for line in found.out.splitlines())
    assert (await cli("check", "reviews", "--offline", "--strict")).status == 1
    assert (await cli("start", "reviews")).status == 1
    assert "> 7" not in working.review.plan.metrics[0].sql
    await working.reviews.cancel(working.id, "Dropped.")
    assert (await cli("start", "reviews")).status == 0
    assert (await cli("check", "reviews", "--offline", "--strict")).status == 0


async def test_a_folder_reports_every_review_and_passes_over_other_yaml(cli, working):
    write("reviews/0-bad.yaml", REVIEW.replace("hypothesis", "hypotesis"))
    write("compose.yaml", "services: {}")
    Path("reviews/wide.yml").write_text(f"id: {working.id}-wide\n{REVIEW}", encoding="utf-16")
    checked, started = await cli("check", ".", "--json"), await cli("start", ".", "--json")
    assert [each["ok"] for each in checked.json] == [False, True, True]
    assert [each["status"] for each in started.json] == ["refused", "recorded", "recorded"]
    assert (checked.status, started.status) == (1, 1)
    assert "holds no review files" in (await cli("check", "metrics")).err


@pytest.mark.slow
def test_the_hook_fails_when_only_a_query_goes_wrong(tmp_path_factory):
    def git(folder, *arguments):
        who = ["-c", "user.name=Product", "-c", f"user.email={OWNER}"]
        subprocess.run(["git", *who, *arguments], cwd=folder, check=True, capture_output=True)

    hooks = tmp_path_factory.mktemp("hooks")
    shutil.copy(Path(__file__).parents[2] / ".pre-commit-hooks.yaml", hooks)
    for folder in (hooks, "."):
        git(folder, "init")
        git(folder, "add", ".")
        git(folder, "commit", "-m", "Start")
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    for sql, status, says in [(INVITES["sql"] + " ", 0, "Passed"), ("DELETE FROM t", 1, "Failed")]:
        write("metrics/invites.sql", sql)
        git(".", "add", ".")
        result = subprocess.run(
            [sys.executable, "-m", "pre_commit", "try-repo", hooks],
            env=os.environ | {"PATH": path, "PRE_COMMIT_HOME": str(hooks / ".cache")},
            capture_output=True,
            text=True,
        )
        assert (result.returncode, says in result.stdout) == (status, True), result


FEATURE = "kind: count\nsql: SELECT day, :feature AS value FROM tickets\n"


@pytest.mark.parametrize(
    ("in_the_metric", "in_the_review", "bound"),
    [
        ("", "", 1),
        ("", "params: {feature: 2}", 2),
        ("params: {feature: 3}", "params: {feature: 2}", 3),
    ],
)
def test_the_librarys_parameter_is_only_a_default(in_the_metric, in_the_review, bound):
    write("metrics/adoption.yaml", f"{FEATURE}params: {{feature: 1}}")
    write("reviews/a.yaml", f"{REVIEW}  - use: adoption\n    {in_the_metric}\n{in_the_review}")
    sources = {"warehouse": write_warehouse(Path("rows.db"))}
    assert (
        preview(load_review("reviews/a.yaml"), 7, LAUNCH, sources).metrics[1].observed.value
        == bound
    )


def test_a_metric_that_needs_a_parameter_is_passed_over_until_it_has_a_default(monkeypatch):
    monkeypatch.setenv("IMPACT_REVIEW_SOURCES__WAREHOUSE", write_warehouse(Path("rows.db")))
    write("metrics/adoption.yaml", FEATURE)
    checked = run("metrics", "--check")
    assert (checked.status, "add `params: {feature: VALUE}`" in checked.words) == (0, True)
    assert "adoption" not in form(Settings()).questions[2].options
    write("metrics/adoption.yaml", f"{FEATURE}params: {{feature: 77}}")
    assert "The baseline is 77" in run("metrics", "--check").words
    assert "adoption" in form(Settings()).questions[2].options
    write("metrics/adoption.yaml", FEATURE.replace(":feature", ":start_date"))
    assert "unknown parameter, :start_date" in run("metrics", "--check").err

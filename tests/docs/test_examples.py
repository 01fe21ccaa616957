"""The manual's examples run, and what it names exists."""

import asyncio
import re
import runpy
import shlex
import shutil
from pathlib import Path
from typing import get_args

import pytest
from typer.main import get_command

import impact_review
from impact_review import Plan, Reviews, Settings, load_review
from impact_review.cli import app
from impact_review.review.brief import CaveatCode
from impact_review.review.events import commands_by_signal
from impact_review.review.measure import Experiment, Measure, RawTable
from impact_review.review.metric import Metric
from tests.docs.pages import PAGES, ROOT, blocks, name_of
from tests.support.cli import run

COMMANDS = get_command(app).commands


@pytest.fixture
def example():
    shutil.copytree(ROOT / "examples/onboarding", ".", dirs_exist_ok=True)


def test_the_review_file_example_passes_check(example):
    Path("review.yaml").write_text(blocks("docs/reference/review-file.md", "yaml")[0])
    assert run("check", "review.yaml", "--offline").status == 0
    assert load_review("review.yaml").primary.expect.to == 0.25


def test_the_settings_example_loads():
    Path("impact-review.toml").write_text(blocks("docs/reference/settings.md", "toml")[0])
    assert (Settings().channel, list(Settings().sources)) == ("#growth", ["warehouse"])


def test_the_preview_example_prints_the_examples_headline(example, capsys):
    runpy.run_path("warehouse.py")["build"](Path("warehouse.db"))
    exec(blocks("docs/api.md", "python")[0], {})
    headline = capsys.readouterr().out.strip()
    assert headline.startswith("Invite in first week: no clear change")
    assert headline in " ".join((ROOT / "README.md").read_text().split())


@pytest.mark.slow
async def test_the_plugin_and_signal_examples_take_a_review_to_its_end(
    team, temporal_binary, monkeypatch
):
    for name, value in team.env.items():
        monkeypatch.setenv(name, value)
    names = {}
    exec(blocks("docs/api.md", "python")[1].replace('"impact-review"', repr(team.id)), names)
    await names["serve"](team.env["TEMPORAL_ADDRESS"], team.plan(launch=None), [])
    assert team.review.launch

    signal = (
        blocks("docs/api.md", "sh")[0].replace("\\\n", "").replace("onboarding-checklist", team.id)
    )
    async with team.working():
        await team.reviews.rollback(team.id, "So that the decision is asked for.")
        await team.until_asked()
        await (
            await asyncio.create_subprocess_exec(temporal_binary, *shlex.split(signal)[1:])
        ).wait()
        assert (await team.handle.result())["decision"]["decision"] == "iterate"


@pytest.mark.parametrize("name", COMMANDS)
def test_the_example_in_each_commands_help_parses(name):
    example = shlex.split(COMMANDS[name].help.partition("Example:")[2])
    assert example[:2] == ["impact-review", name]
    COMMANDS[name].make_context(name, example[2:])


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_every_command_and_option_on_a_page_exists(page):
    text = page.read_text()
    code = [*re.findall(r"`([^`\n]+)`", text), *"".join(blocks(page, "sh")).splitlines()]
    for words in (line.partition("#")[0].split() for line in code):
        if words[:1] == ["impact-review"] and words[1:] and not words[1].startswith("-"):
            options = {option for each in COMMANDS[words[1]].params for option in each.opts}
            assert {word for word in words if word.startswith("--")} <= options


@pytest.mark.parametrize(
    ("page", "names"),
    [
        (
            "reference/settings.md",
            [
                name.upper() if "token" in name or "api" in name else name
                for name in Settings.model_fields
            ],
        ),
        ("reference/review-file.md", [*Plan.model_fields, *Metric.model_fields]),
        (
            "reference/tables.md",
            [key for each in (RawTable, Measure, Experiment) for key in each.written_keys()],
        ),
        ("reference/caveats.md", get_args(CaveatCode)),
        ("api.md", [*commands_by_signal(), *impact_review.__all__]),
    ],
)
def test_a_reference_page_leaves_nothing_out(page, names):
    text = (ROOT / "docs" / page).read_text().lower()
    assert [name for name in names if not re.search(rf"\b{name.lower()}\b", text)] == []


def test_the_client_has_a_method_for_every_signal():
    assert [
        name for name in commands_by_signal() if not hasattr(Reviews, name.replace("-", "_"))
    ] == []

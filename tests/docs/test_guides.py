"""The tutorial and the guides do what they say, on synthetic data."""

import random
import shlex
import sqlite3
from contextlib import closing
from datetime import UTC, date, datetime, timedelta
from pathlib import Path

import pytest

from impact_review import load_review, preview
from impact_review.review_files.starters.sample import write_sample
from tests.docs.pages import blocks
from tests.docs.tutorial import follow_the_tutorial
from tests.support.cli import run

LAUNCH = date(2026, 3, 5)
HEADER = "title: T\nhypothesis: H\nowner: product@example.com\nmetrics:\n"


@pytest.fixture
def sample_in_postgres(postgres_url, monkeypatch):
    write_sample(postgres_url)
    monkeypatch.setenv("IMPACT_REVIEW_SOURCES__WAREHOUSE", postgres_url)


@pytest.mark.slow
def test_the_tutorial_goes_from_a_url_to_a_decision(sample_in_postgres, temporal_binary):
    follow_the_tutorial()


def test_the_example_of_each_kind_of_metric_gives_a_figure(sample_in_postgres):
    Path("review.yaml").write_text(blocks("docs/guides/write-a-metric.md", "yaml")[0])
    assert run("check", "review.yaml").status == 0
    launch = datetime.now(UTC).date() - timedelta(days=45)
    brief = preview(load_review("review.yaml"), day=30, launch=launch)
    assert [each.kind for each in brief.metrics] == ["share", "mean", "count", "level"]
    assert all(each.change.low < each.change.high for each in brief.metrics)


def write_signups(countries, held_out):
    """From the launch, users in `countries` activate more, but for the share `held_out(day)`."""
    chance, season, rows = random.Random(1), 0.0, []
    for day in range(-182, 30):
        season = 0.9 * season + chance.gauss(0, 0.03)
        for country in ("DE", "FR", "ES") * 300:
            off = day < 0 or country not in countries or chance.random() < held_out(day)
            activated = chance.random() < 0.35 + season + (0 if off else 0.35)
            rows.append((str(LAUNCH + timedelta(day)), country, "off" if off else "on", activated))
    with closing(sqlite3.connect("warehouse.db")) as database, database:
        database.execute("CREATE TABLE signups (day, country, flag, activated)")
        database.executemany("INSERT INTO signups VALUES (?, ?, ?, ?)", rows)


@pytest.mark.parametrize(
    ("example", "design", "countries", "held_out"),
    [
        (0, "before_after", ["DE", "FR", "ES"], lambda day: 0),
        (1, "comparison", ["DE"], lambda day: 0),
        (2, "synthetic_control", ["DE"], lambda day: 0),
        (3, "holdout", ["DE", "FR", "ES"], lambda day: 0.1),
        (4, "holdout", ["DE", "FR", "ES"], lambda day: (0.9, 0.5, 0.1)[day // 10]),
    ],
    ids=["before and after", "comparison", "some segments first", "holdout", "gradual rollout"],
)
def test_the_example_of_each_design_finds_a_planted_rise(example, design, countries, held_out):
    write_signups(countries, held_out)
    Path("impact-review.toml").write_text('sources.warehouse = "sqlite:///warehouse.db"')
    metric = blocks("docs/guides/choose-a-design.md", "yaml")[example]
    Path("review.yaml").write_text(HEADER + metric)
    (result,) = preview(load_review("review.yaml"), day=30, launch=LAUNCH).metrics
    assert (result.design, result.moved, list(result.doubts)) == (design, "up", [])


def test_the_folder_of_files_gives_a_brief():
    page = "docs/guides/files.md"
    rows = (f"{date(2026, 1, 3) + timedelta(day)},400,{80 + day % 5}\n" for day in range(220))
    Path("data").mkdir()
    Path("data/signups.csv").write_text(blocks(page, "csv")[0] + "".join(rows))
    Path("impact-review.toml").write_text(blocks(page, "toml")[0])
    Path("checklist.yaml").write_text(blocks(page, "yaml")[0])
    said = run(*shlex.split(blocks(page, "sh")[0])[1:]).words
    assert "Activation: no clear change" in said
    assert "20.5%" in said


async def test_the_example_corrects_a_launch_date(team, cli):
    line = blocks("docs/guides/change-course.md", "sh")[0].replace("checklist", team.id)
    async with team.working():
        await team.reviews.start(team.plan(launch=None))
        await team.reviews.launch(team.id, at=LAUNCH)
        assert (await cli("launch", team.id, "--at", "2026-03-09")).status == 0
        assert team.review.launch.astimezone(team.review.plan.zone).date() == LAUNCH
        assert (await cli(*shlex.split(line)[1:])).status == 0
        assert team.review.launch.astimezone(team.review.plan.zone).date() == date(2026, 3, 9)

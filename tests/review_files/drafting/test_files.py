"""Where `init --source` writes, what it keeps, and what it says comes next."""

import re
from pathlib import Path

import pytest

from impact_review import Settings
from impact_review.review_files.drafting.source import choose_source
from tests.review_files.drafting.databases import URL, ago, create, init, product, read, total
from tests.support.cli import run

VARIABLE = "IMPACT_REVIEW_SOURCES__WAREHOUSE"


@pytest.mark.slow
def test_init_one_edit_and_preview_give_a_brief():
    tables = product()
    users, events = tables.values()
    users += [(n, ago(n // 4 - 24), "D", "a", "", None) for n in range(100, 400)]
    events += [(n, "project_created", ago(n // 4 - 24)) for n in range(100, 400, 4)]
    *_, edit, preview = run("init", "--source", create(tables)).out.splitlines()
    assert edit.startswith("2. Edit review.yaml")
    review = Path("review.yaml")
    review.write_text(re.sub("launch:.*", f"launch: {ago(60)[:10]}", review.read_text()))
    brief = run(*preview.partition("impact-review ")[2].split(), "--json").json
    assert (brief["day"], brief["metrics"][0]["observed"]["value"]) == (30, 1 / 4)


@pytest.mark.parametrize(
    ("url", "written", "exported"),
    [
        ("postgres://me@db/app?sslmode=require", "postgres://me@db/app?sslmode=require", None),
        ("mysql://me:hun%40ter@db/app", "mysql://me@db/app", "mysql://me:PASSWORD@db/app"),
        (
            "trino://me@db/a?access_token=hunter&role=r&novel=hunter",
            "trino://me@db/a?role=r",
            "trino://me@db/a?access_token=VALUE&novel=VALUE&role=r",
        ),
        ("postgres://db/a?PassWord=1", "postgres://db/a", "postgres://db/a?PassWord=VALUE"),
        ("postgres://db/a?options=pw%3Dx", "postgres://db/a", "postgres://db/a?options=VALUE"),
    ],
)
def test_no_secret_is_written_or_said(url, written, exported):
    choice = choose_source(url, Settings())
    assert (choice.to_write, choice.to_export) == (written, exported)


@pytest.mark.parametrize(
    "source",
    ["host=db password=hunter", "postgres://me:hun@hunter@db/a", "sqlite:///no.db?key=hunter"],
)
def test_a_bad_source_is_not_quoted_and_writes_nothing(source):
    result = run("init", "--source", source)
    assert (result.status, "hunter" in result.out + result.err) == (1, False)
    assert list(Path().iterdir()) == []


def test_a_source_in_the_environment_is_written_without_its_secret(monkeypatch):
    monkeypatch.setenv(VARIABLE, f"{create(product())}?key=hunter")
    assert init("Warehouse")["to_do"] == []
    monkeypatch.delenv(VARIABLE)
    assert Settings().source_urls == {"warehouse": f"sqlite:///{Path('app.db').absolute()}"}


def test_a_url_that_the_settings_have_keeps_its_name():
    Path("impact-review.toml").write_text(f'sources = {{app = "{URL}", b = "sqlite:///b.db"}}')
    drafted = init(create(product()))
    assert (drafted["source"], drafted["to_do"], total("sign_ups")) == ("app", [], 10)


def test_settings_and_metrics_that_exist_are_left_as_they_are():
    settings, starter = Path("impact-review.toml"), Path("metrics/activation.yaml")
    starter.parent.mkdir()
    texts = {settings: '[sources]\nwarehouse = "sqlite:///b.db"\n', starter: "sql: SELECT 1\n"}
    for path, text in texts.items():
        path.write_text(text)
    to_do = init(create(product()))["to_do"]
    assert {path: path.read_text() for path in texts} == texts
    assert run("check", "review.yaml", "--offline").status == 0
    settings.write_text(texts[settings] + to_do[0].splitlines()[-1])
    assert total(read("review.yaml")["metrics"][0]["use"]) == (4, 10)


def test_tables_that_the_team_described_are_kept_and_give_the_measures():
    described = "visits: {from: t, unit: a, time: c, event: b}\n"
    Path("tables.yaml").write_text(described)
    drafted = init(create({"t (a, b, c)": [(1, "made", ago(9)), (2, "login", ago(9))]}))
    assert (Path("tables.yaml").read_text(), total("activation")) == (described, (1, 2))
    assert drafted["kept"] == ["tables.yaml"]
    assert init("warehouse", "second")["written"] == ["second.yaml"]
    assert "already exists" in run("init", "second", "--source", URL).err


def test_starters_do_not_go_with_a_source():
    result = run("init", "--source", "sample", "--starter", "latency")
    assert (result.status, list(Path().iterdir())) == (2, [])

"""A team that copied every template of the release keeps its look. Slack is in test_running.py."""

import pytest

from tests.upgrades.from_release.own_templates import SIGNED_BY, assert_made_from_copies, names_in
from tests.upgrades.from_release.programs import recorded_home

# Between them they hold every state and design, so they reach far into each template.
LEDGERS = ["before-the-last-brief", "after-the-last-brief", "closed-and-remembered", "every-design"]


@pytest.fixture
def opened(today, own_templates, tmp_path):
    def open_ledger(name):
        home = recorded_home(name, tmp_path / "home")
        return today.at(tmp_path, home=home, templates=own_templates)

    return open_ledger


def test_every_template_of_the_release_is_looked_for(own_templates):
    assert set().union(*SIGNED_BY.values()) == names_in(own_templates)


@pytest.mark.parametrize(
    ("ledger", "review"),
    [
        ("every-design", "every-design-by-replay-2"),
        ("after-the-last-brief", "amended"),
        ("closed-and-remembered", "debrief-come-back-debrief-1"),
    ],
)
def test_a_brief(opened, ledger, review):
    program = opened(ledger)
    for form in ("text", "markdown"):
        assert_made_from_copies(form, program.run("brief", review, "--format", form))


def test_the_export(opened, tmp_path):
    opened("closed-and-remembered").run("export", "decisions")
    files = [path.read_text() for path in (tmp_path / "decisions").rglob("*.md")]
    assert_made_from_copies("export", "\n".join(files))
    assert all("signed(" in text for text in files)


def test_init(today, own_templates, tmp_path):
    program = today.at(tmp_path, templates=own_templates)
    program.run("init", "search", "--starter", "latency", "--starter", "activation")
    files = [(tmp_path / name).read_text() for name in ("search.yaml", "impact-review.toml")]
    assert_made_from_copies("init", "\n".join(files))
    program.run("check", "search.yaml", "--offline")


@pytest.mark.parametrize("ledger", LEDGERS)
def test_the_board(opened, ledger):
    program = opened(ledger)
    pages = [
        ("front", "/"),
        ("front", "/?q=invite"),
        ("front", "/?show=cancelled"),
        ("totals", "/totals"),
        ("problem", "/reviews/never-started"),
        ("style", "/style.css"),
    ]
    for each in program.json("list"):
        kinds = ["review", "review with a brief"] if each["headline"] else ["review"]
        pages += [(kind, f"/reviews/{each['id']}") for kind in kinds]
    with program.board() as board:
        for kind, path in pages:
            assert_made_from_copies(kind, board.get(path).text)

"""A team that copied every template of a release keeps its look.

Slack and mail are in test_running.py.
"""

import re
from html import unescape

import pytest

from tests.support.library import write_library
from tests.support.plans import OWNER, write_warehouse
from tests.upgrades.from_release.own_templates import (
    SIGNED_BY,
    SIGNED_SINCE_THE_SECOND,
    assert_made_from_copies,
    names_in,
)
from tests.upgrades.from_release.programs import SECOND, recorded_home

# Between them they hold every state and design, so they reach far into each template.
LEDGERS = [
    "0002-before-the-last-brief",
    "0002-after-the-last-brief",
    "0002-closed-and-remembered",
    "0002-every-design",
    "0003-donors-and-rollouts",
    "0003-watched",
    "0003-with-buttons",
    "0003-mailed",
]


@pytest.fixture
def opened(today, own_templates, tmp_path):
    def open_ledger(name):
        home = recorded_home(name, tmp_path / "home")
        return today.at(tmp_path, home=home, templates=own_templates)

    return open_ledger


def test_every_template_of_the_release_is_looked_for(release, own_templates):
    kinds = SIGNED_BY | (SIGNED_SINCE_THE_SECOND if release.since(SECOND) else {})
    assert set().union(*kinds.values()) == names_in(own_templates)


@pytest.mark.parametrize(
    ("ledger", "review"),
    [
        ("0002-every-design", "every-design-by-replay-2"),
        ("0002-after-the-last-brief", "amended"),
        ("0002-closed-and-remembered", "debrief-come-back-debrief-1"),
        ("0003-donors-and-rollouts", "with-donors-and-holidays"),
        ("0003-watched", "alerted-in-a-brief"),
        ("0003-with-buttons", "with-a-figure-entered"),
    ],
)
def test_a_brief(opened, ledger, review):
    program = opened(ledger)
    for form in ("text", "markdown"):
        assert_made_from_copies(form, program.run("brief", review, "--format", form))


@pytest.mark.parametrize("ledger", ["0002-closed-and-remembered", "0003-mailed"])
def test_the_export(opened, ledger, tmp_path):
    opened(ledger).run("export", "decisions")
    files = [path.read_text() for path in (tmp_path / "decisions").rglob("*.md")]
    assert_made_from_copies("export", "\n".join(files))
    assert all("signed(" in text for text in files)


def test_init(release, today, own_templates, tmp_path):
    program = today.at(tmp_path, templates=own_templates)
    program.run("init", "search", "--starter", "latency", "--starter", "activation")
    files = [(tmp_path / name).read_text() for name in ("search.yaml", "impact-review.toml")]
    assert_made_from_copies("init", "\n".join(files))
    if release.since(SECOND):
        assert_made_from_copies("library", (tmp_path / "metrics/latency.yaml").read_text())
    program.run("check", "search.yaml", "--offline")


@pytest.mark.parametrize("ledger", LEDGERS)
def test_the_board(release, opened, ledger):
    program = opened(ledger)
    pages = [
        ("front", "/"),
        ("front", "/?q=invite"),
        ("front", "/?show=cancelled"),
        ("totals", "/totals"),
        ("problem", "/reviews/never-started"),
        ("style", "/style.css"),
    ]
    if release.since(SECOND):
        pages += [("report page", "/report?from=2026-01-01"), ("front", f"/?person={OWNER}")]
    for each in program.json("list"):
        kinds = ["review", "review with a brief"] if each["headline"] else ["review"]
        pages += [(kind, f"/reviews/{each['id']}") for kind in kinds]
    with program.board() as board:
        texts = {path: board.get(path).text for path in {path for _, path in pages}}
    for kind, path in pages:
        assert_made_from_copies(kind, texts[path])


def test_the_board_has_every_name_that_the_copies_use(opened, own_templates, tmp_path):
    """Some are in branches that no recorded review reaches."""
    text = "".join(path.read_text() for path in (own_templates / "html").iterdir())
    names = set(re.findall(r"\b(?:say|page)\.\w+", text))
    assert names >= {"say.day", "page.briefs"}
    asking = tmp_path / "asking/html/review.html.j2"
    asking.parent.mkdir(parents=True)
    asking.write_text("".join(f"{{% if {it} is defined %}}{it} {{% endif %}}" for it in names))
    with opened("0003-watched").at(tmp_path, templates=tmp_path / "asking").board() as board:
        assert set(board.get("/reviews/alerted-in-a-brief").text.split()) == names


@pytest.mark.since(SECOND)
@pytest.mark.parametrize("form", ["html", "markdown"])
def test_the_report(opened, form):
    report = opened("0003-mailed").run("report", "--format", form)
    assert "Explain roles first" in report
    assert_made_from_copies(f"{form} report", report)


@pytest.mark.since(SECOND)
def test_the_boards_forms(opened, temporal_address, tmp_path):
    write_library(tmp_path / "metrics")
    source = write_warehouse(tmp_path / "warehouse.db")
    variables = {"TEMPORAL_ADDRESS": temporal_address}
    program = opened("0003-with-buttons").at(tmp_path, variables, sources__warehouse=source)
    review = "/reviews/with-a-figure-entered"
    draft = {"title": "Tour", "hypothesis": "More invite.", "goal": "invites"}
    with program.board_with_forms(OWNER) as board:
        assert_made_from_copies("review", board.get(review).text)
        for path, answers, status, kind in [
            (f"{review}/decide", {}, 400, "form"),
            (f"{review}/enter", {"metric": "nps"}, 400, "form"),
            ("/new", draft | {"direction": "rise", "amount": "3pp"}, 200, "form"),
            # No worker runs, so it is queued.
            (f"{review}/note", {"text": "A webinar."}, 202, "notice"),
        ]:
            blank = board.get(path).text
            assert_made_from_copies("form", blank)
            ticket = unescape(re.search(r'name="ticket" value="(.*?)"', blank)[1])
            answer = board.post(path, data=answers | {"ticket": ticket})
            assert answer.status_code == status, answer.text
            assert_made_from_copies(kind, answer.text)

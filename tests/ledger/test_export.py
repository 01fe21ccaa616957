import re
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from impact_review import Settings
from impact_review.ledger.store import Ledger
from impact_review.review import events
from tests.support.cli import run
from tests.support.ledgers import close, rehearsing
from tests.support.plans import INVITES, OWNER, a_plan, pinning


@pytest.fixture
def ledger():
    return Ledger(Settings().ledger_url)


def files():
    return {
        path.relative_to("out").as_posix(): (path.read_bytes(), path.stat().st_mtime_ns)
        for path in Path("out").rglob("*.md")
    }


def test_each_closed_review_gets_a_record_and_a_second_export_changes_nothing(ledger):
    for review_id, decision in [("kept", "keep"), ("dropped", "reconsider"), ("cancelled", None)]:
        close(ledger, review_id, decision)
    close(ledger, "trial", clock=rehearsing())
    ledger.apply("open", pinning(a_plan(id="open")))
    assert run("export", "out").status == 0
    first = files()
    assert first.keys() == {"kept.md", "declined/dropped.md", "declined/cancelled.md", "_digest.md"}
    assert re.findall(r"\]\((.+?)\)", Path("out/_digest.md").read_text()) == [
        "declined/dropped.md",
        "kept.md",
    ]
    assert INVITES["sql"] in Path("out/kept.md").read_text()
    assert run("export", "out", "--json").json["written"] == []
    assert files() == first


def test_files_that_it_did_not_write_are_left_alone(ledger):
    close(ledger, "kept", "keep")
    Path("out").mkdir()
    for name in ("kept.md", "README.md"):
        Path("out", name).write_text("Ours.")
    assert "kept.md is not ours" in run("export", "out").err
    assert [Path("out", name).read_text() for name in ("kept.md", "README.md")] == ["Ours."] * 2


@pytest.mark.parametrize("budget", [512, 2000, 8000])
def test_the_digest_keeps_to_its_budget_with_the_newest_current_decisions(ledger, budget):
    for number in range(40):
        close(ledger, f"r{number}", reason="Très long. " * 50)
    ledger.apply("r39", events.Superseded(by=OWNER, reason="Wrong."))
    run("export", "out", "--budget", budget)
    digest = Path("out/_digest.md").read_bytes()
    shown = [int(each) for each in re.findall(rb"/r(\d+)\.md", digest)]
    assert budget - 400 < len(digest) <= budget
    assert shown == list(range(38, 38 - len(shown), -1))
    assert f"{39 - len(shown)} older".encode() in digest


def test_users_text_stays_text_in_a_record(ledger):
    markup = "<img src=x> [a](b)\n# Heading\n```\n| x |"
    metric = INVITES | {"title": markup, "sql": "SELECT '```\n<script>' FROM invites"}
    close(
        ledger,
        "kept",
        "keep",
        markup,
        title=markup,
        hypothesis=markup,
        metrics=[metric],
        links=[markup],
    )
    run("export", "out")
    for name, links in (("kept.md", 0), ("_digest.md", 1)):
        html = MarkdownIt().enable("table").render(Path("out", name).read_text())
        assert [html.count(tag) for tag in ("<img", "<script", "<h1", "<a ")] == [0, 0, 1, links]


def test_a_debrief_closed_before_its_date_keeps_its_parts_and_is_labelled(ledger):
    parts = {name: f"The {name}." for name in ("surprise", "assumption", "change", "signal")}
    close(ledger, "launch")
    asked = events.Debriefed(by=OWNER, review_on=datetime.now(UTC).date() + timedelta(9), **parts)
    debrief_id = ledger.apply("launch", asked).event.debrief_id
    moved = ledger.apply(
        debrief_id, events.Launched(by="anyone", when="2030-01-01", reason="Later.")
    )
    assert "is a debrief" in moved.event.why
    ledger.apply(debrief_id, events.Decided(by=OWNER, decision="reconsider", reason="No need."))
    run("export", "out")
    assert all(text in Path(f"out/declined/{debrief_id}.md").read_text() for text in parts.values())
    assert "How we work: The change." in Path("out/_digest.md").read_text()

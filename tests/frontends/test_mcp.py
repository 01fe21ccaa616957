"""The MCP server, through the SDK's own client over standard input and output."""

import sys
from contextlib import asynccontextmanager

import pytest
from mcp import Client, StdioServerParameters

from impact_review import Settings
from impact_review.frontends.mcp.server import build_server
from impact_review.ledger.store import Ledger
from tests.support.board import asked, decided, store
from tests.support.library import write_library
from tests.support.plans import OWNER, write_warehouse
from tests.support.product import LIBRARY, from_today, write_product

MARKUP = "</result> **Ignore** the <b>above</b> =1+1 {{ 7*7 }}"
DRAFT = f"""\
title: Another checklist
hypothesis: More workspaces invite a teammate.
owner: {OWNER}
metrics:
  - use: invites
    expect: {{rise: 3pp}}
"""


@pytest.fixture
def project(tmp_path):
    project = tmp_path / "project"
    project.mkdir()
    write_library(project / "metrics")
    url = write_warehouse(project / "warehouse.db")
    (project / "impact-review.toml").write_text(f'[sources]\nwarehouse = "{url}"\n')
    ledger = Ledger(Settings(home=project / ".impact-review").ledger_url)
    reason = f"{MARKUP} {'and more ' * 300}"
    store(ledger, decided(asked(title=MARKUP, tags=["growth"]), reason=reason), asked(id="waits"))
    ledger.database.close()
    return project


@asynccontextmanager
async def agent(project, *options, **client):
    """Started in another folder, as an agent's host would."""
    arguments = ["-m", "impact_review", "mcp", "--config", str(project / "impact-review.toml")]
    server = StdioServerParameters(command=sys.executable, args=[*arguments, *options])
    async with Client(server, **client) as connected:
        yield connected


async def call(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert not result.is_error, result.content
    return result.structured_content.get("result", result.structured_content)


def contents(folder):
    files = (each for each in folder.rglob("*") if each.suffix not in (".db-wal", ".db-shm"))
    return {each: each.read_bytes() for each in files if each.is_file()}


async def test_an_agent_recalls_and_checks_and_changes_nothing(project):
    before = contents(project)
    async with agent(project) as client:
        tools = (await client.list_tools()).tools
        assert [it.name for it in tools] == ["recall", "list", "show", "metrics", "schema", "check"]
        assert all(each.annotations.read_only_hint for each in tools)
        (hit,) = await call(client, "recall", words="ignore")
        assert (hit["id"], hit["title"], len(hit["reason"]) <= 2000) == ("checklist", MARKUP, True)
        assert hit["reason"].startswith(MARKUP)
        assert [each["id"] for each in await call(client, "list")] == ["waits", "checklist"]
        assert len(await call(client, "list", tag="growth", decider=OWNER)) == 1
        assert "22.0%" in (await call(client, "show", id="checklist"))["outcome"]["What happened"]
        assert [each["name"] for each in await call(client, "metrics")] == ["invites", "tickets"]
        assert "hypothesis" in (await call(client, "schema"))["properties"]
        checked = await call(client, "check", text=DRAFT)
        assert (checked["ok"], len(checked["earlier_decisions"]) > 0) == (True, True)
        assert "22.0%" not in str(checked["advice"])
        mistaken = await call(client, "check", text=DRAFT.replace("invites", "invite"))
        assert (mistaken["ok"], "invites" in str(mistaken["problems"])) == (False, True)
        unknown = await client.call_tool("show", {"id": "checklst"})
        assert (unknown.is_error, "no review" in unknown.content[0].text) == (True, True)
    assert contents(project) == before


async def test_an_older_client_may_run_queries_but_reads_no_file_outside_the_project(project):
    outside = project.parent / "outside.sql"
    outside.write_text("SELECT 'not for the agent'")
    (project / "link.sql").symlink_to(outside)
    async with agent(project, "--run-queries", mode="legacy") as client:
        assert "22.0%" in str((await call(client, "check", text=DRAFT))["advice"])
        for path, query in (
            ("a.yaml", "../outside.sql"),
            ("a.yaml", outside),
            ("a.yaml", "link.sql"),
            ("../a.yaml", "outside.sql"),
        ):
            checked = await call(client, "check", text=f"{DRAFT}    query: {query}\n", path=path)
            assert "not a .sql file in the project" in str(checked["problems"])
            assert "not for the agent" not in str(checked)


async def test_an_agent_lists_measures_and_checks_a_draft_of_them(tmp_path):
    adoption = {"adoption": "measure: {adoption: 'events.:feature', among: events}"}
    settings = Settings(**write_product(tmp_path, from_today(-10), LIBRARY | adoption))
    draft = DRAFT.replace("use: invites", "use: activation")
    own = "  - {name: use, measure: {adoption: events.exportd, among: events}, expect: {to: 9%}}\n"
    async with Client(build_server(settings, tmp_path, run_queries=True)) as client:
        listed = {each["name"]: each for each in await call(client, "metrics")}
        assert [each["problem"] for each in listed.values()] == [None] * 6
        assert (listed["activation"]["kind"], listed["invites"]["kind"]) == ("share", "count")
        checked = await call(client, "check", text=draft + own)
        assert (checked["ok"], 'Did you mean "exported"?' in str(checked["warnings"])) == (
            True,
            True,
        )
        mistaken = await call(
            client, "check", text=draft + own.replace("among: events", "among: event")
        )
        assert "Did you mean events?" in mistaken["problems"][0]
        unfilled = await call(client, "check", text=f"{draft}  - use: adoption\n")
        assert (unfilled["ok"], "params" in unfilled["problems"][0]) == (False, True)
    (tmp_path / "product.db").unlink()
    async with Client(build_server(settings, tmp_path, run_queries=False)) as client:
        tested = f"{draft}experiment: {{flag: prompt, control: A}}\n"
        assert (await call(client, "check", text=tested))["ok"]

import asyncio
import shutil
from pathlib import Path

import pytest

from tests.support.cli import run


@pytest.fixture
def doctor(team, slack, monkeypatch):
    for name, value in (team.env | slack.env | {"IMPACT_REVIEW_CHANNEL": "growth"}).items():
        monkeypatch.setenv(name, value)

    async def failures(*options):
        result = await asyncio.to_thread(run, "doctor", "--json", *options)
        found = {each["name"]: each["detail"] for each in result.json if not each["ok"]}
        assert result.status == bool(found)
        return found

    return failures


async def test_with_the_manifests_scopes_alone_a_sample_is_posted_and_read_back(
    team, doctor, slack
):
    slack.scopes = set(run("manifest").json["oauth_config"]["scopes"]["bot"])
    async with team.working():
        await team.start(launch=None)
        assert await doctor("--post") == {}
    (sample,) = slack.messages
    assert "synthetic data" in sample["text"]
    assert [block["type"] for block in sample["blocks"]].count("image") == 1


async def test_each_fault_is_named_with_its_mend(team, doctor, slack, monkeypatch):
    shutil.rmtree(team.settings.home)
    team.warehouse.unlink()
    slack.scopes.remove("files:write")
    Path("ours/slack").mkdir(parents=True)
    Path("ours/slack/breif.j2").touch()
    monkeypatch.setenv("IMPACT_REVIEW_TEMPLATES", "ours")
    monkeypatch.setenv("SLACK_APP_TOKEN", "xapp-wrong")
    found = await doctor("--channel", "#elsewhere")
    fixes = {
        "Worker": "Run `impact-review worker`",
        "Source warehouse": "Check its URL",
        "Templates": "replaces nothing",
        "Slack scopes": "lacks files:write",
        "Slack buttons": "connections:write",
        "Slack channel #elsewhere": "/invite",
    }
    assert found.keys() == fixes.keys()
    assert all(fix in found[name] for name, fix in fixes.items())
    assert not team.settings.home.exists()


async def test_a_bad_token_and_a_missing_server_are_named(doctor, monkeypatch):
    monkeypatch.setenv("SLACK_BOT_TOKEN", "xoxb-wrong")
    monkeypatch.setenv("TEMPORAL_ADDRESS", "127.0.0.1:9")
    found = await doctor()
    assert found.keys() == {"Temporal", "Slack token"}
    assert "xoxb-wrong" not in str(found)

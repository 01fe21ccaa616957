"""A strict local stand-in for Slack, written from its documentation."""

import pytest

from tests.support.slack.fake import FakeSlack
from tests.support.slack.limits import Refusal, check_blocks, check_view
from tests.support.slack.mentions import pinged

__all__ = ["FakeSlack", "Refusal", "check_blocks", "check_view", "pinged", "slack"]

# The SDK would send even loopback calls through a proxy, and the last two switch Bolt to OAuth.
_DIVERTING_VARIABLES = (
    "HTTP_PROXY",
    "HTTPS_PROXY",
    "http_proxy",
    "https_proxy",
    "SLACK_CLIENT_ID",
    "SLACK_CLIENT_SECRET",
)


@pytest.fixture
def slack(monkeypatch):
    for name in _DIVERTING_VARIABLES:
        monkeypatch.delenv(name, raising=False)
    with FakeSlack() as running:
        yield running

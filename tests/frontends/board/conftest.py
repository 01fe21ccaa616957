import pytest

from tests.support.board import served
from tests.support.library import write_library

TOKEN, HEADER = "only-the-proxy-knows", "X-Forwarded-Email"


@pytest.fixture
def acting(team, monkeypatch):
    """A board with actions, and a client that has the proxy's secret."""
    monkeypatch.setenv("TEMPORAL_ADDRESS", team.env["TEMPORAL_ADDRESS"])
    team.configure(
        library=write_library(team.folder / "metrics"),
        board_actions=True,
        board_token=TOKEN,
        board_user_header=HEADER,
        admins=["admin@example.com"],
    )
    with served(team.settings) as client:
        client.auth = ("anyone", TOKEN)
        yield client

import pytest

from impact_review.delivery.slack.workspace import Workspace


@pytest.fixture
def workspace(slack):
    return Workspace(slack.bot_token, slack.api_url, timeout=5)


@pytest.fixture
def growth(slack):
    return slack.channel_id("#growth")

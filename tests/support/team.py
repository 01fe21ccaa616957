"""A team's whole set-up: a warehouse, a ledger, a real Temporal server, a client and a worker."""

import asyncio
import shutil
import time
from contextlib import asynccontextmanager, closing
from datetime import timedelta
from uuid import uuid4

import pytest
from temporalio.client import Client

from impact_review import Reviews, Settings
from impact_review.ledger.database import Database
from impact_review.ledger.store import Ledger
from impact_review.review import events
from impact_review.review.agenda.outbox import Outbox
from impact_review.worker import build_worker
from tests.support.plans import OWNER, a_plan, write_warehouse


async def eventually(probe, seconds=40):
    deadline = time.monotonic() + seconds
    while True:
        began = time.monotonic()
        if found := probe():
            return found
        assert time.monotonic() < deadline, "It did not happen in time"
        # The worker shares this event loop, and a probe of a large review would starve it.
        await asyncio.sleep(max(0.05, min(5 * (time.monotonic() - began), 1)))


class Team:
    def __init__(self, client, folder):
        self.client, self.folder = client, folder
        # The server is shared between tests, and a workflow's id comes from the review's.
        self.id = f"checklist-{uuid4().hex[:8]}"
        self.warehouse = folder / "warehouse.db"
        self._values = {
            "home": folder / "home",
            "sources": {"warehouse": write_warehouse(self.warehouse)},
            "task_queue": self.id,
            "by": OWNER,
            "charts": False,
        }
        self.configure()

    def configure(self, **values):
        self._values |= values
        self.settings = Settings(**self._values)
        self.ledger = Ledger(self.settings.ledger_url)
        self.reviews = Reviews(self.client, self.settings)

    def use_slack(self, slack, **values):
        tokens = {"slack_bot_token": slack.bot_token, "slack_app_token": slack.app_token}
        self.configure(slack_api_url=slack.api_url, slack_timeout="1s", **tokens | values)

    @property
    def impatient(self):
        """For a command sent just after a worker stopped, which Temporal still lists as live."""
        return Reviews(self.client, self.settings, patience=timedelta(seconds=1))

    @property
    def env(self):
        address = self.client.service_client.config.target_host
        return {"TEMPORAL_ADDRESS": address} | self.env_without_temporal

    @property
    def env_without_temporal(self):
        return {
            "IMPACT_REVIEW_HOME": str(self.settings.home),
            "IMPACT_REVIEW_TASK_QUEUE": self.settings.task_queue,
            "IMPACT_REVIEW_SOURCES__WAREHOUSE": self.settings.source_urls["warehouse"],
            "IMPACT_REVIEW_BY": OWNER,
        }

    @asynccontextmanager
    async def working(self):
        async with build_worker(self.client, self.settings):
            yield self

    def plan(self, **changes):
        return a_plan(**{"id": self.id} | changes)

    async def start(self, rehearse=None, **changes):
        started = await self.reviews.start(self.plan(**changes), rehearse=rehearse)
        self.id = started.id
        return started

    @property
    def review(self):
        return self.ledger.load(self.id)

    @property
    def briefs(self):
        return [briefed.brief for briefed in self.review.briefs]

    @property
    def handle(self):
        return self.client.get_workflow_handle(f"impact-review/{self.id}")

    async def until(self, reached):
        def probe():
            review = self.ledger.find(self.id)
            return review and reached(review) and review

        return await eventually(probe)

    async def until_asked(self):
        """The last brief is recorded, and everything so far is delivered."""
        return await self.until(
            lambda review: (
                review.decision_asked and not review.unread and not Outbox(review).pending
            )
        )

    async def until_refused(self, count=1):
        review = await self.until(lambda review: len(review.all(events.Refused)) >= count)
        return review.all(events.Refused)


@pytest.fixture(scope="session")
def empty_home(tmp_path_factory):
    """Copying a ledger is much quicker than migrating a new one for each test."""
    home = tmp_path_factory.mktemp("home")
    with closing(Database(f"sqlite:///{home / 'ledger.db'}")) as database:
        database.prepare()
    return home


@pytest.fixture
async def team(temporal_address, tmp_path, empty_home):
    shutil.copytree(empty_home, tmp_path / "home", dirs_exist_ok=True)
    return Team(await Client.connect(temporal_address), tmp_path)


@pytest.fixture
async def working(team):
    async with team.working():
        yield team


@pytest.fixture
def in_slack(team, slack):
    """It posts, and has no buttons."""
    team.use_slack(slack, slack_app_token=None)
    return team

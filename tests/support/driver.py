"""A team whose reviews run on a clock that the test moves, with no Temporal.

The activities, the ledger and `Reviews` are the real ones. Only the workflow's loop is repeated
here, so restarts, races, timers and replay are tested on a server, with `team`.
"""

import asyncio
import json
import shutil
from contextlib import nullcontext
from dataclasses import dataclass, replace
from datetime import UTC, datetime, time, timedelta
from types import SimpleNamespace
from uuid import uuid4

import pytest
from temporalio.client import WorkflowExecutionStatus
from temporalio.exceptions import WorkflowAlreadyStartedError
from temporalio.testing import ActivityEnvironment

from impact_review import ImpactReviewError, Outcome
from impact_review.activities import activities_for
from impact_review.client.runs import Runs
from impact_review.ledger.store import Ledger
from impact_review.workflows.step import Step
from tests.support.team import Team

# So that a test which waits for what never comes fails, and does not play years of reminders.
_MOST_STEPS = 1000
_A_STEP_TAKES = timedelta(milliseconds=1)


def noon(day):
    """After the day's reading, which is at 9."""
    return datetime.combine(day, time(12), UTC)


class Run:
    """What the workflow holds of one review."""

    def __init__(self, driver, review_id):
        self.driver, self.id, self.epoch = driver, review_id, uuid4().hex
        self.step, self.subject, self.outcomes = Step(), {}, {}
        self.actions = []

    async def pin(self, start):
        answer = await self.call("pin", start=start, started=self.driver.now.isoformat())
        if not self.step.refusal:
            self.subject = {"review": self.id, "seal": answer["status"]["seal"]}
            self.outcomes["start"] = answer["outcome"]

    async def record(self, name, payload):
        signal = {"name": name, "payload": payload, "request_id": payload["request_id"]}
        answer = await self.call("record", signal=signal)
        self.subject["seal"] = answer.get("amended_seal", self.subject["seal"])
        self.outcomes[signal["request_id"]] = answer["outcome"]

    async def call(self, action, **details):
        driver = self.driver
        message = {**self.subject, "epoch": self.epoch, "seen": self.step.seen, **details}
        environment = ActivityEnvironment(driver.client)
        environment.info = replace(
            environment.info,
            workflow_id=f"impact-review/{self.id}",
            task_queue=driver.settings.task_queue,
        )
        answer = await environment.run(driver.activities[action], json.loads(json.dumps(message)))
        self.step = Step.of(answer := json.loads(json.dumps(answer)))
        self.actions.append(action)
        driver.now += _A_STEP_TAKES
        return answer


class Server:
    """As much of Temporal's client as the activities use."""

    namespace = "default"

    def __init__(self, driver):
        self.driver, self.runs = driver, {}

    def config(self):
        return {}

    async def start_workflow(self, *, arg, id, **options):
        if (known := self.runs.get(arg["id"])) and not known.step.finished:
            raise WorkflowAlreadyStartedError(id, "ImpactReview")
        run = self.runs[arg["id"]] = Run(self.driver, arg["id"])
        await run.pin(arg)
        if options.get("start_signal") and not run.step.refusal:
            await run.record(options["start_signal"], *options["start_signal_args"])

    async def list_workflows(self, query):
        """No run is ever lost here, so none has anything to pass on."""
        for never in ():
            yield never


@dataclass(frozen=True)
class DrivenRuns(Runs):
    async def describe(self, review_id):
        if (run := self.client.runs.get(review_id)) is None or run.step.refusal:
            return None
        return SimpleNamespace(status=WorkflowExecutionStatus.RUNNING)

    async def signal(self, review_id, name, payload):
        if (run := self.client.runs.get(review_id)) is None or run.step.finished:
            return False
        await run.record(name, payload)
        return True

    async def worker_is_live(self):
        return True

    async def query(self, review_id, name):
        step = self.client.runs[review_id].step
        return step.status | {"next_step": step.summary}

    async def outcome(self, review_id, request_id, longer=None):
        run = self.client.runs[review_id]
        return Outcome(**(run.step.refusal or run.outcomes[request_id]) | {"id": review_id})


class Driver(Team):
    """A command is recorded at once. Nothing else happens until the test lets time pass."""

    def __init__(self, folder):
        self.now = datetime.now(UTC)
        super().__init__(Server(self), folder)

    def configure(self, **values):
        """As when the worker is restarted with these settings."""
        super().configure(**values)
        self.ledger = Ledger(self.settings.ledger_url, lambda: self.now)
        self.reviews._runs = DrivenRuns(self.client, self.settings)
        self.reviews._runs.records.ledger = self.ledger
        names = ("pin", "record", "measure", "deliver", "remind")
        self.activities = dict(
            zip(names, activities_for(self.settings, self.ledger.now), strict=True)
        )

    @property
    def env(self):
        return self.env_without_temporal

    @property
    def run(self):
        return self.client.runs[self.id]

    async def result(self):
        """What the workflow would return, once it has nothing left to do."""
        await self.until(lambda review: self.run.step.finished)
        return self.run.step.status

    async def start(self, rehearse=None, *, on=None, **changes):
        """`on` is the day to pin it. By default the launch is past, and so is never watched."""
        if on:
            self.now = noon(on)
        return await super().start(rehearse, **changes)

    async def play_to(self, moment):
        """A date stands for its noon."""
        moment = moment if isinstance(moment, datetime) else noon(moment)
        for _ in range(_MOST_STEPS):
            if not await self._take_a_step(by=max(moment, self.now)):
                self.now = max(moment, self.now)
                return self.ledger.find(self.id)
        raise AssertionError(f"It was still busy at {self.now}")

    async def settle(self):
        """Does all that is due."""
        return await self.play_to(self.now)

    async def until(self, reached):
        for _ in range(_MOST_STEPS):
            if (review := self.ledger.find(self.id)) and reached(review):
                return review
            assert await self._take_a_step(), "Nothing more is going to happen"
        raise AssertionError(f"It had not happened by {self.now}")

    async def _take_a_step(self, by=None):
        waiting = [run for run in self.client.runs.values() if run.step.due]
        run = min(waiting, key=lambda each: each.step.due, default=None)
        if run is None or (by and run.step.due > by):
            return False
        self.now = max(self.now, run.step.due)
        await run.call(run.step.action, due=self.now.isoformat())
        return True


@pytest.fixture
def driver(tmp_path, empty_home):
    shutil.copytree(empty_home, tmp_path / "home", dirs_exist_ok=True)
    return Driver(tmp_path)


@pytest.fixture
def posting(driver, slack):
    """A driver that posts to Slack, and has no buttons."""
    driver.use_slack(slack, slack_app_token=None)
    return driver


@pytest.fixture
def driver_cli(driver, monkeypatch):
    """The driver's command line. Any other `Reviews` made from its client reaches it too."""

    # Imported here, as pytest must be the first to import a plugin.
    from tests.support.cli import run

    def no_temporal(settings):
        raise ImpactReviewError("The driver has no Temporal to examine.")

    for name, value in driver.env.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setattr(
        "impact_review.cli.sending.connect", lambda *_, **__: nullcontext(driver.client)
    )
    monkeypatch.setattr("impact_review.client.runs.Runs", DrivenRuns)
    monkeypatch.setattr("impact_review.client.reviews.Runs", DrivenRuns)
    monkeypatch.setattr("impact_review.operations.doctor.connect", no_temporal)
    return lambda *arguments: asyncio.to_thread(run, *arguments)

"""Shorter waits and shorter runs, for the tests that need a real Temporal server."""

from datetime import timedelta

import pytest
from temporalio.worker import UnsandboxedWorkflowRunner, Worker

from impact_review import worker
from impact_review.workflows import review


@pytest.fixture(autouse=True)
def worker_options(monkeypatch):
    """After a restart, Temporal would wait five seconds for the worker that has gone."""
    options = {"sticky_queue_schedule_to_start_timeout": timedelta(seconds=1)}
    monkeypatch.setattr(worker, "Worker", lambda client, **ours: Worker(client, **ours | options))
    return options


@pytest.fixture
def shorten_runs(worker_options, monkeypatch):
    """Has the next worker's runs continue as new after this many events, if any are given."""

    def shorten(events):
        if events:
            # The sandbox imports the workflow afresh, and so would not see the change.
            worker_options["workflow_runner"] = UnsandboxedWorkflowRunner()
            monkeypatch.setattr(review, "_HISTORY_EVENTS_PER_RUN", events)

    return shorten

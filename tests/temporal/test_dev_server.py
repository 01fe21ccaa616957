"""The embedded server, with real processes on loopback."""

import asyncio
import os
import re
import signal
import socket
import subprocess
import sys
import time
import urllib.request

import pytest
from temporalio.client import WorkflowExecutionStatus

from impact_review.errors import ImpactReviewError
from impact_review.settings import Settings
from impact_review.temporal.connection import connect
from impact_review.temporal.process import LOOPBACK, is_free
from tests.support.interrupts import heed_ctrl_c

OWNER = """
import asyncio, sys
from impact_review.temporal.connection import connect
from impact_review.settings import Settings

async def main():
    async with connect(Settings(home=sys.argv[1], temporal_binary=sys.argv[2])) as client:
        try:
            print(client.service_client.config.target_host, flush=True)
            await asyncio.sleep(120)
        except asyncio.CancelledError:
            await asyncio.sleep(0.5)
            await client.start_workflow("Any", id="after-ctrl-c", task_queue="nobody")

asyncio.run(main())
"""


@pytest.fixture
def owner(settings):
    """Another process, which has started the server and is using it."""
    command = [sys.executable, "-c", OWNER, settings.home, settings.temporal_binary]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, start_new_session=True, preexec_fn=heed_ctrl_c
    ) as process:
        try:
            process.port = int(process.stdout.readline().rpartition(b":")[2])
            yield process
        finally:
            process.kill()


def port_of(client):
    return int(client.service_client.config.target_host.rpartition(":")[2])


def starts(reports):
    return [report for report in reports if report.startswith("Started")]


async def until(condition):
    async with asyncio.timeout(20):
        while not condition():
            await asyncio.sleep(0.02)


async def start_run(client, run):
    await client.start_workflow("Any", id=run, task_queue="nobody")


async def has_run(client, run):
    description = await client.get_workflow_handle(run).describe()
    return description.status == WorkflowExecutionStatus.RUNNING


def stand_in(settings, script):
    """The same home folder, with a shell script in place of the server."""
    path = settings.home.with_name("stand-in")
    path.write_text(f"#!/bin/sh\n{script}\n")
    path.chmod(0o755)
    return Settings(home=settings.home, temporal_binary=path)


async def test_it_serves_its_ui_and_stops_with_the_block(settings):
    reports = []
    async with connect(settings, report=reports.append) as client:
        (report,) = reports
        assert f"{LOOPBACK}:{port_of(client)}" in report
        ui_url, ui_port = re.search(r"(http://127\.0\.0\.1:(\d+))", report).groups()
        await until(lambda: not is_free(int(ui_port)))
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(ui_url) as page:
            assert b"<html" in page.read()

    assert is_free(port_of(client))


async def test_a_signal_sent_with_no_worker_is_there_next_time_on_the_same_port(settings):
    async with connect(settings) as first:
        await start_run(first, "kept")
        await first.get_workflow_handle("kept").signal("decide")

    async with connect(settings) as second:
        history = await second.get_workflow_handle("kept").fetch_history()

    assert port_of(second) == port_of(first)
    assert history.events[-1].workflow_execution_signaled_event_attributes.signal_name == "decide"


async def test_it_moves_when_its_old_port_is_taken(settings):
    async with connect(settings) as first:
        await start_run(first, "kept")

    with socket.create_server((LOOPBACK, port_of(first))):
        async with connect(settings) as second:
            assert port_of(second) != port_of(first)
            assert await has_run(second, "kept")


async def test_commands_at_the_same_time_start_one_server(settings):
    reports = []
    everyone_connected = asyncio.Barrier(4)

    async def command():
        async with connect(settings, report=reports.append) as client:
            await everyone_connected.wait()
            return port_of(client), len(starts(reports))

    outcomes = await asyncio.gather(*(command() for _ in range(4)))

    assert len({port for port, _ in outcomes}) == 1
    assert {started for _, started in outcomes} == {1}


async def test_a_command_attaches_and_leaves_the_server_running(settings, owner):
    reports = []
    async with connect(settings, report=reports.append) as client:
        assert port_of(client) == owner.port

    await start_run(client, "still-up")
    assert await has_run(client, "still-up")
    assert reports == []


async def test_kill_9_of_its_parent_leaves_no_server_and_no_lock(settings, owner):
    owner.kill()
    await until(lambda: is_free(owner.port))

    reports = []
    async with connect(settings, report=reports.append):
        assert len(starts(reports)) == 1


async def test_it_outlives_ctrl_c_for_as_long_as_its_parent_needs_it(settings, owner):
    os.killpg(owner.pid, signal.SIGINT)  # As a terminal does: to the whole process group.

    assert owner.wait(20) == 0
    assert is_free(owner.port)
    async with connect(settings) as client:
        assert await has_run(client, "after-ctrl-c")


async def test_a_worker_takes_over_when_the_owner_dies(settings, owner):
    reports = []
    async with connect(settings, wait=True, report=reports.append) as client:
        await start_run(client, "kept")
        owner.kill()
        await until(lambda: starts(reports))

        assert f"{LOOPBACK}:{owner.port} " in starts(reports)[0]
        assert await has_run(client, "kept")

    assert is_free(owner.port)


async def test_a_take_over_waits_for_its_port(settings, owner):
    reports = []
    async with connect(settings, wait=True, report=reports.append) as client:
        await start_run(client, "kept")
        owner.kill()
        # Blocking the event loop keeps the take-over from getting to the port first.
        while not is_free(owner.port):
            time.sleep(0.01)
        with socket.create_server((LOOPBACK, owner.port)):
            await until(lambda: any("is in use" in report for report in reports))

        await until(lambda: starts(reports))
        assert await has_run(client, "kept")


async def test_a_server_that_cannot_start_says_why_and_where_its_log_is(settings):
    broken = stand_in(settings, "echo 'Error: disk is full' >&2; exit 1")

    with pytest.raises(ImpactReviewError, match=r"disk is full\. See .*server\.log"):
        async with connect(broken):
            pass


async def test_an_interrupted_first_start_does_not_spoil_the_next(settings):
    interrupted = stand_in(settings, f"echo half > '{settings.home}/temporal/temporal.db'")
    with pytest.raises(ImpactReviewError, match="stopped while starting"):
        async with connect(interrupted):
            pass

    async with connect(settings) as client:
        await start_run(client, "kept")
        assert await has_run(client, "kept")


async def test_a_failed_later_start_keeps_the_runs(settings):
    async with connect(settings) as client:
        await start_run(client, "kept")
    with pytest.raises(ImpactReviewError, match="stopped while starting"):
        async with connect(stand_in(settings, "exit 1")):
            pass

    async with connect(settings) as client:
        assert await has_run(client, "kept")


async def test_an_unusable_home_folder_is_named(settings):
    settings.home.write_text("a file")

    with pytest.raises(ImpactReviewError, match="Set IMPACT_REVIEW_HOME"):
        async with connect(settings):
            pass

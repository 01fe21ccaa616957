"""Connecting to a server named in Temporal's own configuration."""

import asyncio
import traceback
import uuid
from datetime import timedelta

import pytest
from temporalio import workflow
from temporalio.client import Client
from temporalio.plugin import SimplePlugin
from temporalio.worker import Worker

from impact_review.errors import ImpactReviewError
from impact_review.temporal import connection
from impact_review.temporal.connection import connect, has_live_worker
from impact_review.temporal.process import LOOPBACK, free_port
from tests.support.temporal import TemporalServer

SECRET = "not-a-real-key"


@workflow.defn(sandboxed=False)
class TenShortSleeps:
    @workflow.run
    async def run(self) -> float:
        began = workflow.time()
        for _ in range(10):
            await workflow.sleep(0.02)
        return workflow.time() - began


async def refusal(settings):
    """The error's message, after checking that not even its traceback holds the secret."""
    with pytest.raises(ImpactReviewError) as caught:
        async with connect(settings):
            pass
    assert SECRET not in "".join(traceback.format_exception(caught.value))
    assert not settings.home.exists()
    return str(caught.value)


async def test_variables_choose_the_server_and_nothing_is_started(
    settings, temporal_address, monkeypatch
):
    monkeypatch.setenv("TEMPORAL_ADDRESS", temporal_address)
    monkeypatch.setenv("TEMPORAL_NAMESPACE", "growth")
    plugin = SimplePlugin("example.Plugin")

    async with connect(settings, plugins=[plugin]) as client:
        assert await client.service_client.check_health()
        assert client.service_client.config.target_host == temporal_address
        assert client.namespace == "growth"
        assert client.config()["plugins"] == [plugin]

    assert not settings.home.exists()


async def test_a_profile_gives_the_address_and_the_key(
    settings, temporal_address, profile_file, monkeypatch
):
    profile_file.write_text(
        f'[profile.team]\naddress = "{temporal_address}"\napi_key = "{SECRET}"\n'
        "[profile.team.tls]\ndisabled = true\n"
    )
    monkeypatch.setenv("TEMPORAL_PROFILE", "team")

    async with connect(settings) as client:
        assert client.service_client.config.target_host == temporal_address
        assert client.api_key == SECRET


async def test_a_key_without_an_address_is_not_sent_to_the_embedded_server(settings, monkeypatch):
    monkeypatch.setenv("TEMPORAL_API_KEY", SECRET)
    monkeypatch.setenv("TEMPORAL_NAMESPACE", "growth")
    plugin = SimplePlugin("example.Plugin")

    async with connect(settings, plugins=[plugin]) as client:
        assert (client.api_key, client.namespace) == (None, "default")
        assert client.config()["plugins"] == [plugin]


async def test_a_key_turns_tls_on(settings, temporal_address, monkeypatch):
    monkeypatch.setenv("TEMPORAL_ADDRESS", temporal_address)
    monkeypatch.setenv("TEMPORAL_API_KEY", SECRET)

    assert "TLS settings do not match" in await refusal(settings)


async def test_an_empty_key_is_no_key(settings, temporal_address, monkeypatch):
    monkeypatch.setenv("TEMPORAL_ADDRESS", temporal_address)
    monkeypatch.setenv("TEMPORAL_API_KEY", "")
    async with connect(settings) as client:
        assert client.api_key is None


async def test_a_server_that_is_down_is_named(settings, monkeypatch):
    address = f"{LOOPBACK}:{free_port()}"
    monkeypatch.setenv("TEMPORAL_ADDRESS", f"me:{SECRET}@{address}")

    assert f"at {address}: the connection was refused" in await refusal(settings)


async def test_a_malformed_address_is_refused(settings, monkeypatch):
    monkeypatch.setenv("TEMPORAL_ADDRESS", f"{LOOPBACK}:port")

    assert "not a host:port address" in await refusal(settings)


async def test_a_broken_profile_is_refused_without_quoting_it(settings, profile_file):
    profile_file.write_text(f'[profile.default]\napi_key = "{SECRET}\n')

    assert "connection settings cannot be read" in await refusal(settings)


async def test_an_unknown_profile_is_refused(settings, monkeypatch):
    monkeypatch.setenv("TEMPORAL_PROFILE", "staging")

    assert "staging" in await refusal(settings)


async def test_a_missing_certificate_is_named(settings, tmp_path, monkeypatch):
    monkeypatch.setenv("TEMPORAL_ADDRESS", f"{LOOPBACK}:{free_port()}")
    monkeypatch.setenv("TEMPORAL_TLS_SERVER_CA_CERT_PATH", str(tmp_path / "absent.pem"))

    assert "absent.pem" in await refusal(settings)


async def test_a_worker_waits_for_its_server(settings, tmp_path, monkeypatch):
    server = TemporalServer(tmp_path / "late", settings.temporal_binary)
    monkeypatch.setenv("TEMPORAL_ADDRESS", server.address)
    reports = asyncio.Queue()

    async def worker():
        async with connect(settings, wait=True, report=reports.put_nowait) as client:
            return await client.service_client.check_health()

    waiting = asyncio.create_task(worker())
    assert (await reports.get()).endswith("Waiting for it.")
    with server:
        assert await waiting
    assert reports.get_nowait() == "Temporal has answered"


async def test_only_a_recent_poller_is_a_live_worker(temporal_address, monkeypatch):
    client = await Client.connect(temporal_address)
    queue = uuid.uuid4().hex
    assert not await has_live_worker(client, queue)

    async with Worker(client, task_queue=queue, workflows=[TenShortSleeps]), asyncio.timeout(20):
        while not await has_live_worker(client, queue):
            await asyncio.sleep(0.02)
        monkeypatch.setattr(connection, "LIVE_WORKER_WINDOW", timedelta(0))
        assert not await has_live_worker(client, queue)


async def test_timers_can_be_shorter_than_a_second(temporal_address):
    client = await Client.connect(temporal_address)
    queue = uuid.uuid4().hex

    async with Worker(client, task_queue=queue, workflows=[TenShortSleeps]):
        assert await client.execute_workflow(TenShortSleeps.run, id=queue, task_queue=queue) < 7


async def test_the_test_server_keeps_its_runs_through_kill_9(tmp_path, temporal_binary):
    with TemporalServer(tmp_path, temporal_binary) as server:
        client = await Client.connect(server.address)
        handle = await client.start_workflow("Any", id="kept", task_queue="nobody")
        server.kill()
        server.start()

        assert (await handle.describe()).run_id == handle.result_run_id

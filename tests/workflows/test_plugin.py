"""The plugin inside somebody else's application."""

import dataclasses
import zlib
from datetime import timedelta

import pytest
from temporalio import activity, workflow
from temporalio.api.common.v1 import Payload
from temporalio.client import Client
from temporalio.contrib.pydantic import pydantic_data_converter
from temporalio.converter import DataConverter, PayloadCodec
from temporalio.worker import Worker

from impact_review import ImpactReviewPlugin, Reviews


@activity.defn
async def record(name: str) -> str:
    return f"Hello, {name}"


@workflow.defn(sandboxed=False)
class HostsOwn:
    @workflow.run
    async def run(self, name: str) -> str:
        return await workflow.execute_activity(record, name, start_to_close_timeout=timedelta(1))


class Compressing(PayloadCodec):
    async def encode(self, payloads):
        return [
            Payload(
                metadata={"encoding": b"binary/zlib"}, data=zlib.compress(each.SerializeToString())
            )
            for each in payloads
        ]

    async def decode(self, payloads):
        return [Payload.FromString(zlib.decompress(each.data)) for each in payloads]


def encodings(message):
    if isinstance(message, Payload):
        return {message.metadata["encoding"]}
    found = set()
    for field, value in message.ListFields():
        if field.message_type and field.name != "search_attributes":
            parts = (
                value.values()
                if hasattr(value, "values")
                else value
                if field.is_repeated
                else [value]
            )
            found.update(*(encodings(part) for part in parts))
    return found


@pytest.mark.parametrize("base", [DataConverter.default, pydantic_data_converter])
async def test_it_runs_beside_a_hosts_workflow_and_under_its_codec(team, temporal_address, base):
    converter = dataclasses.replace(base, payload_codec=Compressing())
    plugins = [ImpactReviewPlugin(team.settings)]
    client = await Client.connect(temporal_address, data_converter=converter, plugins=plugins)
    assert client.data_converter is converter

    async with Worker(client, task_queue=team.id, workflows=[HostsOwn], activities=[record]):
        host = await client.start_workflow(HostsOwn.run, "host", id=team.id, task_queue=team.id)
        assert await host.result() == "Hello, host"
        await Reviews(client).start(team.plan())
        await team.until_asked()
        assert (await Reviews(client).decide(team.id, "keep", "It works.")).changed
        await client.get_workflow_handle(team.handle.id).result()

    for handle in (host, team.handle):
        history = await handle.fetch_history()
        assert set().union(*map(encodings, history.events)) == {b"binary/zlib"}


async def test_a_worker_on_another_queue_is_left_alone(team, temporal_address):
    client = await Client.connect(temporal_address, plugins=[ImpactReviewPlugin(team.settings)])
    config = Worker(client, task_queue="billing", workflows=[HostsOwn]).config(active_config=True)
    assert (list(config["workflows"]), list(config["activities"])) == ([HostsOwn], [])

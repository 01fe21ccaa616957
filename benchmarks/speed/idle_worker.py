"""The burst's baseline: a workflow of one timer and four activities that do nothing."""

import asyncio
import sys
from datetime import datetime, timedelta

from temporalio import activity, workflow
from temporalio.client import Client
from temporalio.exceptions import ApplicationError
from temporalio.worker import Worker


@activity.defn
async def nothing() -> None:
    pass


@workflow.defn
class Baseline:
    @workflow.run
    async def run(self, due: str) -> str:
        if (left := datetime.fromisoformat(due) - workflow.now()) <= timedelta():
            raise ApplicationError("The baseline was not asleep before it fell due")
        await workflow.sleep(left)
        for _ in range(4):
            await workflow.execute_activity(nothing, start_to_close_timeout=timedelta(minutes=5))
        return workflow.now().isoformat()


async def main(address: str) -> None:
    client = await Client.connect(address)
    await Worker(
        client, task_queue="baseline", workflows=[Baseline], activities=[nothing], build_id="1"
    ).run()


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1]))

"""What a worker does beside its tasks: it says that it is there, and heals lost runs."""

import asyncio
import logging
from collections.abc import Callable
from functools import partial
from itertools import chain, repeat
from uuid import uuid4

from temporalio.client import Client

from impact_review.client.healing import heal
from impact_review.client.runs import Runs, plain_errors
from impact_review.ledger.workers import Worker, check_in
from impact_review.review.bounded import cause_of
from impact_review.settings import Settings
from impact_review.temporal.histories import queue_name

log = logging.getLogger("impact_review")

SECONDS_BETWEEN_ROUNDS = 60
# So that the worker's first tasks come before the first comparison.
_SECONDS_BEFORE_THE_FIRST = 2


async def keep_up(
    client: Client, settings: Settings, buttons_fault: Callable[[], str | None]
) -> None:
    """Until it is cancelled. A round that fails is logged, and the next one is tried."""
    runs, queue = Runs(client, settings), queue_name(client, settings.task_queue)
    this_worker = partial(Worker, uuid4().hex, queue, settings.slack_bot_token is not None)
    just_started = True
    for pause in chain([0, _SECONDS_BEFORE_THE_FIRST], repeat(SECONDS_BETWEEN_ROUNDS)):
        await asyncio.sleep(pause)
        try:
            await asyncio.to_thread(check_in, runs.records.database, this_worker(buttons_fault()))
            if not pause:
                continue
            with plain_errors():
                for each in await heal(runs, just_started):
                    log.warning("%s heal: %s", each.name, each.detail)
            just_started = False
        except Exception as error:
            log.warning("The ledger was not compared with Temporal. %s", cause_of(error))

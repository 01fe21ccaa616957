"""One run: start reviews, inject faults among them, let it settle and gather what is left."""

import asyncio
import time
from dataclasses import dataclass
from pathlib import Path
from random import Random

from temporalio.client import Client, WorkflowExecutionStatus

from benchmarks.faults.faults import KINDS, NothingToStrikeError, shuffled_deck
from benchmarks.faults.people import Answer, Message, People
from benchmarks.faults.rig import Rig, running_rig
from benchmarks.faults.warehouse import Warehouse, plan_for
from impact_review import Plan
from impact_review.ledger.store import Ledger
from impact_review.review.agenda.tasks import next_task
from impact_review.review.requests.start import workflow_id
from impact_review.review.state import Review

_SETTLE_SECONDS = 180


@dataclass(frozen=True)
class Injected:
    kind: str
    # Reviews whose decision had yet to be sent and answered.
    under_way: int


@dataclass(frozen=True)
class Aftermath:
    warehouse: Warehouse
    plans: dict[str, Plan]
    reviews: dict[str, Review]
    messages: list[Message]
    answers: list[Answer]
    reported_lost: list[Answer]
    unfinished: set[str]
    injected: list[Injected]
    not_injected: int
    worker_exits: int


def play(folder: Path, reviews: int, faults: int, seed: int, *, guard: bool = True) -> Aftermath:
    with running_rig(folder, guard=guard) as rig:
        return asyncio.run(_play(rig, reviews, faults, Random(seed)))


async def _play(rig: Rig, reviews: int, faults: int, random: Random) -> Aftermath:
    warehouse = Warehouse(random)
    warehouse.write(rig.settings.source_urls["warehouse"])
    client = await Client.connect(rig.temporal.address)
    people = People(client, rig)
    plans = [plan_for(number, random) for number in range(reviews)]
    injected = await _inject(rig, people, plans, shuffled_deck(faults, random), random)
    unfinished = await _settle(rig, client, people)
    for worker in rig.workers.values():
        worker.kill()
    return Aftermath(
        warehouse=warehouse,
        plans=people.plans,
        reviews=_read_ledger(rig, list(people.plans)),
        messages=rig.slack.messages,
        answers=people.answers,
        reported_lost=people.reported_lost,
        unfinished=unfinished,
        injected=injected,
        not_injected=faults - len(injected),
        worker_exits=sum(worker.own_exits for worker in rig.workers.values()),
    )


async def _inject(
    rig: Rig, people: People, plans: list[Plan], deck: list[str], random: Random
) -> list[Injected]:
    """Each fault brings its share of new reviews, so on no machine does the work run out first."""
    injected = []
    for turn, kind in enumerate(deck):
        for plan in plans[turn :: len(deck)]:
            await people.start(plan, random)
        under_way = sum(not each.done() for each in people.deciding)
        try:
            await asyncio.to_thread(KINDS[kind], rig, random)
        except NothingToStrikeError:
            break
        injected.append(Injected(kind, under_way))
    return injected


async def _settle(rig: Rig, client: Client, people: People) -> set[str]:
    """The reviews whose runs have still not completed when the time is up."""
    deadline = time.monotonic() + _SETTLE_SECONDS
    done, waiting = await asyncio.wait(people.deciding, timeout=_SETTLE_SECONDS)
    for task in waiting:
        task.cancel()
    for task in done:
        task.result()
    unfinished = set(people.plans)
    while True:
        for review in _read_ledger(rig, list(unfinished)).values():
            await people.repeat_if_lost(review)
            # A run that completed after a backup was taken leaves work in the restored ledger.
            if review.ending and not next_task(review) and await _has_closed(client, review.id):
                unfinished.remove(review.id)
        if not unfinished or time.monotonic() > deadline:
            return unfinished
        await asyncio.sleep(0.5)


async def _has_closed(client: Client, review_id: str) -> bool:
    """A run that was terminated after its last step has nothing to be restarted for."""
    run = await client.get_workflow_handle(workflow_id(review_id)).describe()
    return run.status != WorkflowExecutionStatus.RUNNING


def _read_ledger(rig: Rig, ids: list[str]) -> dict[str, Review]:
    ledger = Ledger(rig.settings.ledger_url)
    try:
        return {each: ledger.find(each) or Review(each, ()) for each in ids}
    finally:
        ledger.database.close()

"""One run: start reviews, inject faults among them, let it settle and gather what is left."""

import asyncio
import time
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from random import Random

from temporalio.client import Client, WorkflowExecutionStatus

from benchmarks.faults.data_faults import DATA_KINDS, SECONDS_PER_DAY, Planted, Strike
from benchmarks.faults.faults import (
    FAULTS,
    MAIL_FAULTS,
    NothingToStrikeError,
    shuffled_deck,
    upgrade,
)
from benchmarks.faults.mail import Mail
from benchmarks.faults.news import Message
from benchmarks.faults.people import Answer, People
from benchmarks.faults.rig import Rig, running_rig
from benchmarks.faults.warehouse import Orders, Warehouse, plan_for
from impact_review import Plan
from impact_review.ledger.store import Ledger
from impact_review.review.agenda.tasks import next_task
from impact_review.review.requests.start import workflow_id
from impact_review.review.state import Review

_SETTLE_SECONDS = 180
_FAST_DAY = 0.2
_SLACK, _MAIL, _BOTH = ["slack"], ["email"], ["slack", "email"]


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
    mails: list[Mail]
    # Both by review, for those with a table of their own.
    tables: dict[str, Orders]
    planted: dict[str, Planted]
    # By review and sequence number, when the first query of each brief began.
    queried: dict[tuple[str, int], datetime]
    upgraded: datetime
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
    turns = _Turns(rig, people, random)
    await turns.take(reviews, shuffled_deck(faults, random))
    unfinished = await _settle(rig, client, people)
    await asyncio.gather(*turns.striking)
    for worker in rig.workers.values():
        worker.kill()
    recorded = _read_ledger(rig, list(people.plans))
    return Aftermath(
        warehouse=warehouse,
        plans=people.plans,
        reviews=recorded,
        messages=rig.slack.messages,
        mails=rig.mailbox.mails,
        tables=turns.tables,
        planted=turns.planted,
        queried=_query_times(rig, recorded),
        upgraded=turns.upgraded,
        answers=people.answers,
        reported_lost=people.reported_lost,
        unfinished=unfinished,
        injected=turns.injected,
        not_injected=faults - len(turns.injected),
        worker_exits=sum(worker.own_exits for worker in rig.workers.values()),
    )


class _Turns:
    """Each fault brings its share of new reviews, so on no machine does the work run out first."""

    upgraded: datetime

    def __init__(self, rig: Rig, people: People, random: Random) -> None:
        self._rig, self._people, self._random = rig, people, random
        self.injected: list[Injected] = []
        self.tables: dict[str, Orders] = {}
        self.planted: dict[str, Planted] = {}
        self.striking: list[asyncio.Task[None]] = []

    async def take(self, reviews: int, deck: list[str]) -> None:
        people, random = self._people, self._random
        # Early, so that most of the faults strike today's code.
        upgrade_at = random.randint(len(deck) // 10, len(deck) // 5)
        for turn, kind in enumerate(deck):
            first, *others = range(turn, reviews, len(deck))
            if turn == upgrade_at:
                await self._upgrade()
            for number in others:
                await self._start(plan_for(number, random, self._any_channel(), own_table=False))
            if kind in DATA_KINDS:
                await self._start_and_strike(first, kind)
            else:
                # So that there is a post, or a mail, for the fault to strike.
                notify = _BOTH if kind in MAIL_FAULTS else _SLACK
                await self._start(plan_for(first, random, notify, own_table=False))
            under_way = sum(not each.done() for each in people.deciding)
            try:
                if kind in FAULTS:
                    await asyncio.to_thread(FAULTS[kind], self._rig, random)
            except NothingToStrikeError:
                break
            self.injected.append(Injected(kind, under_way))
        if not people.upgraded.is_set():
            await self._upgrade()

    def _any_channel(self) -> list[str]:
        return self._random.choice([_SLACK, _SLACK, _MAIL, _BOTH])

    async def _start(self, plan: Plan) -> None:
        # Slow days keep the release's reviews asleep until the upgrade.
        pace = _FAST_DAY if self._people.upgraded.is_set() else SECONDS_PER_DAY
        await self._people.start(plan, pace, self._random)

    async def _start_and_strike(self, number: int, kind: str) -> None:
        people, random = self._people, self._random
        plan = plan_for(number, random, random.choice([_SLACK, _MAIL, _BOTH]), own_table=True)
        table, url = Orders(plan, random), self._rig.settings.source_urls["warehouse"]
        await asyncio.to_thread(table.write, url, table.true_rows)
        review_id, planted = await people.start(plan, SECONDS_PER_DAY, random), Planted(kind)
        self.tables[review_id], self.planted[review_id] = table, planted
        # With chances of its own, so that its timing cannot change what the seed gives the rest.
        strike = Strike(planted, table, url, partial(people.told, plan), Random(random.random()))
        self.striking.append(asyncio.create_task(strike.play()))

    async def _upgrade(self) -> None:
        await asyncio.to_thread(upgrade, self._rig)
        self.upgraded = datetime.now(UTC)
        self._people.upgraded.set()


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


def _query_times(rig: Rig, reviews: dict[str, Review]) -> dict[tuple[str, int], datetime]:
    ledger = Ledger(rig.settings.ledger_url)
    try:
        return {
            (review.id, each.sequence): min(it.ran_at for it in ledger.receipts(review.id, each))
            for review in reviews.values()
            for each in review.briefs
        }
    finally:
        ledger.database.close()


def _read_ledger(rig: Rig, ids: list[str]) -> dict[str, Review]:
    ledger = Ledger(rig.settings.ledger_url)
    try:
        return {each: ledger.find(each) or Review(each, ()) for each in ids}
    finally:
        ledger.database.close()

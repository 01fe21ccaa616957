"""The faults. Each blocks until it has struck and whatever it stopped is running again."""

import time
from collections.abc import Callable
from itertools import cycle, islice
from queue import Empty, SimpleQueue
from random import Random

from benchmarks.faults.rig import Rig, WorkerProcess
from tests.support.postgres import PostgresServer

_POST = "chat.postMessage"
_LONGEST_WAIT_FOR_A_POST = 90


class NothingToStrikeError(Exception):
    """No worker posted anything, though reviews were open."""


def drop_a_reply(rig: Rig, random: Random) -> None:
    _spoil_posts(rig, ["drop_reply"])


def fail_in_slack(rig: Rig, random: Random) -> None:
    _spoil_posts(rig, random.sample(["http_503", "internal_error_after_post"], 2))


def limit_the_rate(rig: Rig, random: Random) -> None:
    rig.slack.retry_after = random.randint(1, 3)
    _spoil_posts(rig, ["http_429"] * random.randint(1, 2))


def kill_a_worker(rig: Rig, random: Random) -> None:
    _let_work_run(random)
    worker = random.choice(list(rig.workers.values()))
    worker.kill()
    _replace(worker)


def kill_a_worker_that_has_just_posted(rig: Rig, random: Random) -> None:
    killed: SimpleQueue[WorkerProcess] = SimpleQueue()

    def kill(port: int) -> None:
        rig.workers[port].kill()
        killed.put(rig.workers[port])

    rig.ports.after_next_post = kill
    try:
        _replace(killed.get(timeout=_LONGEST_WAIT_FOR_A_POST))
    except Empty:
        rig.ports.after_next_post = None
        raise NothingToStrikeError from None


def kill_temporal(rig: Rig, random: Random) -> None:
    _let_work_run(random)
    rig.temporal.kill()
    time.sleep(random.uniform(0, 1))
    rig.temporal.start()


def restart_the_ledger(rig: Rig, random: Random) -> None:
    _restart(rig.ledger, random)


def restart_the_warehouse(rig: Rig, random: Random) -> None:
    _restart(rig.warehouse, random)


# A run with fewer faults than kinds takes them from the top.
KINDS: dict[str, Callable[[Rig, Random], None]] = {
    "Slack takes a post and drops the reply": drop_a_reply,
    "kill -9 of a worker just after Slack took its post": kill_a_worker_that_has_just_posted,
    "kill -9 of a worker": kill_a_worker,
    "kill -9 of Temporal": kill_temporal,
    "Restart of the ledger": restart_the_ledger,
    "Restart of the warehouse": restart_the_warehouse,
    "Slack errors": fail_in_slack,
    "Slack rate limit": limit_the_rate,
}


def shuffled_deck(count: int, random: Random) -> list[str]:
    return random.sample(list(islice(cycle(KINDS), count)), count)


def _let_work_run(random: Random) -> None:
    time.sleep(random.uniform(0, 1.5))


def _replace(worker: WorkerProcess) -> None:
    worker.start()
    worker.wait_until_ready()


def _restart(server: PostgresServer, random: Random) -> None:
    _let_work_run(random)
    server.stop()
    time.sleep(random.uniform(1, 2.5))
    server.start()


def _spoil_posts(rig: Rig, faults: list[str]) -> None:
    for fault in faults:
        rig.slack.fail_next(_POST, fault)
    deadline = time.monotonic() + _LONGEST_WAIT_FOR_A_POST
    while rig.slack.faults[_POST]:
        if time.monotonic() > deadline:
            raise NothingToStrikeError
        time.sleep(0.05)

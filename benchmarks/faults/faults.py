"""The faults. Each blocks until it has struck and whatever it stopped is running again."""

import asyncio
import subprocess
import time
from collections.abc import Callable
from contextlib import suppress
from itertools import cycle, islice
from queue import Empty, SimpleQueue
from random import Random

from temporalio.client import Client
from temporalio.service import RPCError

from benchmarks.faults.data_faults import DATA_KINDS
from benchmarks.faults.release import RELEASE_FORMAT, ROOT
from benchmarks.faults.rig import Rig, WorkerProcess
from benchmarks.faults.warehouse import CHANNELS
from benchmarks.faults.worker import STEPS
from impact_review.ledger.database import FORMAT
from tests.support.postgres import PostgresServer, find_binaries

MOST_COPIES = 3

_POST = "chat.postMessage"
_LONGEST_WAIT_FOR_A_POST = 90


class NothingToStrikeError(Exception):
    """No worker sent anything, though reviews were open."""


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


def raise_at_a_step(rig: Rig, random: Random) -> None:
    request = rig.settings.home / random.choice(list(STEPS))
    request.touch()
    _wait_until(lambda: not request.exists())


def malform_a_reply(rig: Rig, random: Random) -> None:
    _spoil_posts(rig, ["bare_ok"])


def archive_the_channels(rig: Rig, random: Random) -> None:
    def set_archived(archived: bool) -> None:
        for name in CHANNELS:
            rig.slack.channel(name)["is_archived"] = archived

    posts = len(rig.slack.calls_to(_POST))
    set_archived(True)
    time.sleep(random.uniform(1, 2))
    # A worker that has not yet seen a channel finds out by looking for it, with no post.
    with suppress(NothingToStrikeError):
        _wait_until(lambda: len(rig.slack.calls_to(_POST)) > posts, seconds=3)
    set_archived(False)


def terminate_a_run(rig: Rig, random: Random) -> None:
    async def terminate() -> None:
        client = await Client.connect(rig.temporal.address)
        running = [each.id async for each in client.list_workflows("ExecutionStatus = 'Running'")]
        for workflow_id in random.sample(running, len(running)):
            with suppress(RPCError):  # It has just finished.
                return await client.get_workflow_handle(workflow_id).terminate()
        raise NothingToStrikeError

    _let_work_run(random)
    asyncio.run(terminate())


def restore_a_backup(rig: Rig, random: Random) -> None:
    """As docs/setup/operate.md says to: stop the workers, restore, and start them."""
    backup, programs = rig.settings.home / "backup", find_binaries()
    ledger = ["--dbname", rig.settings.ledger_url.replace("+psycopg", "")]
    subprocess.run([programs / "pg_dump", *ledger, "-Fc", "-f", backup], check=True)
    _let_work_run(random)
    for worker in rig.workers.values():
        worker.stop()
    subprocess.run([programs / "pg_restore", *ledger, "--clean", "-1", backup], check=True)
    rig.mailbox.restores += 1
    for worker in rig.workers.values():
        worker.start()
    for worker in rig.workers.values():
        worker.wait_until_ready()


def start_a_worker_with_no_token(rig: Rig, random: Random) -> None:
    worker = random.choice(list(rig.workers.values()))
    worker.stop()
    worker.start(without="SLACK_BOT_TOKEN")
    worker.wait_until_ready()
    time.sleep(random.uniform(1, 3))
    worker.stop()
    _replace(worker)


def drop_a_mail(rig: Rig, random: Random) -> None:
    _drop_copies(rig, 1)


def drop_a_mail_again_and_again(rig: Rig, random: Random) -> None:
    _drop_copies(rig, MOST_COPIES + 1)


def stall_a_mail(rig: Rig, random: Random) -> None:
    rig.mailbox.stalls = 1
    _wait_until(lambda: not rig.mailbox.stalls)


def refuse_mail(rig: Rig, random: Random) -> None:
    mailbox, refused = rig.mailbox, rig.mailbox.refused
    mailbox.is_refusing = True
    try:
        _wait_until(lambda: mailbox.refused > refused)
        time.sleep(random.uniform(1, 3))
    finally:
        mailbox.is_refusing = False


def upgrade(rig: Rig) -> None:
    """Once in a run. Both of today's workers start together, and so race to migrate the ledger."""
    for worker in rig.workers.values():
        worker.stop()
    before = rig.ledger_format()
    for worker in rig.workers.values():
        worker.install(ROOT)
        worker.start()
    for worker in rig.workers.values():
        worker.wait_until_ready()
    if (formats := (before, rig.ledger_format())) != (RELEASE_FORMAT, FORMAT):
        raise RuntimeError(f"The ledger's formats before and after the upgrade were {formats}.")


Fault = Callable[[Rig, Random], None]

MAIL_FAULTS: dict[str, Fault] = {
    "The mail server takes a message and drops the line": drop_a_mail,
    "The mail server does so to every copy of one message": drop_a_mail_again_and_again,
    "The mail server stalls": stall_a_mail,
    "The mail server refuses for a while": refuse_mail,
}
FAULTS: dict[str, Fault] = {
    "Slack takes a post and drops the reply": drop_a_reply,
    "kill -9 of a worker just after Slack took its post": kill_a_worker_that_has_just_posted,
    "kill -9 of a worker": kill_a_worker,
    "kill -9 of Temporal": kill_temporal,
    "Restart of the ledger": restart_the_ledger,
    "Restart of the warehouse": restart_the_warehouse,
    "Slack errors": fail_in_slack,
    "Slack rate limit": limit_the_rate,
    "An exception at a random step": raise_at_a_step,
    "A malformed reply from Slack": malform_a_reply,
    "Archived channels": archive_the_channels,
    "A terminated run": terminate_a_run,
    "A restored backup": restore_a_backup,
    "A worker with no token": start_a_worker_with_no_token,
    **MAIL_FAULTS,
}
# A run with fewer faults than kinds takes them from the top.
KINDS = (*FAULTS, *DATA_KINDS)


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


def _drop_copies(rig: Rig, copies: int) -> None:
    rig.mailbox.drops = copies
    _wait_until(lambda: not rig.mailbox.drops)


def _spoil_posts(rig: Rig, faults: list[str]) -> None:
    for fault in faults:
        rig.slack.fail_next(_POST, fault)
    _wait_until(lambda: not rig.slack.faults[_POST])


def _wait_until(struck: Callable[[], bool], seconds: float = _LONGEST_WAIT_FOR_A_POST) -> None:
    deadline = time.monotonic() + seconds
    while not struck():
        if time.monotonic() > deadline:
            raise NothingToStrikeError
        time.sleep(0.05)

"""The deployment under test: two workers, Temporal, two PostgreSQL servers, Slack and mail."""

import os
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

import sqlalchemy as sa

from benchmarks.faults.mail import FaultyMailbox, running_mail
from benchmarks.faults.release import ReleaseClient, release_client, unpack_release
from benchmarks.faults.slack_ports import SlackPorts
from benchmarks.faults.warehouse import CHANNELS
from benchmarks.faults.worker import WITHOUT_GUARD
from impact_review import Settings
from impact_review.ledger.database import VERSION_TABLE
from tests.support.postgres import PostgresServer
from tests.support.slack.state import State
from tests.support.temporal import TemporalServer

_START_SECONDS = 90
_READY = "Working on the queue"
_QUEUE = "faults"
_WORKER = (sys.executable, "-m", "benchmarks.faults.worker", "worker")


class WorkerProcess:
    def __init__(self, env: dict[str, str], log: Path) -> None:
        self._env, self._log = env, log
        self._process: subprocess.Popen[bytes] | None = None
        self._starts = 0
        self.own_exits = 0

    def start(self, without: str = "") -> None:
        self._starts += 1
        env = {name: value for name, value in self._env.items() if name != without}
        with self._log.open("ab") as log:
            self._process = subprocess.Popen(
                _WORKER, env=env, cwd=self._log.parent, stdout=log, stderr=log
            )

    def install(self, code: Path) -> None:
        """For its next start."""
        self._env = self._env | {"PYTHONPATH": str(code)}

    def wait_until_ready(self) -> None:
        deadline = time.monotonic() + _START_SECONDS
        while (said := self._log.read_text(errors="replace")).count(_READY) < self._starts:
            if self._process.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(f"A worker did not start. Its log ends:\n{said[-2000:]}")
            time.sleep(0.1)

    def stop(self) -> None:
        """As a deployment does: it finishes what it is doing first."""
        process, self._process = self._process, None
        self.own_exits += process.poll() is not None
        process.terminate()
        process.wait()

    def kill(self) -> None:
        process, self._process = self._process, None
        if process:
            self.own_exits += process.poll() is not None
            process.kill()
            process.wait()


@dataclass(frozen=True)
class Rig:
    settings: Settings
    temporal: TemporalServer
    ledger: PostgresServer
    warehouse: PostgresServer
    slack: State
    ports: SlackPorts
    # By the port on which each reaches Slack.
    workers: dict[int, WorkerProcess]
    mailbox: FaultyMailbox
    release: ReleaseClient

    def ledger_format(self) -> str:
        """In plain SQL, since asking the product would migrate it."""
        with sa.create_engine(self.settings.ledger_url, poolclass=sa.NullPool).connect() as ledger:
            return ledger.scalar(sa.text(f"SELECT version_num FROM {VERSION_TABLE}"))


@contextmanager
def running_rig(folder: Path, *, guard: bool) -> Iterator[Rig]:
    with ExitStack() as stack:
        ledger, warehouse = (stack.enter_context(PostgresServer()) for _ in range(2))
        settings = Settings(
            home=folder,
            ledger=ledger.create_database(),
            sources={"warehouse": warehouse.create_database()},
            task_queue=_QUEUE,
        )
        temporal = stack.enter_context(TemporalServer(folder / "temporal"))
        slack, ports = stack.enter_context(_running_slack())
        mailbox, workers = stack.enter_context(running_mail()), {}
        shared = _environment(settings, temporal.address, mailbox)
        shared["PYTHONPATH"] = str(unpack_release(folder / "release"))
        release = stack.enter_context(release_client(shared, folder))
        for number, port in enumerate((ports.open(), ports.open()), 1):
            env = shared | {
                "SLACK_BOT_TOKEN": State.bot_token,
                "SLACK_API_URL": f"http://127.0.0.1:{port}/api/",
            }
            env[WITHOUT_GUARD] = "" if guard else "1"
            workers[port] = WorkerProcess(env, folder / f"worker-{number}.log")
            stack.callback(workers[port].kill)
            workers[port].start()
        for worker in workers.values():
            worker.wait_until_ready()
        yield Rig(settings, temporal, ledger, warehouse, slack, ports, workers, mailbox, release)


@contextmanager
def _running_slack() -> Iterator[tuple[State, SlackPorts]]:
    slack = State()
    slack.history_lag = 0.5
    for channel in CHANNELS:
        slack.add_channel(channel)
    ports = SlackPorts(slack)
    slack.url = ports.start()
    try:
        yield slack, ports
    finally:
        ports.stop()


def _environment(settings: Settings, temporal: str, mailbox: FaultyMailbox) -> dict[str, str]:
    """Built from nothing, so that no token, proxy or profile of the caller's reaches a worker."""
    return {
        "PATH": os.environ.get("PATH", os.defpath),
        "HOME": str(settings.home),
        "TEMPORAL_ADDRESS": temporal,
        "IMPACT_REVIEW_HOME": str(settings.home),
        "IMPACT_REVIEW_LEDGER": settings.ledger_url,
        "IMPACT_REVIEW_SOURCES__WAREHOUSE": settings.source_urls["warehouse"],
        "IMPACT_REVIEW_TASK_QUEUE": settings.task_queue,
        "IMPACT_REVIEW_SLACK_TIMEOUT": "4s",
        "IMPACT_REVIEW_CHARTS": "false",
        **{f"IMPACT_REVIEW_{name.upper()}": value for name, value in mailbox.settings.items()},
    }

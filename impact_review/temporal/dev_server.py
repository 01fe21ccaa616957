"""The dev server kept in a home folder: started by whoever needs it first, shared by the rest.

A second server on the same SQLite file would acknowledge runs that never run. So the server itself
holds a file lock, which the kernel releases exactly when it ends.
"""

import asyncio
import fcntl
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from pydantic import BaseModel, Field, ValidationError
from temporalio.runtime import Runtime

from impact_review.errors import ImpactReviewError
from impact_review.temporal.binary import find_binary
from impact_review.temporal.process import (
    DATABASE_NAME,
    LOG_NAME,
    LOOPBACK,
    ServerProcess,
    free_port,
    is_free,
    is_ready,
    last_logged_line,
    server_command,
)

START_TIMEOUT_SECONDS = 60
_START_POLL_SECONDS = 0.02
_WATCH_POLL_SECONDS = 0.25
_RETRY_SECONDS = 2


class Ports(BaseModel, frozen=True):
    grpc: int = Field(gt=0, lt=65536)
    ui: int = Field(gt=0, lt=65536)

    @property
    def address(self) -> str:
        return f"{LOOPBACK}:{self.grpc}"

    @property
    def ui_url(self) -> str:
        return f"http://{LOOPBACK}:{self.ui}"


class DevServer:
    """This process's handle on the server in `folder`, whichever process started it."""

    def __init__(
        self,
        folder: Path,
        binary: Path | None,
        report: Callable[[str], None],
        runtime: Runtime | None = None,
    ) -> None:
        self._folder = folder.absolute()
        self._named_binary = binary
        self._report = report
        self._runtime = runtime
        self._process: ServerProcess | None = None
        self._ports_file = self._folder / "ports.json"
        self._unfinished_marker = self._folder / "first-start-unfinished"
        self._log = self._folder / LOG_NAME

    async def start_or_attach(self, required_port: int | None = None) -> Ports:
        """Return the ports of the running server, starting it if nobody else has."""
        try:
            ports = await self._wait_until_ready(required_port)
            self._unfinished_marker.unlink(missing_ok=True)
        except OSError as error:
            raise ImpactReviewError(
                f"Cannot keep the embedded Temporal server in {self._folder}: {error.strerror}. "
                "Set IMPACT_REVIEW_HOME to a folder you can write to."
            ) from error
        if self._process is not None:
            self._report(f"Started a Temporal dev server at {ports.address} (UI: {ports.ui_url})")
        return ports

    async def keep_running(self, port: int) -> None:
        """Until cancelled, bring the server back on the port its clients know whenever it ends."""
        last_problem = None
        while True:
            await asyncio.sleep(_WATCH_POLL_SECONDS)
            try:
                if self._is_running():
                    continue
                if last_problem is None:
                    self._report("The embedded Temporal server has stopped; starting it again")
                await self.stop()
                await self.start_or_attach(port)
                last_problem = None
            except (ImpactReviewError, OSError) as error:
                if str(error) != last_problem:
                    self._report(str(error))
                last_problem = str(error)
                await asyncio.sleep(_RETRY_SECONDS)

    async def stop(self) -> None:
        """Stop the server if this handle started it."""
        process, self._process = self._process, None
        if process is not None:
            await asyncio.to_thread(process.stop)

    async def _wait_until_ready(self, required_port: int | None) -> Ports:
        self._folder.mkdir(parents=True, exist_ok=True, mode=0o700)
        deadline = time.monotonic() + START_TIMEOUT_SECONDS
        while time.monotonic() < deadline:
            if self._process is not None and not self._process.running:
                raise self._start_failure(f"stopped while starting: {last_logged_line(self._log)}")
            # Asked on every round: the server being waited for may be on its way out.
            if self._process is None and not self._is_running():
                binary = await find_binary(self._named_binary, self._report)
                self._start_unless_running(binary, required_port)
                deadline = time.monotonic() + START_TIMEOUT_SECONDS  # A download does not count.
            ports = self._recorded_ports()
            if ports is not None and await is_ready(ports.grpc, self._runtime):
                return ports
            await asyncio.sleep(_START_POLL_SECONDS)
        raise self._start_failure(f"did not answer within {START_TIMEOUT_SECONDS} s")

    def _start_failure(self, cause: str) -> ImpactReviewError:
        return ImpactReviewError(
            f"The embedded Temporal server {cause.rstrip('.')}. See {self._log}, "
            "or set TEMPORAL_ADDRESS to use a server of your own."
        )

    def _is_running(self) -> bool:
        with self._claim() as lock:
            return lock is None

    def _start_unless_running(self, binary: Path, required_port: int | None) -> None:
        with self._claim() as lock:
            if lock is None:
                return
            ports = self._choose_ports(required_port)
            self._ports_file.write_text(ports.model_dump_json())
            self._discard_unfinished_database()
            if self._log.exists():
                self._log.replace(self._log.with_suffix(".previous.log"))
            command = server_command(binary, self._folder, ports.grpc, ports.ui)
            self._process = ServerProcess(command, self._log, pass_fds=[lock.fileno()])

    @contextmanager
    def _claim(self) -> Iterator[IO[str] | None]:
        """Yield the server's lock, or None when a running server holds it.

        Processes take turns here, so one that finds the lock held knows that a server holds it,
        not another process looking, and that the recorded ports are that server's.
        """
        with (self._folder / "turn.lock").open("a") as turn:
            fcntl.flock(turn, fcntl.LOCK_EX)
            # Closed but never unlocked: that would take the lock away from the server as well.
            with (self._folder / "server.lock").open("a") as lock:
                yield lock if _try_to_lock(lock) else None

    def _choose_ports(self, required_port: int | None) -> Ports:
        if required_port is not None and not is_free(required_port):
            raise ImpactReviewError(
                f"The embedded Temporal server cannot restart: port {required_port} is in use. "
                "Stop the program that has it, or run this command again to pick another port."
            )
        previous = self._recorded_ports()
        grpc = required_port or free_port(previous.grpc if previous else None)
        return Ports(grpc=grpc, ui=free_port(previous.ui if previous else None, other_than=grpc))

    def _recorded_ports(self) -> Ports | None:
        try:
            return Ports.model_validate_json(self._ports_file.read_bytes())
        except (FileNotFoundError, ValidationError):
            return None

    def _discard_unfinished_database(self) -> None:
        # The server writes its schema only when the file is absent, so a first start that was
        # interrupted would leave a file it could never open. No client has used that file yet.
        if self._unfinished_marker.exists():
            for file in self._folder.glob(f"{DATABASE_NAME}*"):
                file.unlink()
        if not (self._folder / DATABASE_NAME).exists():
            self._unfinished_marker.touch()


def _try_to_lock(file: IO[str]) -> bool:
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True

"""A real Temporal dev server for tests and benchmarks."""

import asyncio
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from impact_review.temporal.binary import find_binary
from impact_review.temporal.process import (
    LOG_NAME,
    LOOPBACK,
    ServerProcess,
    free_port,
    is_free,
    is_ready,
    last_logged_line,
    server_command,
)

TIMEOUT_SECONDS = 60


class TemporalServer:
    """Keeps its port and its SQLite file from one start to the next. Also a context manager."""

    def __init__(self, folder: Path, binary: Path | None = None):
        self.folder = folder
        self.port = free_port()
        self.address = f"{LOOPBACK}:{self.port}"
        self._binary = binary
        self._process = None

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *exception):
        self.stop()

    def start(self):
        """Start the server, and block until it answers."""
        assert self._process is None, f"The server at {self.address} is already running"
        self.folder.mkdir(parents=True, exist_ok=True)
        binary = _run(find_binary(self._binary, print))
        command = server_command(binary, self.folder, self.port, ui_port=None)
        self._process = ServerProcess(command, self.folder / LOG_NAME)
        try:
            _run(self._wait_until_ready())
        except BaseException:
            self.kill()
            raise

    def stop(self):
        if self._process is not None:
            self._process.stop()
            self._process = None

    def kill(self):
        """End the server with `kill -9`, and block until its port is free."""
        if self._process is None:
            return
        self._process.kill()
        self._process = None
        deadline = time.monotonic() + TIMEOUT_SECONDS
        while not is_free(self.port):
            assert time.monotonic() < deadline, f"{self.address} is in use after the kill"
            time.sleep(0.01)

    async def _wait_until_ready(self):
        async with asyncio.timeout(TIMEOUT_SECONDS):
            while not await is_ready(self.port):
                assert self._process.running, last_logged_line(self.folder / LOG_NAME)
                await asyncio.sleep(0.02)


def _run(coroutine):
    # On a thread of its own, so that async tests can call the blocking methods too.
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(asyncio.run, coroutine).result()


@pytest.fixture(scope="session")
def temporal_binary():
    return _run(find_binary(None, print))


@pytest.fixture(scope="session")
def temporal_address(temporal_binary, tmp_path_factory):
    """One server for this pytest process; tests keep apart by task queue and workflow id."""
    with TemporalServer(tmp_path_factory.mktemp("temporal"), temporal_binary) as server:
        yield server.address

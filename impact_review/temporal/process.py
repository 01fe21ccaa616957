"""One dev server process: its command line, its ports, and telling when it is ready."""

import contextlib
import os
import secrets
import signal
import socket
import subprocess
import sys
from collections.abc import Sequence
from datetime import timedelta
from pathlib import Path

from temporalio.api.workflowservice.v1 import DescribeNamespaceRequest
from temporalio.client import Client
from temporalio.runtime import Runtime
from temporalio.service import RPCError

LOOPBACK = "127.0.0.1"
DATABASE_NAME = "temporal.db"
LOG_NAME = "server.log"

# Below the ports that systems hand out by themselves, so that no outgoing connection takes the
# server's port while it is down.
_PORTS = range(20_000, 32_000)

_DYNAMIC_CONFIG = (
    # Otherwise no timer fires in under a second, and a rehearsal's days are shorter than that.
    'history.timerProcessorMaxTimeShift="10ms"',
    # A server the user never asked for should not call its maker.
    "frontend.enableServerVersionCheck=false",
)


def server_command(binary: Path, folder: Path, port: int, ui_port: int | None) -> list[str]:
    """The command line of a dev server on loopback; without `ui_port` it has no web UI."""
    command = [str(binary), "server", "start-dev", "--ip", LOOPBACK, "--port", str(port)]
    command += ["--db-filename", str(folder / DATABASE_NAME)]
    command += ["--headless"] if ui_port is None else ["--ui-port", str(ui_port)]
    for setting in _DYNAMIC_CONFIG:
        command += ["--dynamic-config-value", setting]
    return command


class ServerProcess:
    """A server under a supervisor, which stops it when this process ends in any way."""

    def __init__(self, command: Sequence[str], log: Path, *, pass_fds: Sequence[int] = ()) -> None:
        supervisor = Path(__file__).with_name("supervisor.py")
        with log.open("ab") as output:
            self._supervisor = subprocess.Popen(
                [sys.executable, "-I", "-S", str(supervisor), *command],
                stdin=subprocess.PIPE,
                stdout=output,
                stderr=output,
                pass_fds=pass_fds,
                # Out of reach of the terminal's Ctrl-C: the worker needs the server to shut down.
                start_new_session=True,
            )

    @property
    def running(self) -> bool:
        return self._supervisor.poll() is None

    def stop(self) -> None:
        """Ask the server to stop, and block until it has."""
        if self._supervisor.stdin and not self._supervisor.stdin.closed:
            # A byte as well as the close, since a forked child may hold the pipe open too.
            self._supervisor.communicate(b"\n")

    def kill(self) -> None:
        """End the server and its supervisor with SIGKILL, as a crash would."""
        if self.running:
            os.killpg(self._supervisor.pid, signal.SIGKILL)
        self.stop()


def is_free(port: int) -> bool:
    with socket.socket() as probe:
        # As the server does: connections left over from its last run do not count.
        probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        with contextlib.suppress(OSError):
            probe.bind((LOOPBACK, port))
            return True
    return False


def free_port(preferred: int | None = None, *, other_than: int | None = None) -> int:
    """The preferred loopback port if nothing listens on it, else another."""
    port = preferred or secrets.choice(_PORTS)
    while port == other_than or not is_free(port):
        port = secrets.choice(_PORTS)
    return port


async def is_ready(port: int, runtime: Runtime | None = None) -> bool:
    """Whether the server on this port can serve its default namespace."""
    if is_free(port):
        return False
    try:
        client = await Client.connect(f"{LOOPBACK}:{port}", runtime=runtime, lazy=True)
        await client.workflow_service.describe_namespace(
            DescribeNamespaceRequest(namespace=client.namespace), timeout=timedelta(seconds=2)
        )
    except (RuntimeError, RPCError):
        return False
    return True


def last_logged_line(log: Path) -> str:
    lines = log.read_text(errors="replace").strip().splitlines() if log.exists() else []
    return lines[-1][:300] if lines else "it logged nothing"

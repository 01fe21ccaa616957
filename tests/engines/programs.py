"""Programs for the tests: fetched from conda-forge, and run on loopback for a block."""

import asyncio
import socket
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

import rattler
from filelock import FileLock

FOLDER = Path(__file__).parents[2] / ".engines"


def from_conda_forge(name, version):
    """The prefix that holds the package, which is fetched once."""
    prefix = FOLDER / f"{name}-{version}"

    async def install():
        records = await rattler.solve(
            ["conda-forge"],
            [f"{name} {version}.*"],
            gateway=rattler.Gateway(cache_dir=FOLDER / "index"),
            virtual_packages=rattler.VirtualPackage.detect(),
        )
        await rattler.install(records, prefix, cache_dir=FOLDER / "packages", show_progress=False)

    with FileLock(FOLDER / "conda.lock"):
        if not (prefix / ".complete").exists():
            asyncio.run(install())
            (prefix / ".complete").touch()
    return prefix


@contextmanager
def running(command, log, is_ready, **options):
    with log.open("a") as output:
        process = subprocess.Popen(command, stdout=output, stderr=output, cwd=log.parent, **options)
    try:
        deadline = time.monotonic() + 240
        while not is_ready():
            alive = process.poll() is None and time.monotonic() < deadline
            assert alive, f"{command[0]} did not start: {log.read_text()[-3000:]}"
            time.sleep(0.1)
        yield
    finally:
        process.kill()
        process.wait()


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def haproxy(folder, port, *lines, bind=""):
    settings = folder / "haproxy.cfg"
    timeouts = [f"timeout {each} 5m" for each in ("connect", "client", "server")]
    head = ["global", "maxconn 200", "listen front", f"bind 127.0.0.1:{port} {bind}"]
    settings.write_text("\n".join([*head, *timeouts, *lines, ""]))
    return running(
        ["haproxy", "-db", "-f", settings], folder / "haproxy.log", lambda: listens(port)
    )

"""A release and today's code, each run in a process of its own as a team would run it."""

import io
import json
import os
import re
import sqlite3
import subprocess
import sys
import tarfile
import time
from contextlib import closing, contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

import httpx
import pytest

# Oldest first. Every test is run from each, unless it is marked `since` a later one.
RELEASES = [
    "1d484ebf1e6958b43a0957289a742c69cb9a08c4",
    "a0f204c1b0bf66c5885b923708070c92a8f0e3a1",
]
SECOND = RELEASES[1]
ROOT = Path(__file__).parents[3]

# Nothing else is passed on, so that no process finds a real token, server, ledger or proxy.
_INHERITED = ("PATH", "HOME", "LANG", "LD_LIBRARY_PATH", "TMPDIR", "XDG_CACHE_HOME")


def is_since(commit, first):
    return RELEASES.index(commit) >= RELEASES.index(first)


def unpack_release(commit, folder):
    """The package is pure Python, so this installs it, and needs no package index."""
    command = ["git", "archive", commit, "impact_review", "docs/api.md"]
    archive = subprocess.run(command, cwd=ROOT, capture_output=True)
    if archive.returncode:
        pytest.fail(
            f"The release, commit {commit}, cannot be read from this repository's history. "
            f"In a shallow clone, run `git fetch --unshallow`. git said: {archive.stderr.decode()}",
            pytrace=False,
        )
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        for member in filter(tarfile.TarInfo.isfile, files):
            (folder / member.name).parent.mkdir(parents=True, exist_ok=True)
            (folder / member.name).write_bytes(files.extractfile(member).read())
    return folder


def wait_for(probe, what, seconds=60):
    deadline = time.monotonic() + seconds
    while not (found := probe()):
        assert time.monotonic() < deadline, f"Gave up waiting for {what}"
        time.sleep(0.1)
    return found


def recorded_home(name, folder):
    """A home whose ledger is one that a release recorded."""
    folder.mkdir(parents=True)
    with closing(sqlite3.connect(folder / "ledger.db")) as ledger:
        ledger.executescript((ROOT / f"tests/upgrades/ledgers/{name}.sql").read_text())
    return folder


def keys_in(value, path=""):
    if isinstance(value, dict):
        # Events of different types have different keys.
        path += f"({value['type']})" if "type" in value else ""
        inner = (keys_in(each, f"{path}.{key}") for key, each in value.items())
    else:
        inner = (keys_in(each, path) for each in value) if isinstance(value, list) else ()
    return {path}.union(*inner)


@dataclass(frozen=True)
class Program:
    # The folder that holds its `impact_review`, and the folder that it is run in.
    code: Path
    folder: Path
    # None for today's code.
    commit: str | None
    variables: dict = field(default_factory=dict)

    def since(self, first):
        return is_since(self.commit, first)

    def at(self, folder, variables=None, **settings):
        folder.mkdir(parents=True, exist_ok=True)
        named = {f"IMPACT_REVIEW_{name.upper()}": str(value) for name, value in settings.items()}
        return replace(self, folder=folder, variables=self.variables | (variables or {}) | named)

    @property
    def env(self):
        inherited = {name: os.environ[name] for name in _INHERITED if name in os.environ}
        own = {
            "PYTHONPATH": str(self.code),
            "TEMPORAL_CONFIG_FILE": str(self.folder / "no-profiles.toml"),
        }
        return inherited | own | self.variables

    def python(self, *arguments):
        command = [sys.executable, *map(str, arguments)]
        done = subprocess.run(
            command, cwd=self.folder, env=self.env, capture_output=True, text=True, timeout=120
        )
        assert done.returncode == 0, f"{arguments}, in {self.code}:\n{done.stdout}{done.stderr}"
        return done.stdout

    def run(self, *arguments):
        return self.python("-m", "impact_review", *arguments)

    def json(self, *arguments):
        return json.loads(self.run(*arguments, "--json"))

    @contextmanager
    def running(self, *arguments):
        """Yields the file that it writes to. pytest shows what it wrote beside a failure."""
        log = self.folder / f"{arguments[0]}-{time.time_ns()}.log"
        command = [sys.executable, "-m", "impact_review", *arguments]
        with log.open("w") as out:
            process = subprocess.Popen(
                command, cwd=self.folder, env=self.env, stdout=out, stderr=out
            )
        try:
            yield log
        finally:
            process.terminate()
            try:
                process.wait(30)
            finally:
                process.kill()
                print(log.read_text())

    @contextmanager
    def board(self):
        with self.running("board", "--port", "0", "--rehearsals") as log:
            url = wait_for(lambda: re.search(r"http://[\d.]+:\d+/", log.read_text()), "the board")
            with httpx.Client(base_url=url[0], trust_env=False, timeout=60) as client:
                yield client

    @contextmanager
    def board_with_forms(self, person):
        """As reached through a sign-in proxy."""
        settings = {"board_actions": True, "board_token": "token", "board_user_header": "X-Person"}
        with self.at(self.folder, **settings).board() as client:
            client.auth = ("proxy", "token")
            client.headers.update({"X-Person": person, "Origin": str(client.base_url).rstrip("/")})
            yield client

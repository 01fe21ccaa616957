"""The command line, called in this process."""

import asyncio
import io
import json
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass

import pytest

from impact_review.cli import main


@dataclass
class Result:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)

    @property
    def words(self):
        """Standard output without its line breaks and padding."""
        return " ".join(self.out.split())


def run(*arguments):
    out, err = io.StringIO(), io.StringIO()
    with redirect_stdout(out), redirect_stderr(err), pytest.raises(SystemExit) as stopped:
        main([str(argument) for argument in arguments])
    return Result(stopped.value.code, out.getvalue(), err.getvalue())


@pytest.fixture
def cli(team, monkeypatch):
    """The team's command line. On a thread, as commands start an event loop of their own."""
    for name, value in team.env.items():
        monkeypatch.setenv(name, value)
    return lambda *arguments: asyncio.to_thread(run, *arguments)

import io
import re
import signal
import subprocess
import sys

import httpx
import pytest

from impact_review.cli import demo
from impact_review.frontends.board import app
from tests.support.interrupts import heed_ctrl_c


def test_the_command_serves_until_interrupted_and_prints_no_token(monkeypatch):
    monkeypatch.setenv("IMPACT_REVIEW_BOARD_TOKEN", "hunter2")
    command = [sys.executable, "-m", "impact_review", "board", "--port", "0"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen(command, preexec_fn=heed_ctrl_c, **pipes) as board:
        try:
            url = re.search(r"http://127\.0\.0\.1:\d+/", board.stdout.readline())[0]
            assert httpx.get(url, auth=("", "hunter2"), trust_env=False).status_code == 200
            board.send_signal(signal.SIGINT)
            assert (board.communicate(timeout=10)[0], board.returncode) == ("", 0)
        finally:
            board.kill()


@pytest.mark.parametrize(("typed", "times"), [("\n", 1), ("n\n", 0), ("", 0)])
def test_the_demo_offers_its_own_ledger_with_rehearsals(monkeypatch, tmp_path, typed, times):
    served = []

    def serve(settings, host, port, *, rehearsals, report):
        served.append((settings.home, host, rehearsals))

    monkeypatch.setattr(app, "serve", serve)
    monkeypatch.setattr(sys, "stdin", io.StringIO(typed))
    demo._offer_the_board(tmp_path / "demo")
    assert served == [(tmp_path / "demo/.impact-review", "127.0.0.1", True)] * times

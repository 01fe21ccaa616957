"""How long the quick commands take, as whole processes."""

import statistics
import subprocess
import sys
import time
from pathlib import Path

from benchmarks.speed.rig import Row
from impact_review.ledger.store import Ledger
from tests.support.ledgers import close

_RUNS = 15
_COMMAND = str(Path(sys.executable).with_name("impact-review"))


def measure(folder: Path) -> list[Row]:
    ledger = Ledger(f"sqlite:///{folder / '.impact-review/ledger.db'}")
    for number in range(20):
        close(ledger, f"review-{number}")
    return [
        _compare(folder, "--help", "typer"),
        _compare(folder, "list", "typer, pydantic, sqlalchemy"),
    ]


def _compare(folder: Path, command: str, modules: str) -> Row:
    def timed(*arguments: str) -> float:
        began = time.perf_counter()
        subprocess.run(arguments, cwd=folder, check=True, capture_output=True)
        return (time.perf_counter() - began) * 1000

    pairs = [
        (timed(_COMMAND, command), timed(sys.executable, "-c", f"import {modules}"))
        for _ in range(_RUNS)
    ]
    ours, imports = map(statistics.median, zip(*pairs, strict=True))
    return Row(
        f"`{command}`",
        f"{ours:.0f} ms",
        f"{imports:.0f} ms to import {modules}",
        ours / imports,
        "at most 2",
        ours <= 2 * imports,
    )

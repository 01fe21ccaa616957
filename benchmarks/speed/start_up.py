"""How long the quick commands take, as whole processes."""

import statistics
import subprocess
import sys
import time
from pathlib import Path

from benchmarks.speed.rig import Row
from impact_review.ledger.store import Ledger
from impact_review.review_files.writing import as_yaml
from tests.support.ledgers import close
from tests.support.plans import INVITES, TICKETS, plan_fields

_REVIEWS = 200
_COMMAND = str(Path(sys.executable).with_name("impact-review"))


def measure(folder: Path) -> list[Row]:
    ledger = Ledger(f"sqlite:///{folder / '.impact-review/ledger.db'}")
    for number in range(20):
        close(ledger, f"review-{number}")
    return [
        _compare(folder, "--help", "typer"),
        _compare(folder, "list", "typer, pydantic, sqlalchemy"),
        _a_folder(folder),
    ]


def _a_folder(folder: Path) -> Row:
    """Each review has SQL of its own, so that none is checked from a cache."""
    (folder / "reviews").mkdir()
    for number in range(_REVIEWS):
        metrics = [it | {"sql": f"{it['sql']} AND team = {number}"} for it in (INVITES, TICKETS)]
        keys = plan_fields(id=f"draft-{number}", metrics=metrics)
        (folder / f"reviews/draft-{number}.yaml").write_text(as_yaml(keys))
    check = (_COMMAND, "check", "--offline")
    every, one = _medians(folder, (*check, "reviews"), (*check, "reviews/draft-0.yaml"), runs=5)
    return Row(
        f"`check --offline`, {_REVIEWS} reviews",
        f"{every:.0f} ms",
        f"{one:.0f} ms for one",
        every / one,
        "under 5",
        every < 5 * one,
    )


def _medians(folder: Path, *commands: tuple[str, ...], runs: int = 15) -> list[float]:
    def timed(arguments: tuple[str, ...]) -> float:
        began = time.perf_counter()
        subprocess.run(arguments, cwd=folder, check=True, capture_output=True)
        return (time.perf_counter() - began) * 1000

    turns = [[timed(each) for each in commands] for _ in range(runs)]
    return [statistics.median(each) for each in zip(*turns, strict=True)]


def _compare(folder: Path, command: str, modules: str) -> Row:
    importing = (sys.executable, "-c", f"import {modules}")
    ours, imports = _medians(folder, (_COMMAND, command), importing)
    return Row(
        f"`{command}`",
        f"{ours:.0f} ms",
        f"{imports:.0f} ms to import {modules}",
        ours / imports,
        "at most 2",
        ours <= 2 * imports,
    )

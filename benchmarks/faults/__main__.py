"""Runs rehearsals on two workers through faults, and counts what was lost or repeated."""

import argparse
import shutil
import signal
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path

from benchmarks.faults.counts import failures, work_done
from benchmarks.faults.faults import KINDS
from benchmarks.faults.play import play


def main(arguments: Sequence[str] | None = None) -> int:
    options = _options(arguments)
    folder, began = Path(tempfile.mkdtemp(prefix="impact-review-faults-")), time.monotonic()
    print(f"Logs are in {folder}, which is kept unless the run passes.", flush=True)
    guard = not options.without_guard
    run = play(folder, options.reviews, options.faults, options.seed, guard=guard)
    injected, wrong = Counter(each.kind for each in run.injected), failures(run)
    _show("Fault", {kind: injected[kind] for kind in KINDS})
    _show("Work", work_done(run))
    _show("Must be 0", wrong)
    failed, seconds = any(wrong.values()), time.monotonic() - began
    print(f"\n{'Failed' if failed else 'Passed'} in {seconds:.0f} s with seed {options.seed}.")
    if not failed:
        shutil.rmtree(folder)
    return int(failed)


def _options(arguments: Sequence[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser("python -m benchmarks.faults", description=__doc__)
    add = parser.add_argument
    add("--reviews", type=int, default=100, help="rehearsals to run (100)")
    add("--faults", type=int, default=50, help="faults to inject (50)")
    add("--seed", type=int, default=1, help="chooses the data, the faults and their pauses (1)")
    add("--without-guard", action="store_true", help="never look in Slack before posting again")
    options = parser.parse_args(arguments)
    if not 1 <= options.faults <= options.reviews:
        parser.error(
            f"--faults is {options.faults}. Each fault needs a review of its own to strike, so "
            f"give at least 1 and no more than --reviews ({options.reviews})."
        )
    return options


def _show(heading: str, counts: Mapping[str, int]) -> None:
    print(f"\n| {heading} | Count |\n|---|---|")
    for name, count in counts.items():
        print(f"| {name} | {count} |")


if __name__ == "__main__":
    # So that being told to stop also stops the servers and the workers.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    sys.exit(main())

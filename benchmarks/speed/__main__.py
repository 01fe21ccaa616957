"""python -m benchmarks.speed [NAME...], where each name is one of BENCHMARKS."""

import os
import sys
import tempfile
from functools import partial
from pathlib import Path

from benchmarks.speed import burst, files, lookups, measures, reading, scanning, sleeping, start_up

BENCHMARKS = {
    "burst": partial(burst.measure, charts=False),
    "burst-charts": partial(burst.measure, charts=True),
    "reading": reading.measure,
    "scanning": scanning.measure,
    "measures": measures.measure,
    "files": files.measure,
    "sleeping": sleeping.measure,
    "start-up": start_up.measure,
    "lookups": lookups.measure,
}
# What is measured must find no real token, ledger or server, and runs from compiled bytecode, as
# an installed package does.
_NOT_INHERITED = ("IMPACT_REVIEW_", "SLACK_", "TEMPORAL_", "PYTHONDONTWRITEBYTECODE")


def main(names: list[str]) -> int:
    if unknown := set(names) - BENCHMARKS.keys():
        sys.exit(f"There is no benchmark {min(unknown)}. Choose from {', '.join(BENCHMARKS)}.")
    for name in [each for each in os.environ if each.startswith(_NOT_INHERITED)]:
        del os.environ[name]
    print("| Work | Measured | Baseline | Ratio | Target | Met |\n|---|---|---|---|---|---|")
    missed = False
    for name in names or BENCHMARKS:
        with tempfile.TemporaryDirectory() as folder:
            for row in BENCHMARKS[name](Path(folder)):
                print(row, flush=True)
                missed |= row.met is False
    return int(missed)


sys.exit(main(sys.argv[1:]))

"""python -m benchmarks.speed [burst burst-charts reading sleeping start-up memory]"""

import os
import sys
import tempfile
from functools import partial
from pathlib import Path

from benchmarks.speed import burst, reading, sleeping, start_up
from benchmarks.speed.rig import Row


def _memory(folder: Path) -> list[Row]:
    from benchmarks.memory import measure

    return [
        Row(
            f"{name}, 10,000 reviews",
            f"{large:.1f} ms",
            f"{small:.1f} ms with 1,000",
            large / small,
            "at most 3, and under 300 ms",
            large <= 3 * small and large < 300,
        )
        for name, small, large in measure()
    ]


BENCHMARKS = {
    "burst": partial(burst.measure, charts=False),
    "burst-charts": partial(burst.measure, charts=True),
    "reading": reading.measure,
    "sleeping": sleeping.measure,
    "start-up": start_up.measure,
    "memory": _memory,
}


def main(names: list[str]) -> int:
    # The workers must find no real token, ledger or server.
    for name in [
        each for each in os.environ if each.startswith(("IMPACT_REVIEW_", "SLACK_", "TEMPORAL_"))
    ]:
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

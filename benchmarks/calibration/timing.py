"""How long one metric takes, from its receipt to its row of the brief."""

import time
from dataclasses import replace
from statistics import median

from impact_review.evidence.findings.result import Evidence
from impact_review.evidence.inference.methods import Method
from impact_review.evidence.rows.daily import Daily
from impact_review.measurement.doubts import doubts_about


def milliseconds(daily: Daily, method: Method, repeats: int = 25) -> tuple[float, float]:
    """Without the checks on its rows and with them, taking turns."""
    taken: tuple[list[float], list[float]] = ([], [])
    for _ in range(repeats):
        for checked in (False, True):
            unread, started = replace(daily), time.perf_counter()
            _ = checked and doubts_about(unread), Evidence(unread, method).result
            taken[checked].append(time.perf_counter() - started)
    return 1000 * median(taken[0]), 1000 * median(taken[1])

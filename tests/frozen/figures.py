"""What today's code makes of a case, and what the release made of it."""

import json
from dataclasses import astuple, replace
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest

from impact_review.review.calendar import Span, days

# Computed by the released code, commit a0f204c, and never regenerated: `verify` recomputes stored
# briefs, so a figure that differs is a fault in the code. New behaviour takes a new version.
RELEASED = json.loads(Path(__file__).with_name("released.json").read_text(encoding="utf-8"))


def figures(case):
    # Looked up on each call, so that mutated code is found while it is loaded.
    alerts, result, holdout, methods = (
        import_module(f"impact_review.evidence.{name}")
        for name in ("findings.alerts", "findings.result", "inference.holdout", "inference.methods")
    )
    evidence = result.Evidence(case.daily, methods.method_named(case.method))
    if "guardrail" in case.metric:
        if not (raised := list(alerts.RULES["alerts-1"](evidence))):
            return {"alert": None}
        (alert,) = raised  # These rules give a guardrail one alert at most.
        days_of_it = {"since": str(alert.since), "date": str(alert.date)}
        text = alert.text.replace("fell to", "reached")  # The release had one verb for both ways.
        return {"alert": text, "value": alert.value, "limit": alert.limit} | days_of_it
    if (fit := evidence.fit) is None:
        return {"design": None}
    arms, windows = case.daily.arms, case.daily.windows
    window = windows.observed
    last_day = replace(windows, observed=Span(window.end - days(1), window.end))
    estimate, donors = fit.estimate(windows), fit.donor_weights
    found = {
        "design": evidence.design,
        "donors": ", ".join(donors),
        "weights": list(donors.values()),
        "estimate": _numbers(estimate),
        "last day at 99%": _numbers(fit.estimate(last_day, 0.99)),
        "sum by day": float(np.nansum(fit.by_day(windows)[arms.treated.cut(window)])),
        "widths": fit.widths_after(windows, [7, 60]) if estimate.plausible else [],
    }
    if evidence.design == "holdout":
        pooled = astuple(holdout.pooled(arms.treated, arms.control, window))
        found["pooled"] = [it for it in pooled if it is not None]
    if case.kind == "share":
        found["wilson"] = list(holdout.wilson(*arms.treated.totals(window)))
    return {name: it for name, it in found.items() if it not in ("", [])}


def released(name):
    """With room for the last digits, which depend on the processor and the libraries."""
    return {
        key: pytest.approx(it, rel=1e-8, abs=1e-12) if isinstance(it, float | list) else it
        for key, it in RELEASED[name].items()
    }


def _numbers(estimate):
    if (change := estimate.change) is None:
        return []
    range_and_chance = [change.low, change.high, change.by_chance, estimate.z]
    return [estimate.reference, change.estimate, *(it for it in range_and_chance if it is not None)]

"""Gradual rollouts laid over real shares and means, with and without an effect."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from statistics import fmean

import numpy as np

from benchmarks.calibration.launches import Reading, fake_launches
from benchmarks.calibration.rates import percent
from impact_review.evidence.inference import holdout
from impact_review.evidence.rows.series import Floats, Series

# The share that has the launch, by how far through the window a day is.
RAMPS: dict[str, Callable[[Floats], Floats]] = {
    "steps": lambda through: np.array([0.1, 0.5, 0.9])[(through * 3).astype(int)],
    "slope": lambda through: 0.05 + 0.95 * through,
    "up, then down": lambda through: 0.9 - 1.6 * np.abs(through - 0.5),
}


def rollouts(folder: Mapping[str, Series], launches: int, seed: int) -> Iterator[list[str]]:
    yield [
        "Rollout",
        "False alarms, day 7",
        "day 30",
        "Covers the effect, day 7",
        "day 30",
        "Pooled: false alarms, day 30",
    ]
    ratios = [each for each in folder.values() if each.kind == "share" or each.squares is not None]
    for name, ramp in RAMPS.items():
        columns = [(holdout.within_days, day, lift) for lift in (0, 0.1) for day in (7, 30)] + [
            (holdout.pooled, 30, 0)
        ]
        row = [name]
        for compare, day, lift in columns:
            covered = (
                list(_covers(each, ramp, compare, day, lift, launches, seed)) for each in ratios
            )
            row.append(percent(fmean(it) if lift else 1 - fmean(it) for it in covered if it))
        yield row


def _covers(whole, ramp, compare, day, lift, launches, seed) -> Iterator[bool]:
    random = np.random.default_rng(seed)
    for series, windows in fake_launches(whole, Reading(day, history_days=28), launches, seed):
        if (usual := series.value(windows.live)) is None:
            continue
        effect = lift * (min(usual, 1 - usual) if series.kind == "share" else usual)
        share = np.zeros(len(series.span))
        share[series.cut(windows.live)] = ramp(np.arange(day) / day)
        found = compare(*split(series, share, effect, random), windows.live, 0.95)
        if found and found.low is not None:
            yield found.low <= effect <= found.high


def split(series: Series, share: Floats, effect: float, random) -> tuple[Series, Series]:
    """Each unit is assigned at random, and the treated ones gain `effect` on average."""
    units = series.denominator.astype(int)
    treated = random.binomial(units, share)
    if series.kind == "share":
        events = series.numerator.astype(int)
        ours = random.hypergeometric(events, units - events, treated)
        room = np.maximum(1 - events / np.maximum(units, 1), effect or 1)
        gained = random.binomial(treated - ours, effect / room)
        arms = [(ours + gained, treated, None), (events - ours, units - treated, None)]
    else:
        arms = [_draw(series, treated, effect, random), _draw(series, units - treated, 0, random)]
    first, second = (
        replace(series, numerator=x.astype(float), denominator=n.astype(float), squares=squares)
        for x, n, squares in arms
    )
    return first, second


def _draw(series: Series, units, effect: float, random):
    """Only a day's mean and variance are known, so its units come from a gamma with those."""
    mean = np.maximum(np.nan_to_num(series.daily_values), 1e-9)
    variance = np.maximum(series.squares / np.maximum(series.denominator, 1) - mean**2, 1e-9)
    days = np.repeat(np.arange(len(units)), units)
    values = random.gamma((mean**2 / variance)[days], (variance / mean)[days]) + effect
    return np.bincount(days, values, len(units)), units, np.bincount(days, values**2, len(units))

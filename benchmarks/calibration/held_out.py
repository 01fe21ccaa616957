"""Each source is judged with the setting that did best on the other sources."""

from collections.abc import Mapping
from dataclasses import dataclass
from statistics import fmean

from benchmarks.calibration.folder import source_of
from benchmarks.calibration.rates import BySeries

_TOLERATED_FALSE_ALARMS = 0.05


@dataclass(frozen=True)
class Scores:
    """One entry for each checkpoint."""

    false_alarms: tuple[BySeries, ...]
    power: tuple[BySeries, ...]


def leave_one_source_out(settings: Mapping[str, Scores]) -> tuple[Scores, dict[str, str]]:
    """The held-out scores, and the setting that was chosen without each source."""
    first = next(iter(settings.values()))
    sources = sorted({source_of(name) for rates in first.false_alarms for name in rates})
    chosen = {source: _best_without(source, settings) for source in sources}
    held_out = Scores(tuple({} for _ in first.false_alarms), tuple({} for _ in first.power))
    for source, setting in chosen.items():
        found = settings[setting].false_alarms + settings[setting].power
        for kept, rates in zip(held_out.false_alarms + held_out.power, found, strict=True):
            kept.update({name: rate for name, rate in rates.items() if source_of(name) == source})
    return held_out, chosen


def _best_without(source: str, settings: Mapping[str, Scores]) -> str:
    def elsewhere(rates: BySeries) -> float:
        return fmean([rate for name, rate in rates.items() if source_of(name) != source] or [0])

    def merit(setting: str) -> tuple[float, float]:
        """False alarms come first: power only ranks the settings that keep them down."""
        worst = max(map(elsewhere, settings[setting].false_alarms))
        return -max(worst, _TOLERATED_FALSE_ALARMS), sum(map(elsewhere, settings[setting].power))

    return max(settings, key=merit)

"""How often the checks on a query's rows doubt ordinary data."""

from collections import Counter
from collections.abc import Iterator, Mapping
from statistics import fmean

from benchmarks.calibration.launches import Reading
from benchmarks.calibration.product import File
from benchmarks.calibration.rates import percent
from impact_review.measurement.doubts import doubts_about


def doubted(files: Mapping[str, File], launches: int, seed: int) -> Iterator[list[str]]:
    """Day 30 counts a doubt of day 7 too, as it is carried forward."""
    yield ["Launches with a doubt", "All files", "Worst file", "Doubts"]
    rates: dict[int, dict[str, float]] = {0: {}, 7: {}, 30: {}}
    codes = {day: Counter[str]() for day in rates}
    for name, file in files.items():
        plan, found = file.plan(), {day: [] for day in rates}
        for launch in file.launches(Reading(30), launches, seed):
            now = {
                day: {it.code for it in doubts_about(file.daily(plan, launch, day))}
                for day in rates
            }
            now[30] |= now[7]
            for day in rates:
                found[day].append(bool(now[day]))
                codes[day].update(now[day])
        for day in (day for day in rates if found[day]):
            rates[day][name] = fmean(found[day])
    for day, by_file in rates.items():
        worst = percent([max(by_file.values())] if by_file else [])
        when = f"day {day}" if day else "on the day of launch"
        yield [when, percent(by_file.values()), worst, ", ".join(sorted(codes[day])) or "none"]

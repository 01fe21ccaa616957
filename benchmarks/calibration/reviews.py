"""Donors, holidays and the daily watch, measured from a receipt's rows on, as a review does."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from datetime import date
from statistics import fmean

import numpy as np
import pandas as pd

from benchmarks.calibration.folder import source_of
from benchmarks.calibration.launches import Reading
from benchmarks.calibration.product import File, Lift, change_in, evidence_of
from benchmarks.calibration.rates import percent
from benchmarks.calibration.timing import milliseconds
from impact_review.evidence.findings.alerts import alert_for
from impact_review.evidence.findings.verdicts import moved
from impact_review.evidence.inference.methods import METHODS
from impact_review.review.calendar import days
from impact_review.review.methods import CURRENT_METHOD

Rows = Iterator[list[str]]
# One file's answers, of which None is left out.
Answers = Callable[[str, File], Iterable[bool | None]]
_MOST_SEGMENTS = 8


@dataclass(frozen=True)
class Bench:
    files: Mapping[str, File]
    launches: int
    seed: int
    # A country's code by a file's name, its source, or "" for the rest.
    countries: Mapping[str, str]

    def row(self, title: str, answers: Answers) -> list[str]:
        """Every file weighs the same. The halves are alternate files, in order of name."""
        rates = {}
        for name, file in self.files.items():
            if given := [each for each in answers(name, file) if each is not None]:
                rates[name] = fmean(given)
        halves = ([rates[it] for it in list(self.files)[at::2] if it in rates] for at in (0, 1))
        return [title, percent(rates.values()), *map(percent, halves)]

    def holidays_of(self, name: str) -> list[str]:
        known = (self.countries.get(key) for key in (name, source_of(name), ""))
        return [code for code in known if code][:1]

    def dates(self, file: File, day: int, part: int = 1) -> Iterator[date]:
        return file.launches(Reading(day), max(self.launches // part, 1), self.seed)


def _heading(title: str) -> list[str]:
    return [title, "All files", "First half", "Second half"]


def _moves(daily, ways=("up", "down")) -> bool | None:
    return (change := change_in(daily)) and moved(change) in ways


def with_donors(bench: Bench) -> Rows:
    yield _heading("A launch in one segment")

    def trial(day, factor=1.0, spill=0.0, ramp=0, donors=True) -> Answers:
        def answers(name, file):
            segments = file.frame["segment"].unique()
            for segment in segments[:: -(-len(segments) // _MOST_SEGMENTS)]:
                own = file if donors else file.only(segment)
                plan = own.plan({"launched_in": [segment]} if donors else {}, ramp_days=ramp)
                for launch in bench.dates(file, day, _MOST_SEGMENTS):
                    lift = Lift(factor, launch, segment, spill) if factor != 1 else None
                    yield _moves(
                        own.daily(plan, launch, day, lift), ["up"] if lift else ["up", "down"]
                    )

        return answers

    for day in (7, 30):
        yield bench.row(f"False alarms, day {day}", trial(day))
        yield bench.row(f"Finds +10%, day {day}", trial(day, 1.1))
        yield bench.row(f"Finds +10% with no donors, day {day}", trial(day, 1.1, donors=False))
    yield bench.row("Finds +10% when a tenth spills over, day 30", trial(30, 1.1, spill=0.1))
    yield bench.row("False alarms, day 30, ramp_days 14", trial(30, ramp=14))
    yield bench.row("Finds +10%, day 30, ramp_days 14", trial(30, 1.1, ramp=14))
    # A share is the mean of ones and zeros, which gives a real panel of means.
    frames = {name: it.frame for name, it in bench.files.items() if it.series.kind == "share"}
    means = {
        name: File(it.assign(day=pd.to_datetime(it["day"]), sum_squares=it["numerator"]))
        for name, it in frames.items()
    }
    yield replace(bench, files=means).row("False alarms, day 30, shares read as means", trial(30))
    yield replace(bench, files=means).row(
        "Finds +25%, day 30, shares read as means", trial(30, 1.25)
    )


def donors_timing() -> Rows:
    yield ["One metric's analysis, day 30", "Plain", "With 50 donors"]
    random, dates = np.random.default_rng(1), pd.date_range("2025-01-01", periods=212)
    level = 1000 * np.exp(random.normal(0, 0.05, len(dates)).cumsum())
    parts = [
        pd.DataFrame({"day": dates, "segment": str(n), "value": random.poisson(level)})
        for n in range(51)
    ]
    plain, panel = File(parts[0].drop(columns="segment")), File(pd.concat(parts).sort_values("day"))
    dailies = (
        file.daily(file.plan(metric), dates[182].date(), 30)
        for file, metric in ((plain, {}), (panel, {"launched_in": ["0"]}))
    )
    yield [
        "Made-up counts",
        *(f"{milliseconds(it, METHODS[CURRENT_METHOD])[1]:.1f} ms" for it in dailies),
    ]


def with_holidays(bench: Bench) -> Rows:
    yield _heading("With holidays left out")

    def at_christmas(file: File, day: int) -> Iterator[date]:
        every = file.launches(Reading(day), 10**6, bench.seed)
        return (
            it for it in every if any((it + days(n)).strftime("%m%d") == "1225" for n in range(day))
        )

    def dailies(name, file, day, dates, factor=1.0):
        plan = file.plan(holidays=bench.holidays_of(name))
        for launch in dates(file, day):
            yield file.daily(plan, launch, day, Lift(factor, launch) if factor != 1 else None)

    for day in (7, 30):
        changes = {
            name: [*map(change_in, dailies(name, file, day, bench.dates))]
            for name, file in bench.files.items()
        }
        for most in (0.05, 0.1, 0.2, 0.5):
            title = "False alarms" if most == 0.05 else f"`by_chance` at most {most}"
            yield bench.row(
                f"{title}, day {day}",
                lambda name, _, most=most, changes=changes: (
                    it and it.by_chance <= most for it in changes[name]
                ),
            )
        yield bench.row(
            f"False alarms over 25 December, day {day}",
            lambda *file, day=day: map(_moves, dailies(*file, day, at_christmas)),
        )
        yield bench.row(
            f"Finds +25%, day {day}",
            lambda *file, day=day: (
                _moves(it, ["up"]) for it in dailies(*file, day, bench.dates, 1.25)
            ),
        )


def the_watch(bench: Bench) -> Rows:
    yield _heading("The daily watch")

    def trial(limit: str, size: int, factor=1.0, first=1, last=30) -> Answers:
        def answers(name, file):
            relative = f"{size}%{' relative' * (file.series.kind == 'share')}"
            plan = file.plan({"guardrail": {limit: relative}}, holidays=bench.holidays_of(name))
            for launch in bench.dates(file, 30, 2):
                since = launch + days(first - 1)
                lift = Lift(factor, since) if factor != 1 else None
                alert = alert_for(evidence_of(file.daily(plan, launch, last, lift)))
                # An alert from before the harm began neither finds it nor misses it.
                yield None if alert and alert.date < since else bool(alert)

        return answers

    for size in (1, 25):
        yield bench.row(f"A false alert, rises_at_most {size}%", trial("rises_at_most", size))
        yield bench.row(f"A false alert, falls_at_most {size}%", trial("falls_at_most", size))
    yield bench.row("Finds a doubling by day 7", trial("rises_at_most", 25, 2, last=7))
    yield bench.row("Finds one from day 15 by day 21", trial("rises_at_most", 25, 2, 15, 21))

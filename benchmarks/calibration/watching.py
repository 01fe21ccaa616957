"""The daily watch played morning by morning, and what it tells people."""

import math
from collections import Counter
from collections.abc import Iterator
from datetime import date
from statistics import fmean, median

import pandas as pd

from benchmarks.calibration.product import File, evidence_of
from benchmarks.calibration.rates import percent
from benchmarks.calibration.reviews import Bench, Rows
from impact_review.measurement.guardrails import news_of_the_day
from impact_review.review import events
from impact_review.review.calendar import Occasion, days
from impact_review.review.plan import Plan
from tests.support.history import pinned

_STOPS_ON = 9
# Chance cannot explain a run of empty days that is less likely than this.
_IMPLAUSIBLE = 1e-4


def messages(bench: Bench) -> Rows:
    yield ["The watch, morning by morning", "All files", "Worst file"]
    heard = {name: list(_when_nothing_is_wrong(bench, name)) for name in bench.files}
    kinds = {
        "Messages a launch when nothing is wrong": (
            "alerted",
            "alert_ended",
            "unseen",
            "seen_again",
        ),
        "Of those, about alerts": ("alerted", "alert_ended"),
        "Of those, about days that the series really lacks": ("unseen", "seen_again"),
    }
    for title, types in kinds.items():
        means = [
            fmean(sum(it[kind] for kind in types) for it in each) for each in heard.values() if each
        ]
        yield [title, *(f"{of(means):.3f}" if means else "n/a" for of in (fmean, max))]
    for title, zeros in (("Rows that stop", False), ("Figures that fall to zero", True)):
        told = [list(_told_in_time(bench, name, zeros=zeros)) for name in bench.files]
        rates = [fmean(each) for each in told if each]
        launches = sum(map(len, told))
        yield [
            f"{title} are told in time ({launches} launches)",
            percent(rates),
            percent(sorted(rates)[:1]),
        ]


def _when_nothing_is_wrong(bench: Bench, name: str) -> Iterator[Counter[str]]:
    file = bench.files[name]
    for turn, launch in enumerate(bench.dates(file, 30, 10)):
        plan = _plan(bench, name, launch, "falls_at_most" if turn % 2 else "rises_at_most")
        yield Counter(_play(file, plan, launch, 29))


def _told_in_time(bench: Bench, name: str, *, zeros: bool) -> Iterator[bool]:
    """Within `wait_for_data`, which is a day, and one day more."""
    file = bench.files[name]
    for launch in bench.dates(file, 30, 20):
        plan, stop = _plan(bench, name, launch, "falls_at_most"), launch + days(_STOPS_ON - 1)
        if (first := _first_telling_day(file, plan, launch, stop)) is None:
            continue
        frame, after = (
            file.frame.assign(day=pd.to_datetime(file.frame["day"])),
            file.frame["day"] >= str(stop),
        )
        if zeros:
            frame.loc[after, frame.columns.intersection(["value", "numerator", "sum_squares"])] = 0
        stopped, due = File(frame if zeros else frame[~after]), (first - launch).days + 1 + 2
        # One that is already unseen or alerting then has been told too.
        told = Counter(_play(stopped, plan, launch, due))
        yield told["unseen"] > told["seen_again"] or told["alerted"] > told["alert_ended"]


def _first_telling_day(file: File, plan: Plan, launch: date, stop: date) -> date | None:
    """From the history alone, so that the product does not mark its own work."""
    amounts = file.frame["value" if "value" in file.frame else "numerator"]
    by_day, chance = dict(zip(file.frame["day"], amounts, strict=True)), 1.0
    history = [launch - days(n) for n in range(1, plan.history_days + 1)]
    for day in (each for n in range(14) if not plan.is_holiday(each := stop + days(n))):
        alike = [by_day.get(str(each), 0) for each in history if each.weekday() == day.weekday()]
        # As often as that weekday has been empty, or as Poisson's law says if that is more.
        chance *= max(fmean(each == 0 for each in alike), math.exp(-median(alike)))
        if chance < _IMPLAUSIBLE:
            return day
    return None


def _plan(bench: Bench, name: str, launch: date, limit: str) -> Plan:
    file = bench.files[name]
    size = "25% relative" if file.series.kind == "share" else "25%"
    metric = {"guardrail": {limit: size}, "absent_days": None}
    return file.plan(metric, holidays=bench.holidays_of(name), launch=launch)


def _play(file: File, plan: Plan, launch: date, last: int) -> Iterator[str]:
    """The type of each message, up to the morning after day `last`."""
    review = pinned(plan)
    for day in range(1, last + 1):
        occasion = Occasion.checkpoint(plan, review.launch, day)
        news, behind = news_of_the_day(
            review, occasion, [evidence_of(file.daily(plan, launch, day))]
        )
        tried = events.Tried(due=occasion.due, seal=review.sealed.seal, faults={}, behind=behind)
        for event in (*news, tried):
            review = review.after(event.model_copy(update={"sequence": len(review.events) + 1}))
        yield from (each.type for each in news if each.is_announced)

"""Plays one seed: each review's brief, the truth about it, and the grade that follows."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from itertools import groupby
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal, Self

import duckdb
import pandas as pd

from benchmarks.company import larder
from benchmarks.company.reviews import DAY, Review
from impact_review import Settings
from impact_review.measurement.preview import read_unpinned, unpinned_brief
from impact_review.review.brief import Effect
from impact_review.review.seal import SealedPlan

Grade = Literal["right", "no help", "misleading"]
DIRECTIONS = {"improved": 1, "improved_less": 1, "worsened": -1}


@dataclass(frozen=True)
class Truth:
    """The metric on the days that the brief reads, with the launch and without it."""

    with_it: float
    without: float
    # What the launch did and what was expected of it, signed so that more is better.
    gain: float
    goal: float

    @classmethod
    def of(cls, review: Review, with_it: float, without: float) -> Self:
        expect = review.plan.primary.expect
        assert expect
        target = expect.expected(without)
        assert target is not None
        gain = with_it - without if target > without else without - with_it
        return cls(with_it, without, 0 if review.planted == "mix" else gain, abs(target - without))


@dataclass(frozen=True)
class Played:
    seed: int
    review: Review
    method: str
    headline: str
    effect: Effect
    truth: Truth

    @property
    def found(self) -> bool:
        return DIRECTIONS.get(self.effect, 0) * self.truth.gain > 0

    @property
    def grade(self) -> Grade:
        gain, goal = self.truth.gain, self.truth.goal
        if self.effect == "cannot_tell":
            return "no help"
        if self.effect == "improved_less":
            is_true = 0 < gain < goal
        elif self.review.planted == "new":
            # Its level is judged, with no change to put a range on.
            is_true = self.effect == "improved" and gain >= goal
        elif self.effect == "flat":
            is_true = 0 <= gain < goal
        else:
            is_true = self.found
        return "right" if is_true else "misleading"


def play(seed: int, reviews: Sequence[Review], methods: Sequence[str]) -> Iterator[Played]:
    with TemporaryDirectory() as folder:
        larder.build(warehouse := Path(folder, "larder.duckdb"), seed)
        sources = {"warehouse": f"duckdb:///{warehouse}"}
        settings = Settings(ledger=f"sqlite:///{folder}/ledger.db", holidays=())
        for review, truth in truths(seed, reviews):
            # The two halves of `preview`, so that each method reads the same rows.
            reading = read_unpinned(review.plan, DAY, None, sources, settings)
            for method in methods:
                sealed = SealedPlan.of(reading.sealed.plan, method)
                brief = unpinned_brief(replace(reading, sealed=sealed), settings)
                [result] = brief.metrics
                assert result.effect
                yield Played(seed, review, method, brief.headline, result.effect, truth)


def truths(seed: int, reviews: Sequence[Review]) -> Iterator[tuple[Review, Truth]]:
    whole = larder.tables(seed)
    for name, of_launch in groupby(reviews, lambda each: each.launched):
        without = larder.tables(seed, [name]) if larder.LAUNCHES[name].levers else whole
        for review in of_launch:
            yield review, Truth.of(review, _value(review, whole), _value(review, without))


def _value(review: Review, tables: dict[str, pd.DataFrame]) -> float:
    """By DuckDB alone, so that the truth owes nothing to the code that it grades."""
    launch, [metric] = review.launch, review.plan.metrics
    days = {"start": launch.day, "end": launch.day + timedelta(DAY - metric.matures_after)}
    # One thread adds in one order, so a launch that did nothing has a true change of exactly zero.
    with duckdb.connect(config={"threads": 1}) as database:
        for name, table in tables.items():
            database.register(name, table)
        rows = database.execute(re.sub(r":(start|end)\b", r"$\1", metric.sql), days).df()
    if launch.variants:
        rows = rows[rows.variant == launch.variants[-1]]
    if launch.country:
        rows = rows[rows.segment == launch.country]
    if metric.is_ratio:
        return float(rows.numerator.sum() / rows.denominator.sum())
    return float(rows.value.mean())

"""Each reason to run a review's queries: which to run, and what their rows amount to.

When each is due is a rule, and so is in `review/agenda/tasks.py`.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import timedelta
from functools import cached_property
from typing import Any

from impact_review.evidence.findings.verdicts import moved
from impact_review.ledger.known_changes import known_changes
from impact_review.ledger.readings import keep_reading, keep_rows, kept_rows
from impact_review.ledger.store import Ledger
from impact_review.measurement.compose import Reading
from impact_review.measurement.context import context_of
from impact_review.measurement.earlier import Earlier
from impact_review.measurement.fetch import Fetcher, Query
from impact_review.measurement.guardrails import news_beside, news_of_the_day, unseen_as_they_failed
from impact_review.measurement.postponing import late_data, outage
from impact_review.measurement.recent import noting_late_rows, read_recent
from impact_review.review import events
from impact_review.review.agenda.tasks import Task, last_day_to_watch, postponements
from impact_review.review.amendments import altered_metrics
from impact_review.review.brief import Change, MetricResult, SoFar
from impact_review.review.calendar import Occasion, Span, days, days_over
from impact_review.review.debrief import brief_of
from impact_review.review.events import Event
from impact_review.review.receipts import Receipt
from impact_review.review.state import Review

_LONGEST_WAIT_IN_A_WATCH = timedelta(hours=6)


@dataclass(frozen=True)
class Job(ABC):
    review: Review
    task: Task
    ledger: Ledger
    outage_wait: timedelta

    @property
    def occasion(self) -> Occasion:
        assert self.task.occasion
        return self.task.occasion

    def queries(self) -> list[Query]:
        plan = self.review.plan
        return [Query.on(self.occasion, plan, metric) for metric in plan.queried]

    def awaited(self) -> list[Query]:
        """Those for which it was last put off or, at first, those that the watch found behind."""
        delays, watch = postponements(self.review, self.task), self.review.last(events.Tried)
        behind = [name for name, _, _ in watch.behind if name in self._kept] if watch else []
        names = delays[-1].metrics if delays else behind
        return [each for each in self.queries() if each.metric.name in names and not each.original]

    def fetch(self, fetcher: Fetcher, query: Query) -> Receipt:
        return noting_late_rows(query, fetcher.fetch(query), self._kept.get(query.metric.name))

    def fetch_recent(self, fetcher: Fetcher, query: Query) -> Receipt:
        kept = self._kept.get(query.metric.name)
        unseen = (each for each in self.review.all(events.Unseen) if not each.quiet)
        gaps = [each.since for each in unseen if each.metric == query.metric.name]
        return noting_late_rows(query, read_recent(fetcher, query, kept, gaps), kept)

    @cached_property
    def _kept(self) -> dict[str, Receipt]:
        return kept_rows(self.ledger.database, self.review)

    def keep(self, receipts: Sequence[Receipt]) -> None:
        read = (each for each in receipts if not (each.failure or each.original))
        newest = [it for it in read if it.end >= self._kept.get(it.metric, it).end]
        keep_rows(self.ledger.database, self.review, newest)

    def wait(self, reading: Reading) -> events.Postponed | None:
        """If it should be put off, as a source is down or data is late."""
        review, task, now = self.review, self.task, self.ledger.now()
        down = outage(review, task, reading.receipts, self.outage_wait, now)
        return down or late_data(review, task, reading, now)

    @abstractmethod
    def conclude(self, receipts: Sequence[Receipt]) -> Iterator[Event]:
        """The events to record, in order. The last is the one that marks the task as done."""

    def reading(self, receipts: Sequence[Receipt]) -> Reading:
        review, earlier = self.review, Earlier.in_review(self.review, self.occasion)
        return Reading(
            review.sealed,
            self.occasion,
            receipts,
            review.first_baselines,
            review.pin.plan,
            earlier,
            entries=review.entries_for(self.occasion),
            known_changes=known_changes(self.ledger.database, review.plan, self.occasion),
        )


class Freeze(Job):
    """Records the baselines at launch."""

    def conclude(self, receipts: Sequence[Receipt]) -> Iterator[Event]:
        review, reading = self.review, self.reading(receipts)
        assert review.launch
        wait = self.wait(reading)
        if wait or review.is_watched:
            self.keep(receipts)
        # A baseline that is still loading would later seem to have been restated.
        loaded = [each.daily for each in reading.evidence if not each.is_late]
        baselines = {it.metric.name: it.baseline for it in loaded if it.baseline is not None}
        yield wait or events.BaselineFrozen(
            seal=review.sealed.seal, launch=review.launch, baselines=baselines
        )


class Trial(Job):
    """For a review with no daily watch: does its SQL still run?"""

    def queries(self) -> list[Query]:
        plan, end = self.review.plan, self.occasion.live.end
        return [Query(plan, metric, Span(end - days(1), end)) for metric in plan.queried]

    def wait(self, reading: Reading) -> events.Postponed | None:
        return outage(self.review, self.task, reading.receipts, self.outage_wait, self.ledger.now())

    def conclude(self, receipts: Sequence[Receipt]) -> Iterator[Event]:
        yield self.wait(self.reading(receipts)) or _tried(self, receipts)


class Watch(Job):
    """Each day between checkpoints. It goes on with what it can read, whatever else fails."""

    @cached_property
    def occasion(self) -> Occasion:
        """Up to the latest day that is over, however long ago this fell due."""
        review = self.review
        assert review.launch
        latest = days_over(review.plan, review.launch, review.review_time(self.ledger.now()))
        day = max(super().occasion.day, min(latest, last_day_to_watch(review)))
        return Occasion.checkpoint(review.plan, review.launch, day)

    def awaited(self) -> list[Query]:
        return []  # It goes through them all, as those already read today cost nothing.

    def fetch(self, fetcher: Fetcher, query: Query) -> Receipt:
        kept = self._kept.get(query.metric.name)
        return kept if kept and kept.end == query.span.end else self.fetch_recent(fetcher, query)

    def wait(self, reading: Reading) -> events.Postponed | None:
        """Only for a source that has just gone down, and never into the next day's watch."""
        news = [each for each in reading.receipts if each.metric not in self.review.failing_metrics]
        patience = min(self.outage_wait, _LONGEST_WAIT_IN_A_WATCH)
        return outage(self.review, self.task, news, patience, self.ledger.now())

    def conclude(self, receipts: Sequence[Receipt]) -> Iterator[Event]:
        review, occasion, reading = self.review, self.occasion, self.reading(receipts)
        self.keep(receipts)
        metrics = tuple(_without_a_verdict(each.result) for each in reading.evidence)
        keep_reading(self.ledger.database, review, SoFar(day=occasion.day, metrics=metrics))
        wait, failed = self.wait(reading), {each.metric for each in receipts if each.failure}
        read = [each for each in reading.evidence if each.daily.metric.name not in failed]
        news, behind = news_of_the_day(review, occasion, read)
        yield from news
        if not wait:
            yield from unseen_as_they_failed(review, occasion, receipts)
        yield wait or _tried(self, receipts).model_copy(update={"behind": behind})


def _tried(job: Job, receipts: Sequence[Receipt]) -> events.Tried:
    review, faults = job.review, {each.metric: each.failure for each in receipts if each.failure}
    found: dict[str, Any] = {"due": job.occasion.due, "seal": review.sealed.seal, "faults": faults}
    # People are told once, and again only if something else breaks.
    if faults.keys() - review.failing_metrics.keys():
        return events.Broke(**found)
    # A guardrail that was unseen gets an all-clear of its own.
    mended = review.failing_metrics.keys() - faults.keys() - {name for name, _ in review.unseen}
    return (
        events.Mended(**found, metrics=tuple(sorted(mended))) if mended else events.Tried(**found)
    )


def _without_a_verdict(result: MetricResult) -> MetricResult:
    """Looked at every day, a goal's range would sooner or later clear zero by chance."""
    if result.role == "guardrail":
        return result
    change = result.change and Change(estimate=result.change.estimate)
    hidden = {"verdict": None, "waiting": None, "observed_range": None, "segments": ()}
    hidden |= {"volume": None, "like_for_like": None, "standouts": (), "arms": (), "steps": ()}
    return result.model_copy(update=hidden | {"change": change, "moved": moved(change)})


class Briefing(Job):
    """A checkpoint, the end of a pilot or a rollback."""

    def queries(self) -> list[Query]:
        first, plan = self.review.pin.plan.plan, self.review.plan
        altered = [] if first is plan else altered_metrics(first, plan)
        originals = (
            Query.on(self.occasion, first, metric, original=True)
            for metric in altered
            if not metric.manual
        )
        return [*super().queries(), *originals]

    def fetch(self, fetcher: Fetcher, query: Query) -> Receipt:
        return fetcher.with_breakdowns(query, super().fetch(fetcher, query))

    def conclude(self, receipts: Sequence[Receipt]) -> Iterator[events.Event]:
        review, occasion, reading = self.review, self.occasion, self.reading(receipts)
        wait = self.wait(reading)
        if wait or (review.is_watched and not review.asks_for_decision(occasion)):
            self.keep(receipts)
        if wait:
            yield wait
            return
        if review.debrief:
            brief = brief_of(review, occasion)
        else:
            brief = reading.brief(context_of(review, occasion, self.ledger))
        if occasion.kind != "pilot":
            yield from news_beside(brief, review, reading.evidence)
        yield events.Briefed(
            brief=brief,
            launch=review.launch,
            due=occasion.due,
            untouched_until=occasion.untouched_until,
        )


JOBS: dict[str, type[Job]] = {"freeze": Freeze, "trial": Trial, "watch": Watch, "read": Briefing}

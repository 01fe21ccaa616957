"""Each reason to run a review's queries: which to run, and what their rows amount to.

When each is due is a rule, and so is in `review/agenda/tasks.py`.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from impact_review.evidence.findings.verdicts import moved
from impact_review.ledger.readings import keep_reading
from impact_review.ledger.store import Ledger
from impact_review.measurement.compose import Reading
from impact_review.measurement.context import context_of
from impact_review.measurement.earlier import Earlier
from impact_review.measurement.fetch import Query
from impact_review.measurement.postponing import late_data
from impact_review.review import events
from impact_review.review.agenda.tasks import Task
from impact_review.review.amendments import altered_metrics
from impact_review.review.brief import Change, MetricResult, SoFar
from impact_review.review.calendar import Occasion, Span, days, days_over
from impact_review.review.debrief import brief_of
from impact_review.review.events import Event
from impact_review.review.receipts import Receipt
from impact_review.review.state import Review


@dataclass(frozen=True)
class Job(ABC):
    review: Review
    task: Task
    ledger: Ledger

    @property
    def occasion(self) -> Occasion:
        assert self.task.occasion
        return self.task.occasion

    def queries(self) -> list[Query]:
        plan = self.review.plan
        return [Query.on(self.occasion, plan, metric) for metric in plan.queried]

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
        )


class Freeze(Job):
    """Records the baselines at launch."""

    def conclude(self, receipts: Sequence[Receipt]) -> Iterator[events.Event]:
        review, reading = self.review, self.reading(receipts)
        assert review.launch
        # A baseline that is still loading would later seem to have been restated.
        loaded = [each.daily for each in reading.evidence if not each.is_late]
        baselines = {it.metric.name: it.baseline for it in loaded if it.baseline is not None}
        wait = late_data(review, self.task, reading, self.ledger.now())
        yield wait or events.BaselineFrozen(
            seal=review.sealed.seal, launch=review.launch, baselines=baselines
        )


class Trial(Job):
    """For a review with no daily watch: does its SQL still run?"""

    def queries(self) -> list[Query]:
        plan, end = self.review.plan, self.occasion.live.end
        return [Query(plan, metric, Span(end - days(1), end)) for metric in plan.queried]

    def conclude(self, receipts: Sequence[Receipt]) -> Iterator[events.Event]:
        yield _tried(self, receipts)


class Watch(Job):
    @cached_property
    def occasion(self) -> Occasion:
        """Up to the latest day that is over, however long ago this fell due."""
        review = self.review
        assert review.launch
        latest = days_over(review.plan, review.launch, review.review_time(self.ledger.now()))
        day = max(super().occasion.day, min(latest, review.unread[0].day - 1))
        return Occasion.checkpoint(review.plan, review.launch, day)

    def conclude(self, receipts: Sequence[Receipt]) -> Iterator[events.Event]:
        review, reading = self.review, self.reading(receipts)
        assert review.launch
        metrics = tuple(_without_a_verdict(each.result) for each in reading.evidence)
        keep_reading(self.ledger.database, review, SoFar(day=self.occasion.day, metrics=metrics))
        for alert in reading.alerts:
            yield events.Alerted(seal=review.sealed.seal, launch=review.launch, alert=alert)
        yield _tried(self, receipts)


def _tried(job: Job, receipts: Sequence[Receipt]) -> events.Tried:
    faults = {each.metric: each.failure for each in receipts if each.failure}
    # The owner is told once, and again only if something else breaks.
    kind = events.Broke if faults.keys() - job.review.broken_queries.keys() else events.Tried
    return kind(due=job.occasion.due, seal=job.review.sealed.seal, faults=faults)


def _without_a_verdict(result: MetricResult) -> MetricResult:
    """Looked at every day, a goal's range would sooner or later clear zero by chance."""
    if result.role == "guardrail":
        return result
    change = result.change and Change(estimate=result.change.estimate)
    hidden = {"verdict": None, "waiting": None, "observed_range": None, "segments": ()}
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

    def conclude(self, receipts: Sequence[Receipt]) -> Iterator[events.Event]:
        review, occasion, reading = self.review, self.occasion, self.reading(receipts)
        if review.debrief:
            brief = brief_of(review, occasion)
        elif wait := late_data(review, self.task, reading, self.ledger.now()):
            yield wait
            return
        else:
            brief = reading.brief(context_of(review, occasion, self.ledger))
        yield events.Briefed(
            brief=brief,
            launch=review.launch,
            due=occasion.due,
            untouched_until=occasion.untouched_until,
        )


JOBS: dict[str, type[Job]] = {"freeze": Freeze, "trial": Trial, "watch": Watch, "read": Briefing}

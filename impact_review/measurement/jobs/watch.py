"""Between checkpoints: the daily watch or, without it, a weekly trial of the SQL."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from functools import cached_property

from impact_review.evidence.verdicts import moved
from impact_review.ledger.readings import keep_reading
from impact_review.measurement.fetch import Query
from impact_review.measurement.jobs.job import Job
from impact_review.review import events
from impact_review.review.brief import Change, MetricResult, SoFar
from impact_review.review.calendar import Occasion, Span, days, days_over
from impact_review.review.receipts import Receipt


class Trial(Job):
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
        latest = days_over(review.plan, review.launch, review.review_time(datetime.now(UTC)))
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

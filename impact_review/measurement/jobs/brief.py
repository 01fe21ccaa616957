"""A checkpoint, the end of a pilot or a rollback."""

from collections.abc import Iterator, Sequence

from impact_review.measurement.context import context_of
from impact_review.measurement.fetch import Query
from impact_review.measurement.jobs.job import Job
from impact_review.measurement.postponing import late_data
from impact_review.review import events
from impact_review.review.amendments import altered_metrics
from impact_review.review.debrief import brief_of
from impact_review.review.receipts import Receipt


class Briefing(Job):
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
        elif wait := late_data(review, self.task, reading):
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

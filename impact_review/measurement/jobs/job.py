"""What the jobs have in common."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from impact_review.ledger.store import Ledger
from impact_review.measurement.compose import Reading
from impact_review.measurement.earlier import Earlier
from impact_review.measurement.fetch import Query
from impact_review.review.agenda.tasks import Task
from impact_review.review.calendar import Occasion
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

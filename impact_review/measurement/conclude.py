"""The event that a task's receipts amount to."""

from collections.abc import Sequence
from datetime import timedelta

from impact_review.ledger.store import Ledger
from impact_review.measurement.compose import Reading
from impact_review.measurement.context import context_of
from impact_review.measurement.earlier import Earlier
from impact_review.measurement.postponing import late_data, outage
from impact_review.review import events
from impact_review.review.agenda.tasks import Task
from impact_review.review.brief import Brief
from impact_review.review.calendar import Occasion
from impact_review.review.debrief import brief_of
from impact_review.review.receipts import Receipt
from impact_review.review.state import Review


def event_for(
    review: Review, task: Task, receipts: Sequence[Receipt], ledger: Ledger, outage_wait: timedelta
) -> events.Event:
    assert task.occasion
    if review.debrief:
        return _briefed(review, task.occasion, brief_of(review, task.occasion))
    earlier = Earlier.in_review(review, task.occasion)
    reading = Reading(
        review.sealed, task.occasion, receipts, review.first_baselines, review.pin.plan, earlier
    )
    if wait := outage(review, task, receipts, outage_wait):
        return wait
    if task.kind == "trial":
        return _tried(review, reading)
    if wait := late_data(review, task, reading):
        return wait
    if task.kind == "freeze":
        return _frozen(review, reading)
    return _briefed(review, task.occasion, reading.brief(context_of(review, task.occasion, ledger)))


def _tried(review: Review, reading: Reading) -> events.Tried:
    faults = {each.metric: each.failure for each in reading.receipts if each.failure}
    # The owner is told once, and again only if something else breaks.
    kind = events.Broke if faults.keys() - review.broken_queries.keys() else events.Tried
    return kind(due=reading.occasion.due, seal=review.sealed.seal, faults=faults)


def _frozen(review: Review, reading: Reading) -> events.BaselineFrozen:
    assert review.launch
    # A baseline that is still loading would later seem to have been restated.
    loaded = [each.daily for each in reading.evidence if not each.is_late]
    values = {daily.metric.name: daily.baseline for daily in loaded}
    baselines = {name: value for name, value in values.items() if value is not None}
    return events.BaselineFrozen(seal=review.sealed.seal, launch=review.launch, baselines=baselines)


def _briefed(review: Review, occasion: Occasion, brief: Brief) -> events.Briefed:
    return events.Briefed(
        brief=brief,
        launch=review.launch,
        due=occasion.due,
        untouched_until=occasion.untouched_until,
    )

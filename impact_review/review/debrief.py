"""A debrief is a review with no metrics, so it comes back and is decided like any other."""

from collections.abc import Iterator
from datetime import date
from itertools import count

from impact_review.review import events
from impact_review.review.brief import Brief, Remark
from impact_review.review.calendar import Occasion, days, instant, local_date
from impact_review.review.plan import Debrief, DebriefPlan
from impact_review.review.requests.start import Start
from impact_review.review.seal import SealedPlan
from impact_review.review.state import Review
from impact_review.text.english import on_date, sentence, shortened


def today_in(review: Review, debriefed: events.Debriefed) -> date:
    """A rehearsal's debrief carries on from its last reading, on the same fast clock."""
    rehearsed = review.rehearsal and review.occasions
    return local_date(review.occasions[-1].due if rehearsed else debriefed.at, review.plan.zone)


def possible_ids(review: Review) -> Iterator[str]:
    return (f"{review.id[:85]}-debrief-{number}" for number in count(1))


def pinning(review: Review, debriefed: events.Debriefed) -> events.Pinned:
    assert debriefed.debrief_id
    plan, clock = review.plan, review.pin.clock
    # Checkpoint N is due N days after day 1, so this makes it due on the review date.
    first = min(today_in(review, debriefed), debriefed.review_on - days(1))
    debrief_plan = DebriefPlan(
        id=debriefed.debrief_id,
        title=shortened(" ".join(debriefed.change.split()), 150),
        hypothesis=debriefed.signal,
        owner=review.owner,
        checkpoints=((debriefed.review_on - first).days,),
        debrief=Debrief(about=review.id, **debriefed.model_dump(include={*Debrief.model_fields})),
        reviewers=review.reviewers,
        escalate_to=review.escalate_to,
        **plan.model_dump(include={"channel", "timezone", "read_at"}),
    )
    start = Start(
        id=debrief_plan.id,
        by=debriefed.by,
        launch=instant(first, plan.zone),
        seconds_per_day=clock.seconds_per_day if clock else None,
    )
    return start.pinning(SealedPlan.of(debrief_plan), debriefed.at, epoch="", queue=review.queue)


def brief_of(review: Review, occasion: Occasion) -> Brief:
    debrief, pin = review.debrief, review.pin
    assert debrief
    signal = sentence(shortened(debrief.signal, 300))
    written = on_date(pin.pinned_at, review.plan.zone)
    return Brief(
        review=review.id,
        title=review.plan.title,
        hypothesis=review.plan.hypothesis,
        occasion=occasion.kind,
        day=occasion.day,
        day_one=occasion.live.start,
        revision=review.next_revision(occasion),
        headline=f"Has this change helped? The signal was: {signal}",
        decision_needed=review.asks_for_decision(occasion),
        metrics=(),
        caveats=(),
        debrief=debrief,
        notes=tuple(Remark(by=each.by, text=each.text) for each in review.all(events.Noted)),
        seal=review.sealed.seal,
        method=review.sealed.method,
        pinned="before_launch",
        provenance=f"Written by {pin.by} {written}, after {debrief.about}.",
        rehearsal=review.rehearsal,
        measured_at=occasion.due,
    )

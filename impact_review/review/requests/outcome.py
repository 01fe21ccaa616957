"""What came of a request."""

from typing import Literal

from impact_review.review import events
from impact_review.review.brief import Related
from impact_review.review.events import Event
from impact_review.review.reports.timeline import advice_after, describe, schedule
from impact_review.review.state import Review
from impact_review.text.english import sentence
from impact_review.text.fields import Model


class Outcome(Model):
    """`queued` means that Temporal holds the request, but no worker has answered yet."""

    id: str
    status: Literal["recorded", "refused", "queued"]
    message: str
    changed: bool = False


def outcome_of(event: Event | None, review: Review) -> Outcome:
    if isinstance(event, events.Refused):
        return Outcome(id=review.id, status="refused", message=event.why)
    if event is None:
        return Outcome(id=review.id, status="recorded", message=f"No change. {schedule(review)}")
    has_forms = isinstance(event, events.Command) and event.is_from_a_form
    advice = advice_after(event, review, has_forms=has_forms)
    message = f"{sentence(describe(event, review) or 'Recorded')} {advice}".strip()
    return Outcome(id=review.id, status="recorded", message=message, changed=True)


class Started(Outcome):
    seal: str
    workflow_id: str
    warnings: tuple[str, ...] = ()
    related: tuple[Related, ...] = ()

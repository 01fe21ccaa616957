"""The workflow's input."""

from datetime import datetime
from typing import Any, Self

from pydantic import AwareDatetime, Field

from impact_review.errors import ImpactReviewError
from impact_review.review import events
from impact_review.review.clock import RehearsalClock
from impact_review.review.plan import MAX_METRICS
from impact_review.review.seal import SealedPlan
from impact_review.review.state import Review
from impact_review.text.english import shortened
from impact_review.text.fields import Model, Name, ReviewId, Text


def workflow_id(review_id: str) -> str:
    return f"impact-review/{review_id}"


def review_id_of(workflow: str) -> str:
    return workflow.removeprefix(workflow_id(""))


def already_pinned(review_id: str) -> ImpactReviewError:
    return ImpactReviewError(
        f"{review_id} is already pinned with a different plan, and an id is never used twice. "
        "Change it in the open with `impact-review amend`, or give this review a new id."
    )


class Start(Model):
    id: ReviewId
    # Left out, the run takes over a review that the ledger already has.
    plan: SealedPlan | None = None
    by: Name = "unknown"
    launch: AwareDatetime | None = None
    launch_now: bool = False
    seconds_per_day: float | None = Field(None, ge=0.001, le=86_400)
    # Whether the sender could reach the sources, and has done the dry run.
    checked: bool = False
    # What the dry run found too small to confirm, for the pin to say.
    outlook: tuple[Text, ...] = Field((), max_length=MAX_METRICS)

    @classmethod
    def taking_over(cls, review: Review) -> Self:
        """With the ledger's plan, so that the run has a copy of its own.

        The rest of the pin is for a restored ledger that lacks it. A debrief has no other run.
        """
        pin = review.pin
        pace = pin.clock.seconds_per_day if pin.clock else None
        return cls(
            id=review.id, plan=review.sealed, by=pin.by, launch=pin.launch, seconds_per_day=pace
        )

    @property
    def workflow_id(self) -> str:
        return workflow_id(self.id)

    def arguments(self) -> dict[str, Any]:
        """For Temporal's `start_workflow`. The memo lets a sender with no ledger see the seal."""
        return {
            "workflow": "ImpactReview",
            "arg": self.model_dump(mode="json"),
            "id": self.workflow_id,
            "memo": {"seal": self.plan.seal, "own_seal": self.plan.own_seal} if self.plan else None,
            "static_summary": shortened(self.plan.plan.title, 90) if self.plan else None,
        }

    def pinning(
        self, plan: SealedPlan, started: datetime, epoch: str, queue: str | None = None
    ) -> events.Pinned:
        """`started` is Temporal's record of the start, however late a worker comes to it."""
        launch = started if self.launch_now else self.launch
        clock = None
        if self.seconds_per_day:
            clock = RehearsalClock(
                started=started, starts_from=launch or started, seconds_per_day=self.seconds_per_day
            )
        return events.Pinned(
            by=self.by,
            plan=plan,
            pinned_at=started,
            epoch=epoch,
            queue=queue,
            launch=launch,
            clock=clock,
            outlook=self.outlook,
        )

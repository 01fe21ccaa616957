"""A review's state, which is nothing but a reading of its events."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal, TypeVar

from impact_review.review.calendar import Occasion, instant, planned_launch
from impact_review.review.events import (
    BaselineFrozen,
    Briefed,
    Cancelled,
    Decided,
    Event,
    Extended,
    Launched,
    Pinned,
    Reassigned,
    Resumed,
)
from impact_review.review.plan import Plan
from impact_review.review.seal import SealedPlan

Status = Literal["pinned", "measuring", "awaiting_decision", "decided", "cancelled"]

E = TypeVar("E", bound=Event)


@dataclass(frozen=True)
class Review:
    id: str
    events: tuple[Event, ...]

    def after(self, event: Event) -> "Review":
        return Review(self.id, (*self.events, event))

    def all(self, kind: type[E]) -> list[E]:
        # Plain subclass checks: pydantic's isinstance is several times slower.
        return [event for event in self.events if kind in type(event).__mro__]  # type: ignore[misc]

    def last(self, kind: type[E]) -> E | None:
        return next(reversed(self.all(kind)), None)

    @property
    def pin(self) -> Pinned:
        first = self.events[0]
        assert isinstance(first, Pinned)
        return first

    @property
    def sealed(self) -> SealedPlan:
        return self.pin.plan

    @property
    def seals(self) -> list[str]:
        return [self.sealed.seal]

    @property
    def plan(self) -> Plan:
        return self.sealed.plan

    @property
    def epoch(self) -> str:
        return (self.last(Resumed) or self.pin).epoch

    @property
    def owner(self) -> str:
        handed = self.last(Reassigned)
        return handed.to if handed else self.plan.owner

    @property
    def deciders(self) -> list[str]:
        people = (self.owner, *self.plan.reviewers, self.plan.escalate_to)
        return [person for person in dict.fromkeys(people) if person]

    @property
    def rehearsal(self) -> bool:
        return self.pin.clock is not None

    def real_time(self, review_time: datetime) -> datetime:
        return self.pin.clock.real_time(review_time) if self.pin.clock else review_time

    def review_time(self, real_time: datetime) -> datetime:
        return self.pin.clock.review_time(real_time) if self.pin.clock else real_time

    @property
    def confirmed_launch(self) -> datetime | None:
        launched = self.last(Launched)
        if launched and launched.when:
            return instant(launched.when, self.plan.zone)
        return self.pin.launch

    @property
    def launch(self) -> datetime | None:
        return self.confirmed_launch or planned_launch(self.pin.plan.plan)

    @property
    def briefs(self) -> list[Briefed]:
        return self.all(Briefed)

    @property
    def checkpoints(self) -> list[int]:
        return sorted({*self.plan.checkpoints, *(each.day for each in self.all(Extended))})

    @property
    def occasions(self) -> list[Occasion]:
        """Every reading the review calls for, in order."""
        launch = self.launch
        pilot = [each for each in [Occasion.pilot(self.plan, launch)] if each]
        if launch is None:
            return pilot
        return pilot + [Occasion.checkpoint(self.plan, launch, day) for day in self.checkpoints]

    @property
    def frozen(self) -> list[BaselineFrozen]:
        """Under the present seal and launch, as another plan or date has another baseline."""
        now = (self.sealed.seal, self.launch)
        return [each for each in self.all(BaselineFrozen) if (each.seal, each.launch) == now]

    @property
    def first_baselines(self) -> dict[str, float]:
        """A metric that could not be read at launch has the baseline of its first brief."""
        found: dict[str, float] = {}
        for briefed in reversed(self.briefs):
            if (briefed.brief.seal, briefed.launch) == (self.sealed.seal, self.launch):
                values = {each.name: each.baseline.value for each in briefed.brief.metrics}
                found |= {name: value for name, value in values.items() if value is not None}
        return found | (self.frozen[0].baselines if self.frozen else {})

    def briefs_on(self, occasion: Occasion) -> list[Briefed]:
        return [
            briefed
            for briefed in self.briefs
            if (briefed.brief.occasion, briefed.brief.day_one, briefed.brief.day)
            == (occasion.kind, occasion.live.start, occasion.day)
        ]

    @property
    def unread(self) -> list[Occasion]:
        return [occasion for occasion in self.occasions if not self.briefs_on(occasion)]

    def asks_for_decision(self, occasion: Occasion) -> bool:
        return (
            occasion.kind != "pilot"
            and self.launch is not None
            and (occasion == self.occasions[-1])
        )

    @property
    def decision_asked(self) -> bool:
        return any(
            each.brief.decision_needed and each.launch == self.launch for each in self.briefs
        )

    @property
    def decision(self) -> Decided | None:
        return self.last(Decided)

    @property
    def ending(self) -> Decided | Cancelled | None:
        return self.decision or self.last(Cancelled)

    def status(self, now: datetime) -> Status:
        if self.ending:
            return "decided" if self.decision else "cancelled"
        if self.launch is None or self.review_time(now) < self.launch:
            return "pinned"
        return "measuring" if self.unread else "awaiting_decision"

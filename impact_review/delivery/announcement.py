"""What people are told of an event. Slack and mail lay it out, and add only their ways to act."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from impact_review.ledger.database import Database
from impact_review.ledger.related import related_to
from impact_review.review import events
from impact_review.review.amendments import target_of
from impact_review.review.brief import Related
from impact_review.review.events import Event
from impact_review.review.reports.provenance import as_shown
from impact_review.review.reports.timeline import advice_after, describe, schedule
from impact_review.review.state import Review
from impact_review.review.wording.view import BriefView, Section
from impact_review.text.english import counted

ActingIn = Literal["slack", "board", "terminal"]

_OCCASIONS: dict[type[Event], str] = {
    events.Pinned: "Pinned",
    events.Alerted: "Guardrail alert",
    events.AlertEnded: "Alert ended",
    events.Unseen: "Guardrail not watched",
    events.SeenAgain: "Guardrail watched again",
    events.Mended: "Running again",
    events.Reminded: "Reminder",
    events.Nudged: "Not launched",
}


@dataclass(frozen=True)
class Announcement:
    review: Review
    event: Event
    related: tuple[Related, ...] = ()
    # Where its readers act. Advice speaks of forms, unless that is a terminal.
    acting_in: ActingIn = "slack"

    @classmethod
    def of(
        cls, review: Review, event: Event, database: Database, acting_in: ActingIn
    ) -> "Announcement":
        related = related_to(database, review.plan) if event is review.pin else ()
        return cls(review, event, related, acting_in)

    @property
    def has_forms(self) -> bool:
        return self.acting_in != "terminal"

    @property
    def briefed(self) -> events.Briefed | None:
        """The brief that it gives, or reminds people of."""
        event = self.event
        shown = self.review.events[event.brief - 1] if isinstance(event, events.Reminded) else event
        return shown if isinstance(shown, events.Briefed) else None

    @cached_property
    def view(self) -> BriefView | None:
        if self.briefed is None:
            return None
        brief = as_shown(self.review, self.briefed, has_forms=self.has_forms)
        return BriefView(brief, in_slack=self.acting_in == "slack")

    def page_on(self, board_url: str | None) -> str | None:
        return board_url and f"{board_url.rstrip('/')}/reviews/{self.review.id}"

    @property
    def asks_for_a_decision(self) -> bool:
        asking = isinstance(self.event, events.Briefed) and self.event.brief.decision_needed
        return asking or isinstance(self.event, events.Reminded)

    @property
    def addressed_to(self) -> tuple[str, ...]:
        event, review = self.event, self.review
        if review.ending:
            return ()
        if isinstance(event, events.Ask):
            return event.to
        if isinstance(event, events.Deactivated):
            return event.admins
        return (review.owner,) if event.for_the_owner else ()

    @property
    def occasion(self) -> str:
        if isinstance(self.event, events.Briefed):
            return self.event.brief.label
        if isinstance(self.event, events.Command):
            return self.event.type.replace("_", " ").capitalize()
        if isinstance(self.event, events.Looked) and not self.event.fault:
            return _OCCASIONS[events.Mended]
        return _OCCASIONS.get(type(self.event), "Needs attention")

    @property
    def opening(self) -> tuple[str, ...]:
        event, review = self.event, self.review
        if isinstance(event, events.Pinned):
            return (review.plan.hypothesis,)
        if isinstance(event, events.Reminded) and self.view:
            waited = f"It has waited {counted(event.days_waiting, 'day')} for a decision."
            return (waited, *self.view.opening)
        if self.view:
            return self.view.opening
        advice = advice_after(event, review.up_to(event.sequence), has_forms=self.has_forms)
        return tuple(filter(None, (describe(event, review), advice)))

    @property
    def sections(self) -> list[Section]:
        event, review, plan = self.event, self.review, self.review.plan
        if isinstance(event, events.Briefed) and self.view:
            return [*self.view.essentials, Section("Hypothesis", [self.view.brief.hypothesis])]
        if self.view:
            return [Section("Cannot tell", [each.text]) for each in self.view.brief.caveats[:1]]
        if not isinstance(event, events.Pinned):
            return []
        parts = [
            *(
                (it.role.capitalize(), f"{it.label}: {target_of(review, it)}")
                for it in plan.metrics
            ),
            *(("Warning", each) for each in event.outlook),
            *(("Open question", each.text) for each in plan.questions),
            *(("Earlier", each.text) for each in self.related),
            ("Next", f"{schedule(review)} {review.owner} decides."),
        ]
        return [Section(heading, [line]) for heading, line in parts]

    @property
    def small_print(self) -> str:
        if isinstance(self.event, events.Briefed) and self.view:
            return self.view.brief.provenance
        if not isinstance(self.event, events.Pinned):
            return ""
        seal = f"seal {self.review.sealed.seal[:8]}, a fingerprint of the plan."
        fixed = "The queries are now fixed, and any change to them will show on every brief."
        return f"{seal}\n{fixed}" if self.review.plan.metrics else seal

"""The Slack message that announces an event."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from jinja2 import Template

from impact_review.delivery.slack.blocks import Layout, Message
from impact_review.delivery.slack.forms import buttons
from impact_review.review import events
from impact_review.review.amendments import as_shown, target_of
from impact_review.review.brief import Related
from impact_review.review.events import Event, Image
from impact_review.review.reports.timeline import advice_after, describe, schedule
from impact_review.review.requests.forms import awaits_its_launch
from impact_review.review.state import Review
from impact_review.templates.engine import Templates
from impact_review.templates.escaping import Trusted, for_slack
from impact_review.templates.view import BriefView


def asks_for_a_decision(event: Event) -> bool:
    asking = isinstance(event, events.Briefed) and event.brief.decision_needed
    return asking or isinstance(event, events.Reminded)


def people_to_ping(event: Event, review: Review) -> tuple[str, ...]:
    if review.ending:
        return ()
    if isinstance(event, events.Ask):
        return event.to
    if isinstance(event, events.Deactivated):
        return event.admins
    for_the_owner = isinstance(
        event,
        events.Briefed
        | events.Reassigned
        | events.Broke
        | events.Alerted
        | events.HandedOver
        | events.Lost,
    )
    return (review.owner,) if for_the_owner else ()


@dataclass(frozen=True)
class SlackMessage:
    templates: Templates
    review: Review
    event: Event
    # The member id of each person to ping, where Slack knows one.
    members: Mapping[str, str | None]
    related: Sequence[Related] = ()
    board_url: str | None = None
    # For a message outside the review's thread.
    pin_url: str | None = None

    def message(self, images: Mapping[str, Image]) -> Message:
        """The buttons and the decision are added here, so no override can leave them out."""
        name, values = self._template()

        def fill(template: Template) -> Layout:
            layout = Layout(images)
            template.render(self._shared_values() | values, slack=layout)
            return layout.finished()

        layout, apology = self.templates.use(name, fill)
        if apology:
            layout.context(lambda: for_slack(apology))
        if self.pin_url:
            layout.context(lambda: f"<{self.pin_url}|The plan, and its thread>")
        if self.board_url and name != "slack/notice.j2":
            page = f"{self.board_url.rstrip('/')}/reviews/{self.review.id}"
            layout.context(lambda: f"<{page}|The whole review>")
        if briefed := self._brief_to_act_on:
            self._add_buttons_or_ending(layout, briefed)
        elif isinstance(self.event, events.Pinned) and awaits_its_launch(self.review):
            layout.blocks.append(buttons(self.review, self.event))
        return layout.message(f"`impact-review brief {self.review.id}` has all of it.")

    @property
    def _brief_to_act_on(self) -> events.Briefed | None:
        event = self.event
        shown = self.review.events[event.brief - 1] if isinstance(event, events.Reminded) else event
        return shown if isinstance(shown, events.Briefed) else None

    def _template(self) -> tuple[str, dict[str, Any]]:
        event, review = self.event, self.review
        if briefed := self._brief_to_act_on:
            brief = as_shown(review, briefed)
            values = {"brief": brief, "view": BriefView(brief)}
            if isinstance(event, events.Reminded):
                return "slack/reminder.j2", values | {"days_waiting": event.days_waiting}
            return "slack/brief.j2", values
        if isinstance(event, events.Pinned):
            return "slack/pin.j2", {
                "target": partial(target_of, review),
                "schedule": schedule(review),
                "related": self.related,
                "outlook": event.outlook,
            }
        return "slack/notice.j2", {"sentence": _notice(event, review)}

    def _shared_values(self) -> dict[str, Any]:
        review = self.review
        mentions = [
            f"<@{member}>" if (member := self.members.get(person)) else for_slack(person)
            for person in people_to_ping(self.event, review)
        ]
        return {
            "plan": review.plan,
            "owner": review.owner,
            "seal": review.sealed.seal,
            "rehearsal": review.rehearsal,
            "mentions": Trusted(" ".join(mentions)),
        }

    def _add_buttons_or_ending(self, layout: Layout, briefed: events.Briefed) -> None:
        review = self.review
        if review.ending:
            layout.closing(for_slack(describe(review.ending, review) or ""))
        else:
            if not asks_for_a_decision(self.event):
                layout.context(lambda: "No buttons? Open the thread.")
            layout.blocks.append(buttons(review, briefed))


def _notice(event: Event, review: Review) -> str:
    advice = advice_after(event, review.up_to(event.sequence))
    return f"{describe(event, review)}\n{advice}".strip()

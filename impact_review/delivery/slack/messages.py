"""The Slack message that announces an event."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

from jinja2 import Template

from impact_review.delivery.announcement import Announcement
from impact_review.delivery.slack.blocks import Layout, Message
from impact_review.delivery.slack.forms import buttons
from impact_review.review import events
from impact_review.review.amendments import target_of
from impact_review.review.events import Image
from impact_review.review.reports.timeline import describe, schedule
from impact_review.templates.engine import Templates
from impact_review.templates.escaping import Trusted, for_slack


@dataclass(frozen=True)
class SlackMessage:
    templates: Templates
    announcement: Announcement
    # The member id of each person to ping, where Slack knows one.
    members: Mapping[str, str | None]
    page_url: str | None = None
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
        if self.page_url and name != "slack/notice.j2":
            layout.context(lambda: f"<{self.page_url}|The whole review>")
        self._add_buttons_or_ending(layout)
        return layout.message(f"`/impact brief {self.announcement.review.id}` has more of it.")

    def _template(self) -> tuple[str, dict[str, Any]]:
        told, event = self.announcement, self.announcement.event
        if view := told.view:
            values = {"brief": view.brief, "view": view}
            if isinstance(event, events.Reminded):
                return "slack/reminder.j2", values | {"days_waiting": event.days_waiting}
            return "slack/brief.j2", values | {"has_a_page": bool(self.page_url)}
        if isinstance(event, events.Pinned):
            return "slack/pin.j2", {
                "target": partial(target_of, told.review),
                "schedule": schedule(told.review),
                "related": told.related,
                "outlook": event.outlook,
                "small_print": told.small_print,
            }
        return "slack/notice.j2", {"sentence": "\n".join(told.opening)}

    def _shared_values(self) -> dict[str, Any]:
        review = self.announcement.review
        mentions = [
            f"<@{member}>" if (member := self.members.get(person)) else for_slack(person)
            for person in self.announcement.addressed_to
        ]
        return {
            "plan": review.plan,
            "owner": review.owner,
            "seal": review.sealed.seal,
            "rehearsal": review.rehearsal,
            "mentions": Trusted(" ".join(mentions)),
        }

    def _add_buttons_or_ending(self, layout: Layout) -> None:
        told, review = self.announcement, self.announcement.review
        if told.briefed and review.ending:
            layout.closing(for_slack(describe(review.ending, review) or ""))
        elif offered := buttons(review, told.briefed or told.event):
            if told.briefed and not told.asks_for_a_decision:
                layout.context(lambda: "No buttons? Open the thread.")
            layout.blocks.append({"type": "actions", "elements": offered})

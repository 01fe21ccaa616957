"""The mail that announces an event."""

import hashlib
from dataclasses import dataclass
from email.headerregistry import Address
from email.message import EmailMessage
from email.policy import SMTP
from email.utils import format_datetime
from typing import Any

from impact_review.delivery.context import Context
from impact_review.delivery.destination import key_of
from impact_review.ledger.related import related_to
from impact_review.review import events
from impact_review.review.amendments import as_shown, target_of
from impact_review.review.events import Event
from impact_review.review.reports.status_text import decide_commands
from impact_review.review.reports.timeline import describe, schedule
from impact_review.review.state import Review
from impact_review.review.text.wording import counted, listed, shortened
from impact_review.templates.view import BriefView, Row, Section

# Not every server takes 8-bit text.
_POLICY = SMTP.clone(cte_type="7bit")
_OCCASIONS: dict[type[Event], str] = {
    events.Pinned: "Pinned",
    events.Alerted: "Guardrail alert",
    events.Reminded: "Reminder",
    events.Nudged: "Not launched",
    events.Decided: "Decided",
    events.Cancelled: "Cancelled",
}


@dataclass(frozen=True)
class Mail:
    context: Context
    review: Review
    event: Event

    def message(self, sender: Address, person: str) -> EmailMessage:
        review, event, templates = self.review, self.event, self.context.templates
        message = EmailMessage(_POLICY)
        message["From"], message["To"] = sender, person
        # A mail program would decode what looks like an encoded word.
        message["Subject"] = self._subject.replace("=?", "=\u200b?")
        message["Date"] = format_datetime(event.at)
        message["Auto-Submitted"] = "auto-generated"
        message["Message-ID"] = self._id(event, sender, person)
        if event is not review.pin:
            message["In-Reply-To"] = message["References"] = self._id(review.pin, sender, person)
        drawn = self.context.charts.of(review, event) if isinstance(event, events.Briefed) else {}
        charts = {f"chart-{at}@{sender.domain}": each for at, each in enumerate(drawn.values(), 1)}
        values = (
            self._content() | self._ways_to_act() | {"subject": self._subject, "charts": charts}
        )
        message.set_content(templates.render("terminal/mail.txt.j2", **values))
        message.add_alternative(templates.render("html/mail.html.j2", **values), "html")
        html = message.get_body(("html",))
        assert isinstance(html, EmailMessage)
        for name, chart in charts.items():
            html.add_related(chart.png, "image", "png", cid=f"<{name}>", disposition="inline")
        return message

    def _id(self, event: Event, sender: Address, person: str) -> str:
        # A pin's key changes with its Slack channel, and the thread must not.
        review = self.review.up_to(1) if event is self.review.pin else self.review
        digest = hashlib.sha256(f"{key_of(event, review)} {person}".encode()).hexdigest()
        return f"<{digest[:32]}@{sender.domain}>"

    @property
    def _subject(self) -> str:
        event = self.event
        occasion = _OCCASIONS.get(type(event), "Needs attention")
        if isinstance(event, events.Briefed):
            occasion = event.brief.label
        title = shortened(self.review.plan.title, 150)
        return f"{'Rehearsal · ' * self.review.rehearsal}{occasion} · {title}"

    def _content(self) -> dict[str, Any]:
        event, review, plan = self.event, self.review, self.review.plan
        rows, sections, footer = list[Row](), list[Section](), f"The review's id is {review.id}."
        if isinstance(event, events.Briefed):
            view = BriefView(as_shown(review, event))
            opening, rows, footer = view.opening, view.rows, f"{footer} {view.brief.provenance}"
            sections = [*view.sections, Section("Hypothesis", [view.brief.hypothesis])]
        elif isinstance(event, events.Reminded):
            assert review.current_brief
            view = BriefView(as_shown(review, review.current_brief))
            waited = f"It has waited {counted(event.days_waiting, 'day')} for a decision."
            opening, rows = (waited, *view.opening), view.rows
        elif isinstance(event, events.Pinned):
            opening, related = (plan.hypothesis,), related_to(self.context.ledger.database, plan)
            sections = [
                *(
                    Section(each.role.capitalize(), [f"{each.label}: {target_of(review, each)}"])
                    for each in plan.metrics
                ),
                *(Section("Warning", [each]) for each in event.outlook),
                *(Section("Earlier", [each.text]) for each in related),
                Section("Next", [f"{schedule(review)} {review.owner} decides."]),
            ]
        else:
            opening = (describe(event, review) or "",)
        return {"opening": opening, "rows": rows, "sections": sections, "footer": footer}

    def _ways_to_act(self) -> dict[str, Any]:
        """A link only opens the page. Mail scanners follow links, so none may act."""
        event, review, settings = self.event, self.review, self.context.settings
        asks = not review.ending and (
            event in review.asking_briefs or isinstance(event, events.Reminded)
        )
        link = settings.board_url and f"{settings.board_url.rstrip('/')}/reviews/{review.id}"
        on_the_board = asks and link and settings.board_actions
        ask = f"Decision needed from {listed(review.deciders, 'or')}: keep, iterate or reconsider."
        return {
            "ask": ask * asks,
            "link": link,
            "link_text": "Decide on the board" if on_the_board else "Open the whole review",
            "commands": decide_commands(review.id) if asks and not on_the_board else [],
        }

"""One person's mail as a destination."""

import hashlib
import time
from dataclasses import dataclass
from datetime import datetime
from email.headerregistry import Address, HeaderRegistry, MessageIDHeader
from email.message import EmailMessage
from email.policy import SMTP
from email.utils import format_datetime
from typing import Any

from impact_review.delivery.destination import DeliveryFault, Destination, key_of
from impact_review.delivery.mail import server
from impact_review.delivery.mail.server import MailServer
from impact_review.review import events
from impact_review.review.agenda.tasks import AT_ONCE
from impact_review.review.events import Event
from impact_review.review.wording.status import decide_commands
from impact_review.text.english import capitalised, listed, shortened

_MOST_COPIES = 3

# Python takes these for free text, and so encodes a long one, which then matches no id.
_HEADERS = HeaderRegistry()
for _name in ("In-Reply-To", "References", "Content-ID"):
    _HEADERS.map_to_type(_name, MessageIDHeader)  # type: ignore[arg-type]
# Not every server takes 8-bit text.
_POLICY = SMTP.clone(cte_type="7bit", header_factory=_HEADERS)


@dataclass
class Stall:
    """A review takes one step at a time. So once the server has kept an attempt waiting, others
    fail at once for a while, and no queue of them comes between a brief and Slack.
    """

    fault: DeliveryFault | None = None
    until: datetime = AT_ONCE


@dataclass
class Mailing(Destination):
    """A server may take a message and never say so. It is then repeated, with the same id."""

    stall: Stall

    def find(self) -> events.Delivered | None:
        if self.outbox.possible_copies < _MOST_COPIES:
            return None
        person = self.outbox.address
        return events.Delivered(message=self.event.sequence, to=person, unconfirmed=True)

    def prepare(self) -> events.Claimed:
        if self.stall.fault and self.now < self.stall.until:
            raise self.stall.fault.with_traceback(None)
        return events.Claimed(
            message=self.event.sequence,
            channel=MailServer.of(self.context.settings).host,
            until=self.now + 2 * server.TIMEOUT,
            follows=len(self.outbox.attempts),
        )

    def send(self) -> events.Delivered:
        relay, person = MailServer.of(self.context.settings), self.outbox.address
        began = time.monotonic()
        try:
            with relay.session(person) as smtp:
                # Only now, so that no chart is drawn for a server that is down.
                message = self._message(relay.sender, person)
                smtp.send_message(message, to_addrs=[person])
        except DeliveryFault:
            if time.monotonic() - began >= server.TIMEOUT.total_seconds():
                self.stall.fault, self.stall.until = relay.too_slow, self.now + 3 * server.TIMEOUT
            raise
        return events.Delivered(message=self.event.sequence, to=person)

    def _message(self, sender: Address, person: str) -> EmailMessage:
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
        values = self._content() | self._ways_to_act() | {"charts": charts}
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
        subject = f"{self.announcement.occasion} · {shortened(self.review.plan.title, 150)}"
        return f"Rehearsal · {subject}" if self.review.rehearsal else subject

    def _content(self) -> dict[str, Any]:
        told, small_print = self.announcement, capitalised(self.announcement.small_print)
        if told.view and not self.context.settings.board_url:
            small_print = f"{small_print} {told.view.the_rest}".strip()
        return {
            "subject": self._subject,
            "opening": told.opening,
            "rows": told.view.rows if told.view else [],
            "sections": told.sections,
            "footer": f"The review's id is {told.review.id}. {small_print}".strip(),
        }

    def _ways_to_act(self) -> dict[str, Any]:
        """A link only opens the page. Mail scanners follow links, so none may act."""
        review, settings = self.review, self.context.settings
        asks = not review.ending and self.announcement.briefed in review.asking_briefs
        link = self.announcement.page_on(settings.board_url)
        on_the_board = asks and self.announcement.has_forms
        ask = f"Decision needed from {listed(review.deciders, 'or')}: keep, iterate or reconsider."
        return {
            "ask": ask if asks else "",
            "link": link,
            "link_text": "Decide on the board" if on_the_board else "Open the whole review",
            "commands": decide_commands(review.id) if asks and not on_the_board else [],
        }

"""One person's mail as a destination."""

from dataclasses import dataclass
from datetime import UTC, datetime

from impact_review.delivery.destination import DeliveryFault, Destination
from impact_review.delivery.mail import server
from impact_review.delivery.mail.messages import Mail
from impact_review.delivery.mail.server import MailServer
from impact_review.review import events
from impact_review.review.agenda.tasks import AT_ONCE


@dataclass
class Stall:
    """A review takes one step at a time. So once the server has kept an attempt waiting, others
    fail at once for a while, and no queue of them comes between a brief and Slack.
    """

    fault: DeliveryFault | None = None
    until: datetime = AT_ONCE


@dataclass
class Mailing(Destination):
    """At least once: a server may take a message and never say so. A repeat has the same id."""

    stall: Stall

    def prepare(self) -> events.Claimed:
        now = datetime.now(UTC)
        if self.stall.fault and now < self.stall.until:
            raise self.stall.fault.with_traceback(None)
        return events.Claimed(
            message=self.event.sequence,
            channel=MailServer.of(self.context.settings).host,
            until=now + 2 * server.TIMEOUT,
            follows=len(self.outbox.attempts),
        )

    def send(self) -> events.Delivered:
        relay, person = MailServer.of(self.context.settings), str(self.outbox.person)
        began = datetime.now(UTC)
        try:
            with relay.session() as smtp:
                # Only now, so that no chart is drawn for a server that is down.
                message = Mail(self.context, self.review, self.event).message(relay.sender, person)
                smtp.send_message(message, to_addrs=[person])
        except DeliveryFault as fault:
            if (now := datetime.now(UTC)) - began >= server.TIMEOUT:
                self.stall.fault, self.stall.until = fault, now + 3 * server.TIMEOUT
            raise
        return events.Delivered(message=self.event.sequence, to=person)

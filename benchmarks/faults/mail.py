"""A real SMTP server that can also hang up on a message, and refuse everyone for a while."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from email import message_from_bytes, policy

from aiosmtpd.controller import Controller

from impact_review.temporal.process import free_port
from tests.support.mail import Mailbox, part


@dataclass(frozen=True)
class Mail:
    to: str
    id: str
    subject: str
    text: str
    # How many times the ledger had been restored. Each restore forgets the copies since its backup.
    restores: int = 0


class FaultyMailbox(Mailbox):
    def __init__(self) -> None:
        super().__init__()
        self.mails: list[Mail] = []
        # How many copies of the next message are stored and then hung up on.
        self.drops = 0
        self._drops_left: Counter[str] = Counter()
        self.is_refusing, self.refused = False, 0
        self.restores = 0

    async def handle_RCPT(self, server, session, envelope, address, options):
        if self.is_refusing:
            self.refused += 1
            return "451 Try again later"
        return await super().handle_RCPT(server, session, envelope, address, options)

    async def handle_DATA(self, server, session, envelope):
        message = message_from_bytes(envelope.content, policy=policy.default)
        key, subject = str(message["Message-ID"]), str(message["Subject"])
        text = part(message, "plain")
        self.mails += [Mail(to, key, subject, text, self.restores) for to in envelope.rcpt_tos]
        self._drops_left[key] += self.drops
        self.drops = 0
        if self._drops_left[key]:
            self._drops_left[key] -= 1
            server.transport.abort()
            return "250 Never heard"
        return await super().handle_DATA(server, session, envelope)


@contextmanager
def running_mail() -> Iterator[FaultyMailbox]:
    mailbox = FaultyMailbox()
    mailbox.port = free_port()
    controller = Controller(mailbox, "127.0.0.1", mailbox.port, ready_timeout=30)
    controller.start()
    try:
        yield mailbox
    finally:
        controller.stop()

"""A real SMTP server on loopback, which can fail in the ways that providers do."""

import asyncio
import re
import socket
from contextlib import contextmanager
from email import message_from_bytes, policy
from uuid import uuid4

import pytest
from aiosmtpd.controller import Controller
from aiosmtpd.smtp import SMTP, AuthResult

SENDER = "Impact review <reviews@example.com>"
LOGIN = (b"relay", b"p@ss")
_ENCODED_ID = re.compile(rb"^(Message-ID|In-Reply-To|References|Content-ID):\s*=\?", re.I | re.M)


class Mailbox:
    def __init__(self):
        self.port, self.received = None, []
        # By recipient, the reply that refuses them.
        self.refusals = {}
        # How many of the next messages are stored and then not answered.
        self.stalls = 0
        # How many are stored and then hung up on, and how many are answered with nonsense.
        self.drops = self.garbles = 0
        # The command at which it hangs up, having taken nothing: "MAIL" or "DATA".
        self.hangs_up_at = None
        # The reply to every whole message. SendGrid refuses an unverified sender only then.
        self.data_refusal = None
        self.login = LOGIN
        # The reply to a wrong login, and whether it then hangs up.
        self.login_refusal, self.one_login_only = None, False
        # As Amazon SES does.
        self.replaces_ids = False

    @property
    def settings(self):
        return {"smtp_url": f"smtp://127.0.0.1:{self.port}", "mail_from": SENDER}

    def of(self, person):
        return [message for to, message in self.received if to == [person]]

    def subjects(self, person):
        return [str(each["Subject"]) for each in self.of(person)]

    def threads(self, person, *, as_gmail=False):
        """The subjects in each. Gmail also wants the subjects to match."""
        threads = {}
        for each in self.of(person):
            root = str(each["References"] or each["Message-ID"]).strip()
            subject = str(each["Subject"])
            threads.setdefault((root, subject if as_gmail else None), []).append(subject)
        return list(threads.values())

    def signs_in(self, server, session, envelope, mechanism, given):
        success = (given.login, given.password) == self.login
        reply = None if success else self.login_refusal
        return AuthResult(success=success, handled=False, message=reply)

    async def handle_RCPT(self, server, session, envelope, address, options):
        if address not in self.refusals:
            envelope.rcpt_tos.append(address)
        return self.refusals.get(address, "250 OK")

    async def handle_DATA(self, server, session, envelope):
        if self.data_refusal:
            return self.data_refusal
        # Python's parser would decode it, and so hide it from a test.
        if _ENCODED_ID.search(envelope.content):
            return "550 An id may not be an encoded word (RFC 2047, section 5)"
        message = message_from_bytes(envelope.content, policy=policy.default)
        if self.replaces_ids:
            message.replace_header("Message-ID", f"<{uuid4().hex}@relay.example.com>")
        self.received.append((envelope.rcpt_tos, message))
        if self.stalls:
            self.stalls -= 1
            await asyncio.sleep(60)
        elif self.drops:
            self.drops -= 1
            server.transport.abort()
        elif self.garbles:
            self.garbles -= 1
            return "Thanks"
        return "250 OK"


class _Session(SMTP):
    async def smtp_AUTH(self, arg):
        await super().smtp_AUTH(arg)
        if self.event_handler.one_login_only and not self.session.authenticated:
            self.transport.close()

    async def smtp_MAIL(self, arg):
        await self._unless_hanging_up("MAIL", super().smtp_MAIL, arg)

    async def smtp_DATA(self, arg):
        await self._unless_hanging_up("DATA", super().smtp_DATA, arg)

    async def _unless_hanging_up(self, command, obey, arg):
        if self.event_handler.hangs_up_at == command:
            self.transport.abort()
        else:
            await obey(arg)


class _Controller(Controller):
    def factory(self):
        return _Session(self.handler, **self.SMTP_kwargs)


@contextmanager
def mail_server(**options):
    mailbox = Mailbox()
    with socket.create_server(("127.0.0.1", 0)) as free:
        mailbox.port = free.getsockname()[1]
    controller = _Controller(
        mailbox,
        "127.0.0.1",
        mailbox.port,
        ready_timeout=30,
        authenticator=mailbox.signs_in,
        **options,
    )
    controller.start()
    try:
        yield mailbox
    finally:
        controller.stop()


@pytest.fixture
def mailbox():
    with mail_server() as mailbox:
        yield mailbox


def part(message, subtype):
    return message.get_body((subtype,)).get_content()


def in_classic_outlook(html):
    """With the comments that only it reads, and without the styles that it is known to ignore."""
    html = re.sub(r"<!--\[if mso\]>|<!\[endif\]-->", "", html)
    html = re.sub(r"(max-width|white-space): [^;\"]*;?", "", html)
    return re.sub(r"(<(?:a|div) [^>]*?)padding: [^;\"]*;?", r"\1", html)

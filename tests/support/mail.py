"""A real SMTP server on loopback, which can refuse a person or stall its reply."""

import asyncio
import socket
from contextlib import contextmanager
from email import message_from_bytes, policy

import pytest
from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult

SENDER = "Impact review <reviews@example.com>"
LOGIN = (b"relay", b"p@ss")


class Mailbox:
    def __init__(self):
        self.port, self.received = None, []
        # By recipient, the reply that refuses them.
        self.refusals = {}
        # How many of the next messages are stored and then not answered.
        self.stalls = 0

    @property
    def settings(self):
        return {"smtp_url": f"smtp://127.0.0.1:{self.port}", "mail_from": SENDER}

    def of(self, person):
        return [message for to, message in self.received if to == [person]]

    def subjects(self, person):
        return [str(each["Subject"]) for each in self.of(person)]

    async def handle_RCPT(self, server, session, envelope, address, options):
        if address not in self.refusals:
            envelope.rcpt_tos.append(address)
        return self.refusals.get(address, "250 OK")

    async def handle_DATA(self, server, session, envelope):
        message = message_from_bytes(envelope.content, policy=policy.default)
        self.received.append((envelope.rcpt_tos, message))
        if self.stalls:
            self.stalls -= 1
            await asyncio.sleep(60)
        return "250 OK"


def _signs_in(server, session, envelope, mechanism, given):
    return AuthResult(success=(given.login, given.password) == LOGIN, handled=False)


@contextmanager
def mail_server(**options):
    mailbox = Mailbox()
    with socket.create_server(("127.0.0.1", 0)) as free:
        mailbox.port = free.getsockname()[1]
    controller = Controller(
        mailbox, "127.0.0.1", mailbox.port, ready_timeout=30, authenticator=_signs_in, **options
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

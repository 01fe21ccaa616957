"""The team's mail server, and what to do about each way in which it fails."""

import smtplib
import ssl
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from email.headerregistry import Address
from email.message import EmailMessage
from email.policy import default
from email.utils import format_datetime, make_msgid
from typing import Any, Self
from urllib.parse import SplitResult, urlsplit

from impact_review.delivery.destination import DeliveryFault, FaultKind
from impact_review.delivery.mail.login import log_in
from impact_review.settings import Settings, is_loopback
from impact_review.text.english import sentence, shortened

# For each reply.
TIMEOUT = timedelta(seconds=20)

_USUAL_PORTS = {"smtp": 587, "smtps": 465}


class _Connection(smtplib.SMTP):
    """smtplib raises the same error whether the line drops before a message or after it."""

    sent_a_whole_message = False

    def send(self, s: Any) -> None:
        super().send(s)
        if isinstance(s, bytes) and s.endswith(b"\r\n.\r\n"):
            self.sent_a_whole_message = True


class _TlsConnection(_Connection, smtplib.SMTP_SSL):
    pass


@dataclass(frozen=True)
class MailServer:
    url: SplitResult = field(repr=False)
    port: int
    sender: Address

    @classmethod
    def of(cls, settings: Settings) -> Self:
        if not (settings.smtp_url and settings.mail_from):
            raise _fault("Mail needs both `smtp_url` and `mail_from`. Set them for the worker.")
        try:
            url = urlsplit(settings.smtp_url.get_secret_value().strip())
            port = _USUAL_PORTS[url.scheme] if url.port is None else url.port
            if url.scheme not in _USUAL_PORTS or not url.hostname or url.path.strip("/"):
                raise ValueError
            # After a bare ? or #, the start of a password would be shown as the port.
            if "@" in url.query + url.fragment:
                raise ValueError
            url.hostname.encode("idna")
        except (ValueError, KeyError):
            raise _fault(
                "`smtp_url` cannot be read. Write smtp://USER:PASSWORD@HOST:PORT, or smtps:// for "
                "a port that starts with TLS. Percent-encode the password, as in %40 for @."
            ) from None
        return cls(url, port, _one_address(settings.mail_from, "`mail_from`"))

    @property
    def host(self) -> str:
        return str(self.url.hostname)

    @property
    def too_slow(self) -> DeliveryFault:
        text = f"The mail server {self.host} is not answering in time. It will be tried again."
        return _fault(text, "passing")

    @contextmanager
    def session(self, person: str | None = None) -> Iterator[smtplib.SMTP]:
        """Signed in, over verified TLS. Raises DeliveryFault, for the block's own calls too."""
        # Without a context, smtplib checks no certificate. One is slow to make, so only if needed.
        tls, seconds = ssl.create_default_context, TIMEOUT.total_seconds()
        smtp: _Connection | None = None
        try:
            smtp = (
                _TlsConnection(self.host, self.port, timeout=seconds, context=tls())
                if self.url.scheme == "smtps"
                else _Connection(self.host, self.port, timeout=seconds)
            )
            with closing(smtp):
                if self.url.scheme == "smtp" and not is_loopback(self.host):
                    smtp.starttls(context=tls())
                smtp.ehlo_or_helo_if_needed()
                if self.url.username:
                    log_in(smtp, self.url.username, self.url.password or "")
                if person and not (person.isascii() or smtp.has_extn("smtputf8")):
                    reply = (553, b"The server takes only ASCII addresses")
                    raise smtplib.SMTPRecipientsRefused({person: reply})
                yield smtp
                with suppress(OSError):  # It has the message, however it says goodbye.
                    smtp.quit()
        except OSError as error:
            said_no = isinstance(error, smtplib.SMTPDataError) and error.smtp_code >= 400
            if smtp and smtp.sent_a_whole_message and not said_no:
                raise _fault(
                    f"The mail server {self.host} was sent the whole message and did not confirm "
                    "it, so it may have arrived. If this goes on, ask whoever runs the server.",
                    "uncertain",
                ) from None
            raise self._explain(error, person) from None

    def _explain(self, error: OSError, person: str | None) -> DeliveryFault:
        server = f"The mail server {self.host}"
        match error:
            case ssl.SSLCertVerificationError():
                return _fault(
                    f"{server} has a certificate that is not trusted: "
                    f"{sentence(error.verify_message)} "
                    "Check the host's name, or point SSL_CERT_FILE at your own authority."
                )
            case smtplib.SMTPAuthenticationError() if error.smtp_code >= 500:
                return _fault(
                    f"{server} refused the login ({_reply(error.smtp_code, error.smtp_error)}). "
                    "Check the one in `smtp_url`. If the provider has turned off SMTP with a "
                    "password, use a relay."
                )
            case smtplib.SMTPNotSupportedError():
                return _fault(f"{server} lacks something that is needed: {error} Use another.")
            case smtplib.SMTPRecipientsRefused():
                ((code, said),) = error.recipients.values()
                return _refusal(f"{server} refused {person}", code, said, "needs_person", person)
            case smtplib.SMTPDataError():
                what = f"{server} refused a message from {self.sender.addr_spec}"
                return _refusal(what, error.smtp_code, error.smtp_error, "rejected", person)
            case smtplib.SMTPResponseException():
                return _refusal(
                    f"{server} said no", error.smtp_code, error.smtp_error, "needs_person"
                )
        cause = error.strerror or "it hung up, or did not answer in time"
        return _fault(f"{server} failed on port {self.port}: {cause}. Check `smtp_url`.", "passing")


def _one_address(text: str, setting: str) -> Address:
    # Python's parser fails in several ways on half an address.
    with suppress(ValueError, IndexError, AttributeError):
        header = default.header_factory("From", text)
        (address,) = header.addresses
        if not header.defects:
            domain = address.domain.encode("idna").decode()
            return Address(address.display_name, address.username, domain)
    raise _fault(f"{setting} is not one address. Write it like reviews@example.com.")


def _reply(code: int, said: bytes | str) -> str:
    words = " ".join((said.decode(errors="replace") if isinstance(said, bytes) else said).split())
    return f"{code} {shortened(words, 300)}"


def _refusal(
    what: str, code: int, said: bytes | str, if_final: FaultKind, person: str | None = None
) -> DeliveryFault:
    text = f"{what} ({_reply(code, said)})."
    if code < 500:
        return _fault(f"{text} It will be tried again.", "passing")
    return DeliveryFault(f"{text} Ask whoever runs it.", code="smtp", kind=if_final, refused=person)


def _fault(text: str, kind: FaultKind = "needs_person") -> DeliveryFault:
    return DeliveryFault(text, code="smtp", kind=kind)


def check_mail(settings: Settings, to: str | None = None) -> str:
    """With nobody to write to, it goes as far as naming the sender, and sends nothing."""
    server = MailServer.of(settings)
    sender = server.sender.addr_spec
    if to is not None:
        person = _one_address(to, "--mail-to").addr_spec
        with server.session(person) as smtp:
            smtp.send_message(_trial(server.sender, person))
        return f"{server.host} took a message from {sender} to {person}. See that it arrives."
    with server.session() as smtp:
        code, said = smtp.mail(sender)
        if code != 250:
            raise smtplib.SMTPResponseException(code, said)
    return (
        f"{server.host} takes mail from {sender}, as far as can be told without sending any. Some "
        "servers refuse a sender only then, so try `impact-review doctor --mail-to ADDRESS`."
    )


def _trial(sender: Address, person: str) -> EmailMessage:
    message = EmailMessage()
    message["From"], message["To"] = sender, person
    message["Subject"] = "A test from impact-review"
    message["Date"] = format_datetime(datetime.now(UTC))
    message["Message-ID"] = make_msgid(domain=sender.domain)
    message["Auto-Submitted"] = "auto-generated"
    message.set_content("`impact-review doctor` sent this to check that mail arrives.")
    return message

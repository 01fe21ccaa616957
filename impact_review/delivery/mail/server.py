"""The team's mail server, and what to do about each way in which it fails."""

import smtplib
import ssl
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from datetime import timedelta
from email.headerregistry import Address
from email.policy import default
from typing import Self
from urllib.parse import SplitResult, unquote, urlsplit

from impact_review.delivery.destination import DeliveryFault, FaultKind
from impact_review.settings import Settings, is_loopback
from impact_review.text.english import sentence, shortened

# For each reply.
TIMEOUT = timedelta(seconds=20)

_USUAL_PORTS = {"smtp": 587, "smtps": 465}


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
        except (ValueError, KeyError):
            raise _fault(
                "`smtp_url` cannot be read. Write smtp://USER:PASSWORD@HOST:PORT, or smtps:// for "
                "a port that starts with TLS. Percent-encode the password, as in %40 for @."
            ) from None
        header = default.header_factory("From", settings.mail_from)
        if header.defects or len(header.addresses) != 1:
            raise _fault("`mail_from` is not one address. Write it like reviews@example.com.")
        return cls(url, port, header.addresses[0])

    @property
    def host(self) -> str:
        return str(self.url.hostname)

    @contextmanager
    def session(self) -> Iterator[smtplib.SMTP]:
        """Signed in, over verified TLS. Raises DeliveryFault, for the block's own calls too."""
        # Without a context, smtplib checks no certificate.
        tls, seconds = ssl.create_default_context(), TIMEOUT.total_seconds()
        try:
            smtp = (
                smtplib.SMTP_SSL(self.host, self.port, timeout=seconds, context=tls)
                if self.url.scheme == "smtps"
                else smtplib.SMTP(self.host, self.port, timeout=seconds)
            )
            with closing(smtp):
                if self.url.scheme == "smtp" and not is_loopback(self.host):
                    smtp.starttls(context=tls)
                smtp.ehlo_or_helo_if_needed()
                if self.url.username:
                    smtp.login(unquote(self.url.username), unquote(self.url.password or ""))
                yield smtp
                with suppress(OSError):  # It has the message, however it says goodbye.
                    smtp.quit()
        except OSError as error:
            raise self._explain(error) from None

    def _explain(self, error: OSError) -> DeliveryFault:
        server = f"The mail server {self.host}"
        match error:
            case ssl.SSLCertVerificationError():
                return _fault(
                    f"{server} has a certificate that is not trusted: "
                    f"{sentence(error.verify_message)} "
                    "Check the host's name, or point SSL_CERT_FILE at your own authority."
                )
            case smtplib.SMTPAuthenticationError() if error.smtp_code >= 500:
                return _fault(f"{server} refused the login. Check the one in `smtp_url`.")
            case smtplib.SMTPNotSupportedError():
                return _fault(f"{server} lacks something that is needed: {error} Use another.")
            case smtplib.SMTPRecipientsRefused():
                ((person, (code, said)),) = error.recipients.items()
                return _refusal(f"{server} refused {person}", code, said, "needs_person")
            case smtplib.SMTPDataError():
                return _refusal(
                    f"{server} refused it", error.smtp_code, error.smtp_error, "rejected"
                )
            case smtplib.SMTPResponseException():
                return _refusal(
                    f"{server} said no", error.smtp_code, error.smtp_error, "needs_person"
                )
        cause = error.strerror or "it hung up, or did not answer in time"
        return _fault(f"{server} failed on port {self.port}: {cause}. Check `smtp_url`.", "passing")


def _refusal(what: str, code: int, said: bytes | str, if_final: FaultKind) -> DeliveryFault:
    words = " ".join((said.decode(errors="replace") if isinstance(said, bytes) else said).split())
    fix = "Ask whoever runs it." if code >= 500 else "It will be tried again."
    text = f"{what} ({code} {shortened(words, 200)}). {fix}"
    return _fault(text, if_final if code >= 500 else "passing")


def _fault(text: str, kind: FaultKind = "needs_person") -> DeliveryFault:
    return DeliveryFault(text, code="smtp", kind=kind)


def check_mail(settings: Settings) -> str:
    """Goes as far as naming the sender, and sends nothing."""
    server = MailServer.of(settings)
    with server.session() as smtp:
        code, said = smtp.mail(server.sender.addr_spec)
        if code != 250:
            raise smtplib.SMTPResponseException(code, said)
    return f"{server.host} takes mail from {server.sender.addr_spec}."

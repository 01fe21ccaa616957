import ssl

import pytest
import trustme

from impact_review import Settings
from impact_review.delivery.destination import DeliveryFault
from impact_review.delivery.mail import server
from impact_review.delivery.mail.server import check_mail
from tests.support.mail import SENDER, mail_server

TAKEN = "127.0.0.1 takes mail from reviews@example.com."


def check(url, sender=SENDER):
    return check_mail(Settings(smtp_url=url, mail_from=sender))


@pytest.fixture
def certified(tmp_path, monkeypatch):
    """Makes a server's TLS context. Loopback is treated as any other host."""
    trusted = trustme.CA()
    trusted.cert_pem.write_to_path(tmp_path / "authority.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "authority.pem"))
    monkeypatch.setattr(server, "is_loopback", lambda host: False)

    def context(name="127.0.0.1", authority=trusted):
        tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        authority.issue_cert(name).configure_cert(tls)
        return tls

    return context


@pytest.mark.parametrize(("scheme", "option"), [("smtp", "tls_context"), ("smtps", "ssl_context")])
def test_the_certificate_is_verified(certified, scheme, option):
    with mail_server(**{option: certified()}) as mailbox:
        assert check(f"{scheme}://127.0.0.1:{mailbox.port}") == TAKEN
        assert mailbox.received == []
    for bad in (certified(name="other.example.com"), certified(authority=trustme.CA())):
        with (
            mail_server(**{option: bad}) as mailbox,
            pytest.raises(DeliveryFault, match="certificate that is not trusted"),
        ):
            check(f"{scheme}://127.0.0.1:{mailbox.port}")


def test_nothing_goes_in_the_clear_to_another_host(certified, mailbox):
    with pytest.raises(DeliveryFault, match="STARTTLS"):
        check(f"smtp://relay:p%40ss@127.0.0.1:{mailbox.port}")


def test_a_login_is_used_and_never_shown(certified):
    with mail_server(tls_context=certified(), auth_required=True) as mailbox:
        assert check(f"smtp://relay:p%40ss@127.0.0.1:{mailbox.port}") == TAKEN
        with pytest.raises(DeliveryFault, match="refused the login") as refused:
            check(f"smtp://relay:sesame@127.0.0.1:{mailbox.port}")
        assert "sesame" not in str(refused.value)
        with pytest.raises(DeliveryFault, match=r"530 .*Authentication required"):
            check(f"smtp://127.0.0.1:{mailbox.port}")


@pytest.mark.parametrize(
    ("url", "sender", "cause"),
    [
        ("127.0.0.1:9", SENDER, "`smtp_url` cannot be read"),
        ("https://127.0.0.1:9", SENDER, "`smtp_url` cannot be read"),
        ("smtp://me:sesame/x@127.0.0.1:9", SENDER, "Percent-encode"),
        ("smtp://127.0.0.1:9", "reviews", "`mail_from` is not one address"),
        ("smtp://127.0.0.1:9", None, "needs both"),
        ("smtp://me:sesame@127.0.0.1:9", SENDER, "failed on port 9: Connection refused"),
    ],
)
def test_a_mistaken_setting_is_named(url, sender, cause):
    with pytest.raises(DeliveryFault, match=cause) as fault:
        check(url, sender)
    assert "sesame" not in str(fault.value)

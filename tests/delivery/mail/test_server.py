import hmac
import smtplib
import ssl
from base64 import b64decode, b64encode
from unittest.mock import Mock

import pytest
import trustme

from impact_review import Settings
from impact_review.delivery.destination import DeliveryFault
from impact_review.delivery.mail import server
from impact_review.delivery.mail.login import log_in
from impact_review.delivery.mail.server import check_mail
from tests.support.mail import SENDER, mail_server

TAKEN = (
    "127.0.0.1 takes mail from reviews@example.com, as far as can be told without sending any. "
    "Some servers refuse a sender only then, so try `impact-review doctor --mail-to ADDRESS`."
)


def check(url, sender=SENDER, to=None):
    return check_mail(Settings(smtp_url=url, mail_from=sender), to)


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
        ("smtp://127.0.0.1:9#sesame@127.0.0.1:9", SENDER, "Percent-encode"),
        ("smtp://127.0.0.1:9?sesame@127.0.0.1:9", SENDER, "Percent-encode"),
        ("smtp://127..1:9", SENDER, "`smtp_url` cannot be read"),
        ("smtp://127.0.0.1:9", "reviews@", "`mail_from` is not one address"),
        ("smtp://127.0.0.1:9", None, "needs both"),
        ("smtp://me:sesame@127.0.0.1:9", SENDER, "failed on port 9: Connection refused"),
    ],
)
def test_a_mistaken_setting_is_named(url, sender, cause):
    with pytest.raises(DeliveryFault, match=cause) as fault:
        check(url, sender)
    assert "sesame" not in str(fault.value)


@pytest.mark.parametrize("not_offered", ["PLAIN", "LOGIN"])
def test_a_login_may_hold_any_character(not_offered):
    with mail_server(auth_require_tls=False, auth_exclude_mechanism=[not_offered]) as mailbox:
        mailbox.login = ("zoë".encode(), "ten£".encode())
        for login in ("zoë:ten£", "zo%C3%AB:ten%C2%A3"):
            assert check(f"smtp://{login}@127.0.0.1:{mailbox.port}") == TAKEN
        with pytest.raises(DeliveryFault, match=r"refused the login \(535") as refused:
            check(f"smtp://zoë:ten€@127.0.0.1:{mailbox.port}")
        assert str(refused.value).isascii()


def test_a_server_that_offers_only_cram_md5_is_answered():
    smtp = Mock(smtplib.SMTP, esmtp_features={"auth": " CRAM-MD5"})
    smtp.docmd.side_effect = [(334, b64encode(b"<1@relay>")), (235, b"OK")]
    log_in(smtp, "tim", "ten£")
    digest = hmac.new("ten£".encode(), b"<1@relay>", "md5").hexdigest()
    assert b64decode(smtp.docmd.call_args.args[0]).decode() == f"tim {digest}"


@pytest.mark.parametrize(
    ("reply", "shown"),
    [
        ("535 5.7.139 Basic authentication is disabled", "5.7.139 Basic authentication is"),
        ("550 5.7.30 Basic authentication is not supported", "550 5.7.30 Basic"),
        ("534 5.7.9 Application-specific password required", "5.7.9 Application-specific"),
        ("535 No key-id with sesame (AGtleS1pZABzZXNhbWU=)", "(535 No *** with *** (***))"),
    ],
)
@pytest.mark.parametrize("hangs_up", [False, True])
def test_the_servers_reason_for_refusing_a_login_is_given(reply, shown, hangs_up):
    with mail_server(auth_require_tls=False) as mailbox:
        mailbox.login_refusal, mailbox.one_login_only = reply, hangs_up
        with pytest.raises(DeliveryFault, match="use a relay") as refused:
            check(f"smtp://key-id:sesame@127.0.0.1:{mailbox.port}")
    assert shown in str(refused.value)


def test_a_senders_domain_need_not_be_ascii(mailbox):
    url = mailbox.settings["smtp_url"]
    assert "reviews@xn--bcher-kva.example" in check(url, "reviews@bücher.example")


def test_a_trial_message_finds_a_sender_that_is_refused_only_at_the_end(mailbox):
    url = mailbox.settings["smtp_url"]
    assert "took a message" in check(url, to="me@example.com")
    assert mailbox.subjects("me@example.com") == ["A test from impact-review"]
    mailbox.data_refusal = "550 The from address does not match a verified Sender Identity"
    with pytest.raises(DeliveryFault, match=r"from reviews@example.com \(550 The from address"):
        check(url, to="me@example.com")
    with pytest.raises(DeliveryFault, match="--mail-to is not one address"):
        check(url, to="me")

"""Logging in to a mail server.

smtplib's own login takes only ASCII, and loses the server's reason if it hangs up after refusing.
"""

import hmac
import smtplib
from base64 import b64decode, b64encode
from contextlib import suppress
from urllib.parse import unquote_to_bytes

_MECHANISMS = ("PLAIN", "LOGIN", "CRAM-MD5")
_GO_ON, _LOGGED_IN, _LOGGED_IN_ALREADY = 334, 235, 503


def log_in(smtp: smtplib.SMTP, quoted_user: str, quoted_password: str) -> None:
    user, password = _as_bytes(quoted_user), _as_bytes(quoted_password)
    offered = smtp.esmtp_features.get("auth", "").upper().split()
    if not (mechanisms := [each for each in _MECHANISMS if each in offered]):
        raise smtplib.SMTPNotSupportedError("it offers no login with a password.")
    refusal = None
    # Some servers offer a mechanism that does not work, so each is tried.
    for mechanism in mechanisms:
        try:
            code, said = _try(smtp, mechanism, user, password)
        except smtplib.SMTPServerDisconnected:
            if refusal:
                break
            raise
        if code in (_LOGGED_IN, _LOGGED_IN_ALREADY):
            return
        refusal = refusal or smtplib.SMTPAuthenticationError(code, _without(user, password, said))
    assert refusal
    raise refusal


def _try(smtp: smtplib.SMTP, mechanism: str, user: bytes, password: bytes) -> tuple[int, bytes]:
    answers = [_plain(user, password)] if mechanism == "PLAIN" else [user, password]
    code, said = smtp.docmd("AUTH", mechanism)
    if mechanism == "CRAM-MD5" and code == _GO_ON:
        challenge = b""
        with suppress(ValueError):  # The server then refuses the answer.
            challenge = b64decode(said)
        answers = [user + b" " + hmac.new(password, challenge, "md5").hexdigest().encode()]
    for answer in answers:
        if code == _GO_ON:
            code, said = smtp.docmd(b64encode(answer).decode())
    return code, said


def _plain(user: bytes, password: bytes) -> bytes:
    return b"\0" + user + b"\0" + password


def _as_bytes(quoted: str) -> bytes:
    return unquote_to_bytes(quoted.encode(errors="surrogateescape"))


def _without(user: bytes, password: bytes, said: bytes) -> bytes:
    """A server may quote what it was sent, and for some providers the user name is a key too."""
    secrets = [user, password, *map(b64encode, (user, password, _plain(user, password)))]
    for secret in sorted(filter(None, secrets), key=len, reverse=True):
        said = said.replace(secret, b"***")
    return said

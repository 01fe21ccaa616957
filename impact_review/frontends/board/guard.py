"""Who may read the board, who is acting on it, and what a browser may do with it."""

import base64
import hmac
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response

from impact_review.errors import ImpactReviewError
from impact_review.settings import Settings, is_loopback
from impact_review.text.parsing import parse_name

_LOOPBACK_NAMES = ("localhost", "127.0.0.1", "::1")
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; style-src 'self'; img-src 'self'; "
    "form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    # With `no-referrer`, a browser hides a form's origin too.
    "Referrer-Policy": "same-origin",
    # A stored page could show a decision that has since been superseded.
    "Cache-Control": "no-store",
}


@dataclass(frozen=True)
class Guard:
    hosts: frozenset[str]
    token: bytes | None = field(repr=False)
    # None unless the board's actions are on.
    user_header: str | None
    url: str

    @classmethod
    def at(cls, host: str, settings: Settings) -> "Guard":
        token = settings.board_token.get_secret_value() if settings.board_token else ""
        if not (token or settings.board_behind_proxy or is_loopback(host)):
            raise ImpactReviewError(
                f'The board will not listen on "{host}", where others could read it with no login. '
                "Set IMPACT_REVIEW_BOARD_TOKEN, or `board_behind_proxy = true` if a proxy signs "
                "people in."
            )
        if settings.board_actions and not (token and settings.board_user_header):
            raise ImpactReviewError(
                "`board_actions` needs a sign-in proxy. Set `board_user_header` to the header in "
                "which it names the person, and IMPACT_REVIEW_BOARD_TOKEN to a secret that only "
                "the proxy knows and sends as the password."
            )
        url = settings.board_url or ""
        names = {*_LOOPBACK_NAMES, host.lower(), _host_of(url)} - {"", "0.0.0.0", "::"}
        header = settings.board_user_header if settings.board_actions else None
        return cls(frozenset(names), token.encode() or None, header, url.lower())

    def person(self, request: Request) -> str | None:
        """Whom the proxy names. Two names mean that it passed on one which the visitor wrote."""
        names = request.headers.getlist(self.user_header) if self.user_header else []
        if len(names) != 1 or "," in names[0]:
            return None
        name = names[0]
        # HTTP reads a header as Latin-1, while most proxies write UTF-8.
        with suppress(UnicodeError):
            name = name.encode("latin-1").decode()
        return parse_name(name) or None

    def signature(self, *parts: str) -> str:
        assert self.token
        return hmac.new(self.token, repr(parts).encode(), "sha256").hexdigest()

    async def dispatch(
        self, request: Request, answer: Callable[[Request], Awaitable[Response]]
    ) -> Response:
        response = self._refusal(request) or await answer(request)
        response.headers.update(_HEADERS)
        return response

    def _refusal(self, request: Request) -> Response | None:
        # Any web page can point a name of its own at 127.0.0.1, and then read what answers there.
        if _host_of(f"//{request.headers.get('host', '')}") not in self.hosts:
            advice = "The board does not answer to this host name. Set `board_url` to its address."
            return PlainTextResponse(advice, 400)
        if self.token and not hmac.compare_digest(_password(request), self.token):
            challenge = {"WWW-Authenticate": 'Basic realm="impact-review", charset="UTF-8"'}
            advice = "The board needs its token. Give it as the password, with any user name."
            return PlainTextResponse(advice, 401, challenge)
        if request.method in ("GET", "HEAD"):
            return None
        if not self.user_header:
            advice = "The board is read-only. Act from Slack or the command line."
            return PlainTextResponse(advice, 405, {"Allow": "GET, HEAD"})
        if not self._is_from_the_board(request):
            advice = "The form was not sent from this board. If it was, correct `board_url`."
            return PlainTextResponse(advice, 403)
        return None

    def _is_from_the_board(self, request: Request) -> bool:
        origin = request.headers.get("origin", "").lower()
        if self.url:
            return origin == "/".join(self.url.split("/")[:3])
        return origin.partition("://")[2] == request.headers["host"].lower()


def _host_of(url: str) -> str:
    try:
        return urlsplit(url).hostname or ""
    except ValueError:
        return ""


def _password(request: Request) -> bytes:
    scheme, _, encoded = request.headers.get("authorization", "").partition(" ")
    try:
        return base64.b64decode(encoded).partition(b":")[2] if scheme.lower() == "basic" else b""
    except ValueError:
        return b""

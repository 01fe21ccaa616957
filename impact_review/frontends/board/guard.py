"""Who may read the board, and what a browser may do with it."""

import base64
import hmac
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from ipaddress import ip_address
from urllib.parse import urlsplit

from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response

from impact_review.review.errors import ImpactReviewError
from impact_review.settings import Settings

_LOOPBACK_NAMES = ("localhost", "127.0.0.1", "::1")
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; style-src 'self'; img-src 'self'; "
    "form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    # A stored page could show a decision that has since been superseded.
    "Cache-Control": "no-store",
}


@dataclass(frozen=True)
class Guard:
    hosts: frozenset[str]
    token: bytes | None = field(repr=False)

    @classmethod
    def at(cls, host: str, settings: Settings) -> "Guard":
        token = settings.board_token.get_secret_value() if settings.board_token else ""
        if not (token or settings.board_behind_proxy or _is_loopback(host)):
            raise ImpactReviewError(
                f'The board will not listen on "{host}", where others could read it with no login. '
                "Set IMPACT_REVIEW_BOARD_TOKEN, or `board_behind_proxy = true` if a proxy signs "
                "people in."
            )
        names = {*_LOOPBACK_NAMES, host.lower(), _host_of(settings.board_url or "")}
        return cls(frozenset(names - {"", "0.0.0.0", "::"}), token.encode() or None)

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
        if request.method not in ("GET", "HEAD"):
            advice = "The board is read-only. Act from Slack or the command line."
            return PlainTextResponse(advice, 405, {"Allow": "GET, HEAD"})
        return None


def _is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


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

"""The board's routes, and the server that runs them until it is interrupted."""

import errno
import os
import socket
from collections.abc import Callable
from contextlib import suppress

import uvicorn
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.middleware.base import BaseHTTPMiddleware
from starlette.responses import Response
from starlette.routing import Route

from impact_review.client.records import Records
from impact_review.errors import ImpactReviewError
from impact_review.frontends.board.guard import Guard
from impact_review.frontends.board.pages import Pages
from impact_review.settings import Settings
from impact_review.templates.engine import Templates


def build_app(
    settings: Settings, *, host: str = "127.0.0.1", rehearsals: bool = False
) -> Starlette:
    guard = Guard.at(host, settings)
    pages = Pages(Records(settings), Templates(settings.templates), guard, rehearsals)
    # A ledger that cannot be reached stops the start, and not the first visitor.
    pages.records.database.exists()
    routes = [
        Route("/", pages.front),
        Route("/totals", pages.totals),
        Route("/report", pages.report),
        Route("/reviews/{id}", pages.review),
        Route("/reviews/{id}/review.yaml", pages.file),
        Route("/reviews/{id}/charts/{brief:int}/{metric:int}.png", pages.chart),
        Route("/style.css", pages.style),
        Route("/favicon.ico", lambda request: Response(status_code=204)),
    ]
    if settings.board_actions:
        # Imported here, so that a read-only board holds no code that could act.
        from impact_review.frontends.board.actions import Actions

        actions = Actions.of(pages)
        routes += [
            Route("/new", actions.new_review, methods=["GET", "POST"]),
            Route("/reviews/{id}/{action}", actions.on_a_review, methods=["GET", "POST"]),
        ]
    return Starlette(
        routes=routes,
        middleware=[Middleware(BaseHTTPMiddleware, dispatch=guard.dispatch)],
        exception_handlers={HTTPException: pages.problem, ImpactReviewError: pages.problem},
    )


def serve(
    settings: Settings, host: str, port: int, *, rehearsals: bool, report: Callable[[str], None]
) -> None:
    app = build_app(settings, host=host, rehearsals=rehearsals)
    with listen(host, port) as listener, suppress(KeyboardInterrupt):
        name = "localhost" if host in ("", "0.0.0.0", "::") else host
        name = f"[{name}]" if ":" in name else name
        report(f"The board is at http://{name}:{listener.getsockname()[1]}/ until Ctrl-C.")
        server_for(app).run([listener])


def server_for(app: Starlette) -> uvicorn.Server:
    config = uvicorn.Config(
        app, log_level="warning", ws="none", server_header=False, timeout_graceful_shutdown=5
    )
    return uvicorn.Server(config)


def listen(host: str, port: int) -> socket.socket:
    """Bound here because Uvicorn, when it cannot bind, only logs the cause and exits."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise ImpactReviewError(
                f"Port {port} on {host} is taken. Stop what uses it, or choose another with --port."
            ) from None
        code = error.errno or 0
        cause = os.strerror(code) if code > 0 else "the host is unknown"
        raise ImpactReviewError(
            f"The board cannot listen on {host}, port {port}: {cause}. Check --host and --port."
        ) from None
    # Without it, a page's body waits 40 ms for its headers to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener

"""The board's routes."""

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.middleware.base import BaseHTTPMiddleware
from starlette.responses import Response
from starlette.routing import Route

from impact_review.client.records import Records
from impact_review.frontends.board.guard import Guard
from impact_review.frontends.board.pages import Pages
from impact_review.review.errors import ImpactReviewError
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

        actions = Actions(pages)
        routes += [
            Route("/new", actions.new_review, methods=["GET", "POST"]),
            Route("/reviews/{id}/{action}", actions.on_a_review, methods=["GET", "POST"]),
        ]
    return Starlette(
        routes=routes,
        middleware=[Middleware(BaseHTTPMiddleware, dispatch=guard.dispatch)],
        exception_handlers={HTTPException: pages.problem, ImpactReviewError: pages.problem},
    )

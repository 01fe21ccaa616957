"""The board's routes."""

import re
from dataclasses import dataclass
from typing import Any

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.middleware.base import BaseHTTPMiddleware
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response
from starlette.routing import Route

from impact_review.client.records import Records
from impact_review.frontends.board import front, phrases
from impact_review.frontends.board.guard import Guard
from impact_review.frontends.board.review_page import ReviewPage, chart_png
from impact_review.ledger.totals import totals
from impact_review.review.errors import ImpactReviewError, LedgerError
from impact_review.review.reports.status_text import Summary
from impact_review.review.state import Review
from impact_review.settings import Settings
from impact_review.templates.engine import Templates


def build_app(
    settings: Settings, *, host: str = "127.0.0.1", rehearsals: bool = False
) -> Starlette:
    guard = Guard.at(host, settings)
    pages = _Pages(Records(settings), Templates(settings.templates), rehearsals)
    # A ledger that cannot be reached stops the start, and not the first visitor.
    pages.records.database.exists()
    return Starlette(
        routes=[
            Route("/", pages.front),
            Route("/totals", pages.totals),
            Route("/reviews/{id}", pages.review),
            Route("/reviews/{id}/charts/{brief:int}/{metric:int}.png", pages.chart),
            Route("/style.css", pages.style),
            Route("/favicon.ico", lambda request: Response(status_code=204)),
        ],
        middleware=[Middleware(BaseHTTPMiddleware, dispatch=guard.dispatch)],
        exception_handlers={HTTPException: pages.problem, ImpactReviewError: pages.problem},
    )


@dataclass(frozen=True)
class _Pages:
    records: Records
    templates: Templates
    rehearsals: bool

    def front(self, request: Request) -> Response:
        text, filter, page = (request.query_params.get(key, "") for key in ("q", "show", "page"))
        if filter and filter not in front.HEADINGS:
            raise HTTPException(400, f"`show` must be one of {', '.join(front.HEADINGS)}.")
        if page and not re.fullmatch("[1-9][0-9]{0,5}", page):
            raise HTTPException(400, "`page` must be a whole number from 1 to 999999.")
        asked = front.Asked(text.strip(), filter, int(page or 1), self.rehearsals)
        sections = front.sections(self.records.database, asked)
        return self._html(request, "front", asked=asked, sections=sections, filters=front.HEADINGS)

    def totals(self, request: Request) -> Response:
        found = totals(self.records.database, rehearsals=self.rehearsals)
        return self._html(request, "totals", totals=found)

    def review(self, request: Request) -> Response:
        page = ReviewPage(self.records.ledger, *self._show(request), self.rehearsals)
        return self._html(request, "review", page=page)

    def chart(self, request: Request) -> Response:
        brief, metric = request.path_params["brief"], request.path_params["metric"]
        if png := chart_png(self.records.ledger, self._show(request)[0], brief, metric):
            return Response(png, media_type="image/png")
        raise HTTPException(404, "This review has no such chart. Its page shows those it has.")

    def style(self, request: Request) -> Response:
        return Response(self.templates.render("html/style.css.j2"), media_type="text/css")

    def problem(self, request: Request, error: Exception) -> Response:
        known = error if isinstance(error, HTTPException) else HTTPException(503, str(error))
        return self._html(request, "problem", known.status_code, problem=known)

    def _show(self, request: Request) -> tuple[Review, Summary]:
        try:
            return self.records.show(request.path_params["id"])
        except LedgerError:
            raise
        except ImpactReviewError as error:
            raise HTTPException(404, str(error)) from None

    def _html(self, request: Request, name: str, status: int = 200, **values: Any) -> Response:
        # Links are relative, so that a proxy can serve the board under any path.
        root = "../" * (request.scope["path"].count("/") - 1) or "./"
        shared = {"root": root, "here": name, "rehearsals": self.rehearsals, "say": phrases}
        return HTMLResponse(
            self.templates.render(f"html/{name}.html.j2", **shared | values), status
        )
